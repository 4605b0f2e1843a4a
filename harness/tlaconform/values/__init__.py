"""TLA+ values: read them, show them, compare them, and convert them for Python."""
