"""Typed Python stubs for a spec, and the other files that start a project."""
