"""A driver for the standard library's queue.Queue."""
