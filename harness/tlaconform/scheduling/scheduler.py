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
from tlaconform.scheduling.accesses import Access, Effect
from tlaconform.scheduling.actor import (
    ACTORS,
    Abandoned,
    Actor,
    HostView,
    NodeView,
    Reason,
    Scope,
    SetFree,
    Wait,
    unscheduled,
)
from tlaconform.scheduling.background import Background, is_background
from tlaconform.scheduling.choosers import CLOCK
from tlaconform.scheduling.clock import VirtualClock
from tlaconform.scheduling.conversations import Conversations
from tlaconform.scheduling.outside import (
    SAMPLE_SECONDS,
    Outside,
    Stopwatch,
    UnseenWait,
    is_in_debugger,
)
from tlaconform.scheduling.places import (
    outward,
    place_of,
    telling_frame,
)
from tlaconform.scheduling.switching import Switching
from tlaconform.scheduling.timeline import LANE, LONG_TIME_OUT, Entry, Happening, Lane
from tlaconform.scheduling.timers import LONGEST_REAL_WAIT, SPINS_PER_WAKEUP, THOROUGH, Timers
from tlaconform.scheduling.tracing import stop_reporting_opcodes, trace_again, traced, widen_scope

_GENTLE_UNWINDINGS = 5
_SPIN_SECONDS, _COMPUTING_SECONDS = 0.001, 0.000005
_SPINS_OF_A_COMPUTATION = 2000
"""So many take about the time that they really would, so that no time-out fires because of them."""


