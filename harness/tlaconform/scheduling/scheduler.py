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
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import ACTORS, Abandoned, Actor, Reason, SetFree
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
from tlaconform.scheduling.timeline import Event, Happening
from tlaconform.scheduling.tracing import (
    LINES_OF_A_SPIN,
    stop_reporting_opcodes,
    trace_again,
    traced,
)

THOROUGH = 2000
"""The patience of a run in which a call that still waits is a mismatch."""
_GENTLE_UNWINDINGS = 5
_FIRST_OF_THE_CODE = 10_000
"""The number of the first thread that the code starts. Ours have lower ones."""
_SPIN_SECONDS = 0.001
_SPINS_AFTER_THE_END = 50
_SPINS_PER_WAKEUP = 10
"""A thorough run allows so many more spins, since a long computation looks just like them."""
_SAME_INSTANT = 0.0001
"""Timers that are this close fire together, so their threads may run in any order."""


class Scheduler:
    """Decides which actor runs. It is of no use after `run` has raised."""

    def __init__(self, unseen_seconds: float) -> None:
        self.clock, self.outside = VirtualClock(), Outside(unseen_seconds)
        self.actors: list[Actor] = []
        """Those of the current driver."""
        self.dormant: list[Actor] = []
        """Threads of earlier drivers, which run only if they are given work."""
        self.chooser = Chooser()
        self.is_preemptive = False
        self.timeline: list[Event] = []
        self.failures: list[BaseException] = []
        """What has ended threads that the code started."""
        self.is_broken = False
        self._unseen_seconds = unseen_seconds
        self._controllers_turn = _thread.allocate_lock()
        real.acquire(self._controllers_turn)
        self._running: Actor | None = None
        self._is_finished: Callable[[], bool] = bool
        self._patience = THOROUGH
        self._turns = 0
        self._holders: dict[int, Actor] = {}
        self._ended: threading.Thread | None = None

    # What the controller calls.

    def run(self, is_finished: Callable[[], bool], patience: int = THOROUGH) -> bool:
        """Let the actors run until none can, and say whether what is awaited has happened.

        Until it has, the clock wakes each actor up to `patience` times. One that needs more polls.
        """
        self._is_finished, self._patience = is_finished, patience
        self.note_progress()
        try:
            if first := self._next(None):
                self._hand_over(first)
                self._watch()
            listening = (e for e in self.actors if e.reason == "listens" and not e.is_held)
            if not is_finished() and (loop := next(listening, None)):
                raise UnseenWait(loop, self._unseen_seconds)
        except BaseException:
            self.break_off()
            raise
        return is_finished()

    def abandon(self, actors: list[Actor]) -> None:
        """Unwind these actors, one after the other, while all others stay where they are."""
        held = {each: each.is_held for each in (*self.actors, *self.dormant)}
        for each in held:
            each.is_held = True
        for actor in actors:
            if not actor.is_done:
                actor.is_abandoned, actor.is_held, actor.can_go_on = True, False, None
                self.run(lambda: True)
        for each, was_held in held.items():
            each.is_held = was_held and not each.is_done

    def break_off(self) -> None:
        """Let all threads unwind side by side, since one of them may never give the turn back."""
        self.is_broken, self.is_preemptive = True, False
        for each in (*self.actors, *self.dormant):
            each.is_abandoned, each.lines = not each.is_free, LINES_OF_A_SPIN
            with suppress(RuntimeError):
                each.turn.release()

    def forget_driver(self) -> None:
        """Start afresh. The caller has seen to the threads that the last driver left."""
        self.actors, self.failures, self.timeline = [], [], []
        self._holders.clear()
        self.clock.catch_up()

    def threads_of_the_code(self) -> list[Actor]:
        """Those that the code has started and that have not ended."""
        return [e for e in self.actors if e.number >= _FIRST_OF_THE_CODE and not e.is_done]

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
        actor.can_go_on, actor.reason, actor.has_timed_out = can_go_on, reason, False
        actor.deadline = None if timeout is None else self.clock.now + timeout
        self._note(actor, reason, frame or sys._getframe(1))
        try:
            self._give_way(actor)
        finally:
            actor.can_go_on, actor.deadline, actor.reason = None, None, "waits"
        has_timed_out, actor.has_timed_out = actor.has_timed_out, False
        self._note(actor, "goes on")
        return not has_timed_out

    def between_calls(self, actor: Actor) -> None:
        """Let any actor go next, or let time pass, before this one makes its next call."""
        actor.is_between_calls = True
        try:
            self._give_way(actor)
        finally:
            actor.is_between_calls = False

    def switch_point(self, actor: Actor, frame: FrameType) -> None:
        """The actor is about to use something that threads can share."""
        if not (self.is_preemptive and len(self.actors) > 1 and self.chooser.may_preempt()):
            return
        self._check(actor)
        others = {e.number: e for e in self.actors if e is not actor and e.can_run()}
        if (option := self.chooser.preempt([*others])) is not None:
            self._note(actor, "is preempted", frame)
            self._switch(actor, others[option])
            self._note(actor, "goes on")

    def spin(self, actor: Actor, frame: FrameType) -> None:
        """The actor has run many lines, and may be waiting for another thread in a loop."""
        actor.lines = 0
        with suppress(SetFree):
            self.wait(actor, bool, _SPIN_SECONDS, "spins", frame)
        actor.lines = actor.wakeups % 11  # else each spin of a loop might end with its lock held

    def is_all_seen(self) -> bool:
        """Whether nothing but the current actors may be about to end a wait."""
        is_listening = any(each.reason == "listens" for each in self.actors)
        has_work = any(each.can_run() for each in self.dormant)
        return not (is_listening or has_work or self.outside.has_answered)

    def note_progress(self) -> None:
        """A call has begun or ended, so an actor that polls may find something new."""
        for each in self.actors:
            each.wakeups = 0

    def note_lock(self, actor: Actor, lock: object) -> None:
        """The actor has taken a plain lock, which does not know who holds it."""
        actor.locks[id(lock)], self._holders[id(lock)] = lock, actor

    def last_holder(self, lock: object) -> Actor | None:
        return self._holders.get(id(lock))

    def actor_of(self, thread: threading.Thread) -> Actor | None:
        return next((e for e in (*self.actors, *self.dormant) if e.thread is thread), None)

    @contextmanager
    def adopting(self, thread: threading.Thread) -> Iterator[None]:
        """The block starts a thread of the code's, which is to run only when it has the turn."""
        count = sum(each.number >= _FIRST_OF_THE_CODE for each in self.actors)
        actor = Actor(self, _FIRST_OF_THE_CODE + count, f"background {count + 1}", thread)
        run = thread.run

        def run_scheduled() -> None:
            vars(thread).pop("run", None)
            try:
                with self.life_of(actor):
                    self.await_turn(actor)
                    run()
            except BaseException as error:
                if actor.is_free:
                    raise
                if not (actor.is_abandoned or isinstance(error, SystemExit)):
                    self.failures.append(error)
            if not actor.is_free:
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
        actor.is_done = True
        if not self.is_broken:
            actor.atomic += 1
            following = self._next(None)
            actor.atomic -= 1
            self._hand_over(following)

    # The choice of the next actor.

    def _give_way(self, actor: Actor) -> None:
        self._check(actor)
        actor.atomic += 1
        try:
            if (following := self._next(actor)) is not actor:
                self._switch(actor, following)
        finally:
            actor.atomic -= 1

    def _next(self, current: Actor | None) -> Actor | None:
        """The actor that gets the turn; None if that is the controller."""
        while True:
            self._wake([each for each in self.dormant if each.is_shared and each.can_run()])
            ready = [each for each in self.actors if each.can_run()]
            if not ready and self._is_finished():
                if not (timer := self._unfinished_computation()):
                    return None
                timer.has_timed_out, timer.deadline = True, None
                timer.wakeups += 1
                continue
            if ready:
                if current in ready:
                    ready.sort(key=lambda each: each is not current)
                options = {each.number: each for each in ready}
                timer = self._next_timer() if self._may_let_time_pass(ready) else None
                option = self.chooser.choose([*options, CLOCK] if timer else [*options])
                if option != CLOCK:
                    return options[option]
            elif self._wake_dormant() or self._hear_from_outside(timer := self._next_timer()):
                continue
            if timer is None:
                return None
            self._fire(timer)

    def _unfinished_computation(self) -> Actor | None:
        """A thread that may only have looked as if it spun, and must get to its next wait."""
        spinning = (each for each in self._timers() if each.reason == "spins")
        return next((each for each in spinning if each.wakeups < _SPINS_AFTER_THE_END), None)

    def _may_let_time_pass(self, ready: list[Actor]) -> bool:
        """Whether only calls that have not begun can run, while another call waits."""
        is_any_waiting = any(e.can_go_on and e.number < _FIRST_OF_THE_CODE for e in self.actors)
        return is_any_waiting and all(e.is_between_calls for e in ready) and self.is_all_seen()

    def _next_timer(self) -> Actor | None:
        patient = (each for each in self._timers() if each.wakeups < self._patience_with(each))
        return min(patient, key=lambda each: each.deadline or 0, default=None)

    def _patience_with(self, actor: Actor) -> int:
        may_compute = actor.reason == "spins" and self._patience >= THOROUGH
        return self._patience * (_SPINS_PER_WAKEUP if may_compute else 1)

    def _timers(self) -> list[Actor]:
        return [e for e in self.actors if e.deadline is not None and not e.is_held]

    def _fire(self, first: Actor) -> None:
        instant = (first.deadline or 0) + _SAME_INSTANT
        for each in self._timers():
            if each is not first and 2 * first.wakeups < self._patience:
                # What the first does now may be just what one that polls is waiting for.
                each.wakeups = min(each.wakeups, self._patience_with(each) - 1)
            if (each.deadline or 0) <= instant and each.wakeups < self._patience_with(each):
                self.clock.advance_to(each.deadline or 0)
                each.has_timed_out, each.deadline = True, None
                each.wakeups += 1
                if each.reason == "waits":
                    each.timed_out_at = len(self.timeline)
                    self._note(each, "times out")

    def _wake_dormant(self) -> bool:
        """Take over the threads of earlier drivers that have been given work, as a pool's are."""
        woken = [each for each in self.dormant if each.can_run()]
        for each in woken:
            each.is_shared = True
        if not woken and self._patience >= THOROUGH and self._next_timer() is None:
            woken = [each for each in self.dormant if each.deadline is not None]
        self._wake(woken)
        return bool(woken)

    def _wake(self, woken: list[Actor]) -> None:
        for each in woken:
            count = sum(other.number >= _FIRST_OF_THE_CODE for other in self.actors)
            each.number, each.wakeups = _FIRST_OF_THE_CODE + count, max(0, self._patience - 100)
            self.dormant.remove(each)
            self.actors.append(each)

    def _hear_from_outside(self, timer: Actor | None) -> bool:
        until_timer = timer and max(0.0, (timer.deadline or 0) - self.clock.now)
        is_thorough = self._patience >= THOROUGH
        return self.outside.wait(self.actors, until_timer, is_thorough=is_thorough)  # type: ignore[arg-type]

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
            is_listening = any(each.reason == "listens" for each in self.actors)
            stopwatch.sample(None if is_listening else (self._turns, actor.lines))
            if stopwatch.seconds >= self._unseen_seconds and not _is_debugged(actor):
                raise UnseenWait(actor, self._unseen_seconds)
        self._let_ended_thread_go()

    def _let_ended_thread_go(self) -> None:
        """Wait out the last moments of a thread, so that `is_alive` does not depend on luck."""
        ended, self._ended = self._ended, None
        if ended:
            actor = ACTORS.pop(ident := _thread.get_ident(), None)
            ended.join(1)
            if actor:
                ACTORS[ident] = actor

    def _check(self, actor: Actor) -> None:
        if actor.is_free:
            ACTORS.pop(_thread.get_ident(), None)
            raise SetFree
        if actor.is_abandoned:
            _unwind(actor)

    def _note(self, actor: Actor, what: Happening, frame: FrameType | None = None) -> None:
        if actor.name:
            self.timeline.append(Event(actor.name, what, place_of(frame)))


def _unwind(actor: Actor) -> NoReturn:
    """Code that catches everything is also unwound from line after line, until one is out."""
    actor.unwindings += 1
    if actor.unwindings > _GENTLE_UNWINDINGS:
        actor.lines = LINES_OF_A_SPIN - actor.unwindings % 101
        trace_again(actor)
    stop_reporting_opcodes()
    raise Abandoned


def _is_debugged(actor: Actor) -> bool:
    """Whether a thread stands still because someone is looking at it."""
    return is_in_debugger(sys._current_frames().get(actor.thread.ident or 0))
