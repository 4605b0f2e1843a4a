"""Loading the user's code, binding it to the spec's calls, and calling it."""
