"""Reports of screens and of simulated alignments."""
