"""The one record of a failure, from where it is found to every report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tlaconform.drivers.crashes import RECOVER
from tlaconform.errors import Location
from tlaconform.judging.evidence import ConcurrentCalls, NodeRun
from tlaconform.judging.judge import Kind
from tlaconform.scheduling.timeline import Entry
from tlaconform.statespace.calls import Arguments, Call, Step, Valuation
from tlaconform.statespace.choices import Choice
from tlaconform.values.compare import Difference, differences
from tlaconform.values.model import Value
from tlaconform.why.reasons import UNKNOWN, Why

MEANINGS: dict[Kind, str] = {
    "init": "the code starts in another state",
    "state": "the code reaches a state that the spec does not allow",
    "result": "the code gives another result",
    "returned": "the code returns a value that the spec does not allow",
    "exception": "the code raises an exception",
    "unimplemented": "it is not implemented",
    "refused": "the code refuses a call that the spec allows",
    "accepted": "the code accepts a call that the spec disables",
    "changed": "the code refuses the call, but changes its state",
    "race": "no order of the concurrent calls is a behaviour of the spec",
    "stuck": "the call waits for ever, though the spec does not make it wait",
    "invariant": "the run reaches a state that violates an invariant",
}
_AT_RECOVERY: dict[Kind, str] = {
    "state": "after a crash, the code recovers to a state that the spec does not allow",
    "exception": "after a crash, the code raises an exception as it recovers",
    "stuck": "after a crash, the code waits for ever as it recovers",
}
_OF_NODES: dict[Kind, str] = {"state": "the nodes show what no behaviour of the spec does"}
CRASH = "crash"
INIT = "Init"
"""The action of a mismatch in making the driver."""
NEXT = "Next"
"""The action of a mismatch of nodes, if no step of the spec is like what they did."""
STARTING = "__init__"
"""The method of the internal steps that a driver takes as it starts."""
CLOSE, BACKGROUND = "close", "a background task"
"""The functions of the mismatches that are found only when a driver ends."""
RESULT = "result"
"""What an operator's value is called, in paths and in place of a variable."""
RETURNED = "return value"
"""Stands for what a method returns, among the variables of a state. No variable has this name."""


def trace_text(steps: Sequence[Step]) -> str:
    """The steps on one line, for an error message."""
    shown = [INIT, *(step.text(60) for step in steps)]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:5], "...", *shown[-14:]])


def differing(expected: Valuation, actual: Valuation) -> list[Difference]:
    """The places at which two states differ, among the names that both have."""
    return [
        difference
        for name in expected
        if name in actual
        for difference in differences(
            expected[name], actual[name], RESULT if name == RETURNED else name, name=name
        )
    ]


class Alternative(NamedTuple):
    """A step that the spec allows in place of the failing one; without a call, an initial state."""

    call: Call | None
    state: Valuation
    changed: tuple[str, ...] = ()
    """The variables that the step changes."""


class Excess(NamedTuple):
    """A set that the config bounds, and what the code may have chosen outside it."""

    choice: Choice
    values: frozenset[Value]


class Violation(NamedTuple):
    """The values that make a conjunct of an invariant, or of a safety property, false."""

    keyword: str
    """`invariant` or `property`."""
    name: str
    before: Valuation
    """If it is about a step, the variables that it reads in the state before that."""
    after: Valuation
    """The variables that it reads in the last state."""

    @property
    def variables(self) -> list[str]:
        return [*self.before | self.after]


