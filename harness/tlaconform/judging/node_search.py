"""The search that explains a run of nodes. Its entries have one order, and all steps are internal.

An entry is a *sight*: what the nodes showed after one event. A node that was at rest during the
event has not changed, so what it showed must hold in every state on the way to that sight too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tlaconform.drivers.observation import Observation
from tlaconform.judging.facts import Facts, View
from tlaconform.judging.frontier import Node, Taken
from tlaconform.judging.internal import InternalSteps
from tlaconform.judging.judge import Rules
from tlaconform.judging.search import PartialOrder, Search
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.statespace.space import Edge
from tlaconform.values.model import Value
from tlaconform.values.paths import by_name

_COST_OF_A_MISFIT, _COST_OF_ANOTHER_NODE, _COST_OF_A_CRASH_WITHOUT_STEP = 3, 2, 20


class Sight(NamedTuple):
    """What the nodes showed after one event."""

    shown: View
    held: View = frozenset()
    """The facts of the nodes that were at rest meanwhile."""
    node: Value | None = None
    """Whose event it was, by name. Steps with that argument are tried first."""
    is_crash: bool = False
    """That node was killed, so the spec's `crash_step` comes first."""

    @property
    def call(self) -> Sight:
        return self

    @property
    def observation(self) -> Observation:
        return Observation(self.shown)


class Explanation(NamedTuple):
    """A behaviour of the spec that fits some sights."""

    start: int
    hops: tuple[tuple[Edge, ...], ...]
    """The steps for each sight."""
    end: int
    has_each_crash: bool = True
    """False if some node was killed where, by this behaviour, the spec has no step for that."""


SightNode = Node[int, Sight]


class NodeRules(Rules[Sight]):
    """How sights relate to a graph. `crash_steps` names the actions that only a crash may take."""

    internal: InternalSteps

    def __init__(
        self,
        graph: Graph,
        facts: Facts,
        ids: Iterable[Value],
        crash_steps: frozenset[str],
        limit: int,
    ) -> None:
        self.graph, self.facts, self._crash_steps = graph, facts, crash_steps
        self._ids = frozenset(map(by_name, ids))
        self.witnesses: Callable[[], frozenset[Value]] = frozenset
        """The values that a step may take from a set that TLC cannot list."""
        self.takes_samples = False
        """It may also take a few others."""
        self._chosen = cache(self._unlisted_choices)
        self.internal = InternalSteps(self._internal_edges, limit)
        self._edges: dict[int, list[Edge]] = {}
        self.nodes_of = cache(self._nodes_of)
        self.is_crash = cache(lambda call: not crash_steps.isdisjoint(graph.calls[call].names))

    def edges_of(self, state: int, sight: Sight) -> Sequence[Edge]:
        """The steps of a crash of the sight's node. One without a node's id is that of any."""
        edges = (edge for edge in self._all_edges(state) if self.is_crash(edge.call))
        return [e for e in edges if self._victim_of(e.call) in (None, sight.node)]

    def forbids(self, state: int, sight: Sight) -> bool:
        return False

    def fitting(self, shown: View, states: Sequence[int]) -> Sequence[int]:
        return [state for state in states if not self.facts.misfits(shown, state)]

    def is_inside(self, state: int) -> bool:
        """Whether a state is within the config's constraints, and among those that are listed."""
        graph = self.graph
        if isinstance(graph, MirrorGraph):
            return state not in graph.outside
        return graph.is_explored(state)

    def _all_edges(self, state: int) -> list[Edge]:
        graph = self.graph
        if isinstance(graph, MirrorGraph) and not self.takes_samples:
            graph.try_only(state, self.witnesses)
        if not (graph.unlisted and isinstance(graph, MirrorGraph)):
            if state not in self._edges:
                self._edges[state] = graph.edges_from(state)
            return self._edges[state]
        if self.takes_samples:
            graph.try_values(state, self.witnesses())
            return graph.edges_from(state)
        witnesses, count = self.witnesses(), len(graph.unlisted)
        return [e for e in graph.edges_from(state) if self._chosen(e.call, count) <= witnesses]

    def _unlisted_choices(self, call: int, unlisted: int) -> frozenset[Value]:
        """What a call takes from the sets that TLC cannot list, of which there are so many."""
        choices = (each for each in self.graph.choices if each.quantifier in self.graph.unlisted)
        values = (choice.value_in(self.graph.calls[call]) for choice in choices)
        return frozenset(value for value in values if value is not None)

    def _internal_edges(self, state: int) -> list[Edge]:
        edges = self._all_edges(state)
        return [edge for edge in edges if edge.target != state and not self.is_crash(edge.call)]

    def _nodes_of(self, call: int) -> frozenset[Value]:
        """The nodes among the arguments of a call."""
        args = self.graph.calls[call].action.args
        return self._ids.intersection(by_name(arg) for arg in args if arg is not None)

    def _victim_of(self, call: int) -> Value | None:
        frames = (
            frame for frame in self.graph.calls[call].frames if frame.name in self._crash_steps
        )
        names = [by_name(arg) for arg in next(frames).args if arg is not None]
        return next((name for name in names if name in self._ids), names[0] if names else None)


