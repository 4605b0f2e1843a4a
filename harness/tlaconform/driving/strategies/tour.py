"""Covering transitions with few, long paths, as a driver without `restore` needs.

A real driver may open a database, so one is used for as long as it can get to something new. When
nothing is left to do where it is, it is steered to the nearest place that has something left.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from tlaconform.drivers.moves import Move
from tlaconform.driving.findings import Findings
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.navigator import Navigator, PlannedPath, Position, position_of

Route = tuple[int, PlannedPath]
"""An initial state, and a path from there."""

_ATTEMPTS = 4
"""How often to try to get code that chooses at random along a path that it has taken before."""
_MOST_POSITIONS = 8
"""In how many different sets of candidates the moves of a state are made."""
SEARCH_CREDIT = 100_000
"""How many positions the searches for the next move may look at, in all the tours of a run.

Each move that is made adds a little. So a small graph is searched through for every move, and in a
large one the searches cannot take much longer than the moves.
"""
_CREDIT_PER_MOVE = 0.1


class Tour:
    """Makes each of the `moves` of some `states` once, or of all states if that is None."""

    def __init__(
        self,
        findings: Findings,
        moves: Callable[[int], list[Move]],
        states: Collection[int] | None,
        credit: float,
        *,
        is_cautious: bool,
    ) -> None:
        self.findings, self._moves, self._states, self._credit = findings, moves, states, credit
        self._graph, self._rules = findings.context.graph, findings.context.rules
        self.navigator = Navigator(findings.context, is_cautious=is_cautious)
        self.starts: dict[Position, int] = {}
        """For each position in which a driver has started, the state that it was made for."""
        self._left: dict[Position, list[Move]] = {}
        """The moves still to make in each position, the next one last."""
        self._positions_of: Counter[int] = Counter()
        self._dead_ends: set[Position] = set()
        """The positions from which nothing that is left can be reached."""
        self._session: Session | None = None
        self._compared_starts: set[int] = set()

    def cover_all(self) -> None:
        """Make the moves in every position that the code can reach."""
        try:
            for state in self._graph.initial:
                if session := self._start(state):
                    self._go_on(session)
            attempts: Counter[Position] = Counter()
            while routes := [
                (position, route)
                for position, route in self.routes(self.left)
                if attempts[position] < _ATTEMPTS
            ]:
                for position, route in routes:
                    attempts[position] += not self._exhaust(route, position)
        finally:
            self._end()

    def cover(self, states: list[int], detours: Detours) -> None:
        """Make the moves of some states, reached by the spec's shortest paths or by detours."""
        try:
            for state in states:
                if self._graph.routes.depth[state] == 0 and (session := self._start(state)):
                    self._go_on(session)
                if self.left((state,)):
                    start, edges = self._graph.routes.path_to(state)
                    if (path := self.navigator.along(edges)) is not None:
                        self._exhaust((start, path), (state,))
            self._end()  # the search for detours needs drivers of its own
            for state in states:
                if not self.left((state,)):
                    continue
                routes = detours.to(state)
                self.navigator.has_held_back |= detours.has_held_back
                for position, route in routes:
                    self._left.setdefault(position, self._new_moves(position))
                    for _ in range(_ATTEMPTS):
                        self._exhaust(route, position)
        finally:
            self._end()

    def routes(self, is_wanted: Callable[[Position], object]) -> Iterator[tuple[Position, Route]]:
        """The wanted positions that the code can reach, each with its shortest known route."""
        for position, path_to in self.navigator.search(self.starts):
            if is_wanted(position):
                start, path = path_to(position)
                yield position, (self.starts[start], path)

    def left(self, position: Position) -> list[Move]:
        """The moves that are still to be made in a position."""
        moves = self._left.get(position)
        if moves is None:
            own = [state for state in position if self._states is None or state in self._states]
            if not own:
                return []
            if len(position) > 1:
                if all(self._positions_of[state] >= _MOST_POSITIONS for state in own):
                    return []
                self._positions_of.update(own)
            moves = self._left[position] = self._new_moves(position)
        return moves

    def _new_moves(self, position: Position) -> list[Move]:
        """First come the moves that stay in the position, then those that lead to more work."""
        rules, states = self._rules, self._states
        urgency: dict[Move, int] = {}
        for state in position:
            if states is not None and state not in states:
                continue
            table = rules.table(state)
            for move in self._moves(state):
                if move in table:
                    target = table[move][0].target
                    urgency[move] = 2 if target == state else states is None or target in states
                elif all(rules.forbids(each, move) for each in position):
                    urgency[move] = 2
        moves = sorted(urgency, key=urgency.__getitem__)
        if len(position) == 1:
            return moves
        return [move for move in moves if self.navigator.may_make(position, move)]

    def _exhaust(self, route: Route, position: Position) -> bool:
        """Take a route again and again until its end has nothing left; False if that fails."""
        while self.left(position):
            session = self._return_to(route[0]) or self._start(route[0])
            has_arrived = session is not None and self.navigator.follow(session, route[1])
            is_there = session and has_arrived and position_of(session.candidates) == position
            if session and session.is_going:
                self._go_on(session)
            if not is_there:
                return False
        return True

    def _go_on(self, session: Session) -> None:
        """Make moves for as long as some are left here, or somewhere that the code can get to."""
        navigator = self.navigator
        while session.is_going:
            position = position_of(session.candidates)
            if moves := self.left(position):
                self._credit += _CREDIT_PER_MOVE
                navigator.step(session, moves.pop())
            elif (path := self._path_to_work(position)) is not None:
                self._credit -= 1  # so that code which never takes that path is not led for ever
                navigator.follow(session, path)
            else:
                return

    def _path_to_work(self, start: Position) -> PlannedPath | None:
        if self._credit < 1 or start in self._dead_ends:
            return None
        seen = []
        for position, path_to in self.navigator.search([start], self._dead_ends):
            if self.left(position):
                return path_to(position)[1]
            seen.append(position)
            self._credit -= 1
            if self._credit < 1:
                return None
        self._dead_ends.update(seen)
        return None

    def _return_to(self, start: int) -> Session | None:
        """The open session, if the code takes a way that the spec has back to this state."""
        session = self._session
        if not (session and session.is_going and len(session.candidates) == 1):
            return None
        back = self._graph.routes.path_back(session.candidates[0])
        if back is None or back[0] != start or (start,) not in self.starts:
            return None
        path = self.navigator.along(back[1])
        has_arrived = path is not None and self.navigator.follow(session, path)
        return session if has_arrived and session.candidates == (start,) else None

    def _start(self, state: int) -> Session | None:
        self._end()
        session = self._session = self.findings.open(state)
        if not session.start(compare=state not in self._compared_starts):
            return None
        self._compared_starts.add(state)
        self.starts.setdefault(position_of(session.candidates), state)
        return session

    def _end(self) -> None:
        session, self._session = self._session, None
        if session:
            self.findings.end(session)


