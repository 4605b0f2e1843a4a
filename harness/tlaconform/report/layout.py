"""The lines of text for the blocks that hold values. A line's leading blanks are its indent."""

from __future__ import annotations

import difflib
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from tlaconform.report.document import (
    Differences,
    Edit,
    Moment,
    Replacement,
    Timeline,
    Trace,
    Values,
    View,
    plain,
)
from tlaconform.report.states import assignments, changes, step_text
from tlaconform.report.text import counted, printable, shortened
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.values.compare import Difference, for_reading
from tlaconform.values.model import Fn
from tlaconform.values.show import show

_DIFFERENCES_SHOWN = 12
_FIRST_STEPS_SHOWN, _LAST_STEPS_SHOWN = 10, 30
_EDITED_LINES_SHOWN = 12
_VALUE_WIDTH, _ARGUMENT_WIDTH, _STEP_WIDTH, _EXPRESSION_WIDTH = 400, 1600, 80, 90
_TIMELINE_WIDTH, _NARROWEST_LANE = 110, 30


def values(block: Values) -> Iterator[str]:
    if len(block.sides) > 1:
        for name, state in block.sides:
            yield f"{name}: {assignments(state, _VALUE_WIDTH)}"
        return
    width = _ARGUMENT_WIDTH if block.noun == "argument" else _VALUE_WIDTH
    for name, value in block.sides[0].state.items():
        yield f"{name} = {show(value, width)}"


def differences(block: Differences) -> Iterator[str]:
    places = for_reading(block.places)
    for place in places[:_DIFFERENCES_SHOWN]:
        inner = [found.path for found in block.places if found.sequence == place]
        is_in_element = len(inner) == 1 and inner[0].partition(f"{place.path}[")[2][-1:] != "]"
        yield f"at {place.path}, in {inner[0]}" if is_in_element else f"at {place.path}"
        yield from (f"  {line}" for line in _both_sides(place, block.sides))
    if more := places[_DIFFERENCES_SHOWN:]:
        yield f"and {counted(len(more), 'more difference')}"


def _both_sides(place: Difference, sides: tuple[str, str]) -> Iterator[str]:
    pair = place.expected, place.actual
    for side, value in zip(sides, pair, strict=True):
        yield f"{side}: {'nothing there' if value is None else show(value, _VALUE_WIDTH)}"
    sets = [value for value in pair if type(value) is frozenset]
    if len(sets) == 2 and len(sets[0] & sets[1]) > 2:
        for side, own in zip(sides, (sets[0] - sets[1], sets[1] - sets[0]), strict=True):
            if own:
                yield f"only in the {side}: {show(own, _VALUE_WIDTH)}"
    elif len(sets) == 1 and any(isinstance(value, tuple | Fn) for value in pair):
        yield "one is a set and the other is not"


def trace(block: Trace) -> Iterator[str]:
    """The initial state, and then what each step changes."""
    state, steps = block.initial, block.steps
    mark = f", in {block.last.only_in}" if block.last.only_in else ""
    yield f"Init{'' if steps else mark}: {assignments(state, 120)}"
    skipped = range(_FIRST_STEPS_SHOWN + 1, len(steps) + 1 - _LAST_STEPS_SHOWN)
    for number, step in enumerate(steps, 1):
        if number not in skipped:
            yield from _step(f"{number}.", step, state, mark if number == len(steps) else "")
        elif number == skipped.start:
            yield f"... {counted(len(skipped), 'step')}, in full under --json"
        state = step.state


def _step(number: str, step: Step, before: Valuation, mark: str) -> Iterator[str]:
    """The internal steps of a call each get a line, before or after the call's own."""
    if step.is_killed:
        effect = changes(before, step.state)
        yield f"{number} {step_text(step, _STEP_WIDTH)}, killed and recovered{mark}: {effect}"
        return
    parts = [*step.parts]
    if step.disabled or not parts:
        parts.append(step)
    for part in parts:
        effect = "disabled" if part.disabled else changes(before, part.state)
        if part.result is not None:
            effect = f"returns {show(part.result, _STEP_WIDTH)}; {effect}"
        label = " " * len(number) + " internal" if part.is_internal else number
        yield f"{label} {step_text(part, _STEP_WIDTH)}{mark}: {effect}"
        before = part.state


def timeline(block: Timeline) -> Iterator[str]:
    """A column for each lane."""
    headings = [*map(plain, block.lanes)]
    widest = max(_NARROWEST_LANE, _TIMELINE_WIDTH // len(headings) - 3)
    rows = [row for moment in block.moments for row in _rows(moment, len(headings), widest)]
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]

    def row(texts: Sequence[str]) -> str:
        return " | ".join(map(str.ljust, texts, widths))

    yield row(headings)
    yield "-+-".join("-" * width for width in widths)
    if block.skipped:
        yield f"... {counted(block.skipped, 'event')}, in full under --json"
    yield from map(row, rows)


def _rows(moment: Moment, count: int, width: int) -> Iterator[tuple[str, ...]]:
    """The lines of one moment, each with a cell for each of so many lanes."""
    lanes: list[list[str]] = [[] for _ in range(count)]
    for happening in moment.happenings:
        for text in happening.summary, happening.source and f"  {happening.source}":
            lines = textwrap.wrap(printable(text), width, subsequent_indent="    ", max_lines=3)
            lanes[happening.lane or 0] += lines
    return zip_longest(*lanes, fillvalue="")


def edit(block: Edit) -> list[str]:
    """The lines that differ in more than their blanks."""
    old, new = (textwrap.dedent(text).splitlines() for text in block)
    left, right = ([" ".join(line.split()) for line in lines] for lines in (old, new))
    edited = []
    matcher = difflib.SequenceMatcher(None, left, right)
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            edited += [f"- {line}" for line in old[start:end]]
            edited += [f"+ {line}" for line in new[new_start:new_end]]
    if (more := len(edited) - _EDITED_LINES_SHOWN) > 1:
        return [*edited[:_EDITED_LINES_SHOWN], f"... {more} more"]
    return edited


def replacement(block: Replacement, view: View) -> Iterator[str]:
    """In brief, long texts are cut to where they start to differ."""
    before, after = block
    if view is View.BRIEF:
        pairs = enumerate(zip(before, after, strict=False))
        alike = next((position for position, (old, new) in pairs if old != new), 0)
        start = alike - _EXPRESSION_WIDTH // 3 if alike > 2 * _EXPRESSION_WIDTH // 3 else 0
        before, after = (shortened(text, _EXPRESSION_WIDTH, start) for text in block)
    yield f"before: {before}"
    yield f"after:  {after}"
