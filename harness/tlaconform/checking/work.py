"""What the process that runs the code reports: its plan, and what it has checked and found."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tlaconform.checking.lost import STEP_TIMEOUT
from tlaconform.checking.mismatch import Mismatch
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.errors import Location, TlaconformError
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import AskForState

SCHEDULE = "schedule"
"""What the selector of concurrent calls begins with."""


@dataclass(frozen=True)
class Part:
    """Which steps or cases to check."""

    shard: tuple[int, int] = (1, 1)
    only: str | None = None
    """An action or operator, or `Name@digest` for one step or case of it."""

    def __str__(self) -> str:
        shard = "shard {}/{}".format(*self.shard) if self.shard[1] > 1 else ""
        return ", ".join(filter(None, [shard, self.only and f"only {self.only}"]))

    @property
    def is_one_schedule(self) -> bool:
        """Whether it names one run of concurrent calls."""
        return (self.only or "").startswith(f"{SCHEDULE}@") and "/" in (self.only or "")

    def selects(self, name: str, text: Callable[[], str]) -> bool:
        if self.only is None or self.only == name:
            return True
        return self.only.startswith(f"{name}@") and self.only == selector(name, text())


def selector(name: str, text: str) -> str:
    """What `--only` takes to name the step or the case with this text."""
    return f"{name}@{digest(text, 10)}"


def digest(text: str, length: int) -> str:
    """A few hexadecimal digits that stand for a text in a selector."""
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:length]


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
    internal: frozenset[int] | None = None
    """The calls that the code takes by itself; None if it declares no internal steps."""
    declarations: Declarations = ()
    """Those that hold, under the spec's names for the actions."""
    methods: tuple[str, ...] = ()
    """All the driver's names."""
    functions_in_module: tuple[str, ...] = ()
    """All the functions of the code's module, whether they are bound to anything or not."""
    tests_refusals: bool = False
    restores: bool = False
    labels: bool = False
    """The driver runs PlusCal processes."""
    is_scheduled: bool = False
    """The code runs under the scheduler."""
    blocking: frozenset[str] = frozenset()
    """The methods that must wait where the spec disables them."""
    cancels: tuple[str, ...] = ()
    """The actions whose calls may be cancelled."""
    hidden: tuple[str, ...] = ()
    unimplemented: tuple[str, ...] = ()
    notices: list[str] = field(default_factory=list)
    errors: dict[str, TlaconformError] = field(default_factory=dict)
    """By operator, what keeps it from being compared; under "" what concerns them all."""

    def limit_to(self, graph: Graph, states: list[int]) -> None:
        """Count only the edges out of these states."""
        scope = bytearray(graph.edge_count)
        for edges in map(graph.edge_numbers, states):
            scope[edges.start : edges.stop] = b"\1" * len(edges)
        self.scope, self.states = bytes(scope), frozenset(states)


class Finding(NamedTuple):
    """One failing step or case, with a mismatch or an error if it may be the best example."""

    group: Hashable
    """Findings with the same group are of one kind."""
    place: tuple[int, int]
    """The step or case, so that it counts once."""
    rank: tuple[int, ...] = ()
    """The least is the group's example."""
    example: Mismatch | TlaconformError | None = None
    """None if a better one is known."""


Cause = Literal["hidden", "internal", "unexplored", "recorded", "bound"]
"""What the run does not know: a hidden variable, whether the code takes an internal step, the steps
of an unexplored state, those that a recorded behaviour lacks, or those past `max-internal`."""


class Undecided(NamedTuple):
    """A failure that the run can neither explain nor hold against the code."""

    cause: Cause
    action: str
    """The action that the doubt is about. The failure is in its call, or in a later one."""
    length: int
    trace: str
    """The `length` calls up to the failure."""
    exception: str
    """Empty if the failure is a state or a result."""
    refusal: str
    """The class of that exception, if it may be how the code refuses the action."""
    location: Location | None
    """Where it was raised."""


@dataclass
class WorkLog:
    """What a worker has done since it last reported.

    Edges go by their numbers, and cases by their position among those of all operators.
    """

    checked: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    passed_over: list[int] = field(default_factory=list)
    """Allowed results of a call for which the code took another, or cases too costly for it."""
    outside_annotations: list[tuple[int, str]] = field(default_factory=list)
    """Generated cases that the function was not called for, each with the reason."""
    refusals: list[tuple[int, int]] = field(default_factory=list)
    """The state and the call."""
    failed_refusals: list[tuple[int, int]] = field(default_factory=list)
    undecided: list[Undecided] = field(default_factory=list)
    finished: list[bool] = field(default_factory=list)
    """For each worker that has spent a budget, whether nothing was left to check."""
    resting: list[int] = field(default_factory=list)
    """If steps may be internal, the states that the code may have been in between two calls."""
    due_refusals: list[tuple[int, int]] = field(default_factory=list)
    """The calls that the code must refuse in those states, each after its state."""
    internal: list[int] = field(default_factory=list)
    """The internal steps that explain what the code showed."""
    uncompared: list[str] = field(default_factory=list)
    """The methods that have returned something which was not compared."""
    ignored: list[int] = field(default_factory=list)
    """Calls that only internal steps enable, and that returned without having taken a step."""
    unprobed: list[str] = field(default_factory=list)
    """Why a step may have left a hidden variable wrong without that being found."""
    raw_arguments: list[tuple[str, str]] = field(default_factory=list)
    """Parameters that got a plain value, each with what the constructor of its type raised."""
    walks: list[int] = field(default_factory=list)
    schedules: list[int] = field(default_factory=list)
    """For each schedule that was judged, the state that its calls began in."""
    unscheduled: list[str] = field(default_factory=list)
    """What the runs under the scheduler leave out."""
    drivers: list[tuple[str, int]] = field(default_factory=list)
    """How many drivers each batch has made, by its name."""
    findings: list[Finding] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add(self, other: WorkLog) -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)

    def drain(self) -> WorkLog:
        """Move out what there is. Another thread may be adding to it."""
        taken = WorkLog()
        for name, items in vars(self).items():
            setattr(taken, name, part := items[:])
            del items[: len(part)]
        return taken


@dataclass
class Channel:
    """Where a job writes what it does."""

    log: WorkLog = field(default_factory=WorkLog)
    heartbeat: Heartbeat = field(default_factory=Heartbeat)
    step_timeout: float = STEP_TIMEOUT
    """After how many seconds whoever watches the heartbeat ends a step."""
    flush: Callable[[], None] = lambda: None
    """Passes the log on at once, since the process may not survive the next step."""

    ask_for_state: AskForState | None = None
    """Has TLC explore one more state, in a run in which it follows the code."""

    def report(self, finding: Finding) -> None:
        self.log.findings.append(finding)
        if finding.example:
            self.flush()
