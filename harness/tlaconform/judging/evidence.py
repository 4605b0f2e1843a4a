"""What a mismatch keeps of concurrent calls or of nodes: enough to show and to repeat them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tlaconform.judging.excerpt import Excerpt
from tlaconform.scheduling.choosers import Schedule
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.values.model import Value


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


class Sighting(NamedTuple):
    """What a run of nodes has shown after one event."""

    shown: Valuation
    """By the keys of `state()` and of each `node_state`."""
    killed: Value | None = None
    """The node whose crash the spec's `crash_step` must explain first."""


@dataclass(frozen=True, kw_only=True)
class NodeRun:
    """The simplest run of nodes that fails."""

    ids: tuple[Value, ...]
    start: Valuation
    """The state that the driver is made for."""
    last_node: Value | None
    """Whose event has ended the run; None if that was the start, or time passing."""
    ends_in_crash_step: bool = False
    """That event was its crash, for which the spec has a step."""
    premature: tuple[Step, Valuation] | None = None
    """The step that the event is like, if the spec needs others first that the nodes do not show.
    It is with the state before those."""
    schedule: str
    forbidden: tuple[Sighting, ...] = ()
    """What it shows in the end, in a row, and no behaviour of the spec does."""
    is_forbidden_anywhere: bool = False
    """If not, those are all its sightings, which are forbidden only from the start."""
    crashes: int
    switches: int
    stalls: tuple[float, ...]
    """The seconds of each."""
    faults: tuple[str, ...] = ()
    """Those of the network, each by its name in a driver's `faults`."""
    found_after: int
    """How many runs its batch had made when the first one failed."""
