"""What the process that runs the code reports: what it has checked, found and left out."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tlaconform.drivers.heartbeat import STEP_TIMEOUT, Heartbeat
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.gap import Gap
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.choices import Choice
from tlaconform.statespace.mirror import AskForState
from tlaconform.statespace.shown import Ruling, ShownStep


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


Cause = Literal["hidden", "internal", "unexplored", "recorded", "bound", "unlisted"]
"""What the run does not know: a hidden variable, whether the code takes an internal step, the steps
of an unexplored state, those that a recorded behaviour lacks, those past `max-internal`, or
what the code chose from a set that TLC cannot list."""


class UndecidedFailure(NamedTuple):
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
    choice: Choice | None = None
    """The one whose value is not known."""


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
    undecided: list[UndecidedFailure] = field(default_factory=list)
    finished: list[bool] = field(default_factory=list)
    """For each worker that has spent a budget, whether nothing was left to check."""
    resting: list[int] = field(default_factory=list)
    """If steps may be internal, the states that the code may have been in between two calls."""
    due_refusals: list[tuple[int, int]] = field(default_factory=list)
    """The calls that the code must refuse in those states, each after its state."""
    internal: list[int] = field(default_factory=list)
    """The internal steps that explain what the code showed."""
    gaps: list[Gap] = field(default_factory=list)
    raw_arguments: list[tuple[str, str]] = field(default_factory=list)
    """Parameters that got a plain value, each with what the constructor of its type raised."""
    walks: list[int] = field(default_factory=list)
    schedules: list[int] = field(default_factory=list)
    """For each schedule that was judged, the state that its calls or its nodes began in."""
    crashes: list[str] = field(default_factory=list)
    """For each time that a process was killed and the outcome judged, its action or its node."""
    changing_runs: list[int] = field(default_factory=list)
    """For each run in which nodes have shown more than one state, how many changes it had."""
    shown: list[str] = field(default_factory=list)
    """The variables that nodes have shown."""
    possible_faults: list[str] = field(default_factory=list)
    """The faults of the network that a packet of theirs could have had."""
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
    """Where a job writes what it does, for the runner to read.

    A worker passes the log on several times a second, and at once on `flush`.
    """

    log: WorkLog = field(default_factory=WorkLog)
    heartbeat: Heartbeat = field(default_factory=Heartbeat)
    step_timeout: float = STEP_TIMEOUT
    """After how many seconds whoever watches the heartbeat ends a step."""
    flush: Callable[[], None] = lambda: None
    """Set by the worker. A finding is sent at once, since the next step may end the process."""

    ask_for_state: AskForState | None = None
    """Has TLC explore one more state, in a run in which it follows the code."""
    ask_for_ruling: Callable[[ShownStep], Ruling] | None = None
    """Has TLC evaluate the config's invariants on what nodes show."""

    def report(self, finding: Finding) -> None:
        self.log.findings.append(finding)
        if finding.example:
            self.flush()
