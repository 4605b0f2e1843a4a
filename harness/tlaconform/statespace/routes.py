"""The shortest paths through a graph."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING

from tlaconform.statespace.space import Edge

if TYPE_CHECKING:
    from tlaconform.statespace.graph import Graph


class Routes:
    """A shortest path to each state from an initial one."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.depth = depth = array("i", [-1]) * graph.state_count
        """The length of each state's path; -1 for a state that no path reaches."""
        self.parent = parent = array("i", [-1]) * graph.state_count
        """The state before each on its path; -1 for an initial state."""
        self.order = order = list(graph.initial)
        """The states that a path reaches, nearest first."""
        for state in order:
            depth[state] = 0
        for state in order:
            for target in graph.successors(state):
                if depth[target] < 0:
                    depth[target], parent[target] = depth[state] + 1, state
                    order.append(target)

    def edge_into(self, state: int) -> Edge:
        """The last edge on the path to a state that is not initial."""
        graph, source = self._graph, self.parent[state]
        position = graph.successors(source).index(state)
        call = graph.enabled_calls(source)[position]
        return Edge(graph.edge_numbers(source)[position], source, call, state)

    def path_to(self, state: int) -> tuple[int, list[Edge]]:
        """The initial state and the edges that lead from there to this state."""
        edges = []
        while self.parent[state] >= 0:
            edges.append(self.edge_into(state))
            state = self.parent[state]
        return state, edges[::-1]

    def path(self, state: int) -> tuple[int, list[int]]:
        start, edges = self.path_to(state)
        return start, [edge.number for edge in edges]
