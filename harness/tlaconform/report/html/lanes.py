"""The end of an order of log lines, as a table with a lane for each log."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.report.validation import headline, step_text
from tlaconform.validation.results import Validation

_MOST_STEPS = 60


class Cell(NamedTuple):
    line: int
    text: str
    tone: str
    """The class of an event in the page's style sheet."""


class Row(NamedTuple):
    """A line in the lane of its log, or an internal step across all lanes."""

    lane: int | None
    cell: Cell


class Lanes(NamedTuple):
    skipped: int
    """How many earlier steps are left out."""
    rows: list[Row]
    ends: list[list[Cell]]
    """For each log, the lines that could not go next."""


def lanes_of(result: Validation, most: int) -> Lanes:
    lanes = {log.file: at for at, log in enumerate(result.logs)}
    steps = result.order[-min(most, _MOST_STEPS) :]
    rows = [
        Row(lanes[step.line.file], Cell(step.line.number, step_text(step), "takes"))
        if step.line
        else Row(None, Cell(0, step_text(step), "internal"))
        for step in steps
    ]
    ends: list[list[Cell]] = [[] for _ in lanes]
    for mismatch in result.mismatches:
        assert mismatch.location is not None
        ends[lanes[mismatch.location.file]].append(
            Cell(mismatch.line, headline(mismatch), "raises")
        )
    for line, obstacle in result.waiting:
        ends[lanes[line.file]].append(Cell(line.line, f"it must wait for {obstacle}", "times-out"))
    return Lanes(len(result.order) - len(steps), rows, ends)
