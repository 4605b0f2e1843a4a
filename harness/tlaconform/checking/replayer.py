"""The side of a run that has the user's code: in a worker process, or in this one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tlaconform.checking.machine import MachineJob
from tlaconform.checking.operators import OperatorJob
from tlaconform.checking.tally import IDLE, IMPORTING, Channel, Part, Plan, beat
from tlaconform.drivers.callables import stubs_in
from tlaconform.drivers.driver import Driver
from tlaconform.drivers.target import load_target
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.traces.format import Behaviour


class Replayer:
    """Call `load`, then `prepare`, then `run` for any of the plan's batches."""

    def __init__(self, suite: Suite, part: Part, channel: Channel) -> None:
        self._suite, self._part, self._channel = suite, part, channel
        self._target: Any = None
        self._job: MachineJob | OperatorJob | None = None
        self.fixtures: Mapping[str, object] = {}

    def load(self, is_machine: bool) -> bool:
        """Import the code, and say whether it needs the calls that the spec disables."""
        beat(self._channel.pulse, 0, IMPORTING)
        self._target = self._suite.code or load_target(self._suite.impl, self._suite.root)
        if is_machine:
            self._target = Driver(self._target, self._suite.impl)
        beat(self._channel.pulse, 0, IDLE)
        return is_machine and bool(self._target.rejects)

    @property
    def wanted_fixtures(self) -> list[str]:
        return self._target.fixtures if isinstance(self._target, Driver) else []

    def stubs(self) -> tuple[str, ...]:
        return stubs_in(self._target.factory if isinstance(self._target, Driver) else self._target)

    def prepare(self, behaviour: Behaviour, files: Mapping[str, str]) -> Plan:
        suite, code, part, channel = self._suite, self._target, self._part, self._channel
        if isinstance(behaviour, Graph):
            self._job = MachineJob(suite, code, behaviour, files, part, channel, self.fixtures)
        else:
            self._job = OperatorJob(suite, code, behaviour, files, part, channel)
        beat(self._channel.pulse, 0, IDLE)
        return self._job.plan

    def run(self, batch: int) -> None:
        assert self._job is not None
        self._job.run(batch)
        beat(self._channel.pulse, 0, IDLE)
