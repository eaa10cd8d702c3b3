"""Each command's path from files to a report, shared by the three interfaces."""
