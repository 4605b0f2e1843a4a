"""Moved to `values/python_source.py`."""

from tlaconform.values.python_source import quoted

__all__ = ["quoted"]
