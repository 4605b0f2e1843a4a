"""What a mutation run found, as data. Every report is made from these."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tlaconform.errors import Location, TlaconformError

Status = Literal["caught", "survived", "equivalent", "invalid", "timeout", "untried"]
STATUSES: dict[Status, str] = {
    "caught": "caught",
    "survived": "survived",
    "equivalent": "marked as equivalent",
    "invalid": "could not be evaluated",
    "timeout": "timed out",
    "untried": "not tried",
}
Catcher = Literal["code", "invariant", "undefined"]
CATCHERS: dict[Catcher, str] = {
    "code": "by the code",
    "invariant": "by the spec's invariants",
    "undefined": "by a case that turns undefined",
}


@dataclass(frozen=True, kw_only=True)
class Mutant:
    """One small change to one definition."""

    id: str
    """`Module.Definition.hash`. It changes only with what the definition says."""
    module: str
    definition: str
    location: Location
    kind: str
    """Such as `drop a conjunct`."""
    before: str
    after: str
    """Empty where `before` is taken away."""
    in_replacement: bool = False
    """The module's text stands in for another, as `--module` makes it."""


@dataclass(frozen=True)
class Judgement:
    """What became of one mutant, in one suite or in all of them."""

    status: Status
    reason: str = ""
    """What caught the mutant, why nothing did, or what the user's mark says."""
    suite: str = ""
    """The suite that caught it, or that could not judge it."""
    caught_by: Catcher | None = None


@dataclass(frozen=True)
class BadMark:
    """A user's mark of equivalence that does not hold."""

    id: str
    location: Location
    problem: Literal["stale", "caught"]
    message: str


@dataclass(kw_only=True)
class MutationResult:
    """The judgement of every mutant in a run, and what the run left out."""

    suites: tuple[str, ...]
    judgements: dict[Mutant, Judgement] = field(default_factory=dict)
    """In the order of the modules' texts."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """For each reason not to mutate, the modules or definitions that it holds for."""
    marks_file: str = ""
    bad_marks: list[BadMark] = field(default_factory=list)
    error: TlaconformError | None = None
    """Why it could not run."""
    interrupted: bool = False
    seconds: float = 0.0

    def having(self, status: Status) -> list[tuple[Mutant, Judgement]]:
        return [pair for pair in self.judgements.items() if pair[1].status == status]

    @property
    def score(self) -> float | None:
        """The share caught, of the mutants that were caught or survived; None if there are none."""
        caught, survived = len(self.having("caught")), len(self.having("survived"))
        return caught / (caught + survived) if caught + survived else None

    @property
    def verdict(self) -> Literal["caught", "survived", "error"]:
        """An unfinished run, or one that could judge no mutant, never passes."""
        if self.having("survived"):
            return "survived"
        judged = self.having("caught") or self.having("equivalent")
        return "caught" if judged and not self.interrupted else "error"
