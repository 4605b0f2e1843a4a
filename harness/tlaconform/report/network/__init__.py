"""A run of nodes on the simulated network: its events, and how to show fewer of them."""
