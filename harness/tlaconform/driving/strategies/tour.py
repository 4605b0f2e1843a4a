"""Covering transitions with few, long paths, as a driver without `restore` needs.

A real driver may open a database, so one is used for as long as it can get to something new. When
nothing is left to do where it is, it is steered to the nearest place that has something left.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from tlaconform.driving.context import DriverContext
from tlaconform.driving.foretold import ForetoldTour, PlanningAhead
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.navigator import PlannedPath, Position, position_of
from tlaconform.driving.strategies.worklist import Route, Worklist
from tlaconform.worlds.events import Event, Start

_ATTEMPTS = 4
"""How often to try to get code that chooses at random along a path that it has taken before."""
_CREDIT, _EDGES_WITH_ALL_CREDIT, _CREDIT_PER_MOVE = 100_000, 50_000, 0.1


def search_credit(edge_count: int) -> float:
    """How many positions the searches for the next move may look at, in all the tours of a run.

    Each move that is made adds a little. So a small graph is searched through for every move. In a
    large one the searches save few of the drivers, and cannot take much longer than the moves.
    """
    return _CREDIT * min(1, _EDGES_WITH_ALL_CREDIT / max(1, edge_count))


class OtherRoutes(Protocol):
    """Where routes come from that are not the spec's shortest; see `Detours`."""

    has_held_back: bool

    def to(self, state: int, /) -> Sequence[Route]: ...
    def take_over(self, worklist: Worklist, states: list[int], /) -> None: ...


@dataclass(slots=True)
class _Errand:
    """Take a route, and then make all the moves that the driver can get to from its end."""

    route: Route
    needs_new_driver: bool = False
    has_arrived: bool = False
    """Whether the code got to the route's end."""


class TourPlanner:
    """Gives one tour after another, until the code can get to no move of the worklist."""

    def __init__(self, context: DriverContext, worklist: Worklist, credit: float) -> None:
        self.graph, self.worklist, self.credit = context.graph, worklist, credit
        self._context = context
        self._dead_ends: set[Position] = set()
        """The positions from which nothing that is left can be reached."""
        self._agreed_starts: dict[int, Start] = {}
        """For each state in which a new driver has agreed, the start of another."""
        self._has_strayed = False
        """The code has left one of the spec's shortest paths."""
        context.channel.heartbeat.rest()
        self._ahead = PlanningAhead(context, worklist.by_state())

    def everywhere(self) -> Iterator[Tour | ForetoldTour]:
        """The tours to every position that the code can reach."""
        return self._tours(self._errands_everywhere())

    def through(self, states: list[int], detours: OtherRoutes) -> Iterator[Tour | ForetoldTour]:
        """The tours to some states: by the spec's shortest paths, and failing that by detours."""
        pending = iter(states)
        yield from self._tours(self._errands_by_shortest_paths(pending, until_it_strays=True))
        if self._has_strayed:  # so detours will be needed, and they check much on their way
            detours.take_over(self.worklist, states)
            yield from self._tours(self._errands_by_shortest_paths(pending, until_it_strays=False))
        yield from self._tours(self._errands_by_detours(states, detours))

    def path_to_work(self, start: Position) -> PlannedPath | None:
        """The path to the nearest position that has a move left, if the credit lasts that far."""
        if self.credit < 1 or start in self._dead_ends:
            return None
        seen = []
        for position, path_to in self.worklist.navigator.search([start], self._dead_ends):
            if self.worklist.left(position):
                self.credit -= 1  # so that code which never takes that path is not led for ever
                return path_to(position)[1]
            seen.append(position)
            self.credit -= 1
            if self.credit < 1:
                return None
        self._dead_ends.update(seen)
        return None

    def note_start(self, session: Session) -> None:
        """Take in a new driver that has agreed."""
        state = session.start.state
        self._agreed_starts[state] = self._context.start(state, has_agreed=True)
        self.worklist.starts.setdefault(position_of(session.candidates), state)

    def _tours(self, errands: Iterator[_Errand]) -> Iterator[Tour | ForetoldTour]:
        errand = next(errands, None)
        while errand:
            start = self._agreed_starts.get(errand.route.state) or Start(errand.route.state)
            if planned := self._plan_ahead(start, errand.route):
                yield planned
                self.worklist.navigator.note_tour(planned, errand.route.path)
                errand.has_arrived = planned.stopped is None or (
                    self._ahead.take_in_stop(planned)
                    and planned.steps_agreed >= len(planned.unlisted)
                )
                errand = next(errands, None)
            else:
                yield (tour := Tour(self, start, errand, errands))
                errand = tour.errand_for_next_driver or next(errands, None)

    def _plan_ahead(self, start: Start, route: Route) -> ForetoldTour | None:
        """What a `Tour` would do, if the spec foretells all of it and it has only this errand."""
        if start.is_compared or not self._ahead.is_of_use or len(route.end) > 1:
            return None
        may_go_back = route.end[0] in self.graph.routes.toward_start
        if may_go_back or start.state in self._context.look_alikes:
            return None
        if not (way := self.worklist.navigator.foretell(route.path, start.state)):
            return None
        approach, last = way
        tour, ahead = ForetoldTour(start, [], approach), self._ahead
        if not (ahead.extend_by(tour, last) if last else ahead.extend(tour, route.end[0])):
            return None
        credit = self.credit
        self.credit += _CREDIT_PER_MOVE * (len(tour.steps) - len(tour.unlisted))
        if self.credit >= 1 and self.path_to_work((tour.state_before(len(tour.steps)),)):
            self.credit = credit
            self._ahead.give_up(tour)
            return None
        return tour

    def _errands_everywhere(self) -> Iterator[_Errand]:
        yield from map(_from_scratch, self.graph.initial)
        misses: Counter[Position] = Counter()
        worklist = self.worklist
        while routes := [r for r in worklist.routes(worklist.left) if misses[r.end] < _ATTEMPTS]:
            for route in routes:
                if not (yield from self._exhaust(route)):
                    misses[route.end] += 1

    def _errands_by_shortest_paths(
        self, states: Iterator[int], *, until_it_strays: bool
    ) -> Iterator[_Errand]:
        for state in states:
            if self.graph.routes.depth[state] == 0:
                yield _from_scratch(state)
            if self.worklist.left((state,)):
                initial, edges = self.graph.routes.path_to(state)
                path = self.worklist.navigator.along(edges)
                is_done = path and (yield from self._exhaust(Route(initial, path, (state,))))
                if until_it_strays and not is_done:
                    self._has_strayed = True
                    return

    def _errands_by_detours(self, states: list[int], detours: OtherRoutes) -> Iterator[_Errand]:
        for state in states:
            if not self.worklist.left((state,)):
                continue
            routes = detours.to(state)
            self.worklist.navigator.has_held_back |= detours.has_held_back
            for route in routes:
                self.worklist.add(route.end)
                for _ in range(_ATTEMPTS):
                    yield from self._exhaust(route)

    def _exhaust(self, route: Route) -> Generator[_Errand, None, bool]:
        """Take a route again and again until its end has nothing left; False if the code strays."""
        while self.worklist.left(route.end):
            yield (errand := _Errand(route))
            if not errand.has_arrived:
                return False
        return True


