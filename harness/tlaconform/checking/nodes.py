"""Comparing a driver's nodes with a state machine, one batch of runs at a time."""

from __future__ import annotations

import math
from collections.abc import Mapping

from tlaconform.checking.batches import BATCHES_OF_RUNS
from tlaconform.checking.plan import Binding, Plan
from tlaconform.drivers.callables import stubs_in
from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.nodes import FAULTS, MESSAGE, NODE, NODE_STATE
from tlaconform.driving.concurrent.search import DEFAULT_SCHEDULES, DEFAULT_SECONDS
from tlaconform.driving.declared import Declared, declared_by
from tlaconform.driving.nodes.by_invariants import InvariantJudge
from tlaconform.driving.nodes.by_steps import StepJudge
from tlaconform.driving.nodes.runs import Judge, NodeRunner
from tlaconform.driving.nodes.schedules import read_schedule
from tlaconform.driving.nodes.search import Allowance, RunSearch
from tlaconform.driving.part import Part
from tlaconform.driving.work import Channel
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph

_LEAST_RUNS, _MOST_RUNS_WITHOUT_NEWS = 50, 100
"""For each batch, unless the user says how many runs to make or for how long."""


class NodesJob:
    """Does for nodes what `MachineJob` does for a driver with methods."""

    def __init__(
        self,
        suite: Suite,
        driver: DriverClass,
        graph: Graph,
        files: Mapping[str, str],
        part: Part,
        channel: Channel,
        fixtures: Mapping[str, object],
    ) -> None:
        methods = "state", NODE_STATE, MESSAGE
        if not any(callable(getattr(driver.factory, name, None)) for name in methods):
            message = f"{driver.name} has neither state() nor node_state(), so nothing is compared"
            raise driver.error(message, "add one that gives variables of the spec by name")
        self._suite, self._driver, self._files, self._channel = suite, driver, files, channel
        self._runner = NodeRunner(suite, driver, graph, channel, fixtures, self._judge_of)
        self.world = self._runner.world
        self._first = None if part.only is None else read_schedule(part.only)
        self._seed = f"{suite.seed} {part.shard}"

    def fill_plan(self) -> Plan:
        graph, factory = self._runner.graph, self._driver.factory
        declared = Declared.of(self._driver.declarations + declared_by(self._suite), graph)
        listed = self._runner.faults.network if getattr(factory, FAULTS, None) else ()
        binding = Binding(
            functions=dict.fromkeys(graph.actions, NODE),
            declarations=tuple(declared.never.values()),
            methods=tuple(dir(factory)),
            unimplemented=stubs_in(factory),
            hidden=tuple(name for name in graph.variables if name not in self._suite.ignore),
            idle_faults=tuple(sorted(listed)),
            has_nodes=True,
        )
        count = 1 if self._first else self._suite.schedules
        return Plan(binding, BATCHES_OF_RUNS[:count])

    def run(self, number: int) -> None:
        """Run a batch, which has its share of the runs and of the time."""
        batches = len(BATCHES_OF_RUNS)
        allowance = Allowance(
            DEFAULT_SCHEDULES / batches,
            DEFAULT_SECONDS / batches,
            _LEAST_RUNS,
            _MOST_RUNS_WITHOUT_NEWS,
        )
        if runs := self._suite.schedules:
            allowance = Allowance(runs if self._first else len(range(number, runs, batches)))
        self._search(number, allowance)

    def run_for(self, number: int, seconds: float) -> None:
        """Spend a budget. Each worker has a number, and so makes other runs."""
        self._search(number, Allowance(self._suite.schedules or math.inf, seconds, is_budget=True))

    def _judge_of(self, runner: NodeRunner) -> Judge:
        if not self._suite.invariants_only:
            return StepJudge(runner, self._suite.max_internal, self._files)
        if self._channel.ask_for_ruling is None or not isinstance(runner.graph, MirrorGraph):
            message = "`invariants-only` needs the spec, since TLC evaluates the invariants"
            raise TlaconformError(message, fix="use `tlaconform check` on the spec itself")
        return InvariantJudge(runner, self._channel.ask_for_ruling)

    def _search(self, number: int, allowance: Allowance) -> None:
        search = RunSearch(self._runner, self._channel, number, self._seed)
        search.run(allowance, self._first)
