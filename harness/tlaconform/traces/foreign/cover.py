"""Behaviours through a graph, for formats that hold one at a time."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.statespace.calls import Frame
from tlaconform.statespace.graph import Builder, Graph

Walk = tuple[int, list[int]]
"""An initial state and the edges from there."""


def covering_walks(graph: Graph) -> Iterator[Walk]:
    """Behaviours that take every edge and start in every initial state, a deepest one first."""
    routes, taken, started = graph.routes, bytearray(graph.edge_count), set()
    untried = [iter(graph.edge_numbers(state)) for state in range(graph.state_count)]

    def fresh_edge(state: int) -> int | None:
        return next((edge for edge in untried[state] if not taken[edge]), None)

    for state in reversed(routes.order):
        while (edge := fresh_edge(state)) is not None:
            start, path = routes.path_to(state)
            edges = [edge.number for edge in path]
            for step in edges:
                taken[step] = True
            while edge is not None:
                taken[edge] = True
                edges.append(edge)
                edge = fresh_edge(graph.edge(edge).target)
            started.add(start)
            yield start, edges
    yield from ((state, []) for state in graph.initial if state not in started)


def subgraph_along(graph: Graph, walk: Walk) -> Graph:
    """The part of the graph with the walk's calls, and every result that they may have."""
    start, edges = walk
    part = Graph(graph.origin, graph.variables, graph.constants, graph.actions)
    builder = Builder(part)

    def copied(state: int) -> int:
        return builder.state(tuple(map(builder.value, graph.values_of(state))))

    builder.start(copied(start))
    taken: dict[int, set[Frame]] = {}
    for edge in map(graph.edge, edges):
        taken.setdefault(edge.source, set()).add(graph.calls[edge.call].action)
    numbers: dict[int, int] = {}
    for source, actions in taken.items():
        kept = [e for e in graph.edges_from(source) if graph.calls[e.call].action in actions]
        numbers |= {edge.number: number for number, edge in enumerate(kept, part.edge_count)}
        steps = [(builder.call(graph.calls[edge.call]), copied(edge.target)) for edge in kept]
        builder.expand(copied(source), steps)
    part.walks = [(part.initial[0], [numbers[edge] for edge in edges])]
    return part
