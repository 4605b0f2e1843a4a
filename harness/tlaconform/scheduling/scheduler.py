"""The scheduler: of the threads that it knows, one runs at a time, and a chooser says which.

The threads hand the turn to each other. The *controller*, the thread that calls `run`, runs none of
the user's code. It gets the turn back when nothing can run, and meanwhile watches for a thread that
waits out of sight.

Running code takes no virtual time. The clock jumps only when no call in progress can go on, so a
time-out never ends a wait that another thread is about to end. A call may still begin at the very
instant of a time-out, which is how the two come to race.
"""

from __future__ import annotations

import _thread
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from types import FrameType
from typing import NoReturn

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import ACTORS, Abandoned, Actor, Reason, SetFree, Wait, unscheduled
from tlaconform.scheduling.background import Background, is_background
from tlaconform.scheduling.choosers import CLOCK, Chooser
from tlaconform.scheduling.clock import VirtualClock
from tlaconform.scheduling.outside import (
    SAMPLE_SECONDS,
    Outside,
    Stopwatch,
    UnseenWait,
    is_in_debugger,
)
from tlaconform.scheduling.switch_points import place_of
from tlaconform.scheduling.timeline import Entry, Happening
from tlaconform.scheduling.timers import THOROUGH, Timers
from tlaconform.scheduling.tracing import (
    LINES_OF_A_SPIN,
    stop_reporting_opcodes,
    trace_again,
    traced,
)

_GENTLE_UNWINDINGS = 5
_SPIN_SECONDS = 0.001


