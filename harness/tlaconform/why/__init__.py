"""Finding the rule of the spec that a mismatch breaks."""
