"""`kranz prepare`."""
