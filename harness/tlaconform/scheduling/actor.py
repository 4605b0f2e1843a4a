"""An actor: a thread that runs only when the scheduler lets it."""

from __future__ import annotations

import _thread
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from random import Random
from threading import Thread
from types import FrameType
from typing import Any, Literal, Protocol

from tlaconform.scheduling.accesses import Access, Effect, Level
from tlaconform.scheduling.clock import VirtualClock
from tlaconform.scheduling.conversations import Conversations

Reason = Literal["waits", "sleeps", "spins", "listens", "waits for the database", "pauses"]
"""Why an actor cannot go on.

One that listens waits on a socket of which the scheduler knows nothing. One that waits for the
database is held up there, as by a lock. One that pauses is at a label.
"""


class Abandoned(BaseException):
    """Unwinds a thread whose driver has ended. No `except Exception` catches it."""


class SetFree(BaseException):
    """Ends a wait of a thread that is to go on without the scheduler. The code never sees it."""


class Scope(IntEnum):
    """How much of the code is traced. Each takes in those before it."""

    ENDLESS_LOOPS = 0
    """A thread that is alone need only be stopped if it would never end."""
    LOOPS = 1
    USERS_CODE = 2
    """Its instructions are switch points, as are locks and effects on the outside."""
    LIBRARIES = 3


class SwitchingView(Protocol):
    """The part of `Switching` that the tracer and the patches use."""

    has_rivals: bool
    scope: Scope

    def switch_point(self, actor: Actor, frame: FrameType, point: Any) -> None: ...
    def before_use(self, actor: Actor) -> None: ...
    def note_use(self, actor: Actor, thing: object, access: Access) -> None: ...


class NodeView(Protocol):
    """What the patches need of the node whose process they are in."""

    random: Random
    """The source of all its randomness."""


class HostView(Protocol):
    """What the patches outside `network` need of the `Host` that simulates the sockets."""

    has_run_a_program: bool


class SchedulerView(Protocol):
    """The part of `Scheduler` that an actor's own thread uses, from its tracer and the patches."""

    clock: VirtualClock
    conversations: Conversations
    on_effect: Callable[[Actor, Effect], None] | None
    on_fork: Callable[[], None]
    ignores_files: bool
    node: NodeView | None
    host: HostView | None

    @property
    def switching(self) -> SwitchingView: ...

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
        *,
        is_sleep: bool = False,
    ) -> bool: ...
    def before_effect(self, actor: Actor, effect: Effect) -> None: ...
    def spin(self, actor: Actor, frame: FrameType) -> None: ...
    def note_lock(self, actor: Actor, lock: object) -> None: ...
    def last_holder(self, lock: object) -> Actor | None: ...
    def adopting(self, starter: Actor, thread: Thread) -> AbstractContextManager[None]: ...
    def actor_of(self, thread: Thread) -> Actor | None: ...


class LoopDirector(Protocol):
    """Decides what happens between the callbacks of an event loop."""

    def before_callback(self, handle: Any) -> None:
        """The loop is about to run a callback."""

    def next_answer(self, count: int, *, is_idle: bool) -> int | None:
        """Which of so many answers of servers the loop gets now, if any. The newest is 0."""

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
    is_sleep: bool = False
    """The deadline is all that it waits for, or for an event loop, that of an `asyncio.sleep`."""
    timed_out_at: int | None = None
    """The length of the timeline when the deadline passed."""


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
    scope: Scope = Scope.ENDLESS_LOOPS
    """The scheduler's, when the thread last went on."""
    atomic: int = 0
    """While this is above 0, the functions that the thread calls are not traced."""
    lines: int = 0
    """How many traced lines it has run."""
    rounds: dict[int, float] = field(default_factory=dict)
    """By the `id` of a frame, how often its loops have gone round since it last spun."""
    lines_to_spin: int = 0
    """If it is above 0, it turns to the scheduler after so many lines, as one that spins."""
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
    has_taken_a_lock: bool = False
    """It has since it last spun."""
    clock_readings: int = 0
    """How often the clock had been read when it last spun."""
    busy_passes: int = 0
    """How often its event loop has gone round since it was last idle."""
    tries: int = 0
    """How often it has asked its sockets for news since it last waited."""
    preempted_at: int = 0
    """While it is preempted, a number that is higher for a later preemption."""
    step: tuple[int, int, int, Level] = (0, 0, 0, Level.LIBRARY)
    """The `Step` of the lock operation that it is at."""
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
            return state.timed_out_at is not None or state.can_go_on()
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
