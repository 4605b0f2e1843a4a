"""A suite in this process, one named piece at a time, for a test runner to call in any order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tlaconform.checking.batches import divide
from tlaconform.checking.collect import Collector, nothing_compared
from tlaconform.checking.replayer import DriverTraits, Replayer
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.work import Channel, Part, Plan
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour


class Piecewise:
    """Making one imports the code. Then call `divide`, and `run` for any of the pieces."""

    def __init__(self, suite: Suite, is_machine: bool) -> None:
        self.suite = suite
        self._channel = Channel()
        self._files: dict[str, str] = {}
        self._replayer = Replayer(suite, Part(), self._channel)
        self.traits: DriverTraits = self._replayer.load(is_machine, self._files)
        self._plan: Plan | None = None
        self._states: dict[str, list[int]] = {}

    def divide(self, behaviour: Behaviour, files: dict[str, str]) -> list[str]:
        """The names of the pieces: operators, or batches of paths. The code is not called."""
        self._behaviour = behaviour
        self._files.update(files)
        if isinstance(behaviour, Evaluation):
            return [each.name for each in behaviour.operators if each.cases or each.error]
        batches = divide(behaviour, self.suite, Part(), restores=self.traits.has_restore)
        self._states = {batch.name: batch.states for batch in batches}
        return list(self._states)

    def run(self, name: str, fixtures: Mapping[str, object]) -> SuiteResult:
        """The counts in the result are those of this piece, so that those of all add up."""
        behaviour = self._behaviour
        if self._plan is None or not self._plan.batches or fixtures:
            self._replayer.fixtures = fixtures
            self._plan = self._replayer.prepare(behaviour)
        errors = {key: error for key, error in self._plan.errors.items() if key in (name, "")}
        plan = replace(self._plan, errors=errors)
        if name in plan.batches:
            self._replayer.run(plan.batches.index(name))
        if isinstance(behaviour, Graph):
            plan.limit_to(behaviour, self._states.get(name, []))
            plan.refusals = {}
        result = SuiteResult(suite=self.suite, behaviour=behaviour, files=self._files)
        result.command, result.notices = ("check", self.suite.name), [*behaviour.origin.notices]
        collector = Collector(result)
        collector.plan = plan
        collector.add(self._channel.log.drain())
        collector.finish()
        is_idle = not (plan.batches and plan.functions)
        if is_idle and result.verdict == "agree" and (nothing := nothing_compared(result)):
            result.errors.append(nothing)
        return result
