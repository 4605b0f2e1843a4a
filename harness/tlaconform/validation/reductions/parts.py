"""Splitting a run into parts whose lines are independent of all the others, such as its keys.

If some part has no explanation, the run has none. The converse holds only if the parts' orders can
be merged into one that the logs allow. Times always let them, but the order within files may not.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from tlaconform.validation.lines import Line
from tlaconform.validation.order import Order
from tlaconform.validation.reductions.footprints import CellIndex, Footprint
from tlaconform.validation.reductions.independence import Independence
from tlaconform.validation.results import Explained


def parts_of(lines: Iterable[Line], independence: Independence) -> list[list[Line]]:
    by_reach: dict[Footprint, list[Line]] = defaultdict(list)
    for line in lines:
        by_reach[independence.reach(independence.of_line(line))].append(line)
    leaders = {reach: reach for reach in by_reach}

    def leader(reach: Footprint) -> Footprint:
        while leaders[reach] is not reach:
            leaders[reach] = reach = leaders[leaders[reach]]
        return reach

    index = CellIndex((cell, reach) for reach in by_reach for cell in reach.reads | reach.writes)
    writers = {cell: reach for reach in by_reach for cell in reach.writes}
    for cell, writer in writers.items():
        for other in index.overlapping(cell):
            leaders[leader(other)] = leader(writer)
    parts: dict[Footprint, list[Line]] = defaultdict(list)
    for reach, own in by_reach.items():
        parts[leader(reach)] += own
    return [*parts.values()]


def merged(order: Order, explanations: Iterable[Sequence[Explained]]) -> list[Explained] | None:
    """One order of all the steps that keeps that of each part and that of the logs, if any does."""
    steps: list[Explained] = []
    waiting: dict[Line, deque[Explained]] = {}
    """By the line that it goes on with, the rest of each explanation."""

    def go_on(rest: deque[Explained]) -> None:
        while rest and rest[0].line is None:
            steps.append(rest.popleft())
        if rest and rest[0].line:
            (optional if rest[0].line.never_returned else waiting)[rest[0].line] = rest

    optional: dict[Line, deque[Explained]] = {}
    for explanation in explanations:
        go_on(deque(explanation))
    position = order.start
    while waiting or optional:
        count = len(steps)
        rests = [*map(optional.pop, order.begun(position, [*optional]))]
        for chain in order.ready(position):
            if order.head(position, chain) in waiting:
                line, position = order.advance(position, chain)
                rests.append(waiting.pop(line))
        for rest in rests:
            steps.append(rest.popleft())
            go_on(rest)
        if len(steps) == count:
            return None
    return steps
