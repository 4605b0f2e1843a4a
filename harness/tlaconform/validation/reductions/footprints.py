"""Parts of the state, and which of them a step may read and write."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

_T = TypeVar("_T")
_Keys = tuple[int | None, ...]


class Cell(NamedTuple):
    """A variable or a part of one. A key goes by a number that equal keys share; None is any."""

    variable: str
    keys: _Keys = ()

    def overlaps(self, other: Cell) -> bool:
        pairs = zip(self.keys, other.keys, strict=False)
        return self.variable == other.variable and all(
            one is None or two is None or one == two for one, two in pairs
        )


class Footprint(NamedTuple):
    reads: frozenset[Cell] = frozenset()
    writes: frozenset[Cell] = frozenset()

    def conflicts(self, other: Footprint) -> bool:
        """Whether the order of two steps with these footprints may matter."""
        return (
            _overlap(self.writes, other.writes)
            or _overlap(self.writes, other.reads)
            or _overlap(self.reads, other.writes)
        )


def joined(footprints: Iterable[Footprint]) -> Footprint:
    reads: set[Cell] = set()
    writes: set[Cell] = set()
    for footprint in footprints:
        reads |= footprint.reads
        writes |= footprint.writes
    return Footprint(frozenset(reads), frozenset(writes))


def _overlap(some: Iterable[Cell], others: Iterable[Cell]) -> bool:
    return any(one.overlaps(other) for one in some for other in others)


class CellIndex(Generic[_T]):
    """Finds the items at all cells that overlap a given one, without looking at the others."""

    def __init__(self, items: Iterable[tuple[Cell, _T]]) -> None:
        self._by_shape: dict[str, dict[tuple[int, ...], list[tuple[Cell, _T]]]] = defaultdict(dict)
        for cell, item in items:
            self._by_shape[cell.variable].setdefault(_shape(cell), []).append((cell, item))
        self._tables: dict[object, dict[_Keys, list[_T]]] = {}

    def overlapping(self, cell: Cell) -> Iterator[_T]:
        own = _shape(cell)
        for shape, entries in self._by_shape[cell.variable].items():
            common = tuple(at for at in shape if at in own)
            if (table := self._tables.get((cell.variable, shape, common))) is None:
                table = self._tables[cell.variable, shape, common] = defaultdict(list)
                for other, item in entries:
                    table[tuple(other.keys[at] for at in common)].append(item)
            yield from table.get(tuple(cell.keys[at] for at in common), ())


def _shape(cell: Cell) -> tuple[int, ...]:
    """The positions of the keys that are known."""
    return tuple(at for at, key in enumerate(cell.keys) if key is not None)
