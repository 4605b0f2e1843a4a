"""Covering transitions with paths from the initial states, for a driver without `restore`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing

from tlaconform.checking.findings import Findings
from tlaconform.checking.session import Rig, Session, Trail
from tlaconform.drivers.moves import Move

_ATTEMPTS = 4
"""To get code that chooses at random along a path that it has taken before."""
_MOST_WAYS = 8
"""How many different sets of look-alikes a state is tried in."""


def retrace(rig: Rig, findings: Findings, legs: list[Trail]) -> Session | None:
    """An open session at the end of a path that the code has taken before."""
    for _ in range(_ATTEMPTS):
        session = Session(rig, legs[0].kept[0])
        try:
            if session.follow(legs):
                return session
        except BaseException:
            session.close()
            raise
        session.close()
        if session.fault:  # the step that shows it need not be the one that caused it
            with closing(Session(rig, legs[0].kept[0])) as careful:
                going = careful.start()
                for leg in legs[1:]:
                    going = going and careful.step(leg.move) and careful.trail.kept == leg.kept  # type: ignore[arg-type]
            findings.report(careful.fault or session.fault)
            break
    return None


class Detours:
    """Paths to all that the code reaches, for when the spec's shortest path will not do.

    That path may hold a faulty step, or a result that the code does not choose, or it may leave
    open which of several states the code is in. The search runs at most once in a process, and
    does not depend on the batch that asks for it.
    """

    def __init__(self, rig: Rig, findings: Findings) -> None:
        self._rig, self._findings = rig, findings
        self._found: dict[frozenset[int], Trail] = {}
        self._searched = False
        self._queue: list[Trail] = []
        self._trails: dict[int, list[Trail]] = {}

    def to(self, state: int) -> list[Trail]:
        """A path that ends in this state for sure, or else each one that may."""
        if not self._searched:
            self._searched = True
            self._search()
        sure = self._found.get(frozenset([state]))
        return [sure] if sure else self._trails.get(state, [])

    def _search(self) -> None:
        rig = self._rig
        for state in rig.graph.initial:
            self._visit(Session(rig, state), None)
        for trail in self._queue:
            legs = trail.legs()
            for move in dict.fromkeys(move for state in trail.kept for move in rig.rules[state]):
                if any(map(self._is_new, self._outcomes(trail, move))):
                    if (session := retrace(rig, self._findings, legs)) is None:
                        break
                    self._visit(session, move)

    def _outcomes(self, trail: Trail, move: Move) -> Iterable[list[int]]:
        """The states that would be kept, for each thing that the code may show after the move."""
        rig, outcomes = self._rig, defaultdict(list)
        for state in trail.kept:
            for edge in rig.rules[state].get(move, ()):
                target = rig.graph.edge_target[edge]
                outcomes[tuple(rig.observer.looks[target])].append(target)
        return outcomes.values()

    def _is_new(self, kept: Iterable[int]) -> bool:
        first, trails = self._rig.graph.first, self._trails
        wanted = (first[each] >= 0 and len(trails.get(each, ())) < _MOST_WAYS for each in kept)
        return frozenset(kept) not in self._found and any(wanted)

    def _visit(self, session: Session, move: Move | None) -> None:
        try:
            if (session.step(move) if move else session.start()) and self._is_new(
                session.trail.kept
            ):
                trail = self._found[frozenset(session.trail.kept)] = session.trail
                self._queue.append(trail)
                for state in trail.kept:
                    self._trails.setdefault(state, []).append(trail)
        finally:
            self._findings.end(session)


class Tour:
    """Makes each move of some states once. Each path goes on for as long as it finds new ones."""

    def __init__(
        self, rig: Rig, findings: Findings, detours: Detours, moves: Callable[[int], list[Move]]
    ) -> None:
        self._rig, self._findings, self._detours, self._moves = rig, findings, detours, moves
        self._states: set[int] = set()
        self._pending: dict[object, list[Move]] = {}
        """By the states kept, the moves still to make, the next one last."""
        self._known: dict[int, Trail | None] = {}
        """The code's trail along the shortest path to a state; None if it does not get there."""

    def cover(self, states: list[int]) -> None:
        self._states = set(states)
        for state in states:
            if self._rig.graph.routes.depth[state] == 0:
                self._trail_to(state)
            if not self._left((state,)):
                continue
            trails = [*filter(None, [self._trail_to(state)])]
            if not trails or len(trails[0].kept) > 1:
                trails += self._detours.to(state)
            for trail in trails:
                self._exhaust(trail)

    def _exhaust(self, trail: Trail) -> None:
        legs, first = trail.legs(), self._left(trail.kept)
        while first and (session := retrace(self._rig, self._findings, legs)):
            try:
                moves = first
                while moves and session.step(moves.pop()):
                    moves = self._left(session.trail.kept)
            finally:
                self._findings.end(session)

    def _left(self, kept: tuple[int, ...]) -> list[Move]:
        key = kept[0] if len(kept) == 1 else frozenset(kept)
        if key not in self._pending:
            rules, targets = self._rig.rules, self._rig.graph.edge_target
            urgency: dict[Move, int] = {}  # first what stays here, then what leads to more work
            for state in filter(self._states.__contains__, kept):
                table = rules[state]
                for move in self._moves(state):
                    if move in table:
                        target = targets[table[move][0]]
                        urgency[move] = 2 if target == state else target in self._states
                    elif all(rules.forbids(each, move) for each in kept):
                        urgency[move] = 2
            self._pending[key] = sorted(urgency, key=urgency.__getitem__)
        return self._pending[key]

    def _trail_to(self, state: int) -> Trail | None:
        """Take the shortest path, comparing each step that this batch has not compared yet."""
        rig, known, routes = self._rig, self._known, self._rig.graph.routes
        ahead = []
        while state >= 0 and state not in known:
            ahead.append(state)
            state = routes.parent[state]
        if not ahead:
            return known[state]
        known.update(dict.fromkeys(ahead))
        session: Session | None = Session(rig, ahead[-1])
        if state >= 0:
            trail = known[state]
            session = retrace(rig, self._findings, trail.legs()) if trail else None
        if session is None:
            return None
        try:
            for state in reversed(ahead):
                edge = routes.edge_into(state).number if routes.parent[state] >= 0 else -1
                move = rig.rules.own[rig.graph.edge_call[edge]] if edge >= 0 else None
                if not (session.step(move) if move else session.start()):
                    break
                if state not in session.trail.kept:
                    break
                known[state] = session.trail
        finally:
            self._findings.end(session)
        return known[ahead[0]]
