"""A look at the input files before a run."""
