"""Making one run of the nodes, and what it comes to."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from random import Random
from typing import NamedTuple, Protocol, TypeVar

from tlaconform.drivers.context import none_value
from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.nodes import Nodes
from tlaconform.driving.loop import drive
from tlaconform.driving.nodes.random_run import RandomRun
from tlaconform.driving.nodes.scheduled_run import Faults, Limits, Opening, ScheduledRun
from tlaconform.driving.nodes.schedules import Schedule
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.driving.part import state_digest
from tlaconform.driving.work import Channel, WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.judging.facts import Facts
from tlaconform.judging.judge import Candidates
from tlaconform.judging.mismatch import Mismatch
from tlaconform.judging.node_runs import Effort
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import named_actions
from tlaconform.statespace.graph import Graph
from tlaconform.values.from_python import PythonReader
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import Value
from tlaconform.values.paths import by_name
from tlaconform.values.show import show, sort_key
from tlaconform.worlds.nodes import NeedsRealTime, NodesWorld

_MOST_NODES = 50
_SHARE_OF_LONG_TURNS = 0.7
_Watcher = TypeVar("_Watcher", bound=Watcher)


class Trial(NamedTuple):
    """One run that has ended."""

    strategy: ScheduledRun
    referee: Watcher

    @property
    def schedule(self) -> Schedule:
        return self.strategy.taken

    @property
    def symptom(self) -> Hashable:
        return self.referee.symptom


class Judge(Protocol):
    """One way to hold runs against the spec: by its steps, or by its invariants alone."""

    is_beside_tlc: bool = False
    """Each new state of the spec takes a question to TLC."""

    def referee(self, starts: Candidates, effort: Effort) -> Watcher:
        """One for a new run, which begins in one of these states."""

    def log(self, trial: Trial, log: WorkLog, known: set[object]) -> None:
        """Note what a run has checked, and add its transitions to those that are `known`."""

    def completed(self, mismatch: Mismatch, trial: Trial) -> Mismatch:
        """The mismatch with its timeline, and with what is wrong if nothing has raised."""

    def undecided(self, trial: Trial) -> TlaconformError:
        """The error for a run that can be held neither right nor wrong."""


class NodeRunner:
    """A driver's nodes, bound to a graph."""

    def __init__(
        self,
        suite: Suite,
        driver: DriverClass,
        graph: Graph,
        channel: Channel,
        fixtures: Mapping[str, object],
        new_judge: Callable[[NodeRunner], Judge],
    ) -> None:
        assert driver.nodes is not None
        self.graph, self.ids = graph, _ids(driver.nodes, graph)
        self.faults = faults_of(driver.nodes, self.ids)
        self.none = none_value(suite.none, graph)
        parts = driver, graph, self.none, fixtures, channel.heartbeat
        self.world = NodesWorld(*parts, ids=self.ids, step_timeout=channel.step_timeout)
        self.crash_steps = named_actions(driver.nodes.crash_step, graph.actions)
        self.facts = Facts(graph, suite.ignore, self.none, driver.factory)
        if driver.nodes.messages:
            self.facts.expect_messages(driver.nodes.messages, [*map(by_name, self.ids)])
        self.judge = new_judge(self)

    def new_schedule(self, random: Random) -> Schedule:
        state = random.choice(self.graph.initial) if self.world.given else self.graph.initial[0]
        digest, seed = state_digest(self.graph.valuation(state)), random.getrandbits(32)
        return Schedule(digest, f"{seed:x}", (), seed < _SHARE_OF_LONG_TURNS * 2**32)

    def follow(
        self,
        schedule: Schedule,
        limits: Limits,
        faults: Faults | None = None,
        effort: Effort = "the usual",
    ) -> Trial:
        parts = schedule, faults or self.faults, limits
        return self._run(lambda state: ScheduledRun(state, *parts), schedule, effort)

    def vary(
        self,
        opening: Opening,
        limits: Limits,
        random: Random,
        sites: Sites,
        faults: Faults | None = None,
        effort: Effort = "the usual",
    ) -> Trial:
        """Follow an opening, and go on at random. A run that is made again leaves no trace."""
        seed, restore_sites = random.getrandbits(64), sites.checkpoint()

        def new_strategy(state: int) -> RandomRun:
            restore_sites()
            parts = opening, faults or self.faults, limits, Random(seed), sites
            return RandomRun(state, *parts, has_network=self.world.post.directory.is_in_use)

        return self._run(new_strategy, opening.schedule, effort)

    def _run(
        self, new_strategy: Callable[[int], ScheduledRun], schedule: Schedule, effort: Effort
    ) -> Trial:
        """A driver that is not told an initial state may start in any."""
        state = self._initial_state(schedule)
        new_referee = partial(self.judge.referee, self._look_alikes(state), effort)
        return Trial(*run_nodes(self.world, partial(new_strategy, state), new_referee))

    def _initial_state(self, schedule: Schedule) -> int:
        if not self.world.given:
            return self.graph.initial[0]
        if schedule.state not in self._by_digest:
            message = "--only names a run from a state that this model does not start in"
            raise TlaconformError(message, fix="give it what a mismatch of this revision prints")
        return self._by_digest[schedule.state]

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        return {state_digest(self.graph.valuation(state)): state for state in self.graph.initial}

    def _look_alikes(self, state: int) -> tuple[int, ...]:
        graph = self.graph
        columns = [graph.variables.index(name) for name in self.world.given]
        numbers = graph.value_numbers(columns)
        return tuple(other for other in graph.initial if numbers(other) == numbers(state))


