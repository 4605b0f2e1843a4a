"""Several asyncio tasks that each make a few calls.

The event loop keeps its own order, on which correct code may rely. What varies is what the world
outside the code does between two callbacks: it starts a call, cancels one, lets a timer run out,
or delivers the answer of a server.
"""

from __future__ import annotations

import asyncio
import inspect
import re
from collections.abc import Callable, Coroutine, Generator, Hashable
from types import CoroutineType, coroutine
from typing import Any, cast

from tlaconform.scheduling.actor import Abandoned, current_actor
from tlaconform.scheduling.calls import CallLog, MadeCall, Plan, client_of
from tlaconform.scheduling.choosers import CLOCK
from tlaconform.scheduling.event_loops import is_sleep, timers_of_loop
from tlaconform.scheduling.places import inside_of_await, place_of_await
from tlaconform.scheduling.threads import ScheduledThreads
from tlaconform.scheduling.timeline import LANE, LONG_TIME_OUT, LOOP, Entry

_NOTHING, _YIELD, _FIRST_CANCEL = -2, -3, -4
"""Options: to leave an idle loop alone, to let others run between two calls, to cancel task 0."""
_FIRST_ANSWER = -100
_TIME_OUT = re.compile("time_?out|_release_waiter")
"""What asyncio and its kin call the callback that ends a wait."""
_JUST_BEFORE = 0.0005
_MOST_BUSY_CALLBACKS = 100
"""If the loop stays busy for so long, a call may be polling, so the next one is started."""
_MOST_IDLE_ROUNDS = 1
"""After that, waiting calls are left alone. Else a heartbeat would have each cancelled in time."""
_PASSES_AFTER_CANCELLING = 20

StartTask = Callable[[Coroutine[Any, Any, None], Hashable], "asyncio.Future[Any]"]
"""Runs a coroutine in the task of a client, or for None in a new one."""


