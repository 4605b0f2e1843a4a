"""Finding a way for the code from where it is to where there is something left to check."""

from __future__ import annotations

import time
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from tlaconform.checking.context import ReplayContext
from tlaconform.checking.session import Session
from tlaconform.checking.tracker import Candidates
from tlaconform.drivers.moves import Move
from tlaconform.statespace.space import Edge

Position = Candidates
"""The candidates of a session, in ascending order."""


class Hop(NamedTuple):
    """One move of a planned path, and the states that the code should be in after it."""

    move: Move
    after: Position


PathMaker = Callable[[Position], tuple[Position, list[Hop]]]
"""Gives the start and the path that lead to a position which a search has found."""


def position_of(candidates: Candidates) -> Position:
    return candidates if len(candidates) == 1 else tuple(sorted(candidates))


class Navigator:
    """Plans paths, and takes sessions along them.

    A move with one allowed result is expected to have it, until it has failed. Any other move is
    expected to do what it did last time.
    """

    def __init__(self, context: ReplayContext) -> None:
        self._graph, self._rules = context.graph, context.rules
        self._outcomes: dict[Position, dict[Move, Position | None]] = {}
        """Where the moves led that the spec does not foretell; None for one that failed."""
        self._agreed: set[tuple[Position, Move]] = set()
        """The moves that have one allowed result, and have had it."""

    def step(self, session: Session, move: Move) -> bool:
        """Make a move and compare it, and remember where it led."""
        before = position_of(session.candidates)
        is_foretold = len(before) == 1 and len(self._rules.edges_of(before[0], move)) == 1
        is_going = session.step(move)
        if is_foretold and is_going:
            self._agreed.add((before, move))
        else:
            after = position_of(session.candidates) if is_going else None
            self._outcomes.setdefault(before, {})[move] = after
        return is_going

    def follow(self, session: Session, path: list[Hop], deadline: float | None = None) -> bool:
        """Take a path, and say whether the code got to its end.

        A move that has agreed before is not compared again, unless it is the last.
        """
        agreed, last = self._agreed, len(path) - 1
        for index, (move, after) in enumerate(path):
            if deadline and time.monotonic() > deadline:
                return False
            if index != last and (session.candidates, move) in agreed:
                before = session.candidates
                if not session.repeat(move, after):
                    self._outcomes.setdefault(before, {})[move] = None
                    return False
            elif not self._arrives(session, move, after):
                return False
        return True

    def along(self, edges: Iterable[Edge]) -> list[Hop] | None:
        """The path along some edges of the spec; None if the code is known to leave it."""
        path = []
        for edge in edges:
            move, after = self._rules.own[edge.call], (edge.target,)
            assert move is not None
            known = self._outcomes.get((edge.source,))
            if known and edge.target not in (known.get(move, after) or ()):
                return None
            path.append(Hop(move, after))
        return path

    def search(
        self, starts: Iterable[Position], avoided: Container[Position] = ()
    ) -> Iterator[tuple[Position, PathMaker]]:
        """Each position that can be reached from the starts, the nearest first."""
        arrivals: dict[Position, tuple[Position, Move] | None] = dict.fromkeys(starts)

        def path_to(position: Position) -> tuple[Position, list[Hop]]:
            hops = []
            while arrival := arrivals[position]:
                hops.append(Hop(arrival[1], position))
                position = arrival[0]
            return position, hops[::-1]

        queue = [*arrivals]
        for position in queue:
            yield position, path_to
            for move, after in self._onward(position):
                if after not in arrivals and after not in avoided:
                    arrivals[after] = position, move
                    queue.append(after)

    def _arrives(self, session: Session, move: Move, after: Position) -> bool:
        if not (self._rules.can_judge(session.candidates, move) and self.step(session, move)):
            return False
        return after == session.candidates or set(after).issubset(session.candidates)

    def _onward(self, position: Position) -> Iterator[tuple[Move, Position]]:
        known = self._outcomes.get(position, {})
        if len(position) == 1 and self._graph.is_explored(position[0]):
            for move, edges in self._rules.table(position[0]).items():
                if len(edges) == 1 and move not in known:
                    yield move, (edges[0].target,)
        yield from ((move, after) for move, after in known.items() if after)
