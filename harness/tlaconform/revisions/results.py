"""What a comparison of two revisions found, as data. Every report is made from these."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.origin import Extent
from tlaconform.values.model import Value

Agreement = Literal["same", "differs", "unknown"]
Status = Literal["added", "removed", "changed"]
Kind = Literal[
    "definition", "constant", "variable", "instance", "extends", "assumption", "theorem", "config"
]


@dataclass(frozen=True, kw_only=True)
class SpecChange:
    """A changed definition, declaration, assumption, import or entry of a config."""

    name: str
    status: Status
    kind: Kind
    location: Location
    """In the new revision, unless it was removed."""
    old: str = ""
    """Its text as it is written there; empty on the side that lacks it."""
    new: str = ""
    behaviour: Literal["same", "differs", "unreached", "unknown"] | None = None
    """None for what has no behaviour of its own, such as an import or a new helper."""
    reason: str = ""
    """The evidence, as it reads after the verdict: `on 24 cases`, `in Put, Get`."""


@dataclass(frozen=True, kw_only=True)
class ResultWitness:
    """The smallest case on which an operator gives another result."""

    subject: str
    params: tuple[str, ...]
    args: tuple[Value, ...]
    old: Value | None
    """None where TLC cannot evaluate it."""
    new: Value | None
    count: int
    """How many cases differ."""


@dataclass(frozen=True, kw_only=True)
class StepWitness:
    """The shortest trace to a transition or an initial state that only one revision has."""

    subject: str
    """The action; `Init` for an initial state."""
    status: Literal["added", "lost"]
    initial: Valuation
    trace: tuple[Step, ...] = ()
    """The steps from `initial` in the revision that has it, that transition last."""
    instead: tuple[Valuation, ...] = ()
    """Where the same call leads, or where it starts, in the other revision alone."""
    count: int = 1
    """How many are added or lost, from states that both revisions reach."""


@dataclass(frozen=True, kw_only=True)
class OtherWitness:
    """Any other difference, such as a new variable or an invariant that no longer holds."""

    subject: str
    message: str
    detail: str = ""
    """Such as TLC's trace to the violation."""


Witness = ResultWitness | StepWitness | OtherWitness


@dataclass(kw_only=True)
class Comparison:
    """How the two revisions behave in one suite."""

    suite: str = ""
    unit: Literal["case", "transition"] = "case"
    extent: Extent = "complete"
    alike: dict[str, int] = field(default_factory=dict)
    """For each operator or action, on how many defined cases or transitions both agree."""
    unmatched: dict[str, int] = field(default_factory=dict)
    """For each, the cases or transitions that cannot be looked up in the other revision."""
    witnesses: list[Witness] = field(default_factory=list)
    """The differences that were found, the simplest first."""
    notices: list[str] = field(default_factory=list)
    errors: list[TlaconformError] = field(default_factory=list)
    untouched: bool = False
    """Nothing that TLC reads has changed, so TLC did not run."""
    is_search: bool = False
    """The cases were generated to find a witness. To find none shows nothing."""

    @property
    def outcome(self) -> Agreement:
        if self.witnesses:
            return "differs"
        whole = any(self.alike.values()) and not (self.errors or self.unmatched or self.is_search)
        return "same" if whole or self.untouched else "unknown"


@dataclass(frozen=True, kw_only=True)
class Revisit:
    """A Python function or a driver's method whose operator or action depends on a change."""

    name: str
    """The TLA+ name."""
    python: str
    suite: str = ""
    location: Location | None = None
    """Where the code defines it, if it does so in the file that the suite names."""
    behaviour: Agreement = "unknown"


@dataclass(kw_only=True)
class Diff:
    """All that differs between two revisions, in their text and in their behaviour."""

    old: str
    """The old revision, as the user named it."""
    new: str
    changes: list[SpecChange] = field(default_factory=list)
    affected: list[str] = field(default_factory=list)
    """The unchanged definitions that depend on a change."""
    comparisons: list[Comparison] = field(default_factory=list)
    revisit: list[Revisit] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def names(self, status: Status) -> list[str]:
        return sorted({each.name for each in self.changes if each.status == status})

    @property
    def behaviour(self) -> Agreement:
        """`same` only if every suite agrees, and every change was put to the test."""
        if any(each.outcome == "differs" for each in self.comparisons):
            return "differs"
        outcomes = {each.outcome for each in self.comparisons if not each.is_search}
        tested = all(each.behaviour in ("same", None) for each in self.changes)
        return "same" if outcomes == {"same"} and tested else "unknown"

    @property
    def exit_code(self) -> int:
        if self.changes or self.behaviour == "differs":
            return 1
        return 2 if any(each.errors for each in self.comparisons) else 0


@dataclass(kw_only=True)
class Regression:
    """A diff against a git revision, with the check of the code against the new revision."""

    diff: Diff
    results: list[SuiteResult]
    """The code against the new revision. What the revision caused comes first, here and in each."""
    caused: dict[str, list[Mismatch]] = field(default_factory=dict)
    """By suite, the mismatches that the revision brought."""
    new_suites: list[str] = field(default_factory=list)
    removed_suites: list[str] = field(default_factory=list)
