"""What the process that runs the code reports: its plan, its position and its findings."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Callable, Hashable, MutableSequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tlaconform.checking.mismatch import Mismatch
from tlaconform.errors import TlaconformError
from tlaconform.statespace.graph import Graph

MAKING, CLOSING, IMPORTING, IDLE = -1, -2, -3, -4
"""In place of a call in a pulse."""
Pulse = MutableSequence[int]
"""Counts calls into the code, and holds the last one's state and call, or operator and case."""
TICKS, WHERE, WHAT = range(3)


def new_pulse() -> Pulse:
    return array("q", [0, 0, IDLE])


def beat(pulse: Pulse, where: int, what: int) -> None:
    pulse[TICKS] += 1
    pulse[WHERE], pulse[WHAT] = where, what


@dataclass(frozen=True)
class Part:
    """Which steps or cases to check."""

    shard: tuple[int, int] = (1, 1)
    only: str | None = None
    """An action or operator, or `Name@digest` for one step or case of it."""

    def __str__(self) -> str:
        shard = "shard {}/{}".format(*self.shard) if self.shard[1] > 1 else ""
        return ", ".join(filter(None, [shard, self.only and f"only {self.only}"]))

    def selects(self, name: str, text: Callable[[], str]) -> bool:
        if self.only is None or self.only == name:
            return True
        return self.only.startswith(f"{name}@") and self.only == selector(name, text())


def selector(name: str, text: str) -> str:
    return f"{name}@{hashlib.sha256(ascii(text).encode()).hexdigest()[:10]}"


@dataclass
class Plan:
    """How the code is bound, and the batches of work. The same in every process."""

    batches: list[str] = field(default_factory=list)
    """A name for each. A batch finds the same whichever others run, and in whatever order."""
    functions: dict[str, str] = field(default_factory=dict)
    """The Python name of each action or operator that has one."""
    scope: bytes | None = None
    """For each edge or case, whether it is in this shard; None if all are."""
    states: frozenset[int] | None = None
    """The states of this shard; None for all."""
    refusals: dict[str, int] = field(default_factory=dict)
    """By action, how many calls the code must refuse."""
    untried: dict[str, str] = field(default_factory=dict)
    """By action, why calls that the spec forbids are not tried, though the driver has `rejects`."""
    without_method: frozenset[int] = frozenset()
    """The calls on which no code runs, and which therefore do not count as checked."""
    methods: tuple[str, ...] = ()
    """All the driver's names."""
    tests_refusals: bool = False
    hidden: tuple[str, ...] = ()
    unimplemented: tuple[str, ...] = ()
    notices: list[str] = field(default_factory=list)
    errors: dict[str, TlaconformError] = field(default_factory=dict)
    """By operator, what keeps it from being compared; under "" what concerns them all."""

    def limit_to(self, graph: Graph, states: list[int]) -> None:
        """Count only the edges out of these states."""
        scope = bytearray(len(graph.edge_call))
        for edges in map(graph.edges, states):
            scope[edges.start : edges.stop] = b"\1" * len(edges)
        self.scope, self.states = bytes(scope), frozenset(states)


class Finding(NamedTuple):
    group: Hashable
    """Findings with the same group are of one kind."""
    place: tuple[int, int]
    """The step or case, so that it counts once."""
    rank: tuple[int, ...] = ()
    """The least is the group's example."""
    example: Mismatch | TlaconformError | None = None
    """None if a better one is known."""


@dataclass
class Tally:
    """Edges go by their numbers, and cases by their position among those of all operators."""

    checked: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    passed_over: list[int] = field(default_factory=list)
    """Allowed results of a call for which the code took another."""
    refusals: list[tuple[int, int]] = field(default_factory=list)
    """The state and the call."""
    failed_refusals: list[tuple[int, int]] = field(default_factory=list)
    unjudged: list[tuple[int, int]] = field(default_factory=list)
    """Steps that fit nothing known, from states among which one has no known steps."""
    walks: list[int] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def drain(self) -> Tally:
        """Move out what there is. Another thread may be adding to it."""
        taken = Tally()
        for name, items in vars(self).items():
            setattr(taken, name, part := items[:])
            del items[: len(part)]
        return taken


@dataclass
class Channel:
    """Where a job writes what it does."""

    tally: Tally = field(default_factory=Tally)
    pulse: Pulse = field(default_factory=new_pulse)
    flush: Callable[[], None] = lambda: None
    """Passes the tally on at once, since the process may not survive the next step."""

    def report(self, finding: Finding) -> None:
        self.tally.findings.append(finding)
        if finding.example:
            self.flush()
