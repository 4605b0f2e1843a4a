"""Find Java and the jar; build the command, run it and read its output."""
