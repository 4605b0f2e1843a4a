"""Binding a driver to a graph: a first driver shows its methods and the variables it gives."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from tlaconform.drivers import tracebacks
from tlaconform.drivers.binder import Binder
from tlaconform.drivers.context import none_value
from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.heartbeat import MAKING
from tlaconform.drivers.observer import Observer
from tlaconform.drivers.results import Results
from tlaconform.driving.context import DriverContext
from tlaconform.driving.declared import Declared, declared_by
from tlaconform.driving.internal_rules import RulesWithInternalSteps
from tlaconform.driving.loop import Stepper
from tlaconform.driving.rules import MoveRules
from tlaconform.driving.work import Channel, Finding
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import INIT, Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import named_actions
from tlaconform.statespace.graph import Graph
from tlaconform.worlds.events import Start
from tlaconform.worlds.selection import world_for
from tlaconform.worlds.world import World


def bind(
    suite: Suite,
    driver_class: DriverClass,
    graph: Graph,
    files: Mapping[str, str],
    channel: Channel,
    fixtures: Mapping[str, object],
    cleanup: list[World],
) -> DriverContext | None:
    """Learn the methods and the variables from a first driver.

    The world is added to `cleanup`, to be shut down when the run is over.
    If none can be made in any initial state, that is reported as a mismatch and the result is None.
    """
    none = none_value(suite.none, graph)
    declared = Declared.of(driver_class.declarations + declared_by(suite), graph)
    blocks = named_actions(driver_class.blocks, graph.actions)
    world = world_for(
        driver_class,
        graph,
        none,
        fixtures,
        channel.heartbeat,
        may_wait=bool(blocks or suite.concurrent),
        step_timeout=channel.step_timeout,
    )
    cleanup.append(world)
    labels = world.labels(graph, files)

    def context_of(shown: object) -> DriverContext:
        driver = world.driver
        has_results = bool(declared.returns)
        observer = Observer(driver_class, graph, shown, suite.ignore, none, has_results=has_results)
        binder = Binder(graph, driver_class, driver, none, files, declared.is_uncalled, labels)
        # A growing graph may not hold the string that `none` names yet.
        results = Results(graph, declared.returns.keys(), suite.none if none is None else none)
        parts = graph, binder, observer, results
        refuses = bool(driver_class.rejects or blocks or labels)
        rules = (
            RulesWithInternalSteps(*parts, refuses=refuses, limit=suite.max_internal)
            if declared.internal
            else MoveRules(*parts, refuses=refuses)
        )
        return DriverContext(
            graph=graph,
            files=files,
            none=none,
            world=world,
            methods=tuple(dir(driver)),
            binder=binder,
            observer=observer,
            results=results,
            declared=declared,
            rules=rules,
            channel=channel,
            tries_disabled_calls=refuses,
            runs_processes=bool(labels),
        )

    failures = []
    for state in graph.initial:
        # If closing fails, the sessions report it.
        with Stepper(world, state) as first_driver:
            observation = first_driver.step(Start(state, is_compared=False))
            if observation.error is None:
                world.shows_state = world.has_state_method or not (declared.returns or labels)
                _require_members(driver_class, world, graph)
                observation = world.observe()
            channel.heartbeat.rest()
            if observation.error is None:
                context = context_of(observation.state)
                break
            failures.append((state, observation.error))
    else:
        context = None
    channel.heartbeat.rest()
    if context:
        world.bind(context.rules, context.look_alikes)
        world.fires_timers = context.rules.internal is not None
        return context
    for state, error in failures[:1]:
        if isinstance(error, Unreadable) and error.location:
            raise TlaconformError(error.message, location=error.location, fix=error.fix)
        channel.report(Finding(INIT, (state, MAKING), (0,), _cannot_start(graph, state, error)))
    return None


def _require_members(driver_class: DriverClass, world: World, graph: Graph) -> None:
    world.require_members(graph.actions)
    if isinstance(getattr(type(world.driver), "state", None), property):
        with suppress(Exception):  # then it is no mapping, and so the user's own
            world.shows_state |= bool(world.driver.state.keys() & graph.variables)
    if world.shows_state and not callable(getattr(world.driver, "state", None)):
        raise driver_class.error(
            f"{driver_class.name} has no method state()",
            "add one that returns the variables by name, and keep no attribute called state;"
            " or say with `returns` what the methods must return",
        )


def _cannot_start(graph: Graph, state: int, error: BaseException) -> Mismatch:
    return Mismatch(
        kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
        action=INIT,
        function="__init__",
        exception=tracebacks.describe(error),
        traceback=tracebacks.cut(error),
        initial=graph.valuation(state),
        source=state,
    )
