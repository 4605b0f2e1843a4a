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
from tlaconform.statespace.space import StateSpace
from tlaconform.validation.lines import Line
from tlaconform.validation.reductions.footprints import Cell, CellIndex
from tlaconform.validation.reductions.independence import Independence, Touch
from tlaconform.values.loose import Items, Loose, OneOf, Pairs
from tlaconform.values.model import Fn, Value, entries

_Spelled = tuple[int, ...]
"""The characters of a string, or the digests of the items of a sequence."""


class DeadEnds:
    """Those of the cells that the lines of one part append to."""

    def __init__(self, lines: Sequence[Line], independence: Independence) -> None:
        self._key = independence.key
        self._shown: dict[Cell, tuple[list[str], list[_Spelled]]] = {}
        """For each cell, the strings and the sequences that lines show, sorted."""
        calls = {line.call for line in lines}
        touches = {touch for call in calls for touch in independence.touches(call)}
        extended = [cell for use, cell in touches if use is Use.EXTEND and None not in cell.keys]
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

    def __bool__(self) -> bool:
        return bool(self._shown)

    def view(self, space: StateSpace, state: int) -> Hashable:
        """Something that is the same for the states that differ only in their dead ends."""
        values: dict[str, object] = {**space.valuation(state)}
        for cell in self._shown:
            values[cell.variable] = self._masked(values[cell.variable], cell, 0)
        return tuple(values.values())

    def _masked(self, value: object, cell: Cell, depth: int) -> object:
        if depth == len(cell.keys):
            return type(value) if self._is_dead_end(value, cell) else value
        if isinstance(value, Fn | tuple):
            key, wanted = self._key, cell.keys[depth]
            pairs = [
                (k, self._masked(v, cell, depth + 1) if key(k) == wanted else v)
                for k, v in entries(value)
            ]
            return Fn([None, *pairs])
        return value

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
