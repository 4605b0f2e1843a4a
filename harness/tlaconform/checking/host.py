"""The side of a check that has the user's code: in a worker process, or in this one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from tlaconform.checking.machine import MachineJob
from tlaconform.checking.operators import OperatorJob
from tlaconform.checking.plan import Binding, Plan
from tlaconform.checking.uncalled import functions_beside, functions_in
from tlaconform.drivers.awaiting import is_in_event_loop
from tlaconform.drivers.callables import stubs_in, take_raw_arguments
from tlaconform.drivers.driver import DriverClass, Method
from tlaconform.drivers.functions import Functions, Signatures
from tlaconform.drivers.heartbeat import IMPORTING
from tlaconform.drivers.target import load_target
from tlaconform.driving.binding import bind
from tlaconform.driving.context import DriverContext
from tlaconform.driving.declared import declared_by, never_of
from tlaconform.driving.part import Part
from tlaconform.driving.session import run_session
from tlaconform.driving.strategies.counterexample import (
    Counterexample,
    CounterexampleWalk,
    Departure,
)
from tlaconform.driving.work import Channel, Finding, WorkLog
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import INTERNAL, NODES, Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.worlds.selection import has_markers
from tlaconform.worlds.world import World

if TYPE_CHECKING:
    from tlaconform.checking.nodes import NodesJob

_P = ParamSpec("_P")
_T = TypeVar("_T", covariant=True)


class DriverTraits(NamedTuple):
    """What must be known of the code before TLC starts."""

    tries_disabled_calls: bool = False
    uses_restore: bool = False
    fixtures: Sequence[str] = ()
    """The parameters that only pytest can fill."""
    declarations: Declarations = ()
    """Those of the driver, and then those of its suite."""
    has_crashes: bool = False
    """Its process is to be killed in calls."""
    may_wait: bool = False
    """Its calls may have to run under the scheduler."""
    methods: tuple[Method, ...] = ()
    """Those of its class. There are none for PlusCal processes, whose steps are labels."""

    @property
    def has_nodes(self) -> bool:
        return any(entry.member == NODES for entry in self.declarations)

    @property
    def has_internal(self) -> bool:
        return any(entry.member == INTERNAL for entry in self.declarations)


class CodeHost:
    """Holds the user's code, and runs it on the `Request`s of a `Runner`.

    First comes `load`, then `bind`, and then `run_batch` for any of the plan's batches. What the
    code does goes into the channel's log, which the worker passes on.
    """

    def __init__(self, suite: Suite, part: Part, channel: Channel) -> None:
        self._suite, self._part, self._channel = suite, part, channel
        self._code: Any = None
        self._machine: MachineJob | NodesJob | None = None
        self._operators: OperatorJob | None = None
        self._context: DriverContext | None = None
        self._mirror: MirrorGraph | None = None
        self._worlds: list[World] = []

    def load(self, *, is_machine: bool) -> DriverTraits:
        """Import the driver of a state machine, or else the functions for operators."""
        take_raw_arguments()  # those are not this code's
        self._channel.heartbeat.beat(0, IMPORTING)
        self._code = self._suite.code or load_target(self._suite.impl, self._suite.root)
        if not is_machine:
            return DriverTraits()
        self._code = driver = DriverClass(self._code, self._suite.impl)
        _require_a_fit_suite(driver, self._suite)
        if driver.is_async and is_in_event_loop():
            raise driver.error(
                "an async driver needs an event loop of its own, and this call is inside another",
                "pass jobs=1; or make the call with `await asyncio.to_thread(...)`",
            )
        declarations = driver.declarations + declared_by(self._suite)
        if driver.nodes:
            declarations += (driver.nodes.declaration,)
            return DriverTraits(fixtures=driver.fixtures, declarations=declarations)
        has_labels = has_markers(driver)
        may_wait = bool(driver.blocks) or has_labels
        traits = DriverTraits(
            tries_disabled_calls=bool(driver.rejects) or may_wait,
            fixtures=driver.fixtures,
            declarations=declarations,
            has_crashes=bool(driver.crashes),
            methods=() if has_labels else driver.methods,
            may_wait=may_wait or bool(self._suite.concurrent or driver.clients),
        )
        has_crash_step = bool(driver.crashes and driver.crashes.step)
        restores = bool(driver.restore) and not (
            traits.has_internal or has_labels or has_crash_step
        )
        return traits._replace(uses_restore=restores)

    def stubs(self) -> tuple[str, ...]:
        """The methods or functions that only raise `NotImplementedError`."""
        return stubs_in(self._code.factory if isinstance(self._code, DriverClass) else self._code)

    def signatures(self, operators: Sequence[Operator]) -> Signatures:
        """What the functions for these operators take."""
        functions = Functions(self._code, (operator.name for operator in operators))
        found = {operator.name: functions.signature(operator) for operator in operators}
        known = {name: signature for name, signature in found.items() if signature}
        return Signatures(known, self._suite.none)

    def first_mismatch(self, name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
        """The first of these cases of an operator that fails as `like` does."""
        assert self._operators is not None
        return self._operators.first_mismatch(name, cases, like)

    def bind(
        self,
        behaviour: Graph | Evaluation,
        files: Mapping[str, str],
        fixtures: Mapping[str, object],
    ) -> Plan:
        """Find the code for each call or case. `files` says where the spec's modules are."""
        if isinstance(behaviour, Evaluation):
            never = never_of(self._code, self._suite, behaviour)
            suite = replace(self._suite, never=tuple(entry.action for entry in never))
            self._operators = OperatorJob(
                suite, self._code, behaviour, files, self._part, self._channel
            )
            self._operators.plan.binding.functions_in_module = functions_in(self._code)
            self._operators.plan.binding.declarations = never
            return self._operators.plan
        self.shut_down()
        made = self._worlds = []
        if self._code.nodes:
            from tlaconform.checking.nodes import NodesJob

            parts = self._suite, self._code, behaviour, files, self._part, self._channel
            self._machine = NodesJob(*parts, fixtures)
            made.append(self._machine.world)
            return self._machine.fill_plan()
        binding = Binding(
            functions_in_module=functions_beside(self._code.factory),
            unimplemented=self.stubs(),
            tests_refusals=bool(self._code.rejects),
            restores=bool(self._code.restore),
        )
        plan = Plan(binding)
        self._context = context = bind(
            self._suite, self._code, behaviour, files, self._channel, fixtures, made
        )
        binding.tests_refusals |= bool(context and context.tries_disabled_calls)
        self._machine = MachineJob(context, self._suite, self._part, plan) if context else None
        self._channel.log.raw_arguments += take_raw_arguments()
        return plan

    def bind_live(
        self,
        graph: Graph,
        knows_all_initial_states: bool,
        files: Mapping[str, str],
        fixtures: Mapping[str, object],
    ) -> Plan:
        """Bind to the start of a graph, of which TLC tells more as the code gets there."""
        assert self._channel.ask_for_state is not None
        self._mirror = MirrorGraph(graph, self._channel.ask_for_state)
        plan = self.bind(self._mirror, files, fixtures)
        if self._context:
            self._context.knows_all_initial_states = knows_all_initial_states
        return plan

    def run_batch(self, batch: int, deadline: float) -> None:
        """Compare the code on the batch with this number in the plan. Cases end by the deadline."""
        if self._machine:
            self._machine.run(batch)
        elif self._operators:
            self._operators.run(batch, deadline)
        self._channel.log.raw_arguments += take_raw_arguments()

    def run_for(self, number: int, seconds: float) -> None:
        """Spend a budget, as the worker with this number."""
        if self._machine:
            self._machine.run_for(number, seconds)
        self._channel.log.raw_arguments += take_raw_arguments()

    def run_schedules(self, seconds: float | None) -> None:
        """Make concurrent calls. `seconds` is what is left of a budget."""
        from tlaconform.driving.concurrent.search import ScheduleSearch

        if self._context:
            self._context.world.stay_in_process()
            ScheduleSearch(self._context, self._suite, self._part).run(seconds)

    def replay(self, counterexample: Counterexample) -> Departure | None:
        """Take the driver along the spec's counterexample. If it follows, that is a finding."""
        if self._code.nodes:
            return Departure("nodes run by themselves, so they cannot be led along that path")
        if (context := self._context) is None:
            return Departure("no driver can be made to try that path")
        for walk in CounterexampleWalk.attempts(context, counterexample):
            log = WorkLog()  # only the last attempt counts
            run_session(context, walk, log)
        if isinstance(walk.outcome, Departure):
            return walk.outcome
        self._channel.log.checked += log.checked
        self._channel.report(
            Finding(walk.outcome.kind, (walk.outcome.source, -1), (), walk.outcome)
        )
        return None

    def shut_down(self) -> None:
        """Leave no thread and no patch behind. The code can still be run again."""
        self._channel.heartbeat.rest()
        for world in self._worlds:
            world.shut_down()

    def final_plan(self) -> Plan | None:
        """The plan once more, after a budget is spent, for all that any worker has reached."""
        if self._mirror:
            self._mirror.catch_up()
        return self._machine.fill_plan() if self._machine else None


