"""What a mismatch keeps of concurrent calls: enough to show them, and to make them again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tlaconform.judging.excerpt import Excerpt
from tlaconform.scheduling.choosers import Schedule
from tlaconform.statespace.calls import Step, Valuation


class RuledOut(NamedTuple):
    """The start of an order, and why the spec does not allow it."""

    calls: tuple[str, ...]
    reason: str


@dataclass(frozen=True, kw_only=True)
class ConcurrentCalls:
    """The smallest concurrent calls that fail, with the schedule on which they do."""

    start: Valuation
    """The state that the driver is made for."""
    before: tuple[Step, ...]
    """The calls that it then gets one at a time."""
    state: Valuation
    """The state in which the concurrent calls begin."""
    threads: tuple[tuple[int, ...], ...]
    """The calls of each thread or task, by their positions in `calls`."""
    calls: tuple[Step, ...]
    cancellable: frozenset[int]
    outliving_cancellation: frozenset[int]
    """Those that may have taken their steps if they end cancelled."""
    is_async: bool
    schedule: Schedule
    preemptions: int
    found_after: int
    """How many schedules had been run when the first one failed."""
    orders: tuple[RuledOut, ...]
    """The nearest first."""
    other_orders: int
    excerpt: Excerpt
    is_woken_late: bool = False
    """The stuck call has ended, but only thanks to a time-out of its own."""
    depends_on_thread: bool = False
    """The calls do not overlap, and agree when one thread makes them all."""
