"""An actor: a thread that runs only when the scheduler lets it."""

from __future__ import annotations

import _thread
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from threading import Thread
from types import FrameType
from typing import Any, Literal, Protocol

from tlaconform.scheduling.clock import VirtualClock

Reason = Literal["waits", "sleeps", "spins", "listens", "pauses"]
"""Why an actor cannot go on.

One that listens is an event loop with sockets of the code's own. One that pauses is at a label.
"""


class Abandoned(BaseException):
    """Unwinds a thread whose driver has ended. No `except Exception` catches it."""


class SetFree(BaseException):
    """Ends a wait of a thread that is to go on without the scheduler. The code never sees it."""


class SchedulerView(Protocol):
    """The part of `Scheduler` that an actor's own thread uses, from its tracer and the patches."""

    clock: VirtualClock
    is_preemptive: bool

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
    ) -> bool: ...
    def switch_point(self, actor: Actor, frame: FrameType) -> None: ...
    def spin(self, actor: Actor, frame: FrameType) -> None: ...
    def note_lock(self, actor: Actor, lock: object) -> None: ...
    def last_holder(self, lock: object) -> Actor | None: ...
    def adopting(self, thread: Thread) -> AbstractContextManager[None]: ...
    def actor_of(self, thread: Thread) -> Actor | None: ...


class LoopDirector(Protocol):
    """Decides what happens between the callbacks of an event loop."""

    def before_callback(self) -> None:
        """The loop is about to run a callback."""

    def when_idle(self, timeout: float | None) -> bool:
        """The loop has nothing to run before its next timer. Say whether that has changed."""


def _locked() -> _thread.LockType:
    lock = _thread.allocate_lock()
    _thread.LockType.acquire(lock)
    return lock


@dataclass(eq=False, slots=True)
class Wait:
    """The state of an actor that has given up the turn until something is true or time is up."""

    can_go_on: Callable[[], bool]
    reason: Reason
    deadline: float | None
    """On the virtual clock. None if there is no time-out, or if it has passed."""
    has_timed_out: bool = False


State = Literal["ready", "between calls", "done"] | Wait
"""Where an actor is in its work. It goes from `ready` to any other state, and back.

    ready           It runs, or would if it had the turn.
    between calls   The same, but time may pass before it makes its next call.
    a `Wait`        It waits.
    done            It has ended. A thread of ours is ready again once it has a new job.
"""

Fate = Literal["scheduled", "abandoned", "free"]
"""What becomes of an actor when it next has the turn.

    scheduled   It goes on.
    abandoned   Its driver has ended, so `Abandoned` unwinds it.
    free        The scheduler has ended, and it goes on as an ordinary thread.
"""


@dataclass(eq=False, slots=True)
class Tracing:
    """What the trace function keeps for one thread."""

    function: Any = None
    atomic: int = 0
    """While this is above 0, the functions that the thread calls are not traced."""
    lines: int = 0
    """How many lines it has run since its call began, or since it last spun."""
    driver_frame: FrameType | None = None
    """The frame of the driver's method, while the rest of its line is not to be interrupted."""
    on_frame: Callable[[FrameType], Callable[[FrameType], None] | None] | None = None
    """Gives what is to be called at each line of a frame that begins, if anything is."""


@dataclass(eq=False, slots=True)
class Actor:
    """What the scheduler knows of one thread."""

    scheduler: SchedulerView
    number: int
    """What a schedule calls it."""
    name: str
    """What a timeline calls it. Without one, it is left out."""
    thread: Thread
    turn: _thread.LockType = field(default_factory=_locked)
    """It is released to let the thread run."""

    state: State = "ready"
    fate: Fate = "scheduled"
    is_held: bool = False
    """It gets no turn, whatever its state."""
    is_shared: bool = False
    """One driver has started it, and another has given it work."""

    job: Callable[[], None] | None = None
    """What a thread of ours is to do next."""
    director: LoopDirector | None = None
    tracing: Tracing = field(default_factory=Tracing)
    locks: dict[int, Any] = field(default_factory=dict)
    """The locks that it has taken in its current call, by their `id`."""
    timed_out_at: int = -1
    """The length of the timeline when a wait for a lock last timed out."""
    wakeups: int = 0
    """How often the clock has woken it since a call last began or ended."""
    unwindings: int = 0
    """How often `Abandoned` has been raised in it."""

    @property
    def is_done(self) -> bool:
        return self.state == "done"

    @property
    def reason(self) -> Reason | None:
        """Why it waits, if it does."""
        return state.reason if isinstance(state := self.state, Wait) else None

    @property
    def deadline(self) -> float | None:
        return state.deadline if isinstance(state := self.state, Wait) else None

    def can_run(self) -> bool:
        """Whether it would get anywhere, if it had the turn."""
        if self.is_held:
            return False
        if isinstance(state := self.state, Wait):
            return state.has_timed_out or state.can_go_on()
        return state != "done"


ACTORS: dict[int, Actor] = {}
"""The actor of each scheduled thread, by the thread's identifier."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ACTORS.clear)


def current_actor() -> Actor | None:
    """The actor of the thread that asks; None if that is not scheduled."""
    return ACTORS.get(_thread.get_ident())


@contextmanager
def unscheduled() -> Iterator[None]:
    """Let the current thread wait for real, on something that needs no turn to come."""
    actor = ACTORS.pop(ident := _thread.get_ident(), None)
    try:
        yield
    finally:
        if actor:
            ACTORS[ident] = actor
