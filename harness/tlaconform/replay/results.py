"""What a run found, as data. Every report is made from these."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.replay.suite import Suite
from tlaconform.traces.format import Behaviour
from tlaconform.traces.graph import Arguments
from tlaconform.traces.origin import Extent
from tlaconform.values.compare import Difference
from tlaconform.values.model import Value
from tlaconform.values.show import show

Verdict = Literal["agree", "disagree", "error"]
EXIT_CODES: dict[Verdict, int] = {"agree": 0, "disagree": 1, "error": 2}

Kind = Literal[
    "init", "state", "result", "exception", "unimplemented", "refused", "accepted", "changed"
]
MEANINGS: dict[Kind, str] = {
    "init": "the code starts in another state",
    "state": "the code reaches a state that the spec does not allow",
    "result": "the code gives another result",
    "exception": "the code raises an exception",
    "unimplemented": "it is not implemented",
    "refused": "the code refuses a call that the spec allows",
    "accepted": "the code accepts a call that the spec disables",
    "changed": "the code refuses the call, but changes its state",
}
INIT = "Init"
"""The action of a mismatch in making the driver."""
RESULT = "result"
"""What an operator's value is called, in paths and in place of a variable."""

Valuation = dict[str, Value]


def call_text(action: str, args: Arguments, limit: int | None = None) -> str:
    """`Put(3, "a")`, with `?` for an argument that has no value."""
    shown = ", ".join("?" if arg is None else show(arg, limit) for arg in args)
    return f"{action}({shown})" if args else action


@dataclass(frozen=True)
class Step:
    action: str
    args: Arguments = ()
    method: str = ""
    """The driver's method; empty for a step that needs none."""
    choices: tuple[tuple[str, Value | None], ...] = ()
    """What the method gets by keyword, under the names of its parameters."""
    disabled: bool = False
    """The spec disables this call, so the code must refuse it."""
    state: Valuation = field(default_factory=dict)
    """The spec's state after the step."""

    def text(self, limit: int | None = None) -> str:
        chosen = (f"{name} = {show(v, limit)}" for name, v in self.choices if v is not None)
        return " with ".join(
            filter(None, [call_text(self.action, self.args, limit), ", ".join(chosen)])
        )


def trace_text(steps: Sequence[Step]) -> str:
    """The steps on one line, for an error message."""
    shown = [INIT, *(step.text(60) for step in steps)]
    return ", ".join(shown if len(shown) <= 20 else [*shown[:5], "...", *shown[-14:]])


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
    """Where the spec defines the action."""
    differences: tuple[Difference, ...] = ()
    allowed: tuple[Valuation, ...] = ()
    """What the spec allows at this point, the closest first. `differences` is against that one."""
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
    """The code did not take the earlier steps: `restore` put it in the state before the last."""
    source: int = -1
    """The graph's number for the state before the failing step."""
    selector: str = ""
    """What `--only` takes to repeat this alone; empty if it takes the whole run to show it."""
    count: int = 1
    """How many steps or cases fail in this way."""


class Unexercised(NamedTuple):
    """An allowed result that the code did not choose."""

    call: str
    changes: Valuation


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How much of one action or operator was compared."""

    name: str
    location: Location | None = None
    function: str = ""
    """The Python name that it is bound to; empty if there is none."""
    total: int = 0
    """Transitions, or defined cases. In a shard, those of the shard."""
    checked: int = 0
    failed: int = 0
    """Refusals too."""
    unexercised: int = 0
    """Transitions where the code took another allowed result."""
    unreached: int = 0
    """Transitions or cases that the run did not get to."""
    without_method: int = 0
    """Transitions that change nothing, and for which the driver has no method."""
    undefined: int = 0
    """Cases that TLC cannot evaluate."""
    refusals: int = 0
    """Disabled calls that the code must refuse."""
    refusals_checked: int = 0
    untried: str = ""
    """Why some forbidden calls are not tried, though the driver has `rejects`."""
    gap: str = ""
    """Why none of it is compared, such as `no function`."""


@dataclass(kw_only=True)
class SuiteResult:
    suite: Suite
    behaviour: Behaviour | None = None
    """None if TLC or the trace could not give it."""
    files: dict[str, str] = field(default_factory=dict)
    """The file of each module, where it is known."""
    states: int = 0
    transitions: int = 0
    """For operators, the defined cases."""
    checked: int = 0
    walks: int = 0
    unjudged: tuple[str, ...] = ()
    """Actions after which the code showed what only a state that TLC left unexplored can allow."""
    coverage: list[Coverage] = field(default_factory=list)
    mismatches: list[Mismatch] = field(default_factory=list)
    errors: list[TlaconformError] = field(default_factory=list)
    failed_edges: frozenset[int] = frozenset()
    hidden: tuple[str, ...] = ()
    """The variables that `state()` leaves out."""
    unexercised: list[Unexercised] = field(default_factory=list)
    """Some examples."""
    unimplemented: tuple[str, ...] = ()
    """The methods and functions that only raise `NotImplementedError`."""
    methods: tuple[str, ...] = ()
    """All the driver's names."""
    tests_refusals: bool = False
    """The driver has `rejects`."""
    notices: list[str] = field(default_factory=list)
    part: str = ""
    """Which part of the model was asked for, such as `shard 1/4`; empty for all of it."""
    interrupted: bool = False
    command: tuple[str, ...] = ()
    """The arguments of `tlaconform` that run this suite again."""
    seconds: float = 0.0

    @property
    def name(self) -> str:
        return self.suite.name

    @property
    def extent(self) -> Extent | None:
        return self.behaviour.origin.extent if self.behaviour else None

    @property
    def verdict(self) -> Verdict:
        return "disagree" if self.mismatches else "error" if self.errors else "agree"

    @property
    def exhaustive(self) -> bool:
        whole = self.extent == "complete" and not (self.part or self.errors)
        return whole and 0 < self.checked == self.transitions


def overall(results: Iterable[SuiteResult]) -> Verdict:
    verdicts = {result.verdict for result in results}
    return "disagree" if "disagree" in verdicts else "agree" if verdicts == {"agree"} else "error"
