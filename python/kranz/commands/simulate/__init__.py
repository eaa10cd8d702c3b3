"""`kranz simulate`."""
