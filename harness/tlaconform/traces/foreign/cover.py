"""Behaviours through a graph, for formats that hold one at a time."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.statespace.graph import Builder, Graph

Walk = tuple[int, list[int]]
"""An initial state and the edges from there."""


def covering_walks(graph: Graph) -> Iterator[Walk]:
    """Behaviours that take every edge and start in every initial state, a deepest one first."""
    routes, taken, started = graph.routes, bytearray(len(graph.edge_call)), set()
    untried = [iter(graph.edges(state)) for state in range(len(graph.states))]

    def fresh_edge(state: int) -> int | None:
        return next((edge for edge in untried[state] if not taken[edge]), None)

    for state in reversed(routes.order):
        while (edge := fresh_edge(state)) is not None:
            start, edges = routes.path(state)
            for each in edges:
                taken[each] = True
            while edge is not None:
                taken[edge] = True
                edges.append(edge)
                edge = fresh_edge(graph.edge_target[edge])
            started.add(start)
            yield start, edges
    yield from ((state, []) for state in graph.initial if state not in started)


def along(graph: Graph, walk: Walk) -> Graph:
    """The part of the graph with the walk's calls, and every result that they may have."""
    start, edges = walk
    part = Graph(graph.origin, graph.variables, graph.constants, graph.actions)
    builder = Builder(part)

    def copied(state: int) -> int:
        return builder.state(tuple(map(builder.value, graph.valuation(state).values())))

    builder.start(copied(start))
    sources = [start, *(graph.edge_target[edge] for edge in edges)]
    calls: dict[int, set[object]] = {}
    for source, edge in zip(sources, edges, strict=False):
        calls.setdefault(source, set()).add(graph.calls[graph.edge_call[edge]].action)
    numbers: dict[int, int] = {}
    for source, taken in calls.items():
        kept = [e for e in graph.edges(source) if graph.calls[graph.edge_call[e]].action in taken]
        numbers |= {edge: len(part.edge_call) + at for at, edge in enumerate(kept)}
        steps = [(graph.calls[graph.edge_call[e]], graph.edge_target[e]) for e in kept]
        builder.expand(copied(source), [(builder.call(c), copied(t)) for c, t in steps])
    part.walks = [(part.initial[0], [numbers[edge] for edge in edges])]
    return part
