"""A driver for the standard library's sqlite3."""