class Scheduler:
    """Decides which actor runs. It is of no use after `run` has raised."""

    def __init__(self, unseen_seconds: float) -> None:
        self.clock, self.conversations = VirtualClock(), Conversations()
        self.outside = Outside(unseen_seconds, self.conversations)
        self.actors: list[Actor] = []
        """Those of the current driver."""
        self.timers, self.background = Timers(self.actors, self.clock), Background(self.actors)
        self.switching = Switching(self._preempt)
        self.timeline: list[Entry] = []
        self.is_broken = False
        self.may_wake_the_background = False
        """Once in this run, a short timer may fire between calls, though none of them waits."""
        self.on_effect: Callable[[Actor, Effect], None] | None = None
        """What comes first at each effect, files included, in a process that may be killed."""
        self.on_fork: Callable[[], None] = lambda: None
        """It may refuse a fork, which is about to happen."""
        self.ignores_files = False
        """For now `on_effect` is not told of files, which saves time."""
        self.node: NodeView | None = None
        self.host: HostView | None = None
        """What simulates the code's sockets. Without one, all are real."""
        self._unseen_seconds = unseen_seconds
        self._controllers_turn = _thread.allocate_lock()
        real.acquire(self._controllers_turn)
        self._running: Actor | None = None
        self._is_finished: Callable[[], bool] = bool
        self._turns = 0
        self._resumed_at = 0
        """The choice point at which the running actor was given the turn, if there was one."""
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
            if not is_finished() and (listening := self.outside.listening(self.actors)):
                raise UnseenWait(listening[0], self._unseen_seconds)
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
        self.is_broken = True
        self.switching.stop()
        for actor in self._all_actors():
            if actor.fate != "free":
                actor.fate = "abandoned"
            actor.tracing.lines_to_spin = 1
            with suppress(RuntimeError):
                real.release(actor.turn)

    def forget_driver(self) -> None:
        """Start afresh. The caller has seen to the threads that the last driver left."""
        self.actors.clear()
        self.timeline = []
        self._holders.clear()
        self.clock.begin_driver()
        self.switching.scope = Scope.ENDLESS_LOOPS

    # What an actor calls, in its own thread.

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
        frame: FrameType | None = None,
        *,
        is_sleep: bool = False,
    ) -> bool:
        """Give up the turn until something is true. The result is False after a time-out."""
        self._check(actor)
        deadline = None if timeout is None else self.clock.now + timeout
        self.switching.let_finalizers_run(actor)
        actor.tries = 0
        actor.state = wait = Wait(can_go_on, reason, deadline, is_sleep or reason == "sleeps")
        self._note(actor, reason, frame or sys._getframe(1))
        try:
            self._give_way(actor)
        finally:
            actor.state = "ready"
        actor.step = actor.number, self._resumed_at, *actor.step[2:]
        self._note(actor, "goes on")
        if wait.timed_out_at is None:
            return True
        if reason == "waits" and not wait.is_sleep and (timeout or 0) > LONG_TIME_OUT:
            self.note_long_time_out(LANE.get(), wait.timed_out_at)
        return False

    def between_calls(self, actor: Actor) -> None:
        """Let any actor go next, or let time pass, before this one makes its next call."""
        actor.state = "between calls"
        try:
            self._give_way(actor)
        finally:
            actor.state = "ready"

    def before_effect(self, actor: Actor, effect: Effect) -> None:
        """The actor is about to act on the outside. What was sent before has its outcome first."""
        self.switching.has_seen_effects = True
        if self.on_effect:
            self.on_effect(actor, effect)
        if self.switching.is_preemptive and effect.text:
            frame = telling_frame(outward(sys._getframe(1)))
            self.switching.before_effect(actor, frame, effect)
            self._note(actor, "sends", frame, effect.text)
        self.conversations.settle()
        if effect.keeps_real_time:
            self.clock.meet_a_server()

    def spin(self, actor: Actor, frame: FrameType) -> None:
        """A loop has gone round many times, and may be waiting for another thread or the clock."""
        is_any_preempted = any(other.preempted_at for other in self.actors)
        if actor.fate == "scheduled" and self.switching.chooser.outlasts_spin(is_any_preempted):
            return
        has_read_the_clock = actor.clock_readings != self.clock.readings and actor.wakeups > 0
        may_compute = actor.wakeups < _SPINS_OF_A_COMPUTATION and not has_read_the_clock
        if actor.has_taken_a_lock:  # it is likely to poll, and its rounds are slow
            actor.wakeups += SPINS_PER_WAKEUP if self.timers.is_thorough else 2
        with suppress(SetFree):
            seconds = _COMPUTING_SECONDS if may_compute else _SPIN_SECONDS
            self.wait(actor, bool, seconds, "spins", frame)
        actor.clock_readings, actor.has_taken_a_lock = self.clock.readings, False

    def note_long_time_out(self, lane: Lane | None, position: int) -> None:
        """A call's own time-out has woken it. That tells nothing while another is still at work."""
        callers = (actor for actor in self.actors if not is_background(actor))
        is_other_busy = any(actor.reason not in (None, "waits", "pauses") for actor in callers)
        if lane and not is_other_busy and not self.conversations.having("held up"):
            lane.long_time_out = position, self.clock.now

    def is_all_seen(self) -> bool:
        """Whether nothing but the current actors may be about to end a wait."""
        has_work = any(actor.can_run() for actor in self.background.dormant)
        return not (self.outside.listening(self.actors) or has_work or self.outside.has_answered)

    def may_jump(self, seconds: float, *, is_any_call_waiting: bool) -> bool:
        """Whether a schedule may let so much time pass, though some call could begin."""
        if not is_any_call_waiting:
            return self.may_wake_the_background and seconds <= LONG_TIME_OUT
        return seconds <= LONGEST_REAL_WAIT or not self.clock.has_met_a_server

    def note_progress(self) -> None:
        """A call has begun or ended, so an actor that polls may find something new."""
        for actor in self.actors:
            actor.wakeups = 0
        self.outside.server_time_outs = 0

    def note_lock(self, actor: Actor, lock: object) -> None:
        """The actor has taken a plain lock, which does not know who holds it."""
        actor.locks[id(lock)], self._holders[id(lock)] = lock, actor
        actor.has_taken_a_lock |= not actor.tracing.atomic

    def last_holder(self, lock: object) -> Actor | None:
        return self._holders.get(id(lock))

    def actor_of(self, thread: Thread) -> Actor | None:
        return next((actor for actor in self._all_actors() if actor.thread is thread), None)

    @contextmanager
    def adopting(self, starter: Actor, thread: Thread) -> Iterator[None]:
        """The block starts a thread of the code's, which is to run only when it has the turn."""
        number, name = self.background.next_identity()
        actor, run = Actor(self, number, name, thread), thread.run

        def run_scheduled() -> None:
            vars(thread).pop("run", None)
            try:
                with self.life_of(actor):
                    self.await_turn(actor)
                    self.switching.note_use(actor, thread, Access.FOLLOW)
                    run()
                    self.switching.note_use(actor, thread, Access.RELEASE)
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
        self.switching.notice_threads(len(self.actors))
        widen_scope(starter)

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
        if actor.tracing.scope != self.switching.scope:
            widen_scope(actor)

    def finish(self, actor: Actor) -> None:
        """The actor has nothing more to do, and passes the turn on."""
        actor.state = "done"
        if not self.is_broken:
            actor.tracing.atomic += 1
            following = self._next(None)
            actor.tracing.atomic -= 1
            self._hand_over(following)

    # The choice of the next actor.

    def _preempt(self, actor: Actor, frame: FrameType | None, detail: str) -> None:
        """A thread that spins may be computing, so it can always be switched to."""
        self._check(actor)
        actor.tracing.atomic += 1
        try:
            others = [
                other
                for other in sorted(self.actors, key=_precedence)
                if other is not actor
                and (other.can_run() or (other.reason == "spins" and not other.is_held))
            ]
            if others:
                numbers = [other.number for other in others]
                option = self.switching.chooser.preempt_thread(actor.number, numbers)
                self._note(actor, "is preempted", frame, detail)
                actor.preempted_at, self._resumed_at = self._turns, 0
                self._switch(actor, others[numbers.index(option)])
                self._note(actor, "goes on")
        finally:
            actor.preempted_at = 0
            actor.tracing.atomic -= 1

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
            self.switching.notice_threads(len(self.actors))
            ready = [actor for actor in self.actors if actor.can_run()]
            are_all_preempted = bool(ready) and all(actor.preempted_at for actor in ready)
            if are_all_preempted and self.background.wake_those_with_work():
                continue
            if not ready:
                if self._end_a_wait():
                    continue
                return None
            ready.sort(key=lambda actor: (actor is not current, _precedence(actor)))
            options = [actor.number for actor in ready]
            timer = self._timer_before_call(ready)
            option = self.switching.chooser.next_thread(
                [*options, CLOCK] if timer else options,
                is_always_tried=ready[0].state == "between calls",
            )
            if timer is None or option != CLOCK:
                self._resumed_at = self.switching.chooser.point
                return ready[options.index(option)]
            self.may_wake_the_background = False
            self._fire(timer)

    def _end_a_wait(self) -> bool:
        """No actor can run. Do what may change that, and say whether there was anything to do."""
        timers, background = self.timers, self.background
        if self._is_finished():
            return timers.resume_computation()
        timer = timers.next_due()
        if background.wake_those_with_work():
            return True
        outcome = self.outside.wait(self.actors, timers.seconds_until(timer), timers.patience)
        if outcome != "nothing":
            return outcome == "news"
        if timer:
            self._fire(timer)
            return True
        return timers.is_thorough and background.wake_those_that_poll(timers.patience)

    def _timer_before_call(self, ready: Iterable[Actor]) -> Actor | None:
        """The next timer, if it may fire now that only calls which have not begun can run."""
        if not all(actor.state == "between calls" for actor in ready):
            return None
        is_any_waiting = any(actor.reason and not is_background(actor) for actor in self.actors)
        timer = self.timers.next_due() if is_any_waiting or self.may_wake_the_background else None
        seconds = self.timers.seconds_until(timer) or 0
        may_fire = timer and self.may_jump(seconds, is_any_call_waiting=is_any_waiting)
        return timer if may_fire and self.is_all_seen() else None

    def _fire(self, timer: Actor) -> None:
        position = len(self.timeline)
        for actor in self.timers.fire(timer, position):
            if actor.reason == "waits":
                actor.timed_out_at = position
                self.switching.chooser.marks.append((CLOCK, actor.number))
                if actor.name:
                    self.timeline.append(Entry(actor.name, "times out"))

    # Passing the turn.

    def _switch(self, actor: Actor, following: Actor | None) -> None:
        self._hand_over(following)
        self.await_turn(actor)

    def _hand_over(self, following: Actor | None) -> None:
        self._running = following
        self._turns += 1
        with suppress(RuntimeError):  # it has been released already, if the run was broken off
            real.release(following.turn if following else self._controllers_turn)

    def _watch(self) -> None:
        stopwatch = Stopwatch()
        while not real.acquire(self._controllers_turn, True, SAMPLE_SECONDS):
            is_known_wait = self.clock.is_waiting_out or self.conversations.is_waiting
            if (actor := self._running) is None or is_known_wait:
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

    def _note(
        self, actor: Actor, what: Happening, frame: FrameType | None = None, text: str = ""
    ) -> None:
        """A thread that works for a call appears in that call's lane."""
        if actor.name:
            name = (lane := LANE.get()) and lane.name
            place = place_of(frame)
            if lane and what == "sends" and not place.is_users:
                place = lane.last_task_place or place
            self.timeline.append(Entry(name or actor.name, what, place, text))


def _precedence(actor: Actor) -> tuple[int, bool, int, int]:
    """A preempted thread goes on last, so that all which it gave way to gets done first.

    One that polls comes after one that does not, which it would otherwise starve.
    """
    return actor.preempted_at, actor.state == "between calls", actor.wakeups, actor.number


def _unwind(actor: Actor) -> NoReturn:
    """Code that catches everything is also unwound from line after line, until one is out."""
    actor.unwindings += 1
    if actor.unwindings > _GENTLE_UNWINDINGS:
        actor.tracing.lines_to_spin = 1 + actor.unwindings % 101
        trace_again(actor)
    stop_reporting_opcodes()
    raise Abandoned


def _is_debugged(actor: Actor) -> bool:
    """Whether a thread stands still because someone is looking at it."""
    return is_in_debugger(sys._current_frames().get(actor.thread.ident or 0))
