"""Holding logs, and the traces of other tools, against a spec."""
