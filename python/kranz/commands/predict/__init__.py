"""`kranz predict`."""
