"""The user's code with all that is around it, and the events that can happen to it."""
