"""Taking as one state all those that differ only in a list which no line can show any more.

Calls that append to a list or a string give another value in each of their orders. Suppose that
steps only append to a cell or replace its value, and that lines only show it. A value that is not
the beginning of a shown one is then a *dead end*: whatever is appended, no line fits it until it is
replaced. All dead ends allow the same steps, so the search need go on from only one.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from tlaconform.actions.accesses import Use
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.space import StateSpace
from tlaconform.validation.lines import Line
from tlaconform.validation.reductions.footprints import Cell, CellIndex
from tlaconform.validation.reductions.independence import Independence, Touch
from tlaconform.values.loose import Items, Loose, OneOf, Pairs
from tlaconform.values.model import Fn, Value
from tlaconform.values.parts import differing_entries

_DIFFERENCE = object()
_Spelled = tuple[int, ...]
"""The digests of the items of a sequence."""


class DeadEnds:
    """Those of the cells that the lines of one part append to."""

    def __init__(self, lines: Sequence[Line], independence: Independence) -> None:
        self._key = independence.key
        self._shown: dict[Cell, tuple[list[str], list[_Spelled]]] = {}
        """For each cell, the strings and the sequences that lines show, sorted."""
        self._by_variable: dict[str, list[Cell]] = defaultdict(list)
        self._first: Valuation = {}
        calls = {line.call for line in lines}
        touches = {touch for call in calls for touch in independence.touches(call)}
        extended = {cell for use, cell in touches if use is Use.EXTEND and None not in cell.keys}
        if not extended:
            return
        shown: dict[Touch, set[Loose]] = defaultdict(set)
        for line in lines:
            for part, value in line.state:
                for touch in independence.shown_touches(part):
                    shown[touch].add(value)
            for touch in independence.touches(line.call) if line.result is not None else ():
                if touch.use is Use.SHOW and line.result is not None:
                    shown[touch].add(line.result)
        index = CellIndex((t.cell, t) for t in {*touches, *shown, *independence.unlogged_touches()})
        for cell in extended:
            near = [*index.overlapping(cell)]
            values = [value for touch in near if touch.use is Use.SHOW for value in shown[touch]]
            if all(_is_blind(touch, cell) for touch in near) and not any(map(_is_table, values)):
                self._shown[cell] = self._sorted(values)
                self._by_variable[cell.variable].append(cell)

    def __bool__(self) -> bool:
        return bool(self._shown)

    def view(self, space: StateSpace, state: int) -> Hashable:
        """Something that is the same for the states that differ only in their dead ends."""
        values = space.valuation(state)
        if not self._first:
            self._first = values
        masked: dict[str, object] = {**values}
        for variable, cells in self._by_variable.items():
            masked[variable] = self._masked(values[variable], self._first[variable], cells, 0)
        return tuple(masked.values())

    def _masked(self, value: Value, first: Value | None, cells: list[Cell], depth: int) -> object:
        """A function goes by how it differs from that of the first state, as it may be large."""
        if any(len(cell.keys) == depth and self._is_dead_end(value, cell) for cell in cells):
            return type(value)
        cells = [cell for cell in cells if len(cell.keys) > depth]
        if not (cells and isinstance(value, Fn | tuple)):
            return value
        lost, gained = differing_entries(first, value)
        masked = (
            (key, self._masked(item, lost.get(key), own, depth + 1))
            for key, item in gained.items()
            for own in [[cell for cell in cells if cell.keys[depth] == self._key(key)]]
        )
        return _DIFFERENCE, frozenset(lost), frozenset(masked)

    def _is_dead_end(self, value: object, cell: Cell) -> bool:
        strings, sequences = self._shown[cell]
        if isinstance(value, str):
            at = bisect_left(strings, value)
            return not (at < len(strings) and strings[at].startswith(value))
        if isinstance(value, tuple) and value:
            at = bisect_left(sequences, spelled := self._spelled(value))
            return not (at < len(sequences) and sequences[at][: len(value)] == spelled)
        return False

    def _sorted(self, values: Sequence[Loose]) -> tuple[list[str], list[_Spelled]]:
        readings = [reading for value in values for reading in _readings(value)]
        strings = [each for each in readings if isinstance(each, str)]
        sequences = [each.items if isinstance(each, Items) else each for each in readings]
        return sorted(strings), sorted(self._spelled(s) for s in sequences if isinstance(s, tuple))

    def _spelled(self, items: Sequence[Loose]) -> _Spelled:
        return tuple(map(self._key, items))


def _is_blind(touch: Touch, cell: Cell) -> bool:
    """Whether the access cannot tell one dead end of the cell from another."""
    if touch.use is Use.WRITE:
        return len(touch.cell.keys) <= len(cell.keys)
    return touch.use in (Use.EXTEND, Use.SHOW) and len(touch.cell.keys) == len(cell.keys)


def _is_table(value: Loose) -> bool:
    """Such a value may fit a sequence, as `{"1": "a"}` does, but its items have no order here."""
    return isinstance(value, Pairs)


def _readings(value: Loose) -> Iterator[Loose | Value]:
    yield from value.readings if isinstance(value, OneOf) else [value]