def _from_scratch(state: int) -> _Errand:
    return _Errand(Route(state, PlannedPath(), (state,)), needs_new_driver=True)


class Tour(Strategy[Session]):
    """One driver. It runs further errands for as long as it can get back to where they begin.

    All tours draw on the planner's one series of errands, which is made as they go: the next errand
    depends on what is left, and on whether the last one `has_arrived`.
    """

    errand_for_next_driver: _Errand | None = None
    """One that this tour has drawn, and could not begin."""

    def __init__(
        self, planner: TourPlanner, start: Start, first: _Errand, further: Iterator[_Errand]
    ) -> None:
        self.start, self._first, self._further = start, first, further
        self._planner, self._worklist = planner, planner.worklist
        self._navigator = planner.worklist.navigator

    def events(self, session: Session) -> Iterator[Event]:
        self._planner.note_start(session)
        errand: _Errand | None = self._first
        while errand:
            self.errand_for_next_driver = None
            if (yield from self._navigator.follow(session, errand.route.path)):
                errand.has_arrived = position_of(session.candidates) == errand.route.end
            yield from self._make_moves(session)
            errand = self.errand_for_next_driver = next(self._further, None)
            if errand and not (yield from self._go_back(session, errand)):
                return

    def learn(self, session: Session) -> None:
        self._navigator.note_end(session)

    def _make_moves(self, session: Session) -> Iterator[Event]:
        """Make moves for as long as some are left here, or somewhere that the code can get to."""
        planner, navigator = self._planner, self._navigator
        while True:
            position = position_of(session.candidates)
            if steps := self._worklist.left(position):
                planner.credit += _CREDIT_PER_MOVE
                yield steps.pop()[0]
                navigator.note_move(session, position)
            elif (path := planner.path_to_work(position)) is not None:
                yield from navigator.follow(session, path)
            else:
                return

    def _go_back(self, session: Session, errand: _Errand) -> Generator[Event, None, bool]:
        """Take a way that the spec has to an errand's initial state; False if there is none."""
        state = errand.route.state
        if errand.needs_new_driver or len(session.candidates) > 1:
            return False
        back = self._planner.graph.routes.path_back(session.candidates[0])
        if back is None or back[0] != state or (state,) not in self._worklist.starts:
            return False
        path = self._navigator.along(back[1])
        has_arrived = path is not None and (yield from self._navigator.follow(session, path))
        return has_arrived and session.candidates == (state,)
