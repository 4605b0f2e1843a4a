"""What the spec makes of observations: the rule for one, and the search through a history."""
