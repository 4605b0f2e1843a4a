"""Several threads that each make a few calls, and the record of what each call did."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from tlaconform.scheduling.actor import Abandoned, Actor, current_actor
from tlaconform.scheduling.threads import ScheduledThreads
from tlaconform.scheduling.timeline import LANE, Entry, Lane, last_place


class PlannedCall(NamedTuple):
    """A call that a thread or a task is to make."""

    text: str
    make: Callable[[], Any]
    read: Callable[[Any], Any]
    """Turns the result into something that no later call can change."""
    is_cancellable: bool = False
    caller: str = ""
    """The process that runs its code, if the thread or task only waits for that."""
    client: Hashable = None
    """Whose thread or task must make it, if the driver has `clients`."""


_MOMENT = 0.001
Plan = Sequence[Sequence[PlannedCall]]
"""The calls of each thread or task."""


def client_of(calls: Sequence[PlannedCall]) -> Hashable:
    """The client whose thread or task makes these calls; None if any will do."""
    return next((call.client for call in calls if call.client is not None), None)


@dataclass(slots=True)
class MadeCall:
    """A call that has begun. Its instants are positions in the timeline."""

    thread: int
    position: int
    """Which of its thread's calls it is."""
    began: int
    ended: int | None = None
    """None if it still waits."""
    result: Any = None
    error: BaseException | None = None
    is_cancelled: bool = False
    timed_out: int = -1
    """When time last passed while it waited to be woken, and did not merely sleep."""
    woken_late: int | None = None
    """When a long time-out of its own woke it, if it then ended with no other help."""


class CallLog:
    """Notes the calls of one run, in the scheduler's timeline too."""

    def __init__(self, threads: ScheduledThreads, plan: Plan, noun: str) -> None:
        self._scheduler, self.plan = threads.scheduler, plan
        self.timeline = self._scheduler.timeline = []
        self.names = [calls[0].caller or f"{noun} {n + 1}" for n, calls in enumerate(plan)]
        self.calls: list[MadeCall] = []
        self.is_over = False
        self._lanes: dict[int, Lane] = {}

    def is_twin_waiting(self, thread: int) -> bool:
        """Whether an earlier thread with the same calls has not begun. Then that may go first."""
        texts, begun = [call.text for call in self.plan[thread]], self._lanes.keys()
        earlier = (calls for number, calls in enumerate(self.plan[:thread]) if number not in begun)
        return thread not in begun and any([e.text for e in calls] == texts for calls in earlier)

    def begin(self, thread: int, position: int) -> MadeCall:
        """A thread is about to make one of its calls."""
        self.calls.append(call := MadeCall(thread, position, len(self.timeline)))
        text = self.plan[thread][position].text
        self.timeline.append(Entry(self.names[thread], "calls", text=text))
        self._lanes[thread] = lane = Lane(self.names[thread])
        LANE.set(lane)
        self._scheduler.switching.chooser.marks.append(("calls", thread))
        self._scheduler.note_progress()
        return call

    def end(self, call: MadeCall, result: object, error: BaseException | None) -> None:
        """The call has returned or raised. Once the run is over, that no longer counts."""
        if self.is_over:
            return
        if actor := current_actor():
            self._scheduler.switching.let_finalizers_run(actor)
        call.woken_late = self._late_wake_up(lane := self._lanes[call.thread])
        call.ended, call.error, lane.name = len(self.timeline), error, ""
        self._scheduler.switching.chooser.marks.append(("ends", call.thread))
        if error is None:
            with untraced():
                call.result = self.plan[call.thread][call.position].read(result)
        name = self.names[call.thread]
        if call.is_cancelled:
            self.timeline.append(Entry(name, "ends cancelled"))
        else:
            self.timeline.append(Entry(name, "returns" if error is None else "raises"))
        self._scheduler.note_progress()

    def close(self) -> None:
        """End the run, and note where the calls that have not ended still wait."""
        self.is_over = True
        for name in (self.names[call.thread] for call in self.calls if call.ended is None):
            self.timeline.append(Entry(name, "still waits", last_place(self.timeline, name)))
        self._scheduler.timeline = []
        for lane in self._lanes.values():
            lane.name = ""

    def _late_wake_up(self, lane: Lane) -> int | None:
        if lane.long_time_out is None:
            return None
        position, instant = lane.long_time_out
        has_time_passed = self._scheduler.clock.now - instant > _MOMENT
        has_other_moved = any(max(e.began, e.ended or 0) >= position for e in self.calls)
        return None if has_time_passed or has_other_moved else position


@contextmanager
def untraced() -> Iterator[None]:
    """No switch comes in the functions that the block calls."""
    actor = current_actor()
    assert actor is not None
    actor.tracing.atomic += 1
    try:
        yield
    finally:
        actor.tracing.atomic -= 1


def call_in_threads(
    threads: ScheduledThreads, plan: Plan, numbers: Sequence[int], patience: int
) -> CallLog:
    """Make the calls as the scheduler's chooser says. Those that still wait are left waiting.

    `numbers` has one of our threads for each list of calls.
    """
    log = CallLog(threads, plan, "thread")
    actors: list[Actor] = []

    def hold_twins() -> None:
        for number, actor in enumerate(actors):
            actor.is_held = log.is_twin_waiting(number)

    def make_calls(number: int) -> None:
        actor = actors[number]
        for position, planned in enumerate(plan[number]):
            if position:
                threads.scheduler.between_calls(actor)
            actor.state, actor.timed_out_at = "ready", -1
            actor.locks.clear()
            call = log.begin(number, position)
            hold_twins()
            try:
                result, error = planned.make(), None
            except (Abandoned, KeyboardInterrupt):
                raise
            except BaseException as raised:
                result, error = None, raised
            if log.is_over:
                return
            call.timed_out = actor.timed_out_at
            log.end(call, result, error)

    for number, own_thread in enumerate(numbers):
        actors.append(threads.give(own_thread, log.names[number], partial(make_calls, number)))
        actors[-1].state = "between calls"
    hold_twins()
    threads.run(lambda: all(actor.is_done for actor in actors), patience)
    log.close()
    return log
