"""Dividing the work on a graph among shards and batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from tlaconform.driving.part import Part
from tlaconform.driving.strategies.walk import walk_count
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph

_EDGES_PER_BATCH = 256
_EDGES_PER_TOUR = 1000
"""Without `restore` a batch is larger, since each needs drivers of its own."""
_MOST_BATCHES = 24
"""Unless they would be too large. A tour ends where its batch does, so more cost more drivers."""
_WALKS_PER_BATCH = 25
_MOST_EDGES_PER_BATCH = 20_000
_EDGES_PER_CRASH_BATCH, _CRASHING_WALKS = 25, 4
"""Each crash takes two processes, so these batches are far smaller."""
BATCHES_OF_RUNS = [f"runs-{number}" for number in range(1, 9)]
"""Those of nodes."""


class Batch(NamedTuple):
    """Some states whose moves are to be made, or the numbers of some walks."""

    name: str
    states: list[int]
    walks: list[int]
    toured: list[int]
    """The states that it tours from an initial state. Only a bound driver tells which."""
    has_crashes: bool = False
    """The process is killed in its calls. Another batch answers for the steps themselves."""


def divide(
    graph: Graph,
    suite: Suite,
    part: Part,
    *,
    restores: bool,
    has_internal: bool = False,
    has_crashes: bool = False,
) -> list[Batch]:
    """The batches do not depend on the number of workers, so neither do the findings.

    With internal steps only the code shows the way to a state, so all the paths are one batch.
    """
    index, count = part.shard
    walks = [] if part.only else [*range(walk_count(graph, suite.walks))][index - 1 :: count]
    groups = [walks[at : at + _WALKS_PER_BATCH] for at in range(0, len(walks), _WALKS_PER_BATCH)]
    paths = batches_of(graph, part.shard, restores=restores)
    if has_internal:
        paths = [[state for states in paths for state in states]]
    return [
        *(Batch(f"paths-{number}", states, [], []) for number, states in enumerate(paths, 1)),
        *(Batch(f"walks-{number}", [], group, []) for number, group in enumerate(groups, 1)),
        *(_crash_batches(graph, [*chain(*paths)], walks[:_CRASHING_WALKS]) if has_crashes else ()),
    ]


def _crash_batches(graph: Graph, states: list[int], walks: list[int]) -> Iterator[Batch]:
    degrees = graph.degrees()
    work = sum(map(degrees.__getitem__, states))
    parts = _divided(degrees, states, max(1, min(work // _EDGES_PER_CRASH_BATCH, _MOST_BATCHES)))
    for number, own in enumerate(filter(None, parts), 1):
        yield Batch(f"crashes-{number}", own, [], [], has_crashes=True)
    if walks:
        yield Batch("crashing-walks", [], walks, [], has_crashes=True)


def batches_of(graph: Graph, shard: tuple[int, int], *, restores: bool) -> list[list[int]]:
    """The shard's states in batches of about equal work. Each is a few subtrees of the routes."""
    index, count = shard
    degrees = graph.degrees()
    states = _divided(degrees, _depth_first(graph), count)[index - 1]
    work = sum(map(degrees.__getitem__, states))
    size = _EDGES_PER_BATCH if restores else _EDGES_PER_TOUR
    parts = max(1, min(work // size, _MOST_BATCHES), work // _MOST_EDGES_PER_BATCH)
    # A tour that starts near an initial state gets further, so fewer tours are needed.
    depth = graph.routes.depth.__getitem__
    return [sorted(batch, key=depth) for batch in _divided(degrees, states, parts) if batch]


def _depth_first(graph: Graph) -> list[int]:
    """The initial states and those with known edges, each right before those routed through it."""
    routes = graph.routes
    children: dict[int, list[int]] = {}
    for state in reversed(routes.order):
        if graph.is_explored(state) or routes.parent[state] < 0:
            children.setdefault(routes.parent[state], []).append(state)
    order, stack = [], children.pop(-1, [])
    while stack:
        order.append(state := stack.pop())
        stack += children.pop(state, ())
    return order


def _divided(all_degrees: Sequence[int], states: list[int], count: int) -> list[list[int]]:
    if count == 1:
        return [states]
    degrees = [*map(all_degrees.__getitem__, states)]
    total = max(1, sum(degrees))
    parts: list[list[int]] = [[] for _ in range(count)]
    left = sum(map(bool, degrees))
    done = at = 0
    for state, work in zip(states, degrees, strict=True):
        if work:
            # No part stays empty while there are states for it.
            if done and (done * count >= total * (at + 1) or left < count - at):
                at += 1
            done, left = done + work, left - 1
        parts[at].append(state)
    return parts
