"""Bringing a new driver to the start of a scenario, and running that on one schedule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, cast

from tlaconform.drivers.moves import Move
from tlaconform.drivers.scheduled import ScheduledImplementation
from tlaconform.driving.concurrent.history import History
from tlaconform.driving.concurrent.orders import judge_history
from tlaconform.driving.concurrent.scenarios import Scenario, Start
from tlaconform.driving.concurrent.wakeups import EndingCalls
from tlaconform.driving.findings import Findings
from tlaconform.driving.session import Session
from tlaconform.driving.shrinking import shortest_moves
from tlaconform.driving.work import WorkLog
from tlaconform.judging.judge import Kind
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.timers import THOROUGH
from tlaconform.statespace.mirror import MirrorGraph

FIRST_PATIENCE = 30
_ON_THE_CLOCK = ("times out", "sleeps", "spins")


class Trial(NamedTuple):
    """One run of a scenario, with its verdict."""

    scenario: Scenario
    chooser: Chooser
    history: History
    kind: Kind | None
    session: Session
    """It has made the calls before the concurrent ones."""

    @property
    def failure(self) -> tuple[object, ...]:
        """What the runs that fail alike have in common."""
        return self.kind, type(self.history.error)


class Trials:
    """A mismatch in the calls that come one at a time goes to `findings`, as in any session."""

    def __init__(self, findings: Findings) -> None:
        self._findings, self.context = findings, findings.context
        self._code = cast("ScheduledImplementation", self.context.implementation)
        # A selector could not name a state of a growing graph that no path has led to yet.
        is_growing = isinstance(self.context.graph, MirrorGraph)
        self._restores = self._code.can_restore and not (self.context.rules.internal or is_growing)
        self._patience, self._ending_calls = FIRST_PATIENCE, EndingCalls(self.context)
        self.start_near = cache(self._start_near)

    def start_after(self, state: int, is_restored: bool, moves: Sequence[Move]) -> Start | None:
        """Where a driver is after those of the moves that the spec enables; None if it fails."""
        rules, session = self.context.rules, self._session(state, is_restored)
        is_foretold = True
        try:
            session.start()
            for move in moves:
                states = session.candidates
                if session.is_going and all(move in rules.table(each) for each in states):
                    is_foretold = is_foretold and session.sole_edge(move) is not None
                    session.step(move)
            is_going = session.is_going
        finally:
            self._findings.end(session)
        start = Start(state, is_restored, (*session.moves,), (*session.positions,), is_foretold)
        return start if is_going else None

    def run(self, scenario: Scenario, chooser: Chooser, patience: int = 0) -> Trial | None:
        """None if the code has chosen another way than that to the scenario's start."""
        start = scenario.start
        session = self._session(start.state, start.is_restored)
        has_arrived = False
        try:
            has_arrived = self._arrive(session, start)
        finally:
            if not has_arrived:
                self._findings.end(session)
        if not has_arrived:
            return None
        first = scenario.threads[0][0]
        self.context.channel.heartbeat.beat(start.candidates[0], first.call)
        history = scenario.caller.run(self._code, chooser, patience or self._patience)
        kind = judge_history(scenario.excerpt, history)
        if kind is None and self._ending_calls.learn_from(scenario, history):
            kind = judge_history(scenario.excerpt, history)
        return Trial(scenario, chooser, history, kind, session)

    def is_certain(self, trial: Trial) -> bool:
        """Whether a failure stands even if the calls that wait or time out get far more time.

        The clock may have jumped while a thread that is not scheduled was about to answer.
        """
        has_time_passed = any(event.what in _ON_THE_CLOCK for event in trial.history.timeline)
        if not (trial.history.waiting or (has_time_passed and self._code.has_unscheduled_threads)):
            return True
        again = self.run(trial.scenario, Chooser(tuple(trial.chooser.taken)), THOROUGH)
        if again and not again.kind:
            self._patience = min(2 * self._patience, THOROUGH)
        return bool(again and again.kind)

    def _start_near(self, state: int) -> Start | None:
        """That state itself, unless the code chooses other results than those on the way there."""
        if self._restores and self.context.graph.routes.depth[state]:
            return self.start_after(state, True, ())
        initial, moves = shortest_moves(self.context, state)
        return self.start_after(initial, False, moves)

    def _session(self, state: int, is_restored: bool) -> Session:
        return Session(self.context, WorkLog(), state, is_restored=is_restored)

    def _arrive(self, session: Session, start: Start) -> bool:
        if not session.start(compare=False):
            return False
        if start.is_foretold and start.moves:
            return session.repeat(start.moves, start.positions[1:])
        for move, position in zip(start.moves, start.positions[1:], strict=True):
            if not (session.step(move) and set(position).issuperset(session.candidates)):
                return False
        return set(start.candidates).issuperset(session.candidates)
