"""`kranz score`."""
