"""Running nodes on many schedules, and from a run that fails to its mismatch."""
