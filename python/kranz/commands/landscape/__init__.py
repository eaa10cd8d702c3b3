"""`kranz landscape`."""
