"""A small HTTP service for jobs, and a driver that sees only its responses."""
