"""Making one run of the nodes, and what it comes to."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from random import Random
from typing import NamedTuple, TypeVar

from tlaconform.drivers.context import none_value
from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.nodes import Nodes
from tlaconform.driving.loop import drive
from tlaconform.driving.nodes.random_run import RandomRun
from tlaconform.driving.nodes.referee import NodesReferee, Watcher
from tlaconform.driving.nodes.scheduled_run import Faults, Limits, Opening, ScheduledRun
from tlaconform.driving.nodes.schedules import Schedule
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.part import state_digest
from tlaconform.driving.work import Channel
from tlaconform.errors import TlaconformError
from tlaconform.judging.facts import Facts
from tlaconform.judging.node_runs import RunExplainer
from tlaconform.judging.node_search import NodeRules
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import named_actions
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.values.from_python import PythonReader
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import ModelValue, Value
from tlaconform.values.parts import all_parts, fits_tlc
from tlaconform.values.paths import by_name
from tlaconform.values.show import show, sort_key
from tlaconform.worlds.nodes import NeedsRealTime, NodesWorld

_MOST_NODES = 50
_Watcher = TypeVar("_Watcher", bound=Watcher)


class Trial(NamedTuple):
    """One run that has ended."""

    strategy: ScheduledRun
    referee: NodesReferee

    @property
    def schedule(self) -> Schedule:
        return self.strategy.taken

    @property
    def symptom(self) -> Hashable:
        """What the failures of one sort have in common; None if the run has not failed."""
        referee = self.referee
        if referee.error is not None:
            return "exception", referee.error_in, type(referee.error).__name__
        if referee.refusal is None or referee.refusal.doubt:
            return None
        return "state" if referee.explanation else "init"


class NodeRunner:
    """A driver's nodes, bound to a graph."""

    def __init__(
        self,
        suite: Suite,
        driver: DriverClass,
        graph: Graph,
        channel: Channel,
        fixtures: Mapping[str, object],
    ) -> None:
        assert driver.nodes is not None
        self.graph, self.ids = graph, _ids(driver.nodes, graph)
        self.faults = faults_of(driver.nodes, self.ids)
        none = none_value(suite.none, graph)
        parts = driver, graph, none, fixtures, channel.heartbeat
        self.world = NodesWorld(*parts, ids=self.ids, step_timeout=channel.step_timeout)
        self.crash_steps = named_actions(driver.nodes.crash_step, graph.actions)
        self.facts = Facts(graph, suite.ignore, none, driver.factory)
        rules = NodeRules(
            graph, self.facts, self.ids, self.crash_steps, suite.max_internal, self._try_shown
        )
        self.explainer = RunExplainer(rules)
        self._referee: NodesReferee | None = None

    def new_schedule(self, random: Random) -> Schedule:
        state = random.choice(self.graph.initial) if self.world.given else self.graph.initial[0]
        return Schedule(state_digest(self.graph.valuation(state)), f"{random.getrandbits(32):x}")

    def follow(self, schedule: Schedule, limits: Limits, faults: Faults | None = None) -> Trial:
        parts = schedule, faults or self.faults, limits
        return self._run(lambda state: ScheduledRun(state, *parts), schedule)

    def vary(
        self,
        opening: Opening,
        limits: Limits,
        random: Random,
        sites: Sites,
        faults: Faults | None = None,
    ) -> Trial:
        """Follow an opening, and go on at random."""
        parts = opening, faults or self.faults, limits, random, sites
        return self._run(lambda state: RandomRun(state, *parts), opening.schedule)

    def _run(self, new_strategy: Callable[[int], ScheduledRun], schedule: Schedule) -> Trial:
        """A driver that is not told an initial state may start in any."""
        state = self._initial_state(schedule)
        starts = self._look_alikes(state)

        def new_referee() -> NodesReferee:
            self._referee = NodesReferee(
                self.explainer, self.ids, starts, has_crash_step=bool(self.crash_steps)
            )
            return self._referee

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

    def _try_shown(self, state: int) -> None:
        """For a set that TLC cannot list, the witnesses are the values that the run shows."""
        graph = self.graph
        if isinstance(graph, MirrorGraph) and self._referee and self._referee.sights:
            graph.edges_from(state)
            if graph.unlisted:
                shown = all_parts(self.facts.values(self._referee.sights[-1].shown))
                named = {ModelValue(part) for part in shown if isinstance(part, str)}
                known = named & all_parts(graph.constants.values())
                graph.try_values(state, frozenset(filter(fits_tlc, shown | known)))


def run_nodes(
    world: NodesWorld, new_strategy: Callable[[], ScheduledRun], new_referee: Callable[[], _Watcher]
) -> tuple[ScheduledRun, _Watcher]:
    """Make one run. It starts again if the code turns out to need real time."""
    while True:
        with suppress(NeedsRealTime):
            drive(world, strategy := new_strategy(), referee := new_referee())
            return strategy, referee


def faults_of(nodes: Nodes, ids: Sequence[Value]) -> Faults:
    if isinstance(nodes.crashes, bool):
        return Faults(range(len(ids) if nodes.crashes else 0), nodes.stalls)
    names, wanted = [*map(by_name, ids)], _values(nodes, nodes.crashes)
    for unknown in sorted(set(wanted).difference(names), key=sort_key):
        fix = f"choose from {', '.join(map(show, ids))}; or write crashes = True"
        raise nodes.declaration.error(f"`crashes` names {show(unknown)}, which is no node", fix)
    return Faults([*map(names.index, wanted)], nodes.stalls)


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
