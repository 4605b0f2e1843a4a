"""Checking states with `restore` while TLC is still exploring.

How calls are bound to methods, and how values are read, can depend on what TLC finds later. That is
rare, but so the results are held back until the whole graph shows that they stand.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tlaconform.checking import restoring
from tlaconform.checking.context import ReplayContext
from tlaconform.checking.findings import Findings
from tlaconform.checking.work import Channel, WorkLog
from tlaconform.drivers.moves import Move
from tlaconform.errors import TlaconformError
from tlaconform.statespace.graph import Graph, GraphPart


class EarlyReplay:
    """Checks the states of a graph as it grows. `bind` binds the code to it, as in any run."""

    def __init__(
        self, graph: Graph, channel: Channel, bind: Callable[[Graph, Channel], ReplayContext | None]
    ) -> None:
        self._graph = graph
        self._held_back = Channel(heartbeat=channel.heartbeat)
        self._context: ReplayContext | None = None
        self._binding: list[object] = []
        """How the calls were bound when the states so far were checked."""
        self._checked_states = 0
        try:
            self._context = bind(graph, self._held_back)
        except TlaconformError:  # it comes up again with the whole graph, which may tell more
            return
        if self._context:
            self._context.implementation.drivers_made = 0
            self._check(self._context)

    def extend(self, part: GraphPart) -> None:
        """Check the new states, unless something has failed, which needs the rest of the graph."""
        context = self._context
        if context is None or self._held_back.log.findings:
            return
        self._graph.extend(part)
        try:
            context.rules.update()
        except TlaconformError:
            self._context = None
            return
        if self._stands_in(context):
            self._check(context)
        else:
            self._context = None

    def results_for(self, whole: ReplayContext) -> tuple[int, WorkLog]:
        """How many explored states are checked, and the log; nothing if they do not stand."""
        context = self._context
        if context is None or not self._stands_in(whole):
            return 0, WorkLog()
        drivers = [("early", context.implementation.drivers_made)]
        uncompared = [*context.results.uncompared]
        log = replace(self._held_back.log, drivers=drivers, uncompared=uncompared)
        return self._checked_states, log

    def _check(self, context: ReplayContext) -> None:
        self._binding = _binding(context)
        findings = Findings(context, self._held_back, -1)
        for state in self._graph.explored_states[self._checked_states :]:
            restoring.check_state(findings, state)
            self._checked_states += 1
            if findings.has_any:
                return

    def _stands_in(self, context: ReplayContext) -> bool:
        return _binding(context)[: len(self._binding)] == self._binding


def _binding(context: ReplayContext) -> list[object]:
    """All that decides what a step does and how it is judged. It only grows with the graph."""

    def described(move: Move | None) -> object:
        return move and (move.call, move.method, move.args, move.choices, move.refusals)

    binder = context.binder
    calls = (
        (call, described(move), [*map(described, binder.outer.get(number, ()))])
        for number, (call, move) in enumerate(zip(context.graph.calls, binder.own, strict=True))
    )
    return [context.none, context.observer.has_namesakes, *calls]
