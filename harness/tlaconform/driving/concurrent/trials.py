"""Bringing a new driver to the start of a scenario, and running that on one schedule."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.driving.concurrent.history import ConcurrentCaller, History
from tlaconform.driving.concurrent.orders import judge_history
from tlaconform.driving.concurrent.scenarios import Scenario, scenario_of
from tlaconform.driving.concurrent.wakeups import EndingCalls
from tlaconform.driving.context import DriverContext
from tlaconform.driving.findings import FailureFinder
from tlaconform.driving.loop import Strategy, drive
from tlaconform.driving.session import Session, run_session
from tlaconform.driving.strategies.schedule import OneSchedule, Prelude, Rehearsal
from tlaconform.driving.work import WorkLog
from tlaconform.judging.judge import Kind
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.timers import THOROUGH
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.worlds.events import ConcurrentMoves, Event, Run, Start

FIRST_PATIENCE = 30
_ON_THE_CLOCK = ("times out", "sleeps", "spins")


def is_hasty(history: History) -> bool:
    """Whether a run might have gone otherwise with more patience.

    The clock may have jumped past a server, a thread that is not scheduled, or a long computation.
    """
    return bool(history.waiting) or any(entry.what in _ON_THE_CLOCK for entry in history.timeline)


class Trial(NamedTuple):
    """One run of a scenario, with its verdict."""

    scenario: Scenario
    chooser: Chooser
    history: History
    kind: Kind | None
    session: Session
    """It has made the calls before the concurrent ones."""
    patience: int

    @property
    def failure(self) -> tuple[object, ...]:
        """What the runs that fail alike have in common."""
        return self.kind, type(self.history.error)


class ConcurrentSession(Session):
    """A session that ends in concurrent calls. It keeps their history, to be judged as a whole."""

    history: History | None = None

    def __init__(
        self, context: DriverContext, strategy: Strategy[Session], caller: ConcurrentCaller
    ) -> None:
        super().__init__(context, WorkLog(), strategy.start, strategy.outlasts_waits)
        self._caller = caller

    def judge(self, event: Event, observation: Observation) -> bool:
        if type(event) is not ConcurrentMoves:
            return super().judge(event, observation)
        self.history = self._caller.history_of(observation)
        return False

    def judge_close(self, failure: Observation) -> None:
        if self.history is None:
            super().judge_close(failure)
        else:
            self.history.failure = self.history.failure or failure


class Trials:
    """A mismatch in the calls that come one at a time goes to the `finder`, as in any session."""

    def __init__(self, finder: FailureFinder) -> None:
        self._finder, self.context = finder, finder.context
        self._world = self.context.world
        # A selector could not name a state of a growing graph that no path has led to yet.
        is_growing = isinstance(self.context.graph, MirrorGraph)
        self._restores = self._world.can_restore and not (self.context.rules.internal or is_growing)
        self._patience, self._ending_calls = (
            FIRST_PATIENCE,
            EndingCalls(self.context, self._in_turn),
        )
        self.start_near = cache(self._start_near)

    def start_after(self, state: int, is_restored: bool, moves: Sequence[Move]) -> Prelude | None:
        """Where a driver is after those of the moves that the spec enables; None if it fails."""
        strategy = Rehearsal(Run(Start(state, is_restored), moves))
        session = run_session(self.context, strategy)
        self._finder.take_in(session)
        made, positions = tuple(session.moves), tuple(session.positions)
        prelude = Prelude(state, is_restored, made, positions, strategy.is_foretold)
        return prelude if strategy.has_agreed else None

    def run(self, scenario: Scenario, chooser: Chooser, patience: int = 0) -> Trial | None:
        """None if the code has chosen another way than that to the scenario's start."""
        session = self._session(scenario, chooser, patience := patience or self._patience)
        if (history := session.history) is None:
            return None
        kind, shown = judge_history(scenario.excerpt, history)
        if kind is None and self._ending_calls.learn_from(scenario, history):
            kind, shown = judge_history(scenario.excerpt, history)
        return Trial(scenario, chooser, shown, kind, session, patience)

    def confirmed(self, trial: Trial) -> Trial | None:
        """The failure that is left if the calls that wait or time out get far more time."""
        if not is_hasty(trial.history):
            return trial
        again = self.run(trial.scenario, Chooser(trial.chooser.taken), THOROUGH)
        if again and not again.kind:
            self._patience = min(2 * self._patience, THOROUGH)
        if again and again.failure == trial.failure:
            return trial
        return again if again and again.kind else None

    def _session(self, scenario: Scenario, chooser: Chooser, patience: int) -> ConcurrentSession:
        calls = scenario.caller.event(chooser, patience)
        strategy = OneSchedule(self.context, scenario.start, calls)
        session = ConcurrentSession(self.context, strategy, scenario.caller)
        drive(self._world, strategy, session)
        if session.history is None:
            self._finder.take_in(session)
        return session

    def _in_turn(self, prelude: Prelude, moves: tuple[Move, ...]) -> History | None:
        start = self.start_after(prelude.state, prelude.is_restored, prelude.moves + moves[:-1])
        scenario = start and scenario_of(self.context, start, [moves[-1:]])
        return self._session(scenario, Chooser(), THOROUGH).history if scenario else None

    def _start_near(self, state: int) -> Prelude | None:
        """That state itself, unless the code chooses other results than those on the way there."""
        if self._restores and self.context.graph.routes.depth[state]:
            return self.start_after(state, True, ())
        run = self.context.shortest_run(state)
        return self.start_after(run.start.state, False, run.moves)
