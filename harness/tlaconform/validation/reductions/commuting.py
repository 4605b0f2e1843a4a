"""Trying only one order of lines that commute.

Take the likeliest of the lines that are ready, and add each line that conflicts with one that is
taken. No other line can affect those, so any explanation can be reordered to begin with one of
them. They are a *persistent set*, and only they need be tried.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations

from tlaconform.validation.lines import Line
from tlaconform.validation.order import Order, Position
from tlaconform.validation.reductions.footprints import Footprint, joined
from tlaconform.validation.reductions.independence import Independence

_REMEMBERED = 20_000
_MOST_LOOKED_AT = 16
"""If more lines of a chain may overtake a line, all the rest of the chain is taken to."""
_MOST_COMPARED = 40


class Commuting:
    def __init__(self, order: Order, independence: Independence) -> None:
        self._order, self._independence = order, independence
        self._reaches = {
            line: independence.reach(independence.of_line(line)) for line in order.lines
        }
        distinct = {*self._reaches.values()}
        self._can_help = len(distinct) > _MOST_COMPARED or any(
            (one.writes or other.writes) and not one.conflicts(other)
            for one, other in combinations(distinct, 2)
        )
        self.ready = lru_cache(_REMEMBERED)(self._ready) if order.chains[1:] else order.ready
        self.reach = lru_cache(_REMEMBERED)(self._reach)
        self.has_left_out_lines = False

    def reach_of(self, line: Line) -> Footprint:
        return self._reaches[line]

    def _reach(self, position: Position) -> Footprint:
        """That of all the lines which are tried at a position."""
        order = self._order
        heads = [order.head(position, chain) for chain in self.ready(position)]
        return joined(
            {self._reaches[line] for line in (*heads, *order.begun(position, order.optional))}
        )

    def _ready(self, position: Position) -> Sequence[int]:
        """Those of the ready chains that are to be tried."""
        order, conflict = self._order, self._independence.conflict
        ready = order.ready(position)
        if len(ready) < 2 or not self._can_help:
            return ready
        first = ready[0]
        others: dict[int | Line, set[Footprint]] = {
            chain: reaches
            for chain in range(len(position))
            if chain != first and (reaches := {*self._overtaking(position, first, chain)})
        }
        for line in order.optional:
            if not order.precedes(first, position[first], line):
                others[line] = {self._reaches[line]}
        taken, queue = {first}, [self._reaches[order.head(position, first)]]
        for reach in queue:
            for other in [o for o, own in others.items() if any(conflict(reach, e) for e in own)]:
                del others[other]
                is_ready = (
                    other in ready if isinstance(other, int) else order.begun(position, [other])
                )
                if not is_ready:
                    return ready
                if isinstance(other, int):
                    taken.add(other)
                new = self._reaches[
                    order.head(position, other) if isinstance(other, int) else other
                ]
                queue += [] if new in queue else [new]
        self.has_left_out_lines |= len(taken) < len(ready)
        return [chain for chain in ready if chain in taken]

    def _overtaking(self, position: Position, first: int, chain: int) -> Iterator[Footprint]:
        """The reaches of those lines of a chain that may go before the head of the first."""
        lines, start = self._order.chains[chain].lines, position[chain]
        for line in lines[start : start + _MOST_LOOKED_AT]:
            if self._order.precedes(first, position[first], line):
                return
            yield self._reaches[line]
        yield from (
            reach for reach, last in self._lasts[chain].items() if last >= start + _MOST_LOOKED_AT
        )

    @cached_property
    def _lasts(self) -> list[dict[Footprint, int]]:
        """For each chain, the index of its last line with each reach."""
        chains = self._order.chains
        return [{self._reaches[line]: at for at, line in enumerate(c.lines)} for c in chains]
