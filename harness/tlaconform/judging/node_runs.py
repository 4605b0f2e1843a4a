"""Explaining a run of nodes sight by sight, while it goes on.

Nearly always the behaviour that explains the run so far can be taken on to the next sight, and
runs share most such *hops*. Only if it cannot is the whole run searched.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tlaconform.judging.node_search import (
    Explanation,
    NodeRules,
    NodeSearch,
    Sight,
    SightNode,
    explanation_at,
)
from tlaconform.values.compare import Distance, distance
from tlaconform.values.model import Value

MOST_STEPS = 500_000
"""After so many steps of the spec, the search through a whole run is undecided."""
_STEPS_OF_A_HOP, _STEPS_BEFORE_A_CRASH, _STEPS_OF_A_QUICK_SEARCH = 500, 60, 5000
_REMEMBERED_HOPS, _REMEMBERED_RUNS = 100_000, 500
_NEAR = 3
"""How many steps away the state may be that a report compares the code with."""


class Refusal(NamedTuple):
    """No behaviour was found that explains the last sight."""

    nearest: Explanation
    """It explains the earlier sights, and goes on to the state that is most like the last."""
    doubt: Literal["", "bound", "unexplored"]
    """Why there may be one all the same."""


class RunExplainer:
    """Serves all runs of one process. No answer depends on the runs before."""

    def __init__(self, rules: NodeRules) -> None:
        self.rules, self._graph = rules, rules.graph
        self._hop = lru_cache(_REMEMBERED_HOPS)(self._search_hop)
        self._whole = lru_cache(_REMEMBERED_RUNS)(self._search_whole)

    def may_crash(self, so_far: Explanation, last: Sight, node: Value) -> bool:
        """Whether the spec lets a node die now.

        The behaviour must have a step for each earlier crash, or it could not count them.
        """
        crash = Sight(frozenset(), node=node, is_crash=True)
        hop = self._hop((so_far.end,), (last, crash), _STEPS_BEFORE_A_CRASH)
        return so_far.has_each_crash and hop is not None

    def extended(
        self, so_far: Explanation | None, sights: Sequence[Sight], starts: tuple[int, ...]
    ) -> Explanation | Refusal:
        """The explanation of some sights, given that of all but the last."""
        if so_far is None:
            found = self._hop(starts, (sights[0],), _STEPS_OF_A_HOP)
        else:
            count = 2 if sights[-1].is_crash else 1
            hop = self._hop((so_far.end,), tuple(sights[-count:]), _STEPS_OF_A_HOP)
            found = hop and _joined(so_far, hop)
        outcome = found or self._whole(starts, tuple(sights))
        if isinstance(outcome, Explanation):
            return outcome
        return self._refusal(so_far, sights, starts, is_sure=outcome)

    def forbidden_ending(self, sights: Sequence[Sight]) -> int | None:
        """How many of the last sights it takes for no state of the spec to start them."""
        for count in _counts(len(sights) + 1) if self._is_whole() else ():
            search = self._search_ending(sights[-count:])
            if search.explanation(MOST_STEPS) is None and search.is_exhausted:
                return count
        return None

    def _search_hop(
        self, starts: tuple[int, ...], sights: tuple[Sight, ...], most_steps: int
    ) -> Explanation | None:
        return NodeSearch(self.rules, sights, starts, is_strict=True).explanation(most_steps)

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
        """The code may have left the model, if a state outside it is the most like the sight."""
        sight = sights[-1]
        news = sight.shown.difference(*(each.shown for each in sights[-2:-1]))
        unheld = sight._replace(held=frozenset())
        search = NodeSearch(self.rules, [unheld], [so_far.end] if so_far else starts)
        search.explanation(_STEPS_OF_A_QUICK_SEARCH)
        facts, graph = self.rules.facts, self._graph

        def unlikeness(state: int) -> Distance:
            return distance(facts.differences(sight.shown, state))

        def rank(node: SightNode) -> tuple[object, ...]:
            """A step that the code has half taken says more than no step."""
            far = unlikeness(node.state)
            return far.places, facts.misfits(news, node.state), far, node.in_a_row, node.cost

        near = [node for node in search.tried if node.in_a_row <= _NEAR]
        nearest = min(near, key=rank)
        hop = explanation_at(nearest)
        outside = [n for n in search.tried if not self.is_inside(n.state)]
        inside = [unlikeness(n.state) for n in search.tried if graph.is_explored(n.state)]
        least = min(inside, default=None)
        has_left = any(
            least is None
            or unlikeness(n.state) < least
            or (n in near and unlikeness(n.state) == least)
            for n in outside
        )
        doubt: Literal["", "bound", "unexplored"] = "unexplored" if has_left else ""
        return Refusal(_joined(so_far, hop) if so_far else hop, doubt if is_sure else "bound")

    def is_inside(self, state: int) -> bool:
        self.rules.internal.edges_of(state)  # a growing graph knows only once TLC is asked
        return self._graph.is_explored(state)


def _joined(so_far: Explanation, hop: Explanation) -> Explanation:
    """A hop to a crash begins with further steps for the sight before it."""
    earlier, (*further, last) = so_far.hops, hop.hops
    if further:
        earlier = (*earlier[:-1], earlier[-1] + further[0])
    has_each_crash = so_far.has_each_crash and hop.has_each_crash
    return Explanation(so_far.start, (*earlier, last), hop.end, has_each_crash)


def _counts(limit: int) -> Iterator[int]:
    return (count for count in (1, 2, 3, 5) if count < limit)
