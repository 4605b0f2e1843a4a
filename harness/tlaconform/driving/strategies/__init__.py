"""The ways to pick the next event. Each is one file, and none of them calls the code."""
