"""A suite in this process, one named piece at a time, for a test runner to call in any order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from tlaconform.checking.batches import divide
from tlaconform.checking.collect import Collector
from tlaconform.checking.explaining import explain_mismatches
from tlaconform.checking.guard import Guard
from tlaconform.checking.lost import CodeLost, step_timeout
from tlaconform.checking.no_verdict import never_compared, nothing_compared
from tlaconform.checking.plan import Plan
from tlaconform.checking.replayer import DriverTraits, Replayer
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.smaller_cases import shrink_mismatches
from tlaconform.checking.uncalled import note_uncalled
from tlaconform.driving.declared import as_declared
from tlaconform.driving.part import Part
from tlaconform.driving.work import Channel, WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Case, Evaluation
from tlaconform.traces.format import Behaviour

SCHEDULES = "schedules"
"""The piece that makes concurrent calls."""


class Piecewise:
    """Making one imports the code. Then call `divide`, and `run` for any of the pieces."""

    def __init__(self, suite: Suite, is_machine: bool) -> None:
        self.suite = suite
        self._channel = Channel(step_timeout=step_timeout(suite))
        self._files: dict[str, str] = {}
        self._replayer = Replayer(suite, Part(), self._channel)
        self._guard = Guard(self._channel.heartbeat, self._channel.step_timeout)
        self._behaviour: Behaviour | None = None
        with self._running_code():
            self.traits: DriverTraits = self._replayer.load(is_machine, self._files)
        self._plan: Plan | None = None
        self._states: dict[str, list[int]] = {}

    def divide(
        self, behaviour: Behaviour, files: dict[str, str], operators: Sequence[str]
    ) -> list[str]:
        """The names of the pieces: operators, or batches of paths. The code is not called."""
        if isinstance(behaviour, Graph):
            behaviour = as_declared(behaviour, self.traits.declarations)
        self._behaviour, self._operators = behaviour, operators
        self._files.update(files)
        if isinstance(behaviour, Evaluation):
            return [each.name for each in behaviour.operators if each.cases or each.error]
        restores, has_internal = self.traits.uses_restore, self.traits.has_internal
        batches = divide(
            behaviour, self.suite, Part(), restores=restores, has_internal=has_internal
        )
        self._states = {batch.name: batch.states for batch in batches}
        return [*self._states, *[SCHEDULES] * bool(self.suite.concurrent)]

    def run(self, name: str, fixtures: Mapping[str, object]) -> SuiteResult:
        """The counts in the result are those of the steps or cases that belong to this piece."""
        behaviour = self._behaviour
        assert behaviour is not None
        self._channel.log.drain()  # what a piece that was cut short has left
        if self._plan is None or not self._plan.batches or fixtures:
            self._replayer.fixtures = fixtures
            with self._running_code():
                self._plan = self._replayer.prepare(behaviour)
        errors = {key: error for key, error in self._plan.errors.items() if key in (name, "")}
        plan = replace(self._plan, errors=errors)
        with self._running_code():
            if name in plan.batches:
                self._replayer.run(plan.batches.index(name))
            elif name == SCHEDULES and isinstance(behaviour, Graph):
                self._replayer.run_schedules(None)
            if self.suite.strict and self._states.get(name) and self._channel.log.passed_over:
                # On the walks, the code may choose the results that it has passed over.
                for number, batch in enumerate(plan.batches):
                    if not self._states[batch]:
                        self._replayer.run(number)
        if isinstance(behaviour, Graph):
            plan.limit_to(behaviour, self._states.get(name, []))
            plan.refusals = {}
        result = SuiteResult(suite=self.suite, behaviour=behaviour, files=self._files)
        result.command, result.notices = ("check", self.suite.name), [*behaviour.origin.notices]
        collector = Collector(result)
        collector.plan = plan
        collector.add(log := self._channel.log.drain())
        if isinstance(behaviour, Graph):
            collector.suggest_internal_steps(behaviour)
        collector.finish()
        if self.suite.settings and result.mismatches:
            with suppress(TlaconformError):  # a remote worker may have no spec
                model = Model(self.suite.settings)
                if model.settings.generates:
                    with self._running_code():
                        shrink_mismatches(result, model, self._first_mismatch)
                explain_mismatches(result, model)
        note_uncalled(result, self._operators)
        if isinstance(behaviour, Graph):
            result.checked_transitions = collector.checked_transitions()
        is_idle = not (plan.batches and plan.functions)
        if is_idle and result.verdict == "agree" and (nothing := nothing_compared(result)):
            result.errors.append(nothing)
        if result.verdict == "agree":
            result.errors += self._never_compared(name, result, log)
        return result

    def _never_compared(
        self, name: str, piece: SuiteResult, log: WorkLog
    ) -> Iterable[TlaconformError]:
        """The errors for what the whole suite leaves out, as far as this piece answers for it.

        An action belongs to the first piece that has a step of it. If that piece has compared none,
        it runs the others too, since they may run in another process or not at all.
        """
        graph, plan = self._behaviour, self._plan
        if not (isinstance(graph, Graph) and plan):
            return never_compared(piece, Part(only=name))
        own = {action for action, owner in self._owners.items() if owner == name}
        if not any(row.is_left_out for row in piece.coverage if row.name in own):
            return ()
        whole = SuiteResult(suite=self.suite, behaviour=graph, files=self._files)
        collector = Collector(whole)
        collector.plan = plan
        collector.add(log)
        with self._running_code():
            for number in (at for at, batch in enumerate(plan.batches) if batch != name):
                self._replayer.run(number)
        collector.add(self._channel.log.drain())
        collector.finish()
        whole.coverage = [row for row in whole.coverage if row.name in own]
        return never_compared(whole, Part()) if whole.verdict == "agree" else ()

    @cached_property
    def _owners(self) -> dict[str, str]:
        """For each action, the first piece that has a step of it."""
        graph = self._behaviour
        owners: dict[str, str] = {}
        assert isinstance(graph, Graph)
        for piece, states in reversed(self._states.items()):
            calls = set[int]().union(*map(graph.enabled_calls, states))
            owners |= {graph.calls[call].action.name: piece for call in calls}
        return owners

    def _first_mismatch(self, name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
        """TLC runs between two of these calls, which is no time that the code takes."""
        try:
            return self._replayer.first_mismatch(name, cases, like)
        finally:
            self._channel.heartbeat.rest()

    @contextmanager
    def _running_code(self) -> Iterator[None]:
        try:
            with self._guard.watching():
                yield
        except CodeLost as lost:
            timeout = self._channel.step_timeout
            raise lost.explain(self.suite.impl, self._behaviour, self._files, timeout) from None
        finally:
            self._replayer.shut_down()
