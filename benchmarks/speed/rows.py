"""A line of the benchmark's table."""

from __future__ import annotations

from typing import NamedTuple

_COLUMNS = "{:<52}{:>10}{:>9}{:>9}"
HEADING = _COLUMNS.format("Measure", "Measured", "Limit", "Aim")


class Row(NamedTuple):
    label: str
    figure: float
    unit: str
    limit: float | None = None
    aim: float | None = None
    raw: str = ""

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.figure > self.limit

    def __str__(self) -> str:
        shown = f"{self.figure:.0f}" if self.figure > 50 or not self.unit else f"{self.figure:.2f}"
        cells = (f"{cell}{self.unit}" if cell else "" for cell in (shown, self.limit, self.aim))
        verdict = "MISSED" if self.missed else "ok" if self.limit else ""
        return f"{_COLUMNS.format(self.label, *cells)}  {verdict:<7}{self.raw}".rstrip()


def ratio(
    label: str, ours: float, yardstick: float, limit: float | None = None, aim: float | None = None
) -> Row:
    """The row that compares two times in seconds."""
    return Row(label, ours / yardstick, "x", limit, aim, f"{ours:.2f} s / {yardstick:.2f} s")
