"""How long tlaconform takes, and how much memory. Each section's file describes its method."""
