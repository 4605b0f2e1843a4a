"""Each mismatch as a pytest file that repeats it."""
