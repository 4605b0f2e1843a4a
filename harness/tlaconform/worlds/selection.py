"""Which kind of `World` a driver needs. The scheduler is imported only if it is one."""

from __future__ import annotations

from collections.abc import Mapping

from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.worlds.world import World


def world_for(
    driver_class: DriverClass,
    graph: Graph,
    none: Value | None,
    fixtures: Mapping[str, object],
    heartbeat: Heartbeat,
    *,
    may_wait: bool,
    step_timeout: float,
) -> World:
    """Calls are scheduled if they `may_wait` or crash, have `clients`, or run PlusCal labels."""
    parts = driver_class, graph, none, fixtures, heartbeat
    if driver_class.crashes:
        from tlaconform.worlds.crashing import CrashingWorld

        return CrashingWorld(*parts, step_timeout=step_timeout)
    if driver_class.has_process:
        from tlaconform.drivers.labels import markers_of, runs_processes
        from tlaconform.worlds.processes import ProcessWorld

        markers = markers_of(driver_class.factory)
        if runs_processes(driver_class.factory, markers, graph):
            return ProcessWorld(*parts, step_timeout=step_timeout, markers=markers)
    if may_wait or driver_class.clients:
        from tlaconform.worlds.scheduled import ScheduledWorld

        return ScheduledWorld(*parts, step_timeout=step_timeout)
    return World(*parts)


def has_markers(driver_class: DriverClass) -> bool:
    """Whether a driver is sure to run PlusCal processes, whatever the spec is like."""
    if not driver_class.has_process:
        return False
    from tlaconform.drivers.labels import markers_of

    return bool(markers_of(driver_class.factory))
