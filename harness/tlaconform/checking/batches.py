"""Dividing a graph's states among shards and batches."""

from __future__ import annotations

from tlaconform.statespace.graph import Graph

_EDGES_PER_BATCH = 256
_MOST_BATCHES = 64
_MOST_EDGES_PER_BATCH = 20_000


def batches_of(graph: Graph, shard: tuple[int, int]) -> list[list[int]]:
    """The shard's states in batches of about equal work. Each is a few subtrees of the routes."""
    index, count = shard
    states = _divided(graph, _depth_first(graph), count)[index - 1]
    work = sum(len(graph.edges(state)) for state in states)
    parts = max(1, min(work // _EDGES_PER_BATCH, _MOST_BATCHES), work // _MOST_EDGES_PER_BATCH)
    return [batch for batch in _divided(graph, states, parts) if batch]


def _depth_first(graph: Graph) -> list[int]:
    """The initial states and those with known edges, each right before those routed through it."""
    routes, first = graph.routes, graph.first
    children: dict[int, list[int]] = {}
    for state in reversed(routes.order):
        if first[state] >= 0 or routes.parent[state] < 0:
            children.setdefault(routes.parent[state], []).append(state)
    order, stack = [], children.pop(-1, [])
    while stack:
        order.append(state := stack.pop())
        stack += children.pop(state, ())
    return order


def _divided(graph: Graph, states: list[int], count: int) -> list[list[int]]:
    if count == 1:
        return [states]
    first, last = graph.first, graph.last
    total = max(1, sum(last[state] - first[state] for state in states))
    parts: list[list[int]] = [[] for _ in range(count)]
    left = sum(last[state] > first[state] for state in states)
    done = at = 0
    for state in states:
        if work := last[state] - first[state]:
            # No part stays empty while there are states for it.
            if done and (done * count >= total * (at + 1) or left < count - at):
                at += 1
            done, left = done + work, left - 1
        parts[at].append(state)
    return parts
