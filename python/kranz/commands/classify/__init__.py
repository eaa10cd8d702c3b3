"""`kranz classify`."""
