"""Comparing code with a spec: tracking, planning, shrinking, workers and results."""
