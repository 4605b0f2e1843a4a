"""What changed between two texts of a module."""
