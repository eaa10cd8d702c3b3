"""`kranz screen`."""
