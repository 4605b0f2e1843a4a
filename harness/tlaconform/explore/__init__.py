"""State spaces from TLC: over the link, or from its own model checker."""
