"""Moved to `values/matching.py`."""

from tlaconform.values.matching import Matcher

__all__ = ["Matcher"]
