"""`kranz substitutions`."""
