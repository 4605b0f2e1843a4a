"""Covering transitions with paths from the initial states, for a driver without `restore`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cached_property

from tlaconform.replay.findings import Findings
from tlaconform.replay.moves import Move
from tlaconform.replay.session import Rig, Session, Trail

_ATTEMPTS = 4
"""To get code that chooses at random along a path that it has taken before."""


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
    """Paths to all that the code reaches, for when the spec's shortest path is closed to it.

    That path may hold a faulty step, or a result that the code does not choose. The search runs
    at most once in a process, and does not depend on the batch that asks for it.
    """

    def __init__(self, rig: Rig, findings: Findings) -> None:
        self._rig, self._findings = rig, findings

    @cached_property
    def trails(self) -> dict[int, Trail]:
        rig, targets = self._rig, self._rig.graph.edge_target
        trails: dict[int, Trail] = {}
        queue: list[Trail] = []

        def visit(session: Session, act: Callable[[], bool]) -> None:
            try:
                if act() and (new := [each for each in session.trail.kept if each not in trails]):
                    trails.update(dict.fromkeys(new, session.trail))
                    queue.append(session.trail)
            finally:
                self._findings.end(session)

        for state in rig.graph.initial:
            visit(session := Session(rig, state), session.start)
        for trail in queue:
            legs = trail.legs()
            for move, edges in [pair for state in trail.kept for pair in rig.rules[state].items()]:
                if any(
                    targets[e] not in trails and rig.graph.first[targets[e]] >= 0 for e in edges
                ):
                    if (found := retrace(rig, self._findings, legs)) is None:
                        break
                    visit(found, lambda: found.step(move))  # noqa: B023
        return trails


class Tour:
    """Makes each move of some states once. Each path goes on for as long as it finds new ones."""

    def __init__(
        self, rig: Rig, findings: Findings, detours: Detours, moves: Callable[[int], list[Move]]
    ) -> None:
        self._rig, self._findings, self._detours, self._moves = rig, findings, detours, moves
        self._pending: dict[int, list[Move] | None] = {}
        """The moves still to make, the next one last; None before the first visit."""
        self._known: dict[int, Trail | None] = {}
        """The code's trail along the shortest path to a state; None if it does not get there."""

    def cover(self, states: Iterable[int]) -> None:
        self._pending = dict.fromkeys(states)
        for state in self._pending:
            if self._rig.graph.routes.depth[state] == 0:
                self._trail_to(state)
            if self._left(state) and (
                trail := self._trail_to(state) or self._detours.trails.get(state)
            ):
                legs = trail.legs()
                while self._left(state) and (session := retrace(self._rig, self._findings, legs)):
                    try:
                        self._go_on(session, state)
                    finally:
                        self._findings.end(session)

    def _left(self, state: int) -> list[Move]:
        moves = self._pending.get(state, [])
        if moves is None:
            table, targets = self._rig.rules[state], self._rig.graph.edge_target

            def urgency(move: Move) -> int:
                """First what stays here, then what leads to more work."""
                target = targets[table[move][0]] if move in table else state
                return 2 if target == state else target in self._pending

            moves = self._pending[state] = sorted(self._moves(state), key=urgency)
        return moves

    def _go_on(self, session: Session, state: int) -> None:
        rules, moves = self._rig.rules, self._left(state)
        while moves:
            move, kept = moves.pop(), session.trail.kept
            unclear = len(kept) > 1 and move not in rules[state]
            if unclear and not all(rules.forbids(each, move) for each in kept):
                continue
            if not session.step(move):
                return
            for state in session.trail.kept:
                if moves := self._left(state):
                    break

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
                edge = routes.edge[state]
                move = rig.rules.own[rig.graph.edge_call[edge]] if edge >= 0 else None
                if not (session.step(move) if move else session.start()):
                    break
                if state not in session.trail.kept:
                    break
                known[state] = session.trail
        finally:
            self._findings.end(session)
        return known[ahead[0]]
