"""What holding some logs against a spec has found, as data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult, Verdict, worst
from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.properties import Check
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.calls import Call
from tlaconform.validation.lines import Line

MOST_CANDIDATES = 1000
"""A failure is described in no more of the states that fit the logs."""


@dataclass(frozen=True, kw_only=True)
class Violation(Mismatch):
    """A line whose step the spec allows, but not one of its invariants or properties."""

    check: Check


@dataclass(frozen=True, kw_only=True)
class NeverTaken(Mismatch):
    """A line whose step the spec allows, but which is named under `never`."""


class Explained(NamedTuple):
    """One step of an order that the spec allows."""

    line: Line | None
    """None for an internal step."""
    call: Call | None
    """None for an initial state, and for a call that was refused."""


class LogCount(NamedTuple):
    file: str
    lines: int
    checked: int
    """How many of them the order explains. In an agreement, that is all."""


class Waiting(NamedTuple):
    """The next line of a log, which the times or clocks put behind a line of another."""

    line: Location
    obstacle: Location


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The result of holding the logs of one run against a spec."""

    logs: tuple[LogCount, ...]
    module: str
    tool: str
    hidden: tuple[str, ...]
    """The variables that no line gives."""
    notices: tuple[str, ...]
    order: tuple[Explained, ...]
    """A longest order that the spec explains."""
    has_other_orders: bool
    """The logs allow more than one order of their lines."""
    mismatches: tuple[Mismatch, ...] = ()
    """The lines that could come next if the spec allowed them, the most telling first."""
    waiting: tuple[Waiting, ...] = ()
    part: int = 0
    """If the order is that of a part of the run, how many lines the part has."""
    lists_all_calls: bool = True
    """The alternatives of a mismatch are all that the spec allows, not only those of its call."""
    undecided: TlaconformError | None = None
    """Why there is no verdict. The order and the mismatches then say how far the search got."""

    @property
    def verdict(self) -> Verdict:
        return "error" if self.undecided else "disagree" if self.mismatches else "agree"

    @property
    def gaps(self) -> list[Gap]:
        return [*(Gap(Reason.UNLOGGED, name) for name in self.hidden), Gap(Reason.OTHER_RUNS)]

    @property
    def lines(self) -> int:
        return sum(log.lines for log in self.logs)

    @property
    def checked(self) -> int:
        return sum(log.checked for log in self.logs)


@dataclass(frozen=True)
class Validations:
    """The results of several runs, each under the name of its log or its folder."""

    runs: dict[str, Validation | TlaconformError]

    @property
    def verdicts(self) -> dict[str, Verdict]:
        runs = self.runs.items()
        return {name: r.verdict if isinstance(r, Validation) else "error" for name, r in runs}

    @property
    def verdict(self) -> Verdict:
        return worst(self.verdicts.values())


@dataclass(kw_only=True)
class LogSuiteResult(SuiteResult):
    """The result of a suite with `logs`, among those of other suites."""

    validation: Validation

    def __post_init__(self) -> None:
        self.gaps = self.validation.gaps
