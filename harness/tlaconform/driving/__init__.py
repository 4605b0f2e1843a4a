"""Driving the user's code: one loop, the events that it performs, and who picks them."""
