"""The shortest paths through a graph."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from tlaconform.statespace.space import Edge


class Digraph(Protocol):
    """What a search for paths needs of a `Graph`."""

    initial: list[int]

    @property
    def state_count(self) -> int: ...
    def successors(self, state: int) -> Sequence[int]: ...
    def edge_between(self, source: int, target: int) -> Edge: ...


class Routes:
    """A shortest path to each state from an initial one."""

    def __init__(self, graph: Digraph) -> None:
        self._graph = graph
        self._last_edges: dict[int, Edge] = {}
        """The last edge of each path that has been asked for."""
        self._edges_back: dict[int, Edge] = {}
        """The same for the first edge of each path back."""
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

    def path_to(self, state: int) -> tuple[int, list[Edge]]:
        """The initial state and the edges that lead from there to this state."""
        edges = []
        while self.parent[state] >= 0:
            if state not in self._last_edges:
                self._last_edges[state] = self._graph.edge_between(self.parent[state], state)
            edges.append(self._last_edges[state])
            state = self.parent[state]
        return state, edges[::-1]

    @cached_property
    def toward_start(self) -> dict[int, int]:
        """For each state from which a path leads back to an initial one, the next state on it."""
        graph, onward = self._graph, {state: state for state in self._graph.initial}
        if all(onward.keys().isdisjoint(graph.successors(s)) for s in self.order[len(onward) :]):
            return onward
        predecessors = defaultdict(list)
        for state in self.order:
            for target in graph.successors(state):
                predecessors[target].append(state)
        queue = [*onward]
        for state in queue:
            for source in predecessors[state]:
                if source not in onward:
                    onward[source] = state
                    queue.append(source)
        return onward

    def path_back(self, state: int) -> tuple[int, list[Edge]] | None:
        """The nearest initial state that a state leads to, with the edges that lead there."""
        onward, edges = self.toward_start, []
        if state not in onward:
            return None
        while onward[state] != state:
            if state not in self._edges_back:
                self._edges_back[state] = self._graph.edge_between(state, onward[state])
            edges.append(self._edges_back[state])
            state = onward[state]
        return state, edges
