"""A copy of a growing graph, for a process that has no TLC of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tlaconform.statespace.graph import Graph, GraphPart, GraphSize
from tlaconform.statespace.space import Edge
from tlaconform.values.model import Value


class Question(NamedTuple):
    """Asks for a state's edges, on behalf of a copy that has this size."""

    state: int
    size: GraphSize
    witnesses: frozenset[Value] | None = None
    """Further values to try for the sets that TLC cannot list."""
    takes_samples: bool = True
    """A few values that suit those sets are tried too."""


class News(NamedTuple):
    """All that the original has gained, which answers a `Question`."""

    part: GraphPart
    unlisted: set[int]
    is_cut_off: bool
    """The time is up, so TLC has not been asked, or has not finished."""
    outside: Sequence[int] = ()
    """Those of the new states that are beyond the constraints."""


AskForState = Callable[[Question], News]


class MirrorGraph(Graph):
    """Asks the original about a state when its edges are first needed."""

    def __init__(self, original: Graph, ask: AskForState) -> None:
        super().__init__(original.origin, original.variables, original.constants, original.actions)
        self.choices = original.choices
        self.extend(original.part_since())
        self._ask = ask
        self._asked: set[tuple[int, frozenset[Value] | None]] = set()
        self.outside: set[int] = set()
        self._tried: dict[int, frozenset[Value]] = {}

    def edges_from(self, state: int) -> list[Edge]:
        if not self.is_explored(state):
            self.try_values(state, None)
        return super().edges_from(state)

    def try_values(self, state: int, witnesses: frozenset[Value] | None) -> None:
        """Have TLC find a state's edges, with further witnesses if there are any."""
        if not (self.is_cut_off or (state, witnesses) in self._asked):
            self._asked.add((state, witnesses))
            self._take(self._ask(Question(state, self.size, witnesses)))

    def try_only(self, state: int, witnesses: Callable[[], frozenset[Value]]) -> None:
        """The same without samples. TLC finds out only as it goes that it cannot list a set."""
        while not self.is_cut_off:
            wanted, tried = witnesses() if self.unlisted else frozenset(), self._tried.get(state)
            if tried is not None and wanted <= tried:
                return
            self._tried[state] = wanted
            if wanted or not self.is_explored(state):
                self._take(self._ask(Question(state, self.size, wanted, takes_samples=False)))

    def catch_up(self) -> None:
        """Take in what the original has gained through the questions of others."""
        self._take(self._ask(Question(self.initial[0], self.size)))

    def _take(self, news: News) -> None:
        self.extend(news.part)
        self.unlisted |= news.unlisted
        self.outside.update(news.outside)
        self.is_cut_off = news.is_cut_off
