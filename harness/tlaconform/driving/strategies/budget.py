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
from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.navigator import PlannedPath, Position, position_of
from tlaconform.driving.strategies.worklist import Route, Worklist
from tlaconform.worlds.events import Event, Start

_SHORTEST_WALK = 100
_MOST_SEARCHED = 5000
"""How many positions a search for an unmade move looks at, before the walk is given up."""
_LEAST_AFTER_A_FAILURE, _MOST_AFTER_A_FAILURE = 0.25, 3.0
"""After its first mismatch a run goes on for as long again, to find other kinds, within these."""
_MOST_MISSES = 4
"""How often the code may fail to take the way to a position, before that is given up."""

_Choice = Callable[[Position, list[Move]], Move]


class Budget:
    """Gives walks until the deadline, or until every move that the code can get to has been made.

    A cautious one that has held back a doubtful move leaves half of its time for one that is not.
    """

    is_done = False
    """Nothing was left to check before the deadline."""

    def __init__(
        self, context: DriverContext, seed: str, deadline: float, *, is_cautious: bool
    ) -> None:
        self.deadline, self._graph, self._rules = deadline, context.graph, context.rules
        self.worklist = Worklist(context, context.rules.steps, None, is_cautious=is_cautious)
        self._random = Random(seed)
        self._made: Counter[tuple[str, bool]] = Counter()
        """How often each action has been taken, and how often it has been refused."""
        self.visited: set[int] = set()
        self.misses: Counter[Position] = Counter()
        """How often the code has left the way to each position."""

    @property
    def has_held_back(self) -> bool:
        return self.worklist.navigator.has_held_back

    def walks(self, has_failures: Callable[[], bool]) -> Iterator[BudgetedWalk]:
        began = time.monotonic()
        half_time = (began + self.deadline) / 2
        unstarted = self._random.sample(self._graph.initial, len(self._graph.initial))
        for number, length in enumerate(_luby_sequence()):
            route = None
            if not unstarted or number % 4 == 3:
                route = next(self.worklist.routes(self._has_work), None)
            if route is None and not unstarted:
                self.is_done = True
                return
            route = route or Route(state := unstarted.pop(), PlannedPath(), (state,))
            choose = self._favourites() if number % 2 else self._rarest
            yield BudgetedWalk(self, route, length * _SHORTEST_WALK, choose)
            if has_failures():
                now = time.monotonic()
                more = min(max(now - began, _LEAST_AFTER_A_FAILURE), _MOST_AFTER_A_FAILURE)
                self.deadline = min(self.deadline, now + more)
            if self.has_held_back:
                self.deadline = min(self.deadline, half_time)
            if time.monotonic() > self.deadline:
                return

    def path_to_work(self, start: Position) -> PlannedPath | None:
        for position, path_to in islice(self.worklist.navigator.search([start]), _MOST_SEARCHED):
            if self._has_work(position):
                return path_to(position)[1]
        return None

    def count(self, position: Position, move: Move) -> None:
        self._made[self._sort_of(position, move)] += 1

    def _has_work(self, position: Position) -> bool:
        return self.misses[position] < _MOST_MISSES and bool(self.worklist.left(position))

    def _sort_of(self, position: Position, move: Move) -> tuple[str, bool]:
        return move.frame.name, move not in self._rules.table(position[0])

    def _rarest(self, position: Position, moves: list[Move]) -> Move:
        """A move of the action that has been taken least."""
        counts = [self._made[self._sort_of(position, move)] for move in moves]
        least = min(counts)
        return self._random.choice([m for m, n in zip(moves, counts, strict=True) if n == least])

    def _favourites(self) -> _Choice:
        """Balanced actions undo each other, so every other walk has favourites, and gets far."""
        random = self._random
        weights = {name: random.random() ** 6 + 1e-9 for name in self._graph.actions}

        def choose(position: Position, moves: list[Move]) -> Move:
            rare = self._rarest(position, moves)
            if not self._made[self._sort_of(position, rare)]:
                return rare
            table = self._rules.table(position[0])
            new = [m for m in moves if m in table and table[m][0].target not in self.visited]
            pool = new or moves
            return random.choices(pool, [weights[move.frame.name] for move in pool])[0]

        return choose


class BudgetedWalk(Strategy[Session]):
    """Takes a route, and then goes on for at most `length` moves or further paths."""

    def __init__(self, budget: Budget, route: Route, length: int, choose: _Choice) -> None:
        self._budget, self._navigator = budget, budget.worklist.navigator
        self.start, self._path = Start(route.state), route.path
        self._length, self._choose = length, choose
        self._goal: Position | None = route.end
        """Where the driver is being led. If it ends on the way there, that is a miss."""

    def events(self, session: Session) -> Iterator[Event]:
        budget, worklist = self._budget, self._budget.worklist
        worklist.starts.setdefault(position_of(session.candidates), self.start.state)
        yield from self._follow(session, self._path)
        for _ in range(self._length):
            position = position_of(session.candidates)
            budget.visited.update(position)
            if steps := worklist.left(position):
                moves = [step[0] for step in steps]
                del steps[moves.index(move := self._choose(position, moves))]
                if session.context.rules.can_judge(position, move):
                    budget.count(position, move)
                    yield move
                    self._navigator.note_move(session, position)
            elif path := budget.path_to_work(position):
                yield from self._follow(session, path)
            else:
                return
            if time.monotonic() > budget.deadline:
                return

    def learn(self, session: Session) -> None:
        self._navigator.note_end(session)
        if self._goal:
            self._budget.misses[self._goal] += 1

    def _follow(self, session: Session, path: PlannedPath) -> Iterator[Event]:
        if path.moves:
            self._goal = path.positions[-1]
            yield from self._navigator.follow(session, path, self._budget.deadline)
            if position_of(session.candidates) != self._goal:
                self._budget.misses[self._goal] += 1
        self._goal = None


def _luby_sequence() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ...: walks of each length get about the same share of the time."""
    for number in count(1):
        yield from (2**power for power in range((number & -number).bit_length()))
