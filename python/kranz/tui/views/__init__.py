"""What the results screen shows of each analysis."""