@dataclass(frozen=True, kw_only=True)
class Mismatch:
    """The smallest example of one kind of disagreement."""

    kind: Kind
    action: str
    """The TLA+ name of the action or the operator."""
    args: Arguments = ()
    function: str = ""
    """The Python name of the method, function or constant."""
    location: Location | None = None
    """Where the spec defines the action; for a log, the failing line."""
    differences: tuple[Difference, ...] = ()
    allowed: tuple[Valuation, ...] = ()
    """What the spec allows at this point, the closest first. `differences` is against that one.

    Where the call has a result, that is among the variables as `RETURNED`. So it is in `actual`.
    """
    actual: Valuation | None = None
    """What the code showed, without what is ignored; None if it raised."""
    exception: str = ""
    """Its type and message."""
    traceback: str = ""
    """Cut to the user's code."""
    initial: Valuation | None = None
    """None for an operator."""
    trace: tuple[Step, ...] = ()
    """The steps from `initial`, the failing one included."""
    restored: bool = False
    """The code did not take the first steps: `restore` put it in the state after those."""
    steps_taken: int = 1
    """How many steps at the end of the trace a restored driver has taken itself."""
    source: int = -1
    """The graph's number for the state before the failing step."""
    selector: str = ""
    """What `--only` takes to repeat this alone; empty if it takes the whole run to show it."""
    count: int = 1
    """How many steps or cases fail in this way."""
    is_generated: bool = False
    """Nobody wrote the operator's case."""
    is_of_log: bool = False
    """It is a line of a log that fails, and not a call of the code."""
    candidates: tuple[Valuation, ...] = ()
    """For a log, each state that the lines before the failing one may have led to."""
    alternatives: tuple[Alternative, ...] = ()
    """For a log, all that the spec allows there, the results of the logged call first."""
    invariant: str = ""
    """The invariant or property that is false in the state `actual`."""
    violation: Violation | None = None
    """For a driver that has followed the spec there, the values that make it false."""
    why: Why = UNKNOWN
    """The rule of the spec that is broken. It takes TLC, so it is added when the run is over."""
    if_internal: tuple[str, ...] = ()
    """Actions that would explain what the code did, if they were internal."""
    excesses: tuple[Excess, ...] = ()
    """The ways in which the code may only have outgrown the model. TLC is yet to be asked."""
    timeline: tuple[Entry, ...] = ()
    """What the threads or tasks did, if the failure has several or a call waits."""
    concurrent: ConcurrentCalls | None = None
    """If calls were made side by side, which they were. `trace` ends in their nearest order."""
    node_run: NodeRun | None = None
    """If the code ran by itself, how. `trace` explains it, and ends in the nearest state."""
    follows_crash: bool = False
    """The process was killed in a call of the trace, or before one."""

    @property
    def reported_kind(self) -> str:
        """Its `kind` says how the last step fails, which after a crash is only the symptom."""
        return CRASH if self.follows_crash else self.kind

    @property
    def is_waiting(self) -> bool:
        """Whether some call of the code has not ended."""
        return any(entry.what == "still waits" for entry in self.timeline)

    @property
    def meaning(self) -> str:
        """What the code did wrong, in a clause."""
        if violation := self.violation:
            rule = f"{violation.keyword} {violation.name}"
            if self.node_run:
                return f"the nodes show what violates the {rule}"
            return f"the code follows the spec, and both violate the {rule}"
        if self.node_run:
            return _OF_NODES.get(self.kind, MEANINGS[self.kind])
        if self.follows_crash:
            is_at_recovery = self.function == RECOVER
            meaning = _AT_RECOVERY.get(self.kind) if is_at_recovery else None
            return meaning or f"after a crash, {MEANINGS[self.kind]}"
        if self.kind == "stuck" and self.concurrent and self.concurrent.is_woken_late:
            return "only its own time-out wakes the call, though the spec does not make it wait"
        is_silent = self.kind == "changed" and self.is_waiting
        return "the code waits, but changes its state" if is_silent else MEANINGS[self.kind]

    @property
    def is_after_trace(self) -> bool:
        """Whether every step of the trace agreed, and the code failed as the driver was ended."""
        return self.function in (CLOSE, BACKGROUND)

    @property
    def line(self) -> int:
        """The line of its location; 0 if that is unknown."""
        return self.location.line if self.location else 0
