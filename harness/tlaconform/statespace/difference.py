"""The difference of two graphs: the initial states and transitions that only one of them has.

States are matched by their values, and calls by their action and arguments. A transition counts as
a difference only if both graphs explore its source. What lies behind such a transition differs as a
consequence, and a bounded or sampled graph may lack it by chance.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from typing import NamedTuple

from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge


class _Projection:
    """A graph on some of its variables. Equal states and calls of both graphs have equal keys."""

    def __init__(self, graph: Graph, variables: list[str], keys: dict[Hashable, int]) -> None:
        def key(item: Hashable) -> int:
            return keys.setdefault(item, len(keys))

        self.graph = graph
        part = graph.part_since()
        values = [key(("value", each)) for each in part.values]
        places = [graph.variables.index(name) for name in variables]
        self.state_keys = [key(tuple([values[each[at]] for at in places])) for each in part.states]
        self.call_keys = [key(("call", each.action)) for each in graph.calls]
        self.explored: dict[int, list[int]] = {}
        """The explored states by key. Those with one key differ only in variables left out."""
        for state in graph.explored_states:
            self.explored.setdefault(self.state_keys[state], []).append(state)

    def transitions(self, states: Iterable[int]) -> dict[tuple[int, int], Edge]:
        """One edge out of these states for each key of a call and key of a target."""
        edges = (edge for state in states for edge in self.graph.edges_from(state))
        return {(self.call_keys[edge.call], self.state_keys[edge.target]): edge for edge in edges}

    def disabled(self, state: int) -> set[int]:
        """The keys of the disabled calls. One that is enabled with other choices is not."""
        key_of = self.call_keys.__getitem__
        enabled = map(key_of, self.graph.enabled_calls(state))
        return set(map(key_of, self.graph.disabled_calls(state))).difference(enabled)


class Surplus:
    """What one graph has and the other lacks. Its states and edges are those of `graph`."""

    def __init__(self, ours: _Projection, theirs: _Projection) -> None:
        self._ours, self._theirs = ours, theirs
        self.graph = graph = ours.graph
        their_initial = {theirs.state_keys[state] for state in theirs.graph.initial}
        self.initial = [s for s in graph.initial if ours.state_keys[s] not in their_initial]
        self.edges: list[Edge] = []
        """One edge for each transition that the other graph lacks, the nearest first."""
        self.explored: list[int] = []
        """The states that only this graph explores, the nearest first."""
        self.unmatched: Counter[str] = Counter()
        """By action, how many transitions leave those states, and so cannot be compared."""
        self.shared: Counter[str] = Counter()
        """By action, how many transitions both graphs have."""
        for state in filter(graph.is_explored, graph.routes.order):
            self._compare(state)

    def _compare(self, state: int) -> None:
        ours = self._ours.transitions([state])
        if not (counterparts := self._counterparts(state)):
            self.explored.append(state)
            self.unmatched.update(map(self.action_of, ours.values()))
            return
        theirs = self._theirs.transitions(counterparts)
        for key, edge in ours.items():
            if key in theirs:
                self.shared[self.action_of(edge)] += 1
            else:
                self.edges.append(edge)

    def _counterparts(self, state: int) -> list[int]:
        return self._theirs.explored.get(self._ours.state_keys[state], [])

    def action_of(self, edge: Edge) -> str:
        return self.graph.calls[edge.call].action.name

    def other_results(self, edge: Edge) -> list[int]:
        """The other graph's states that the edge's call leads to there and does not here."""
        call, ours = self._ours.call_keys[edge.call], self._ours.transitions([edge.source])
        theirs = self._theirs.transitions(self._counterparts(edge.source))
        return [each.target for key, each in theirs.items() if key[0] == call and key not in ours]

    def other_enables(self, edge: Edge) -> bool:
        """Whether the other graph enables the edge's call in that state, with any result."""
        theirs = self._theirs.transitions(self._counterparts(edge.source))
        return self._ours.call_keys[edge.call] in {call for call, _ in theirs}

    def other_disables(self, edge: Edge) -> bool:
        """Whether the other graph lists the edge's call as disabled there, with some choices."""
        theirs, call = self._theirs, self._ours.call_keys[edge.call]
        listed = map(theirs.graph.disabled_calls, self._counterparts(edge.source))
        return any(theirs.call_keys[each] == call for calls in listed for each in calls)

    def has_disabled_calls(self) -> bool:
        """Whether it lists a call as disabled in some state where the other graph does not."""
        return any(
            self._ours.disabled(state).difference(
                *map(self._theirs.disabled, self._counterparts(state))
            )
            for state in self.graph.explored_states
        )


class GraphDifference(NamedTuple):
    """What a new graph has lost and has added, compared with an old graph."""

    lost: Surplus
    added: Surplus

    @property
    def has_same_steps(self) -> bool:
        """Whether the graphs have exactly the same initial states and transitions."""
        return not any(side.initial or side.edges or side.unmatched for side in self)


def compare_graphs(old: Graph, new: Graph, *, hidden: Collection[str] = ()) -> GraphDifference:
    """Compare two graphs on the variables that both have, apart from the hidden ones."""
    variables = [name for name in new.variables if name in old.variables and name not in hidden]
    keys: dict[Hashable, int] = {}
    before, after = _Projection(old, variables, keys), _Projection(new, variables, keys)
    return GraphDifference(Surplus(before, after), Surplus(after, before))
