"""Drivers, path planning, the runner and its findings."""
