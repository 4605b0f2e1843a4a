"""State spaces and the results of operators in files: our format, and those of other tools."""
