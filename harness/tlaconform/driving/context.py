"""The user's code bound to a graph: all that the sessions of one process share."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from tlaconform.drivers.binder import Binder
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Observer
from tlaconform.drivers.results import Results
from tlaconform.driving.declared import Declared
from tlaconform.driving.rules import MoveRules
from tlaconform.driving.witnesses import Witnesses
from tlaconform.driving.work import Channel
from tlaconform.judging.crash import before_crash
from tlaconform.judging.judge import Candidates
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.worlds.events import Run, Start
from tlaconform.worlds.world import World

GRACE = 2.0
"""For how many seconds after a budget is spent a question to TLC, or shrinking, may go on."""


@dataclass(kw_only=True)
class DriverContext:
    """`binding.bind` makes one."""

    graph: Graph
    files: Mapping[str, str]
    """The file of each module, where it is known."""
    none: Value | None
    world: World
    methods: tuple[str, ...]
    """All the driver's names."""
    binder: Binder
    observer: Observer
    results: Results
    declared: Declared
    rules: MoveRules
    channel: Channel
    tries_disabled_calls: bool
    """The driver says what the code must do where the spec disables a call."""
    runs_processes: bool
    knows_all_initial_states: bool = True
    deadline: float = math.inf
    """After this time of the monotonic clock, every driver is stopped after its next call."""

    def start_budget(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds + GRACE

    @property
    def is_late(self) -> bool:
        """Whether a budget is overdrawn, so that there is only time to report what is known."""
        return self.graph.is_cut_off or time.monotonic() > self.deadline

    @property
    def crash_move(self) -> Move | None:
        """That of `crash_step`, if the driver has one and the graph has come to it."""
        return next((move for move in self.rules.move_of_call if move and move.is_crash), None)

    def may_crash_in(self, candidates: Candidates, move: Move) -> bool:
        """Whether the spec has a verdict on a crash at any point of a call from these states."""
        rules = self.rules
        is_enabled = all(move in rules.table(state) for state in candidates)
        is_refused = not move.blocks and all(rules.forbids(state, move) for state in candidates)
        if not (move.may_crash and (is_enabled or is_refused)):
            return False
        if not self.binder.crash_steps:
            return True
        ends = (way.end for way in before_crash(rules, candidates, move))
        return all(any(own.is_crash for own in rules.own_table(end)) for end in ends)

    def never_killed(self) -> list[str]:
        """The actions under `crashes` in whose calls `crash_step` never lets the process die."""
        if not self.binder.crash_steps:
            return []
        is_killed: dict[str, bool] = {}
        for state in self.graph.explored_states:
            for move in self.rules.table(state):
                if move.may_crash and move.method and not is_killed.get(move.frame.name):
                    is_killed[move.frame.name] = self.may_crash_in((state,), move)
        return [name for name, can_die in is_killed.items() if not can_die]

    @cached_property
    def witnesses(self) -> Witnesses:
        return Witnesses(self.graph, self.rules, self.observer, self.results, self.declared)

    @cached_property
    def look_alikes(self) -> dict[int, list[int]]:
        """For an initial state that `state()` cannot tell from others, all of those."""
        groups = defaultdict(list)
        for state in self.graph.initial:
            groups[tuple(self.observer.visible[state])].append(state)
        return {state: group for group in groups.values() if group[1:] for state in group}

    def start(self, state: int, *, is_restored: bool = False, has_agreed: bool = False) -> Start:
        """The start of a driver. One that `has_agreed` before need not be compared again.

        With internal steps it must be, since only its state tells which of them it has taken.
        """
        return Start(state, is_restored, is_compared=not has_agreed or bool(self.rules.internal))

    def starts_like(self, state: int, variables_read: Collection[str]) -> Candidates:
        """The initial states that a driver may be in. It chooses what it does not show or read."""
        graph = self.graph
        columns = [at for at, name in enumerate(graph.variables) if name in variables_read]

        def read_in(initial: int) -> list[Value]:
            return [graph.values_of(initial)[at] for at in columns]

        others = (other for other in self.look_alikes[state] if other != state)
        return (state, *(other for other in others if read_in(other) == read_in(state)))

    def shortest_run(self, state: int) -> Run:
        """The spec's shortest path to a state, as moves from an initial state."""
        initial, edges = self.graph.routes.path_to(state)
        return Run(
            Start(initial), [move for edge in edges if (move := self.rules.move_of_call[edge.call])]
        )
