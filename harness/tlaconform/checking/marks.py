"""Which edges, cases and refusals a run has compared. All counts of a result come from these."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

from tlaconform.driving.work import WorkLog


@dataclass
class Marks:
    """The lists of all workers' logs as sets, so that what two have checked counts once.

    Each field has the meaning of its namesake in `WorkLog`.
    """

    checked: bytearray = field(default_factory=bytearray)
    """1 or 0 for each edge or case, since a set of millions would be too large."""
    failed: set[int] = field(default_factory=set)
    passed_over: set[int] = field(default_factory=set)
    outside_annotations: dict[int, str] = field(default_factory=dict)
    refusals: set[tuple[int, int]] = field(default_factory=set)
    failed_refusals: set[tuple[int, int]] = field(default_factory=set)
    resting: set[int] = field(default_factory=set)
    due_refusals: set[tuple[int, int]] = field(default_factory=set)
    internal: set[int] = field(default_factory=set)

    def grow_to(self, size: int) -> None:
        """Make room for this many edges or cases. A graph grows while TLC follows the code."""
        self.checked += bytes(size - len(self.checked))

    def add(self, log: WorkLog) -> None:
        checked = self.checked
        for number in log.checked:
            checked[number] = 1
        self.failed.update(log.failed)
        self.passed_over.update(log.passed_over)
        self.outside_annotations.update(log.outside_annotations)
        self.refusals.update(log.refusals)
        self.failed_refusals.update(log.failed_refusals)
        self.resting.update(log.resting)
        self.due_refusals.update(log.due_refusals)
        self.internal.update(log.internal)

    def checked_numbers(self) -> Iterable[int]:
        return compress(range(len(self.checked)), self.checked)