class _InARow(PartialOrder[int, Sight]):
    """A position is the number of sights that have gone."""

    def __init__(self, sights: Sequence[Sight]) -> None:
        self._sights, self.length = sights, len(sights)

    def depth(self, position: int) -> int:
        return position

    def ready(self, position: int) -> Sequence[int]:
        return (0,) if position < self.length else ()

    def advance(self, position: int, number: int) -> tuple[Sight, int]:
        return self._sights[position], position + 1


class NodeSearch(Search[int, Sight]):
    """One search for some sights, from some states.

    A node is killed only if one behaviour that fits enables its crash. The code may have followed
    another, so unless the search `is_strict`, a crash that is disabled takes no step.
    `edges` gives, for a position and a state, the only steps that may be taken there.
    """

    _rules: NodeRules

    def __init__(
        self,
        rules: NodeRules,
        sights: Sequence[Sight],
        starts: Iterable[int],
        *,
        is_strict: bool = False,
        edges: Callable[[int, int], Iterable[Edge]] | None = None,
    ) -> None:
        super().__init__(rules, _InARow(sights))
        self._sights, self._starts, self._is_strict = sights, [*starts], is_strict
        self._edges_at = edges or (lambda _, state: rules.internal.edges_of(state))
        self.is_exhausted = False
        """It has tried all that there is, and has found no explanation."""
        self.tried: list[SightNode] = []
        """The nodes at which it has looked for the last sight."""

    def explanation(self, most_steps: int, most_new_edges: float = math.inf) -> Explanation | None:
        """None if there is none, or none within so many steps, or as long as the graph grows so."""
        graph = self._rules.graph
        most_edges = graph.edge_count + most_new_edges
        for count, (_, node) in enumerate(self.steps((0, state) for state in self._starts)):
            if self.is_end(node):
                return explanation_at(node)
            if node.position == len(self._sights):
                self.tried.append(node)
            if count > most_steps + len(self._starts) or graph.edge_count > most_edges:
                return None
        self.is_exhausted = not self.frontier.was_cut
        return None

    def _after(
        self,
        node: SightNode,
        entry: Sight,
        edges: Iterable[Edge | None],
        position: int,
        optional: int,
        cost: int,
    ) -> list[SightNode]:
        nodes = []
        for edge in edges:
            state = edge.target if edge else node.state
            if not self._rules.facts.misfits(entry.held, state):
                misfits = self._rules.facts.misfits(entry.shown, state)
                own = _COST_OF_A_CRASH_WITHOUT_STEP * (entry.is_crash and edge is None)
                taken = Taken(node.taken, entry, None, edge)
                price = cost + own + _COST_OF_A_MISFIT * misfits
                nodes.append(Node(position, state, 0, entry, 0, price, taken, misfits))
        return nodes

    def _own_steps(self, node: SightNode, entry: Sight, position: int) -> Sequence[Edge | None]:
        if not entry.is_crash:
            return (None,)
        return self._rules.edges_of(node.state, entry) or (() if self._is_strict else (None,))

    def _take_internal_steps(self, node: SightNode) -> Iterator[SightNode]:
        """Where a sight is explained already, further steps may come that leave it so."""
        if node.position == 0:
            return
        rules, sight, nodes = self._rules, self._sights[node.position - 1], []
        for edge in self._edges_at(node.position - 1, node.state):
            if not rules.facts.misfits(sight.held, edge.target):
                misfits = rules.facts.misfits(sight.shown, edge.target)
                named = rules.nodes_of(edge.call)
                cost = node.cost + 1 + _COST_OF_A_MISFIT * (misfits - node.distance)
                cost += _COST_OF_ANOTHER_NODE * (bool(named) and sight.node not in named)
                taken = Taken(node.taken, None, None, edge)
                in_a_row = node.in_a_row + 1
                nodes.append(
                    Node(node.position, edge.target, 0, sight, in_a_row, cost, taken, misfits)
                )
        yield from sorted(nodes, key=lambda new: new.cost)


def explanation_at(node: SightNode) -> Explanation:
    """The behaviour on the way to a node."""
    hops: list[list[Edge]] = []
    has_each_crash = True
    for step in node.order():
        if step.entry is not None:
            hops.append([])
            has_each_crash &= not step.entry.is_crash or step.edge is not None
        hops[-1] += filter(None, [step.edge])
    start = next((edge.source for hop in hops for edge in hop), node.state)
    return Explanation(start, tuple(map(tuple, hops)), node.state, has_each_crash)
