"""Check that Python code does what its TLA+ spec says."""
