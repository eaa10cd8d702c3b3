"""Measurements to present, absent or unknown."""
