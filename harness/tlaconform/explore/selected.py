"""Asking TLC about selected calls only. It does not try the others, so they cannot fail.

A question costs far more than the step that it is about. So each question guesses at the steps that
follow, and TLC goes on along them. A step of that path is used only if TLC has tried all the calls
that its selector picks out of those on offer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import TypeAlias

from tlaconform.explore.live import LiveSpace
from tlaconform.statespace.calls import Call
from tlaconform.statespace.space import Edge
from tlaconform.tlc.focus import NO_FOCUS
from tlaconform.tlc.guesses import Guess
from tlaconform.tlc.link import Steps

Selector: TypeAlias = Callable[[Call], bool]
"""Tests a call as `Next` offers it, without the choices inside the action. It must be hashable."""
_FURTHEST = 512
"""The most steps that one question looks ahead."""
_REMEMBERED = 10_000


class SelectedSteps:
    """The edges of a state space whose machine has `offers`. `note` is told of each offer."""

    def __init__(self, space: LiveSpace, note: Callable[[Call], None]) -> None:
        self._space, self._note = space, note
        self._start_afresh()

    def forget(self, kept: Iterable[int]) -> None:
        """Do as `LiveSpace.forget` does."""
        self._space.forget(kept)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._offered_call = lru_cache(_REMEMBERED)(self._read_offer)
        self._selected = lru_cache(_REMEMBERED)(self._select)
        self._edges: dict[tuple[int, Selector], list[Edge]] = {}
        self._offers: dict[int, tuple[int, ...]] = {}
        self._length = 1
        self._path_end: list[int] = []
        """The states in which the latest path may have ended, if it had its full length."""

    def edges(
        self, state: int, selector: Selector, path: Iterable[tuple[Selector, Guess]]
    ) -> list[Edge]:
        """The edges of the selected calls, which have no numbers, and perhaps some others.

        The `path` is what is likely to follow from the state, starting with these calls.
        """
        if (state, selector) in self._edges:
            return self._edges[state, selector]
        if len(self._edges) > _REMEMBERED:
            self._edges.clear()
            self._offers.clear()
        if state in self._offers and not self._selected(selector, self._offers[state]):
            return []
        self._length = min(2 * self._length, _FURTHEST) if state in self._path_end else 1
        self._follow(state, [*islice(path, self._length)])
        if (state, selector) not in self._edges:
            offers = self._offers.get(state) or tuple(self._space.ask_steps(state, ()).offers)
            self._keep(self._space.ask_steps(state, self._selected(selector, offers)), selector)
        return self._edges[state, selector]

    def _follow(self, state: int, path: list[tuple[Selector, Guess]]) -> None:
        found = self._space.follow(state, [(NO_FOCUS, guess) for _, guess in path]) if path else []
        for (steps, tried), (selector, _) in zip(found, path, strict=False):
            self._offers[steps.state] = offers = tuple(steps.offers)
            if self._selected(selector, offers).issubset(tried):
                self._keep(steps, selector)
        self._path_end = found[-1][0].targets if found and len(found) == len(path) else []

    def _read_offer(self, label: int) -> Call:
        self._note(call := self._space.labels.call_without_picks(label))
        return call

    def _select(self, selector: Selector, offers: tuple[int, ...]) -> frozenset[int]:
        return frozenset(label for label in offers if selector(self._offered_call(label)))

    def _keep(self, steps: Steps, selector: Selector) -> None:
        pairs = zip(self._space.labels.taken_calls(steps.labels), steps.targets, strict=True)
        edges = [Edge(-1, steps.state, call, target) for call, target in dict.fromkeys(pairs)]
        self._edges[steps.state, selector] = edges
