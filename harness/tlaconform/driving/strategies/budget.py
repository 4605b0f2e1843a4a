"""Checking for a given time, on a model of any size.

The code is sent on walks of varying length, and TLC is asked only about the states that it reaches.
A walk makes moves that have not been made where it is, and otherwise goes to where there are some.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.findings import Findings
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.navigator import PlannedPath, Position, position_of
from tlaconform.driving.strategies.tour import Tour

_SHORTEST_WALK = 100
_MOST_SEARCHED = 5000
"""How many positions a search for an unmade move looks at, before the walk is given up."""
_SECONDS_AFTER_A_FAILURE = 3.0
_MOST_MISSES = 4
"""How often the code may fail to take the way to a position, before that is given up."""


class BudgetRun:
    """Walks until the deadline, or until every move that the code can get to has been made.

    A cautious run that has held back a doubtful move leaves half of its time for one that is not.
    """

    def __init__(
        self, findings: Findings, seed: str, deadline: float, *, is_cautious: bool
    ) -> None:
        self._findings, self._deadline = findings, deadline
        self._graph, self._rules = findings.context.graph, findings.context.rules
        self._tour = Tour(findings, self._rules.all_moves, None, 0, is_cautious=is_cautious)
        self._random = Random(seed)
        self._made: Counter[tuple[str, bool]] = Counter()
        """How often each action has been taken, and how often it has been refused."""
        self._visited: set[int] = set()
        self._misses: Counter[Position] = Counter()

    @property
    def has_held_back(self) -> bool:
        return self._tour.navigator.has_held_back

    def run(self) -> bool:
        """The result says whether nothing is left."""
        half_time = (time.monotonic() + self._deadline) / 2
        unstarted = self._random.sample(self._graph.initial, len(self._graph.initial))
        for number, length in enumerate(_luby_sequence()):
            route = None
            if not unstarted or (number % 4 == 3):
                route = next((route for _, route in self._tour.routes(self._has_work)), None)
            if route is None and not unstarted:
                return True
            start, path = route or (unstarted.pop(), PlannedPath())
            self._walk(start, path, length * _SHORTEST_WALK, is_deep=number % 2 == 1)
            if self._findings.has_any:
                self._deadline = min(self._deadline, time.monotonic() + _SECONDS_AFTER_A_FAILURE)
            if self.has_held_back:
                self._deadline = min(self._deadline, half_time)
            if time.monotonic() > self._deadline:
                break
        return False

    def _walk(self, start: int, path: PlannedPath, length: int, *, is_deep: bool) -> None:
        session, navigator = self._findings.open(start), self._tour.navigator
        choose = self._deep_chooser() if is_deep else self._rarest
        try:
            if not session.start():
                self._misses[
                    path.positions[-1] if path.moves else position_of(session.candidates)
                ] += 1
                return
            self._tour.starts.setdefault(position_of(session.candidates), start)
            self._follow(session, path)
            for _ in range(length):
                if not session.is_going:
                    return
                position = position_of(session.candidates)
                self._visited.update(position)
                if moves := self._tour.left(position):
                    move = choose(position, moves)
                    moves.remove(move)
                    if self._rules.can_judge(position, move):
                        self._made[self._sort_of(position, move)] += 1
                        navigator.step(session, move)
                elif onward := self._path_to_work(position):
                    self._follow(session, onward)
                else:
                    return
                if time.monotonic() > self._deadline:
                    return
        finally:
            self._findings.end(session)

    def _follow(self, session: Session, path: PlannedPath) -> None:
        if path.moves:
            self._tour.navigator.follow(session, path, self._deadline)
            if not session.is_going or position_of(session.candidates) != path.positions[-1]:
                self._misses[path.positions[-1]] += 1

    def _has_work(self, position: Position) -> bool:
        return self._misses[position] < _MOST_MISSES and bool(self._tour.left(position))

    def _path_to_work(self, start: Position) -> PlannedPath | None:
        for position, path_to in islice(self._tour.navigator.search([start]), _MOST_SEARCHED):
            if self._has_work(position):
                return path_to(position)[1]
        return None

    def _sort_of(self, position: Position, move: Move) -> tuple[str, bool]:
        return move.frame.name, move not in self._rules.table(position[0])

    def _rarest(self, position: Position, moves: list[Move]) -> Move:
        """A move of the action that has been taken least."""
        counts = [self._made[self._sort_of(position, move)] for move in moves]
        least = min(counts)
        return self._random.choice([m for m, n in zip(moves, counts, strict=True) if n == least])

    def _deep_chooser(self) -> Callable[[Position, list[Move]], Move]:
        """Balanced actions undo each other, so every other walk has favourites, and gets far."""
        random = self._random
        weights = {name: random.random() ** 6 + 1e-9 for name in self._graph.actions}

        def choose(position: Position, moves: list[Move]) -> Move:
            rare = self._rarest(position, moves)
            if not self._made[self._sort_of(position, rare)]:
                return rare
            table = self._rules.table(position[0])
            new = [m for m in moves if m in table and table[m][0].target not in self._visited]
            pool = new or moves
            return random.choices(pool, [weights[move.frame.name] for move in pool])[0]

        return choose


def _luby_sequence() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ...: walks of each length get about the same share of the time."""
    for number in count(1):
        yield from (2**power for power in range((number & -number).bit_length()))
