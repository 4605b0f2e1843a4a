"""What an event showed of the code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from tlaconform.scheduling.timeline import Entry


@dataclass(slots=True)
class Observation:
    """The outcome of one event, as a driver shows it or as a line of a log tells it."""

    state: object = None
    """All or part of the state after the call, not yet read as TLA+ values."""
    result: object = None
    """What the call returned. For concurrent calls, it is the log of them all."""
    error: BaseException | None = None
    """What the code raised instead."""
    is_refusal: bool = False
    """The error is one by which the code refuses this call, so `state` is there too."""
    is_state_at_fault: bool = False
    """The error did not come from the call, but from showing the state after it."""
    failed_tasks: frozenset[int] = frozenset()
    """If the error is that of a task which nothing awaited, the numbers of all such tasks."""
    is_waiting: bool = False
    """The call has not ended, and nothing can run any more. `state` is what shows meanwhile."""
    yields_to_another: bool = False
    """The process that waits may be behind another, which has been woken and is held."""
    timeline: tuple[Entry, ...] = ()
    """Where the call waits, or how the processes have got here."""
    variables_read: list[str] | None = None
    """The variables that `__init__` has read, if `state()` cannot tell its state from another."""
    death: Literal["", "in the call", "after the call"] = ""
    """If the process was killed, whether the call had effects left. The rest is after `recover`."""
    effects: tuple[Entry, ...] = ()
    """What the call has done to the outside, if its process may be killed."""
    moves_made: int = 0
    """How many of an event's moves came before the one that this is about, or else all.

    It is -1 if this is about the start of a `ForetoldRun`.
    """