class TaskDirector:
    """Await `make_calls` in a scheduled thread. If it cannot end, call `log.close`."""

    def __init__(self, threads: ScheduledThreads, plan: Plan, start_task: StartTask) -> None:
        self._scheduler, self._plan, self._start_task = threads.scheduler, plan, start_task
        self.log = CallLog(threads, plan, "task")
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._suspended: dict[str, object] = {}
        self._suspended_at: dict[str, float] = {}
        """By the name of a task, its call's coroutine and when that last began to wait."""
        self._gates: dict[int, asyncio.Future[None]] = {}
        """For each task that is between calls, what it awaits before its next one."""
        self._starting: set[int] = set()
        """Those that have been let go. Another may begin in the same pass of the loop."""
        self._cancellable: set[int] = set()
        self._cancelled: set[int] = set()
        self._calling: dict[int, MadeCall] = {}
        self._busy_callbacks = self._idle_rounds = 0
        self._timer_position = 0
        """The length of the timeline when time last passed."""
        self._near_timer = 0.0
        """When the timer is due that the clock has been moved close to."""

    async def make_calls(self) -> None:
        """End when all calls have."""
        actor = current_actor()
        assert actor is not None
        actor.name, actor.director = LOOP, self
        numbered = enumerate(map(client_of, self._plan))
        await asyncio.wait([self._start_task(self._make_calls_of(n), own) for n, own in numbered])
        for _ in range(_PASSES_AFTER_CANCELLING if self._cancelled else 0):
            await asyncio.sleep(0)  # what a cancelled call has left running may still take its step
        self.log.close()

    def before_callback(self, handle: Any) -> None:
        """The world may act between any two callbacks."""
        if self.log.is_over or not (self._calling or self._starting):
            return
        if isinstance(handle, asyncio.TimerHandle):
            self._note_timer(handle)
        if self._idle_rounds > _MOST_IDLE_ROUNDS:
            return
        self._busy_callbacks += 1
        chooser = self._scheduler.switching.chooser
        if self._gates and self._busy_callbacks > _MOST_BUSY_CALLBACKS:
            self._act(chooser.choose(self._starts()))
        while (option := chooser.interrupt_loop(self._interruptions())) is not None:
            self._act(option)

    def next_answer(self, count: int, *, is_idle: bool) -> int | None:
        """Usually the task that has asked last goes on, like a thread that is not preempted."""
        if self.log.is_over:
            return 0 if is_idle else None
        options = [_FIRST_ANSWER - number for number in range(is_idle, count)]
        options += [*self._starts(), *self._cancellations()] if is_idle else ()
        option = self._scheduler.switching.chooser.interrupt_loop(options, has_answer=is_idle)
        if option is None:
            self._busy_callbacks *= not is_idle
            return 0 if is_idle else None
        if option <= _FIRST_ANSWER:
            return _FIRST_ANSWER - option
        self._act(option)
        return None

    def note_wait(self, name: str, call: object) -> None:
        if not self.log.is_over:
            self._suspended[name], self._suspended_at[name] = call, self._scheduler.clock.now
            self.log.timeline.append(Entry(name, "waits", place_of_await(call)))

    def when_idle(self, timeout: float | None) -> bool:
        """Time passes in two moves, so that calls can begin just before a timer fires."""
        if self.log.is_over:
            return False
        option = self._idle_option(timeout) if self._idle_rounds <= _MOST_IDLE_ROUNDS else _NOTHING
        if option in (_NOTHING, CLOCK) and self._is_alone():
            self._idle_rounds += option == _NOTHING
            if timeout is not None:
                self._note_time_passing()
        clock = self._scheduler.clock
        if option == CLOCK and timeout and self._near_timer <= clock.now:
            self._near_timer = clock.now + timeout
            clock.advance_to(self._near_timer - _JUST_BEFORE)
        else:
            self._act(option)
        return option != _NOTHING

    def _idle_option(self, timeout: float | None) -> int:
        """A cancellation counts as a preemption, so that most runs have few of them."""
        scheduler, chooser = self._scheduler, self._scheduler.switching.chooser
        if (cancellation := chooser.interrupt_loop(self._cancellations())) is not None:
            return cancellation
        is_alone = self._is_alone()
        options = self._starts()
        if not options or (self._calling and not is_alone):
            options.append(_NOTHING)
        is_quiet = is_alone and scheduler.is_all_seen()
        if timeout is not None and is_quiet and (self._gates or self._cancellable):
            may_jump = scheduler.may_jump(timeout, is_any_call_waiting=bool(self._calling))
            options += [CLOCK] * may_jump
        option = chooser.choose(options)
        scheduler.may_wake_the_background &= option != CLOCK
        return option

    def _is_alone(self) -> bool:
        """Whether no other thread can run."""
        return sum(actor.can_run() for actor in self._scheduler.actors) == 1

    def _starts(self) -> list[int]:
        return [number for number in sorted(self._gates) if not self.log.is_twin_waiting(number)]

    def _interruptions(self) -> list[int]:
        is_timer_near = self._near_timer > self._scheduler.clock.now
        return [*self._starts(), *self._cancellations(), *[CLOCK] * is_timer_near]

    def _note_timer(self, timer: Any) -> None:
        """A timer that a call has set, and that is no sleep, is a time-out of that call."""
        lane = timer._context.get(LANE)
        if lane and lane.name and _TIME_OUT.search(getattr(timer._callback, "__name__", "")):
            self.log.timeline.append(Entry(lane.name, "times out"))
        waited = timer.when() - self._suspended_at.get(lane and lane.name, timer.when())
        if waited > LONG_TIME_OUT and not is_sleep(timer) and not self._is_any_asleep():
            self._scheduler.note_long_time_out(lane, self._timer_position)

    def _is_any_asleep(self) -> bool:
        """Whether a call sleeps, or a task that it has started."""
        timers = (timer for timer in timers_of_loop() if not timer.cancelled())
        return any(is_sleep(timer) and timer._context.get(LANE) for timer in timers)

    def _note_time_passing(self) -> None:
        """Each call in progress waits to be woken, unless one sleeps and then looks for itself."""
        self._timer_position = len(self.log.timeline)
        if self._calling and not self._is_any_asleep():
            for call in self._calling.values():
                call.timed_out = len(self.log.timeline)

    def _cancellations(self) -> list[int]:
        return [_FIRST_CANCEL - number for number in sorted(self._cancellable)]

    def _act(self, option: int) -> None:
        self._busy_callbacks = 0
        if option >= 0:
            self._gates.pop(option).set_result(None)
            self._starting.add(option)
        elif option == CLOCK:
            self._scheduler.clock.advance_to(self._near_timer)
            self.log.timeline.append(Entry(LOOP, "lets a timer fire"))
        elif option <= _FIRST_CANCEL:
            self._cancellable.remove(number := _FIRST_CANCEL - option)
            self._cancelled.add(number)
            inside = inside_of_await(self._suspended.get(name := self.log.names[number]))
            self.log.timeline.append(Entry(name, "is cancelled", text=inside))
            self._tasks[number].cancel()

    async def _make_calls_of(self, number: int) -> None:
        self._tasks[number] = cast("asyncio.Task[None]", asyncio.current_task())
        for position in range(len(self._plan[number])):
            if (
                not position
                or self._scheduler.switching.chooser.choose([_NOTHING, _YIELD]) == _YIELD
            ):
                self._gates[number] = asyncio.get_running_loop().create_future()
                await self._gates[number]
                self._starting.remove(number)
            await self._make(self.log.begin(number, position))
            if self.log.is_over or number in self._cancelled:
                return

    async def _make(self, call: MadeCall) -> None:
        planned, number = self._plan[call.thread][call.position], call.thread
        self._calling[number], self._idle_rounds = call, 0
        if planned.is_cancellable:
            self._cancellable.add(number)
        result, error = None, None
        try:
            result = planned.make()
            if type(result) is CoroutineType and not planned.caller:
                result = await _noting_waits(result, self.log.names[number], self)
            elif inspect.isawaitable(result):
                result = await result
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException as raised:
            error = raised
        del self._calling[number]
        self._idle_rounds = 0
        self._cancellable.discard(number)
        if not self.log.is_over:
            call.is_cancelled = number in self._cancelled and isinstance(
                error, asyncio.CancelledError
            )
        self.log.end(call, result, error)


@coroutine
def _noting_waits(
    call: Coroutine[Any, Any, Any], name: str, director: TaskDirector
) -> Generator[Any, Any, Any]:
    """Await a coroutine, and put each of its suspensions in the timeline."""
    resume: Callable[[Any], Any] = call.send
    value = None
    while True:
        try:
            awaited = resume(value)
        except StopIteration as end:
            return end.value
        director.note_wait(name, call)
        try:
            resume, value = call.send, (yield awaited)
        except BaseException as error:
            resume, value = call.throw, error
        if not director.log.is_over:
            director.log.timeline.append(Entry(name, "goes on"))
