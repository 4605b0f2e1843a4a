"""States side by side, with a row for each variable or for each field of a large one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tlaconform.report.document import Differences, Segment, Side
from tlaconform.report.html.limits import Limits
from tlaconform.report.html.marks import marked, shown
from tlaconform.report.text import capital
from tlaconform.statespace.calls import Valuation
from tlaconform.values.compare import for_reading
from tlaconform.values.model import Fn, Value, entries
from tlaconform.values.show import show_step, sort_key

_SHORT = 56
"""A value up to this long keeps one row."""
_MOST_FIELDS, _DEEPEST = 32, 3

_Values = Sequence["Value | None"]


class Cell(NamedTuple):
    segments: list[Segment]
    """Empty where there is no value."""
    tone: str
    """What a mark means: `changed`, `expected` or `wrong`."""


class Row(NamedTuple):
    path: str
    cells: list[Cell]
    """One for all columns if they are equal."""
    tone: str = ""
    compared: bool = True


class StateTable(NamedTuple):
    headings: list[str]
    rows: list[Row]
    left_out: int = 0


def side_by_side(
    limits: Limits,
    before: Valuation | None,
    sides: Sequence[Side],
    hidden: Collection[str] = (),
) -> StateTable:
    """The first side is marked against `before`, and a second against the first.

    The rows that differ come first. The second side says nothing about the `hidden` variables.
    """
    columns = [*([] if before is None else [Side("before", before)]), *sides]
    found: list[tuple[str, _Values, bool]] = []
    for name in dict.fromkeys(name for column in columns for name in column.state):
        own = columns[:-1] if name in hidden and len(sides) > 1 else columns
        fields = _fields(name, [column.state.get(name) for column in own])
        found += [(path, values, name not in hidden) for path, values in fields]

    def tone(values: _Values) -> str:
        if len(sides) > 1 and len(values) == len(columns) and values[-1] != values[-2]:
            return "wrong"
        return "changed" if len(set(values)) > 1 else ""

    tones = [tone(values) for _, values, _ in found]
    by_interest = sorted(range(len(found)), key=tones.__getitem__, reverse=True)
    rows = []
    for at in by_interest[: limits.fields]:
        path, values, compared = found[at]
        cells = _cells(values if tones[at] else values[:1], tones[at], limits)
        rows.append(Row(path, cells, tones[at], compared))
    return StateTable([capital(column.name) for column in columns], rows, len(found) - len(rows))


def of_differences(limits: Limits, block: Differences) -> StateTable:
    found = for_reading(block.places)
    rows = [
        Row(place.path, _cells([place.expected, place.actual], "wrong", limits), "wrong")
        for place in found[: limits.fields // 4]
    ]
    return StateTable([*map(capital, block.sides)], rows, len(found) - len(rows))


def _cells(values: _Values, tone: str, limits: Limits) -> list[Cell]:
    against = [(values[1] if values[1:] else values[0], "changed")]
    against += [(values[0], "changed")] * (len(values) - 1)
    if tone == "wrong":
        against[-2:] = (values[-1], "expected"), (values[-2], "wrong")
    return [
        Cell([] if value is None else marked(value, other, limits.value), meaning)
        for value, (other, meaning) in zip(values, against, strict=True)
    ]


def _fields(path: str, values: _Values, depth: int = 0) -> Iterator[tuple[str, _Values]]:
    functions = [value for value in values if isinstance(value, Fn | tuple)]
    if len(functions) == len(values) and depth < _DEEPEST and _deserve_rows(functions):
        tables = [dict(entries(function)) for function in functions]
        for key in sorted({key for table in tables for key in table}, key=sort_key):
            yield from _fields(
                path + show_step(key), [table.get(key) for table in tables], depth + 1
            )
    else:
        yield path, values


def _deserve_rows(functions: list[Fn | tuple[Value, ...]]) -> bool:
    """Long records do, and long sequences of them as long as their elements do not shift."""
    if max(map(len, functions)) > _MOST_FIELDS or len(set(map(type, functions))) > 1:
        return False
    if isinstance(functions[0], tuple):
        nested = all(
            isinstance(part, tuple | frozenset) for function in functions for part in function
        )
        if not nested or len(set(map(len, functions))) > 1:
            return False
    return any(len(shown(function, 2 * _SHORT)) > _SHORT for function in functions)