class Detours:
    """Routes to all that the code reaches, for when the spec's shortest path will not do.

    That path may hold a faulty step, or a result that the code does not choose, or it may leave
    open which of several states the code is in. The search is a tour of the whole graph. It runs at
    most once in a process, and does not depend on the batch that asks for it.
    """

    def __init__(self, findings: Findings, *, is_cautious: bool) -> None:
        self._findings, self._is_cautious = findings, is_cautious
        self.has_held_back = False
        """The search has left out a doubtful move."""
        self.drivers_made = 0

    def to(self, state: int) -> list[tuple[Position, Route]]:
        """A route that ends in this state for sure, or else a few that may."""
        routes = self._routes[state]
        sure = [each for each in routes if len(each[0]) == 1]
        return sure or routes[:_MOST_POSITIONS]

    @cached_property
    def _routes(self) -> dict[int, list[tuple[Position, Route]]]:
        context = self._findings.context
        made_before = context.implementation.drivers_made
        moves = context.rules.enabled
        tour = Tour(self._findings, moves, None, SEARCH_CREDIT, is_cautious=self._is_cautious)
        tour.cover_all()
        self.has_held_back = tour.navigator.has_held_back
        self.drivers_made = context.implementation.drivers_made - made_before
        routes = defaultdict(list)
        for position, route in tour.routes(lambda _: True):
            for state in position:
                routes[state].append((position, route))
        return routes