def _require_a_fit_suite(driver: DriverClass, suite: Suite) -> None:
    """Refuse what would be left out without a word."""
    if suite.invariants_only and not driver.nodes:
        message = "--invariants-only judges what nodes show, and this driver has no `nodes`"
        raise driver.error(message, "leave out `invariants-only`")
    if suite.concurrent and driver.nodes:
        message = "--concurrent makes calls side by side, and nodes get no calls"
        raise driver.error(message, "leave out `concurrent`, as the nodes run side by side anyway")
    if suite.concurrent and driver.crashes and driver.crashes.step:
        message = "--concurrent cannot go with `crash_step`, since no concurrent calls are killed"
        raise driver.error(message, "check the crashes and the races in two suites; or use `nodes`")
    if driver.crashes and has_markers(driver):
        message = "`crashes` cannot go with `process`, as no thread can recover to a label"
        raise driver.error(message, "run the processes as `nodes`")


class Request(Generic[_T]):
    """A call of a method of `CodeHost`, as a message. mypy checks its arguments and its answer."""

    def __init__(
        self, method: Callable[Concatenate[CodeHost, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> None:
        self.method: Callable[..., _T] = method
        self._args, self._kwargs = args, kwargs

    def put_to(self, host: CodeHost) -> _T:
        return self.method(host, *self._args, **self._kwargs)
