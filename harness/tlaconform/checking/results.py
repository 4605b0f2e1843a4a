"""What a run found, as data. Every report is made from these."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from tlaconform.checking.plan import Binding
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.gap import Gap, GapKind, in_order
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent
from tlaconform.traces.evaluation import Undecided
from tlaconform.traces.format import Behaviour

Verdict = Literal["agree", "disagree", "error"]
EXIT_CODES: dict[Verdict, int] = {"agree": 0, "disagree": 1, "error": 2}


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
    """The transitions and the refusals on which the code disagrees."""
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
    refusals: int = 0
    """Disabled calls that the code must refuse."""
    refusals_checked: int = 0

    @property
    def is_left_out(self) -> bool:
        """Whether the run was to compare steps of this action, and has compared none."""
        return self.is_never_taken or (self.is_required and not (self.checked or self.internal))


@dataclass(frozen=True, kw_only=True)
class OperatorCoverage(Coverage):
    """The same for an operator, with how well its cases test it."""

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
    binding: Binding = field(default_factory=Binding)
    part: str = ""
    """Which part of the model was asked for, such as `shard 1/4`; empty for all of it."""
    command: tuple[str, ...] = ()
    """The arguments of `tlaconform` that run this suite again."""

    # What it has found

    mismatches: list[Mismatch] = field(default_factory=list)
    errors: list[TlaconformError] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    """All that the verdict says nothing about, in the order in which to show it."""
    notices: list[str] = field(default_factory=list)
    failed_edges: frozenset[int] = frozenset()

    # How much it has done

    coverage: list[Coverage] = field(default_factory=list)
    states: int = 0
    transitions: int = 0
    """For operators, the defined cases. With internal steps, those of the code's resting states."""
    checked: int = 0
    checked_transitions: int | None = None
    """For a piece of a run, a bit for each transition that it checked, even one of other pieces."""
    walks: int = 0
    schedules: int = 0
    """How many runs of concurrent calls, or of nodes, were judged."""
    changing_runs: int = 0
    """In how many runs nodes have shown more than one state."""
    judged: tuple[str, ...] = ()
    """With `invariants_only`, the invariants and properties that were evaluated."""
    crashes: int = 0
    """How often a process was killed."""
    drivers: int = 0
    """How many drivers were made, as one worker makes them."""
    has_time_left: bool = False
    """The run has a budget, and had nothing left to check before that was spent."""
    interrupted: bool = False
    seconds: float = 0.0

    def add_gaps(self, gaps: Iterable[Gap]) -> None:
        self.gaps = in_order([*self.gaps, *gaps])

    @property
    def name(self) -> str:
        return self.suite.name

    @property
    def extent(self) -> Extent | None:
        return self.behaviour.origin.extent if self.behaviour else None

    @property
    def operators(self) -> list[OperatorCoverage]:
        """The rows of the coverage, if they are those of operators."""
        return [row for row in self.coverage if isinstance(row, OperatorCoverage)]

    @property
    def verdict(self) -> Verdict:
        return "disagree" if self.mismatches else "error" if self.errors else "agree"

    @property
    def exhaustive(self) -> bool:
        """Whether every transition or case of the whole model was compared, beyond doubt.

        Other gaps may remain, such as the calls that the spec disables.
        """
        falls_short = any(gap.shortfall for gap in self.gaps)
        return not (falls_short or self.errors) and 0 < self.checked == self.transitions

    @property
    def not_compared(self) -> dict[str, str]:
        """For each action or operator of which nothing is compared, why: `no function`, say."""
        whole = (gap for gap in self.gaps if gap.kind is GapKind.NOT_COMPARED)
        return {gap.subject: gap.reason.value.beside_name for gap in whole}

    @property
    def is_concurrent(self) -> bool:
        """Whether the run is to make concurrent calls, of which it can only try a sample."""
        return bool(self.suite.concurrent) and isinstance(self.behaviour, Graph)


def overall(results: Iterable[SuiteResult]) -> Verdict:
    return worst(result.verdict for result in results)


def worst(given: Iterable[Verdict]) -> Verdict:
    verdicts = set(given)
    return "disagree" if "disagree" in verdicts else "agree" if verdicts == {"agree"} else "error"
