"""Extraction, alignment, trees, numbering and structures."""