def run_nodes(
    world: NodesWorld, new_strategy: Callable[[], ScheduledRun], new_referee: Callable[[], _Watcher]
) -> tuple[ScheduledRun, _Watcher]:
    """Make one run. It starts again if it needs real time, or has only surveyed the addresses."""
    while True:
        with suppress(NeedsRealTime):
            drive(world, strategy := new_strategy(), referee := new_referee())
            if not world.post.directory.end_run() or strategy.limits.is_late():
                return strategy, referee


def faults_of(nodes: Nodes, ids: Sequence[Value]) -> Faults:
    if isinstance(nodes.crashes, bool):
        return Faults(range(len(ids) if nodes.crashes else 0), nodes.stalls, nodes.faults)
    names, wanted = [*map(by_name, ids)], _values(nodes, nodes.crashes)
    for unknown in sorted(set(wanted).difference(names), key=sort_key):
        fix = f"choose from {', '.join(map(show, ids))}; or write crashes = True"
        raise nodes.declaration.error(f"`crashes` names {show(unknown)}, which is no node", fix)
    return Faults([*map(names.index, wanted)], nodes.stalls, nodes.faults)


def _ids(nodes: Nodes, graph: Graph) -> list[Value]:
    entry = nodes.declaration
    found = (
        graph.constants.get(entry.text) if entry.text else frozenset(_values(nodes, nodes.listed))
    )
    if found is None:
        fix = "name a constant; or check against the spec itself; or record the trace again"
        raise entry.error(f"the value of {entry.text} is not known here", fix)
    if not isinstance(found, frozenset) or not 0 < len(found) <= _MOST_NODES:
        fix = f'for that many nodes, write nodes = "1..{entry.text}"' if type(found) is int else ""
        message = f"{show(found, 60)} is no set of 1 to {_MOST_NODES} nodes"
        raise entry.error(message, fix or "name the set of their ids")
    return sorted(found, key=sort_key)


def _values(nodes: Nodes, objects: object) -> list[Value]:
    try:
        return [*map(PythonReader(()).read, objects)]  # type: ignore[call-overload]
    except NoMeaning as error:
        raise nodes.declaration.error(
            error.message, "give each node a number or a string"
        ) from None
