"""A shop that keeps its stock and its orders in SQLite, and a driver for it."""
