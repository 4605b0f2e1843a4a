"""Asking TLC about selected calls only. It does not try the others, so they cannot fail.

A question costs far more than the step that it is about. So each question also names the calls that
are likely to come next, and TLC goes on along them. Their labels are a guess, made from what `Next`
offered in an earlier state. An answer is used only if that guess turns out to be right.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from typing import TypeAlias

from tlaconform.explore.live import LiveSpace
from tlaconform.statespace.calls import Call
from tlaconform.statespace.space import Edge
from tlaconform.tlc.link import Steps

Selector: TypeAlias = Callable[[Call], bool]
"""Tests a call as `Next` offers it, without the choices inside the action. It must be hashable."""
_FURTHEST = 500
"""The most steps that one question looks ahead."""


class _Offers:
    """What `Next` offers in some states, with the labels that each selector picks out of that."""

    def __init__(self, labels: Iterable[int], call_of: Callable[[int], Call]) -> None:
        self._calls = {label: call_of(label) for label in labels}
        self._selected: dict[Selector, tuple[int, ...]] = {}

    def selected_by(self, selector: Selector) -> tuple[int, ...]:
        if selector not in self._selected:
            labels = (label for label, call in self._calls.items() if selector(call))
            self._selected[selector] = tuple(labels)
        return self._selected[selector]


class SelectedSteps:
    """The edges of a state space whose machine has `offers`. It lasts until the space forgets."""

    def __init__(self, space: LiveSpace) -> None:
        self._space = space
        call_of = cache(space.labels.call_without_picks)
        self._offers_with = cache(lambda labels: _Offers(labels, call_of))
        self._offers: dict[int, _Offers] = {}
        self._latest_offers = self._offers_with(())
        self._edges: dict[tuple[int, Selector], list[Edge]] = {}
        self._ahead = 1
        self._path_ends: list[int] = []
        """The states in which the latest question ended, if all its guesses were right."""

    def edges(self, state: int, selector: Selector, likely: Iterable[Selector] = ()) -> list[Edge]:
        """The edges of the selected calls, which have no numbers. The `likely` calls may follow."""
        if (state, selector) not in self._edges:
            self._ahead = min(2 * self._ahead, _FURTHEST) if state in self._path_ends else 1
            selectors = [selector, *islice(likely, self._ahead)]
            while (state, selector) not in self._edges:
                self._ask(state, selectors)
        return self._edges[state, selector]

    def _ask(self, state: int, selectors: list[Selector]) -> None:
        guessed = self._offers.get(state, self._latest_offers)
        wanted = [guessed.selected_by(each) for each in selectors]
        was_known = state in self._offers
        self._path_ends = []
        path = self._space.follow(state, wanted)
        for steps, selector, tried in zip(path, selectors, wanted, strict=False):
            offers = self._offers_with(tuple(steps.offers))
            self._offers[steps.state] = self._latest_offers = offers
            # With `RandomElement` the offers may differ each time, so a second answer must do.
            is_final = was_known and steps is path[0]
            if not (offers is guessed or is_final or {*offers.selected_by(selector)} <= {*tried}):
                return
            self._edges[steps.state, selector] = self._edges_of(steps)
        self._path_ends = path[-1].targets if len(path) == len(selectors) else []

    def _edges_of(self, steps: Steps) -> list[Edge]:
        pairs = zip(self._space.labels.taken_calls(steps.labels), steps.targets, strict=True)
        return [Edge(-1, steps.state, call, target) for call, target in dict.fromkeys(pairs)]
