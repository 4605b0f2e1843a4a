"""The card game Ligretto."""
