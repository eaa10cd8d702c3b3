"""Users' files in; validated, typed data out."""
