"""Moved to `values/loose.py`."""

from tlaconform.values.loose import Items, Loose, OneOf, Pairs, likeliest, parts

__all__ = ["Items", "Loose", "OneOf", "Pairs", "likeliest", "parts"]
