"""Text to tree: scanner, grammar, layout, names, configs and the printer."""
