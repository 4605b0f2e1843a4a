"""Internal steps: those that the code takes by itself, before or after a call's own step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge

MOST_STATES = 5000
"""A search for internal steps ends when it has found this many states, however near they are."""
_REMEMBERED_SEARCHES = 512


class Closure(NamedTuple):
    """Some starts, and the states that internal steps lead to from there."""

    arrivals: dict[int, Edge | None]
    """For each state, the nearest first, the last step of a shortest path; None for a start."""
    cut: list[int]
    """The states at which a bound ended the search, though internal steps lead further."""

    def path_to(self, state: int) -> tuple[int, list[Edge]]:
        """The start from which a state is reached, and the steps from there."""
        edges = []
        while edge := self.arrivals[state]:
            edges.append(edge)
            state = edge.source
        return state, edges[::-1]


class InternalSteps:
    """Searches along the edges that `edges_of` gives, for at most `limit` steps in a row."""

    def __init__(
        self, edges_of: Callable[[int], Sequence[Edge]], limit: int, most_states: int = MOST_STATES
    ) -> None:
        self.edges_of, self.limit, self._most_states = edges_of, limit, most_states
        self.closure = lru_cache(_REMEMBERED_SEARCHES)(self._search)

    def leading_to(self, ends: Iterable[int], within: Closure) -> set[int]:
        """The states of a closure from which internal steps lead to one of the ends."""
        sources = defaultdict(list)
        for state in within.arrivals.keys() - within.cut:
            for edge in self.edges_of(state):
                sources[edge.target].append(state)
        for edge in filter(None, within.arrivals.values()):
            sources[edge.target].append(edge.source)
        found = set(queue := [*ends])
        for state in queue:
            queue += (new := set(sources[state]) - found)
            found |= new
        return found

    def _search(self, starts: tuple[int, ...]) -> Closure:
        arrivals: dict[int, Edge | None] = dict.fromkeys(starts)
        cut, queue = [], [(state, 0) for state in arrivals]
        for state, depth in queue:
            if len(arrivals) - len(starts) > self._most_states:
                cut.append(state)
                continue
            for edge in self.edges_of(state):
                if edge.target in arrivals:
                    continue
                if depth == self.limit:
                    cut.append(state)
                    break
                arrivals[edge.target] = edge
                queue.append((edge.target, depth + 1))
        return Closure(arrivals, cut)


def closure_of(internal: InternalSteps | None, states: Iterable[int]) -> Closure:
    """The closure of some states, which is just those states if no steps are internal."""
    return internal.closure(tuple(states)) if internal else Closure(dict.fromkeys(states), [])


def due_edges(
    graph: Graph, internal_calls: Container[int], resting: set[int], compared: set[int]
) -> bytearray:
    """For each edge, whether a run that has not compared it must call it unchecked.

    That holds for the calls from the states where the code rests. It also holds behind a call that
    was not compared, in each state that has no internal step, since the code would rest there.
    """
    due = bytearray(graph.edge_count)
    edges = (edge for state in resting for edge in graph.edges_from(state))
    missed = {e.target for e in edges if e.call not in internal_calls and e.number not in compared}
    queue = [*(missed if resting else set(graph.initial)) - resting]
    seen = resting | missed | set(queue)
    for state in queue:
        queue += (new := set(graph.successors(state)) - seen)
        seen |= new
    quiet = (s for s in queue if not any(call in internal_calls for call in graph.enabled_calls(s)))
    for state in (*resting, *quiet):
        for edge in graph.edges_from(state):
            due[edge.number] = edge.call not in internal_calls
    for number in compared:
        due[number] = True
    return due
