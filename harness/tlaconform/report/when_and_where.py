"""The times and the places of a timeline, in words."""

from __future__ import annotations

from pathlib import Path

from tlaconform.scheduling.timeline import Place


def duration(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s"


def instant(seconds: float) -> str:
    """A reading of the clock. Its digits are fixed, so that readings line up in a column."""
    return f"{seconds:,.3f} s"


def at_line(place: Place) -> str:
    """`at queue.py:12`; empty if the place is not known."""
    path = Path(place.file)
    name = f"{path.parent.name}/{path.name}" if path.stem == "__init__" else path.name
    return f"at {name}:{place.line}" if name else ""
