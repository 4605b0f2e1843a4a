"""Explaining a run of nodes sight by sight, while it goes on.

Nearly always the behaviour that explains the run so far can be taken on to the next sight, and
runs share most such *hops*. Only if it cannot is the whole run searched.

In a graph that grows, each state costs a question to TLC, and hidden steps have too many orders.
So there the search that refuses a run has a `Restriction`. It is also given little `Effort` at
first, and the utmost only once the run has been shrunk.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, filterfalse
from operator import le, lt
from typing import Literal, NamedTuple

from tlaconform.judging.facts import View
from tlaconform.judging.growth import Growth
from tlaconform.judging.node_search import (
    Explanation,
    NodeRules,
    NodeSearch,
    Sight,
    SightNode,
    explanation_at,
)
from tlaconform.judging.restriction import Restriction
from tlaconform.judging.shown_values import ShownValues
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.statespace.space import Edge
from tlaconform.values.compare import Distance, distance
from tlaconform.values.model import Value

MOST_STEPS = 500_000
"""After so many steps of the spec, the search through a whole run is undecided."""
_STEPS_OF_A_HOP, _STEPS_BEFORE_A_CRASH, _STEPS_OF_A_QUICK_SEARCH = 500, 60, 5000
Effort = Literal["a glance", "the usual", "the utmost"]
_NEW_EDGES: dict[Effort, int] = {"a glance": 2500, "the usual": 25_000, "the utmost": 100_000}
"""For how many a search may ask TLC. That is what its time and its memory go by."""
_EDGES_OF_A_FREE_SEARCH = 6000
_STEPS_FOR_AN_EDGE = 5
_REMEMBERED_HOPS, _REMEMBERED_RUNS = 100_000, 500
_NEAR = 3
"""How many steps away the state may be that a report compares the code with."""


class Refusal(NamedTuple):
    """No behaviour was found that explains the last sight."""

    nearest: Explanation
    """It explains the earlier sights, and goes on to the state that is most like the last."""
    doubt: Literal["", "bound", "unexplored"]
    """Why there may be one all the same."""


class Showing(NamedTuple):
    """All that a run has shown so far."""

    starts: tuple[int, ...]
    sights: Sequence[Sight]
    values: ShownValues
    running: Sequence[Collection[int | None]]
    """For each sight, the nodes whose events it stands for."""


class RunExplainer:
    """Serves all runs of one process. In a whole graph, no answer depends on the runs before."""

    def __init__(self, rules: NodeRules) -> None:
        self.rules, self._graph = rules, rules.graph
        self.is_growing = isinstance(rules.graph, MirrorGraph)
        self._growth = Growth(rules)
        self._trusts_constraints = True
        self._needs_free_search = False
        """Some run was explained only without the restriction, so that search cannot be put off."""
        self._known_hop = lru_cache(_REMEMBERED_HOPS)(self._search_hop)
        self._whole = lru_cache(_REMEMBERED_RUNS)(self._search_whole)

    def may_crash(self, so_far: Explanation, last: Sight, node: Value) -> bool:
        """Whether the spec lets a node die now.

        The behaviour must have a step for each earlier crash, or it could not count them.
        """
        crash = Sight(frozenset(), node=node, is_crash=True)
        hop = self._hop((so_far.end,), (last, crash), _STEPS_BEFORE_A_CRASH)
        return so_far.has_each_crash and hop is not None

    def extended(
        self, so_far: Explanation | None, run: Showing, effort: Effort
    ) -> Explanation | Refusal:
        """The explanation of a run, given that of all but its last sight."""
        rules, sights = self.rules, run.sights
        rules.witnesses = run.values.likely
        found = self._next_hop(so_far, run)
        if found:
            return found
        rules.witnesses = run.values.all
        if self._graph.unlisted and effort != "a glance":
            with self._taking_samples(run):
                if found := self._next_hop(so_far, run):
                    return found
        if self.is_growing:
            outcome = self._search_growing(so_far, run, effort)
        else:
            outcome = self._whole(run.starts, tuple(sights))
        if isinstance(outcome, Explanation):
            return outcome
        if self.is_growing and effort == "a glance" and so_far:
            return Refusal(so_far, "" if outcome else "bound")
        return self._refusal(so_far, sights, run.starts, is_sure=outcome)

    def forbidden_ending(self, sights: Sequence[Sight]) -> int | None:
        """How many of the last sights it takes for no state of the spec to start them."""
        for count in _counts(len(sights) + 1) if self._is_whole() else ():
            search = self._search_ending(sights[-count:])
            if search.explanation(MOST_STEPS) is None and search.is_exhausted:
                return count
        return None

    def _next_hop(self, so_far: Explanation | None, run: Showing) -> Explanation | None:
        sight = run.sights[-1]
        if so_far is None:
            return self._hop(run.starts, (sight,), _STEPS_OF_A_HOP)
        hop = self._hop((so_far.end,), tuple(run.sights[-1 - sight.is_crash :]), _STEPS_OF_A_HOP)
        return hop and _joined(so_far, hop)

    def _hop(
        self, starts: tuple[int, ...], sights: tuple[Sight, ...], most_steps: int
    ) -> Explanation | None:
        rules = self.rules
        witnesses = (rules.witnesses(), rules.takes_samples) if self._graph.unlisted else None
        return self._known_hop(starts, sights, most_steps, witnesses)

    def _search_hop(
        self, starts: tuple[int, ...], sights: tuple[Sight, ...], most_steps: int, _: object
    ) -> Explanation | None:
        """The last argument has all else that the result depends on, for the sake of the cache."""
        return NodeSearch(self.rules, sights, starts, is_strict=True).explanation(
            most_steps, most_steps
        )

    @contextmanager
    def _taking_samples(self, run: Showing) -> Iterator[None]:
        """A hidden step may take a value that the run has yet to show."""
        rules, witnesses = self.rules, self.rules.witnesses
        rules.witnesses, rules.takes_samples = run.values.all, True
        try:
            yield
        finally:
            rules.witnesses, rules.takes_samples = witnesses, False

    def _search_growing(
        self, so_far: Explanation | None, run: Showing, effort: Effort
    ) -> Explanation | bool:
        """As `_search_whole`. It starts again if it learns that some variable can get smaller."""
        while True:
            growing = self._growth.growing()
            restriction = Restriction(self.rules, run.sights, run.running, so_far, growing)
            outcome = self._search_twice(restriction, run, effort)
            if outcome is not True or self._growth.growing() == growing:
                return outcome

    def _search_twice(
        self, restriction: Restriction, run: Showing, effort: Effort
    ) -> Explanation | bool:
        """A bounded search without the restriction follows the one with it."""
        outcome = self._search_restricted(restriction, run, effort)
        can_wait = effort == "the usual" and outcome is True and not self._needs_free_search
        if isinstance(outcome, Explanation) or effort == "a glance" or can_wait:
            return outcome or False
        is_last_hope = outcome is None and effort == "the utmost"
        with self._taking_samples(run):
            free = NodeSearch(self.rules, run.sights, run.starts)
            found = _within(_NEW_EDGES[effort] if is_last_hope else _EDGES_OF_A_FREE_SEARCH, free)
        self._needs_free_search |= found is not None
        return found or outcome or free.is_exhausted

    def _search_restricted(
        self, restriction: Restriction, run: Showing, effort: Effort
    ) -> Explanation | bool | None:
        """None if the restriction rules out even the sights before the last.

        If this search has no end, one within the config's constraints may have. That counts only
        until some run has shown that the constraints are too tight for the code.
        """
        graph, is_inside = self._graph, self.rules.is_inside

        def edges_inside(position: int, state: int) -> Iterable[Edge]:
            return restriction.edges(position, state) if is_inside(state) else ()

        search = NodeSearch(self.rules, run.sights, run.starts, edges=restriction.edges)
        if found := _within(_NEW_EDGES[effort], search):
            sources = (edge.source for edge in chain(*found.hops))
            self._trusts_constraints &= all(map(is_inside, sources))
            return found
        if search.is_exhausted:
            return bool(search.tried) or None
        if not (self._trusts_constraints and isinstance(graph, MirrorGraph) and graph.outside):
            return False
        search = NodeSearch(self.rules, run.sights, run.starts, edges=edges_inside)
        return _within(_NEW_EDGES[effort], search) or (search.is_exhausted and bool(search.tried))

    def _search_whole(
        self, starts: tuple[int, ...], sights: tuple[Sight, ...]
    ) -> Explanation | bool:
        """Without an explanation, it says whether there surely is none.

        To be sure takes all states that each sight leads on to. A few last sights are far fewer.
        """
        search = NodeSearch(self.rules, sights, starts)
        if (found := search.explanation(_STEPS_OF_A_QUICK_SEARCH)) or search.is_exhausted:
            return found or True
        if self.forbidden_ending(sights):
            return True
        search = NodeSearch(self.rules, sights, starts)
        return search.explanation(MOST_STEPS) or search.is_exhausted

    def _search_ending(self, sights: Sequence[Sight]) -> NodeSearch:
        first = sights[0]._replace(is_crash=False)
        starts = self.rules.fitting(first.shown, range(self._graph.state_count))
        return NodeSearch(self.rules, [first, *sights[1:]], starts)

    def _is_whole(self) -> bool:
        return self._graph.origin.extent == "complete"

    def _refusal(
        self,
        so_far: Explanation | None,
        sights: Sequence[Sight],
        starts: tuple[int, ...],
        is_sure: bool,
    ) -> Refusal:
        sight = sights[-1]
        news = sight.shown.difference(*(each.shown for each in sights[-2:-1]))
        unheld = sight._replace(held=frozenset())
        search = NodeSearch(self.rules, [unheld], [so_far.end] if so_far else starts)
        search.explanation(_STEPS_OF_A_HOP if self.is_growing else _STEPS_OF_A_QUICK_SEARCH)
        facts = self.rules.facts

        def unlikeness(state: int) -> Distance:
            return distance(facts.differences(sight.shown, state))

        def rank(node: SightNode) -> tuple[object, ...]:
            """A step that the code has half taken says more than no step."""
            far = unlikeness(node.state)
            return far.places, facts.misfits(news, node.state), far, node.in_a_row, node.cost

        near = [node for node in search.tried if node.in_a_row <= _NEAR]
        apt = (n for n in near if n.in_a_row <= 1 or not facts.misfits(sight.held, n.state))
        nearest = min(apt, key=rank)
        hop = explanation_at(nearest)
        doubt: Literal["", "bound", "unexplored"] = "" if is_sure else "bound"
        if is_sure and self._may_have_left(search.tried, sight.shown):
            doubt = "bound" if self.is_growing else "unexplored"
        return Refusal(_joined(so_far, hop) if so_far else hop, doubt)

    def _may_have_left(self, tried: Sequence[SightNode], shown: View) -> bool:
        """Whether a state outside the model is the most like what is shown, down to its numbers.

        One that is only as like it counts too, unless the search has gone on from there.
        """

        def unlikeness(state: int) -> tuple[Distance, int]:
            found = self.rules.facts.differences(shown, state)
            pairs = ((each.expected, each.actual) for each in found)
            return distance(found), sum(abs(a - b) for a, b in pairs if type(a) is type(b) is int)

        is_inside, states = self.rules.is_inside, {node.state for node in tried}
        if not (outside := [*filterfalse(is_inside, states)]):
            return False
        least = min(map(unlikeness, outside))
        is_better = le if self.is_growing else lt
        return not any(is_better(unlikeness(state), least) for state in filter(is_inside, states))


def _within(new_edges: int, search: NodeSearch) -> Explanation | None:
    return search.explanation(_STEPS_FOR_AN_EDGE * new_edges, new_edges)


def _joined(so_far: Explanation, hop: Explanation) -> Explanation:
    """A hop to a crash begins with further steps for the sight before it."""
    earlier, (*further, last) = so_far.hops, hop.hops
    if further:
        earlier = (*earlier[:-1], earlier[-1] + further[0])
    has_each_crash = so_far.has_each_crash and hop.has_each_crash
    return Explanation(so_far.start, (*earlier, last), hop.end, has_each_crash)


def _counts(limit: int) -> Iterator[int]:
    return (count for count in (1, 2, 3, 5) if count < limit)
