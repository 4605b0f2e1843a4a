"""What a repro test of a run of nodes uses."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from random import Random

import pytest

from tlaconform.drivers.heartbeat import STEP_TIMEOUT
from tlaconform.driving.nodes.mismatches import sightings
from tlaconform.driving.nodes.random_run import RandomRun
from tlaconform.driving.nodes.runs import faults_of, run_nodes
from tlaconform.driving.nodes.scheduled_run import Faults, Limits, Opening, ScheduledRun
from tlaconform.driving.nodes.schedules import USUAL_TURNS, Schedule, read_schedule
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.judging.evidence import Sighting
from tlaconform.judging.facts import Facts
from tlaconform.report import timelines
from tlaconform.report.states import assignments
from tlaconform.report.text import printable
from tlaconform.repro.code import Code
from tlaconform.repro.literals import State, valuation_of, value_of
from tlaconform.values.paths import by_name
from tlaconform.worlds.nodes import NodesWorld

__tracebackhide__ = True

_FURTHER_RUNS, _FURTHER_SECONDS = 150, 5.0


class NodeCode(Code):
    """The implementation, as nodes."""

    def run_nodes(
        self,
        state: State,
        *,
        ids: Sequence[object],
        schedule: str,
        forbidden: Sequence[State] = (),
        killed: Mapping[int, object] | None = None,
        anywhere: bool = False,
    ) -> None:
        """Fail if a node raises, or if a run shows the `forbidden` states in a row.

        They count only from the start of a run, unless they are forbidden `anywhere`. `killed`
        has the node that dies right before some of them, by position. An edit of the code shifts
        the `schedule`, so random runs follow it.
        """
        self._initial, nodes = valuation_of(state), self._driver.nodes
        if nodes is None:
            pytest.skip(f"{self._driver.name} no longer has nodes")
        victims = {at: by_name(value_of(node)) for at, node in (killed or {}).items()}
        sought = [Sighting(valuation_of(e), victims.get(at)) for at, e in enumerate(forbidden)]
        graph, names = self._graph([{}]), [*map(value_of, ids)]
        parts = self._driver, graph, self._none, dict[str, object](), self._guard.heartbeat
        world = NodesWorld(*parts, ids=names, step_timeout=STEP_TIMEOUT)
        facts = Facts(graph, self._ignore, self._none, self._driver.factory)
        if nodes.messages:
            facts.expect_messages(nodes.messages, [*map(by_name, names)])
        new_watcher = partial(Watcher, facts, names, (0,), has_crash_step=bool(nodes.crash_step))
        with self._running(), ExitStack() as stack:
            stack.callback(world.shut_down)
            for new_strategy in _strategies(
                read_schedule(schedule), faults_of(nodes, names), world
            ):
                _, watcher = run_nodes(world, new_strategy, new_watcher)
                _require_none_of(sought, watcher, anywhere)
                world.children.are_quiet = True


def _strategies(
    first: Schedule, faults: Faults, world: NodesWorld
) -> Iterator[Callable[[], ScheduledRun]]:
    """No spec is at hand to say how often nodes may die, so they do as often as in the first."""
    yield partial(ScheduledRun, 0, first, faults, Limits(first.turns_of_a_repetition))
    deadline, sites = time.monotonic() + _FURTHER_SECONDS, Sites()
    faults, fresh = faults._replace(most_crashes=first.counts.crashes), first.without_decisions
    new_run = partial(RandomRun, 0, Opening(fresh), faults, Limits(USUAL_TURNS))
    for number in range(_FURTHER_RUNS):
        if time.monotonic() < deadline:
            yield partial(new_run, Random(number), sites, has_network=world.post.network.is_in_use)


def _require_none_of(sought: list[Sighting], watcher: Watcher, anywhere: bool) -> None:
    if watcher.error is not None:
        raise watcher.error
    seen = sightings(watcher, len(watcher.sights))
    for at in range(len(seen) if anywhere else 1) if sought else ():
        shown = seen[at : at + len(sought)]
        if shown[1:] == sought[1:] and [each.shown for each in shown[:1]] == [sought[0].shown]:
            last = assignments(sought[-1].shown, 400)
            lines = timelines.columns(watcher.timeline)
            pytest.fail(
                printable("\n".join([f"the spec does not let a run come to {last}", *lines]))
            )
