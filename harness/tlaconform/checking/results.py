"""What a run found, as data. Every report is made from these."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent
from tlaconform.traces.evaluation import Undecided
from tlaconform.traces.format import Behaviour

Verdict = Literal["agree", "disagree", "error"]
EXIT_CODES: dict[Verdict, int] = {"agree": 0, "disagree": 1, "error": 2}
NEVER_TAKEN = "named under `never`"
"""The gap of an action of which `never` has left no step."""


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
    internal: int = 0
    """Internal steps that the code took. They are not among the transitions above."""
    is_never_taken: bool = False
    """The code must take internal steps of this action, and was seen to take none."""
    is_required: bool = False
    """It has steps that need a call, or written cases, and `never` does not name them."""
    undefined: int = 0
    """Cases that TLC cannot evaluate."""
    generated: int = 0
    """Those of the defined cases that nobody wrote."""
    outside_annotations: int = 0
    """Generated cases that do not fit the function's annotations. They are not among the total."""
    too_costly: int = 0
    """Large generated cases that the function is too slow for. Nor are they among the total."""
    results: tuple[int, int] | None = None
    """For a predicate with parameters, how many of its cases are FALSE and how many TRUE."""
    undecided: tuple[Undecided, ...] | None = None
    """The operator's conjuncts and branches that no case decides; None if that is unknown."""
    refusals: int = 0
    """Disabled calls that the code must refuse."""
    refusals_checked: int = 0
    untried: str = ""
    """Why some forbidden calls are not tried, though the driver has `rejects`."""
    gap: str = ""
    """Why none of it is compared, such as `no function`."""

    @property
    def is_left_out(self) -> bool:
        """Whether the run was to compare steps of this action, and has compared none."""
        return self.is_never_taken or (self.is_required and not (self.checked or self.internal))

    @property
    def only_result(self) -> bool | None:
        """The result of a predicate that never had the other one."""
        return None if self.results is None or all(self.results) else bool(self.results[1])

    @property
    def is_mostly_undefined(self) -> bool:
        return self.undefined > self.total + self.outside_annotations > 0

    @property
    def is_thin(self) -> bool:
        """Whether an operator was compared, but on cases that leave a part of it untried."""
        is_one_sided = self.only_result is not None or self.is_mostly_undefined
        return bool(self.checked and (is_one_sided or self.undecided or self.outside_annotations))


@dataclass(kw_only=True)
class SuiteResult:
    """All that one run of one suite has found, and what it has left out."""

    suite: Suite
    behaviour: Behaviour | None = None
    """None if TLC or the trace could not give it."""
    files: dict[str, str] = field(default_factory=dict)
    """The file of each module, where it is known."""
    states: int = 0
    transitions: int = 0
    """For operators, the defined cases. With internal steps, those of the code's resting states."""
    checked: int = 0
    walks: int = 0
    schedules: int = 0
    """How many runs of concurrent calls were judged."""
    scheduled_states: set[int] = field(default_factory=set)
    """The states in which those calls began."""
    unscheduled: dict[str, None] = field(default_factory=dict)
    """What the runs under the scheduler leave out."""
    labels: bool = False
    """The driver runs PlusCal processes."""
    is_scheduled: bool = False
    """The code ran under the scheduler."""
    blocking: frozenset[str] = frozenset()
    """The methods that must wait where the spec disables them."""
    cancels: tuple[str, ...] = ()
    """The actions whose calls may be cancelled."""
    drivers: int = 0
    """How many drivers were made, as one worker makes them."""
    restores: bool = False
    """The driver has `restore`."""
    ignored: tuple[str, ...] = ()
    """Actions that did nothing where only internal steps enable them."""
    has_time_left: bool = False
    """The run has a budget, and had nothing left to check before that was spent."""
    uncompared: tuple[str, ...] = ()
    """The methods that returned something which was not compared."""
    declarations: Declarations = ()
    """The entries of `returns`, `internal` and `never` that held."""
    unprobed: str = ""
    """Why a step may have left a hidden variable wrong without that being found."""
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
    functions: tuple[str, ...] = ()
    """All the functions of the code's module."""
    uncalled: tuple[str, ...] = ()
    """Those of them that stand for an operator of the spec, and that the run does not compare."""
    checked_transitions: int | None = None
    """For a piece of a run, a bit for each transition that it checked, even one of other pieces."""
    tests_refusals: bool = False
    """The driver has `rejects`, `blocks` or `process`."""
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
    def is_uncertain(self) -> bool:
        """Whether what the driver hides may conceal a fault, even in a step that was checked."""
        return bool(self.ignored or self.unprobed)

    @property
    def is_concurrent(self) -> bool:
        """Whether the run is to make concurrent calls, of which it can only try a sample."""
        return bool(self.suite.concurrent) and isinstance(self.behaviour, Graph)

    @property
    def exhaustive(self) -> bool:
        whole = self.extent == "complete" and not (self.part or self.errors or self.is_uncertain)
        is_cut_short = self.suite.budget and any(
            row.refusals_checked < row.refusals for row in self.coverage
        )
        whole = whole and not (self.is_concurrent or any(e.is_never_taken for e in self.coverage))
        return whole and not is_cut_short and 0 < self.checked == self.transitions


def overall(results: Iterable[SuiteResult]) -> Verdict:
    verdicts = {result.verdict for result in results}
    return "disagree" if "disagree" in verdicts else "agree" if verdicts == {"agree"} else "error"
