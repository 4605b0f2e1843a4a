"""How much a page shows of each thing. Halving these brings any page under its size."""

from __future__ import annotations

from typing import NamedTuple


class Limits(NamedTuple):
    details: int = 32
    """Mismatches of a suite, or witnesses, that come with their traces."""
    entries: int = 1024
    """Items of a list, or rows of a table."""
    steps: int = 128
    fields: int = 64
    """Rows for one state."""
    value: int = 1024
    """Characters of one value."""
    text: int = 16_384
    """Characters of any other text."""

    def halved(self) -> Limits:
        return Limits(*(max(now // 2, least) for now, least in zip(self, _LEAST, strict=True)))


_LEAST = Limits(details=1, entries=4, steps=4, fields=4, value=40, text=200)