class Scheduler:
    """Decides which actor runs. It is of no use after `run` has raised."""

    def __init__(self, unseen_seconds: float) -> None:
        self.clock, self.outside = VirtualClock(), Outside(unseen_seconds)
        self.actors: list[Actor] = []
        """Those of the current driver."""
        self.timers, self.background = Timers(self.actors, self.clock), Background(self.actors)
        self.chooser = Chooser()
        self.is_preemptive = False
        self.timeline: list[Entry] = []
        self.is_broken = False
        self._unseen_seconds = unseen_seconds
        self._controllers_turn = _thread.allocate_lock()
        real.acquire(self._controllers_turn)
        self._running: Actor | None = None
        self._is_finished: Callable[[], bool] = bool
        self._turns = 0
        self._holders: dict[int, Actor] = {}
        self._ended: Thread | None = None

    # What the controller calls.

    def run(self, is_finished: Callable[[], bool], patience: int = THOROUGH) -> bool:
        """Let the actors run until none can, and say whether what is awaited has happened.

        Until it has, the clock wakes each actor up to `patience` times. One that needs more polls.
        """
        self._is_finished, self.timers.patience = is_finished, patience
        self.note_progress()
        try:
            if first := self._next(None):
                self._hand_over(first)
                self._watch()
            listening = (
                actor for actor in self.actors if actor.reason == "listens" and not actor.is_held
            )
            if not is_finished() and (loop := next(listening, None)):
                raise UnseenWait(loop, self._unseen_seconds)
        except BaseException:
            self.break_off()
            raise
        return is_finished()

    def abandon(self, actors: list[Actor]) -> None:
        """Unwind these actors, one after the other, while all others stay where they are."""
        held = {known: known.is_held for known in self._all_actors()}
        for known in held:
            known.is_held = True
        for actor in actors:
            if not actor.is_done:
                actor.state, actor.fate, actor.is_held = "ready", "abandoned", False
                self.run(lambda: True)
        for known, was_held in held.items():
            known.is_held = was_held and not known.is_done

    def break_off(self) -> None:
        """Let all threads unwind side by side, since one of them may never give the turn back."""
        self.is_broken, self.is_preemptive = True, False
        for actor in self._all_actors():
            if actor.fate != "free":
                actor.fate = "abandoned"
            actor.tracing.lines = LINES_OF_A_SPIN  # so that its next line asks the scheduler
            with suppress(RuntimeError):
                actor.turn.release()

    def forget_driver(self) -> None:
        """Start afresh. The caller has seen to the threads that the last driver left."""
        self.actors.clear()
        self.timeline = []
        self._holders.clear()
        self.clock.catch_up()

    # What an actor calls, in its own thread.

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
        frame: FrameType | None = None,
    ) -> bool:
        """Give up the turn until something is true. The result is False after a time-out."""
        self._check(actor)
        deadline = None if timeout is None else self.clock.now + timeout
        actor.state = wait = Wait(can_go_on, reason, deadline)
        self._note(actor, reason, frame or sys._getframe(1))
        try:
            self._give_way(actor)
        finally:
            actor.state = "ready"
        self._note(actor, "goes on")
        return not wait.has_timed_out

    def between_calls(self, actor: Actor) -> None:
        """Let any actor go next, or let time pass, before this one makes its next call."""
        actor.state = "between calls"
        try:
            self._give_way(actor)
        finally:
            actor.state = "ready"

    def switch_point(self, actor: Actor, frame: FrameType) -> None:
        """The actor is about to use something that threads can share."""
        if not (self.is_preemptive and len(self.actors) > 1 and self.chooser.may_preempt()):
            return
        self._check(actor)
        others = {
            other.number: other for other in self.actors if other is not actor and other.can_run()
        }
        if (option := self.chooser.preempt([*others])) is not None:
            self._note(actor, "is preempted", frame)
            self._switch(actor, others[option])
            self._note(actor, "goes on")

    def spin(self, actor: Actor, frame: FrameType) -> None:
        """The actor has run many lines, and may be waiting for another thread in a loop."""
        actor.tracing.lines = 0
        with suppress(SetFree):
            self.wait(actor, bool, _SPIN_SECONDS, "spins", frame)
        # Spins differ in length, or else each might end while the loop holds its lock.
        actor.tracing.lines = actor.wakeups % 11

    def is_all_seen(self) -> bool:
        """Whether nothing but the current actors may be about to end a wait."""
        is_listening = any(actor.reason == "listens" for actor in self.actors)
        has_work = any(actor.can_run() for actor in self.background.dormant)
        return not (is_listening or has_work or self.outside.has_answered)

    def note_progress(self) -> None:
        """A call has begun or ended, so an actor that polls may find something new."""
        for actor in self.actors:
            actor.wakeups = 0

    def note_lock(self, actor: Actor, lock: object) -> None:
        """The actor has taken a plain lock, which does not know who holds it."""
        actor.locks[id(lock)], self._holders[id(lock)] = lock, actor

    def last_holder(self, lock: object) -> Actor | None:
        return self._holders.get(id(lock))

    def actor_of(self, thread: Thread) -> Actor | None:
        return next((actor for actor in self._all_actors() if actor.thread is thread), None)

    @contextmanager
    def adopting(self, thread: Thread) -> Iterator[None]:
        """The block starts a thread of the code's, which is to run only when it has the turn."""
        number, name = self.background.next_identity()
        actor, run = Actor(self, number, name, thread), thread.run

        def run_scheduled() -> None:
            vars(thread).pop("run", None)
            try:
                with self.life_of(actor):
                    self.await_turn(actor)
                    run()
            except BaseException as error:
                if actor.fate == "free":
                    raise
                if actor.fate == "scheduled" and not isinstance(error, SystemExit):
                    self.background.failures.append(error)
            if actor.fate != "free":
                self._ended = thread
                self.finish(actor)

        vars(thread)["run"] = run_scheduled
        try:
            yield
        except BaseException:
            vars(thread).pop("run", None)
            raise
        self.actors.append(actor)

    @contextmanager
    def life_of(self, actor: Actor) -> Iterator[None]:
        """The current thread is this actor until the end of the block."""
        ACTORS[_thread.get_ident()] = actor
        try:
            with traced(actor):
                yield
        finally:
            ACTORS.pop(_thread.get_ident(), None)

    def await_turn(self, actor: Actor) -> None:
        """Sleep until the actor is given the turn."""
        real.acquire(actor.turn)
        self._let_ended_thread_go()
        self._check(actor)

    def finish(self, actor: Actor) -> None:
        """The actor has nothing more to do, and passes the turn on."""
        actor.state = "done"
        if not self.is_broken:
            actor.tracing.atomic += 1
            following = self._next(None)
            actor.tracing.atomic -= 1
            self._hand_over(following)

    # The choice of the next actor.

    def _give_way(self, actor: Actor) -> None:
        self._check(actor)
        actor.tracing.atomic += 1
        try:
            if (following := self._next(actor)) is not actor:
                self._switch(actor, following)
        finally:
            actor.tracing.atomic -= 1

    def _next(self, current: Actor | None) -> Actor | None:
        """The actor that gets the turn; None if that is the controller."""
        while True:
            self.background.wake_those_with_work(only_shared=True)
            ready = {actor.number: actor for actor in self.actors if actor.can_run()}
            if not ready:
                if self._end_a_wait():
                    continue
                return None
            options = sorted(ready, key=lambda number: ready[number] is not current)
            timer = self.timers.next_due() if self._may_let_time_pass(ready.values()) else None
            option = self.chooser.choose([*options, CLOCK] if timer else options)
            if timer is None or option != CLOCK:
                return ready[option]
            self._fire(timer)

    def _end_a_wait(self) -> bool:
        """No actor can run. Do what may change that, and say whether there was anything to do."""
        timers, background = self.timers, self.background
        if self._is_finished():
            return timers.resume_computation()
        timer = timers.next_due()
        if background.wake_those_with_work():
            return True
        if self.outside.wait(
            self.actors, timers.seconds_until(timer), is_thorough=timers.is_thorough
        ):
            return True
        if timer:
            self._fire(timer)
            return True
        return timers.is_thorough and background.wake_those_that_poll(timers.patience)

    def _may_let_time_pass(self, ready: Iterable[Actor]) -> bool:
        """Whether only calls that have not begun can run, while another call waits."""
        if not all(actor.state == "between calls" for actor in ready):
            return False
        is_any_waiting = any(actor.reason and not is_background(actor) for actor in self.actors)
        return is_any_waiting and self.is_all_seen()

    def _fire(self, timer: Actor) -> None:
        for actor in self.timers.fire(timer):
            if actor.reason == "waits":
                actor.timed_out_at = len(self.timeline)
                self._note(actor, "times out")

    # Passing the turn.

    def _switch(self, actor: Actor, following: Actor | None) -> None:
        self._hand_over(following)
        self.await_turn(actor)

    def _hand_over(self, following: Actor | None) -> None:
        self._running = following
        self._turns += 1
        with suppress(RuntimeError):  # it has been released already, if the run was broken off
            (following.turn if following else self._controllers_turn).release()

    def _watch(self) -> None:
        stopwatch = Stopwatch()
        while not real.acquire(self._controllers_turn, True, SAMPLE_SECONDS):
            if (actor := self._running) is None:
                continue
            is_listening = any(actor.reason == "listens" for actor in self.actors)
            stopwatch.sample(None if is_listening else (self._turns, actor.tracing.lines))
            if stopwatch.seconds >= self._unseen_seconds and not _is_debugged(actor):
                raise UnseenWait(actor, self._unseen_seconds)
        self._let_ended_thread_go()

    def _let_ended_thread_go(self) -> None:
        """Wait out the last moments of a thread, so that `is_alive` does not depend on luck."""
        if ended := self._ended:
            self._ended = None
            with unscheduled():
                ended.join(1)

    def _all_actors(self) -> list[Actor]:
        return [*self.actors, *self.background.dormant]

    def _check(self, actor: Actor) -> None:
        if actor.fate == "free":
            ACTORS.pop(_thread.get_ident(), None)
            raise SetFree
        if actor.fate == "abandoned":
            _unwind(actor)

    def _note(self, actor: Actor, what: Happening, frame: FrameType | None = None) -> None:
        if actor.name:
            self.timeline.append(
                Entry(actor.name, what, place_of(frame, is_exact=what == "is preempted"))
            )


def _unwind(actor: Actor) -> NoReturn:
    """Code that catches everything is also unwound from line after line, until one is out."""
    actor.unwindings += 1
    if actor.unwindings > _GENTLE_UNWINDINGS:
        actor.tracing.lines = LINES_OF_A_SPIN - actor.unwindings % 101
        trace_again(actor)
    stop_reporting_opcodes()
    raise Abandoned


def _is_debugged(actor: Actor) -> bool:
    """Whether a thread stands still because someone is looking at it."""
    return is_in_debugger(sys._current_frames().get(actor.thread.ident or 0))
