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
    is_done: bool = False
    """It has ended, or if it is one of ours, it has no job."""
    job: Callable[[], None] | None = None
    """What a thread of ours is to do next."""

    can_go_on: Callable[[], bool] | None = None
    """What it waits for; None if it does not wait."""
    reason: Reason = "waits"
    deadline: float | None = None
    has_timed_out: bool = False
    timed_out_at: int = -1
    """The length of the timeline when a wait for a lock last timed out."""
    wakeups: int = 0
    """How often the clock has woken it since a call last began or ended."""
    is_between_calls: bool = False
    is_held: bool = False
    """It gets no turn, even if it could go on."""

    is_abandoned: bool = False
    unwindings: int = 0
    """How often `Abandoned` has been raised in it."""
    is_shared: bool = False
    """One driver has started it, and another has given it work."""
    is_free: bool = False
    """It is no longer scheduled."""
    locks: dict[int, Any] = field(default_factory=dict)
    """The locks that it has taken in its current call, by their `id`."""

    trace_function: Any = None
    atomic: int = 0
    """While this is above 0, the functions that it calls are not traced."""
    lines: int = 0
    """How many lines it has run since its call began, or since it last spun."""
    driver_frame: FrameType | None = None
    """The frame of the driver's method, while the rest of its line is not to be interrupted."""
    on_frame: Callable[[FrameType], Callable[[FrameType], None] | None] | None = None
    """Gives what is to be called at each line of a frame that begins, if anything is."""
    director: LoopDirector | None = None

    def can_run(self) -> bool:
        """Whether it would get anywhere, if it had the turn."""
        if self.is_done or self.is_held:
            return False
        return self.can_go_on is None or self.has_timed_out or self.can_go_on()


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
