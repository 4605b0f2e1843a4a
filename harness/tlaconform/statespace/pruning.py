"""A graph without some of its calls."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from itertools import takewhile

from tlaconform.statespace.graph import Builder, Graph


def without_calls(whole: Graph, calls: Set[int]) -> Graph:
    """The states and edges that can be reached without these calls. Calls keep their numbers."""
    if not calls:
        return whole
    graph = replace(whole, walks=[])
    graph.calls += whole.calls
    builder = Builder(graph)
    queue: list[int] = []
    numbers: dict[int, int] = {}
    edge_numbers: dict[int, int] = {}

    def number_of(state: int) -> int:
        if state not in numbers:
            numbers[state] = builder.state(tuple(map(builder.value, whole.values_of(state))))
            queue.append(state)
        return numbers[state]

    for state in whole.initial:
        builder.start(number_of(state))
    for state in filter(whole.is_explored, queue):
        edges = [edge for edge in whole.edges_from(state) if edge.call not in calls]
        if whole.walks:
            edge_numbers |= {e.number: at for at, e in enumerate(edges, graph.edge_count)}
        disabled = (call for call in whole.disabled_calls(state) if call not in calls)
        builder.expand(numbers[state], [(e.call, number_of(e.target)) for e in edges], disabled)
    for start, path in whole.walks:
        if start in numbers:
            kept = takewhile(edge_numbers.__contains__, path)
            graph.walks.append((numbers[start], [edge_numbers[edge] for edge in kept]))
    return graph
