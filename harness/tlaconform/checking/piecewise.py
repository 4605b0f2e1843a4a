"""A suite in this process, one named piece at a time, for a test runner to call in any order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tlaconform.checking.batches import batches_of
from tlaconform.checking.collect import Collector, nothing_compared
from tlaconform.checking.machine import divide
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.tally import Part, Plan, Tally
from tlaconform.checking.workers import InProcess
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour


class Piecewise:
    def __init__(self, suite: Suite, is_machine: bool) -> None:
        self.suite = suite
        self._tallies: list[Tally] = []
        self._crew = InProcess(suite, Part(), self._tallies.append)
        self.wants_refusals: bool = self._crew.ask("load", is_machine)
        self.fixtures = self._crew.replayer.wanted_fixtures
        self._plan: Plan | None = None
        self._states: dict[str, list[int]] = {}

    def divide(self, behaviour: Behaviour, files: dict[str, str]) -> list[str]:
        """The names of the pieces: operators, or batches of paths. The code is not called."""
        self._behaviour, self._files = behaviour, files
        if isinstance(behaviour, Evaluation):
            return [each.name for each in behaviour.operators if each.cases or each.error]
        batches = divide(behaviour, self.suite, Part(), batches_of(behaviour, (1, 1)))
        self._states = {name: items if kind == "paths" else [] for name, kind, items in batches}
        return list(self._states)

    def run(self, name: str, fixtures: Mapping[str, object]) -> SuiteResult:
        """The counts in the result are those of this piece, so that those of all add up."""
        behaviour = self._behaviour
        if self._plan is None or not self._plan.batches or fixtures:
            self._crew.replayer.fixtures = fixtures
            self._plan = self._crew.ask("prepare", behaviour, self._files)
        plan = replace(
            self._plan, errors={k: v for k, v in self._plan.errors.items() if k in (name, "")}
        )
        if name in plan.batches:
            self._crew.run([plan.batches.index(name)])
        if isinstance(behaviour, Graph):
            plan.limit_to(behaviour, self._states.get(name, []))
            plan.refusals = {}
        result = SuiteResult(suite=self.suite, behaviour=behaviour, files=self._files)
        result.command, result.notices = ("check", self.suite.name), [*behaviour.origin.notices]
        collector = Collector(result)
        collector.plan = plan
        while self._tallies:
            collector.add(self._tallies.pop())
        collector.finish()
        idle = not (plan.batches and plan.functions)
        if idle and result.verdict == "agree" and (nothing := nothing_compared(result)):
            result.errors.append(nothing)
        return result
