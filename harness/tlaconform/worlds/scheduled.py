"""The world of code that may wait: each use of the driver runs under the scheduler."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from tlaconform.drivers import background
from tlaconform.drivers.awaiting import (
    calling_from,
    discard_loop,
    event_loop,
    loop_in_use,
)
from tlaconform.drivers.failures import StillWaiting, Unreadable
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.garbage import collector_paused
from tlaconform.scheduling.actor import Abandoned, current_actor
from tlaconform.scheduling.calls import PlannedCall, call_in_threads, client_of
from tlaconform.scheduling.tasks import TaskDirector
from tlaconform.scheduling.timeline import Entry, Place
from tlaconform.scheduling.timers import FOR_A_DISABLED_CALL, THOROUGH
from tlaconform.worlds.events import ConcurrentMove, ConcurrentMoves
from tlaconform.worlds.jobs import CALLER, HOME, JobRunner, location_of
from tlaconform.worlds.world import World

_Result = TypeVar("_Result")

_SPARE = 999
"""The thread that stands in while `HOME` waits."""
_FIRST_CLIENT = 2000
_UNWINDINGS = (Abandoned, StillWaiting)


def patience_of_call(must_wait: bool) -> int:
    """How often time may pass before a call counts as waiting for ever."""
    return FOR_A_DISABLED_CALL if must_wait else THOROUGH


class Stalled(Unreadable):
    """A part of the driver that must end, such as `state()`, waits for ever."""


class ScheduledWorld(World):
    """Knows from the scheduler that a call waits. After such a call, close the driver."""

    is_scheduled = True

    def __init__(self, *parts: Any, step_timeout: float) -> None:
        super().__init__(*parts)
        self._jobs = JobRunner(self._heartbeat, step_timeout)
        self._has_waiting_calls = False
        self._client_threads: dict[Hashable, int] = {}

    @property
    def has_unscheduled_threads(self) -> bool:
        return self._jobs.threads.scheduler.outside.has_answered

    def _start(self, state: int, restored: bool = False) -> Observation | None:
        return self._complete(partial(super()._start, state, restored), "making the driver")

    def _start_watched(self, state: int) -> Observation | list[str]:
        return self._complete(partial(super()._start_watched, state), "making the driver")

    def observe(self, result: object = None) -> Observation:
        self._note_dead_threads()
        if not self.shows_state:
            return super().observe(result)
        return self._complete(partial(super().observe, result), "state()")

    def _call(self, move: Move, state: int, must_wait: bool) -> Observation:
        """A call that must wait has another thread or task, which a reentrant lock keeps out."""
        self._beat(state, move.call)
        number = self._thread_of(move.client, HOME + must_wait)
        patience = patience_of_call(must_wait)
        self._jobs.threads.scheduler.timeline = []
        outcome = self._jobs.attempt(partial(self._take, move, must_wait), number, patience)
        if isinstance(outcome, Place):
            return self._observe_waiting(Entry(CALLER, "still waits", outcome))
        result, error = outcome
        return self.observe(result) if error is None else self._after_error(move, error)

    def _call_agreed(self, moves: Sequence[Move], state: int) -> tuple[int, Observation] | None:
        outcomes: list[BaseException | None] = []

        def take_all(in_a_row: list[Move]) -> None:
            for move in in_a_row:
                self._beat(state, move.call)
                outcomes.append(self._take(move)[1])
                if outcomes[-1] is not None:
                    return
                self._let_background_run()

        for number, group in groupby(moves, lambda move: self._thread_of(move.client, HOME)):
            if isinstance(place := self._jobs.attempt(partial(take_all, [*group]), number), Place):
                return len(outcomes), self._observe_waiting(Entry(CALLER, "still waits", place))
            if (error := outcomes[-1]) is not None:
                return len(outcomes) - 1, self._after_error(moves[len(outcomes) - 1], error)
        return None

    def _thread_of(self, client: Hashable, usual: int) -> int:
        """All tasks are in one thread. Otherwise, each client has a thread of its own."""
        if self.is_async or client is None:
            return HOME if self.is_async else usual
        return self._client_threads.setdefault(client, _FIRST_CLIENT + len(self._client_threads))

    def _planned(self, call: ConcurrentMove) -> PlannedCall:
        """One of the concurrent calls, on the present driver."""
        move, text, read = call
        make = partial(move.call_on, self.driver)
        return PlannedCall(text, make, read, move.is_cancellable, client=move.client)

    def _call_concurrently(self, event: ConcurrentMoves) -> Observation:
        """Make each list of calls in a thread of its own, or in a task if the driver is `async`."""
        plan = [[*map(self._planned, calls)] for calls in event.threads]
        threads = self._jobs.threads
        threads.scheduler.may_wake_the_background = event.has_internal_steps
        # A finalizer that ran now and then would keep a schedule from repeating.
        with collector_paused(), threads.scheduler.switching.preempting(event.chooser):
            if self.is_async:
                director = TaskDirector(threads, plan, event_loop().start)
                log = director.log
                direct = partial(event_loop().run, director.make_calls())
                self._jobs.attempt(direct, HOME, event.patience, log.close)
            else:
                numbers = [self._thread_of(client_of(own), n) for n, own in enumerate(plan, 1)]
                with self._jobs.naming_unseen_waits():
                    log = call_in_threads(threads, plan, numbers, event.patience)
        self._has_waiting_calls |= any(call.ended is None for call in log.calls)
        observation = self.observe()
        observation.result = log
        return observation

    def close(self, state: int) -> Observation | None:
        """What fails after a waiting call was unwound is no evidence, and is passed over."""
        was_waiting = self._jobs.recover() or self._has_waiting_calls
        self._has_waiting_calls, self._client_threads = False, {}
        self._note_dead_threads()
        watch = background.watch
        earlier, watch.is_path_over = [*watch.failures], True
        with self._jobs.naming_unseen_waits():
            self._jobs.threads.abandon_jobs()
        failure = None
        if not was_waiting:
            self._await_timers()
        if self.is_async or hasattr(self._driver, "close"):
            closing = partial(self._close_driver, state, lingers=not was_waiting)
            failure = self._complete(closing, "close()")
        if self.is_async and failure and type(failure.error) is Stalled:
            discard_loop()
        elif self.is_async and (loop := loop_in_use()):
            loop.end_executor()
        self._note_dead_threads()
        with self._jobs.naming_unseen_waits():
            self._jobs.threads.end_driver()
        if was_waiting:
            self._driver = failure = None
            watch.futures.take_lost()
            watch.end_driver(leaves_threads=False)
            watch.failures[:] = earlier
        return self._end_driver(failure)

    def shut_down(self) -> None:
        self._jobs.shut_down()
        super().shut_down()

    def _note_dead_threads(self) -> None:
        failures = self._jobs.threads.scheduler.background.failures
        while failures:
            background.watch.note_death(failures.pop(0))

    def _await_timers(self) -> None:
        """Let virtual time pass for the code's threads that are soon to wake."""
        scheduler = self._jobs.threads.scheduler

        def busy() -> list[object]:
            end = scheduler.clock.now + background.GRACE
            due = (actor for actor in scheduler.background.alive if actor.deadline is not None)
            return [background.kind_of(e.thread) for e in due if (e.deadline or 0) <= end]

        if busy():
            pause = partial(time.sleep, background.GRACE / 10)
            self._complete(partial(background.watch.linger, busy, pause), "a timer")

    def _observe_waiting(self, *timeline: Entry) -> Observation:
        """The observation of a call that waits, with the state that the driver shows meanwhile."""
        self._has_waiting_calls = True
        observation = self.observe()
        observation.is_waiting, observation.timeline = observation.error is None, timeline
        return observation

    def _let_background_run(self) -> None:
        """In one of our threads, wait until the code's own threads have done what they can."""
        scheduler, actor = self._jobs.threads.scheduler, current_actor()
        if actor and (scheduler.background.alive or scheduler.background.dormant):
            others = (*scheduler.actors, *scheduler.background.dormant)
            scheduler.wait(actor, lambda: not any(e is not actor and e.can_run() for e in others))

    def _take(self, move: Move, must_wait: bool = False) -> tuple[object, BaseException | None]:
        is_from_another_task = must_wait or move.client is not None
        try:
            with calling_from(move.client) if is_from_another_task else nullcontext():
                return self._finished(move, move.call_on(self._driver)), None
        except (KeyboardInterrupt, StillWaiting):
            raise
        except BaseException as error:
            return None, error

    def _complete(self, job: Callable[[], _Result], doing: str) -> _Result | Observation:
        """Run a job that has no reason to wait. If it does, the result is an observation of that.

        It may need a lock that a waiting call holds, so such calls are then unwound for it.
        """
        threads, results = self._jobs.threads, []
        number = HOME if threads.is_free(HOME) else _SPARE
        outcome = self._jobs.attempt(lambda: results.append(job()), number)
        with self._jobs.naming_unseen_waits():
            if isinstance(outcome, Place) and self._may_unwind_calls():
                threads.abandon_jobs(but=[number])
                threads.run(lambda: threads.is_free(number))
            threads.scheduler.abandon([e for e in threads.scheduler.actors if e.number == number])
        if results and not isinstance(getattr(results[0], "error", None), _UNWINDINGS):
            return results[0]
        place = outcome if isinstance(outcome, Place) else Place()
        fix = "have it wait for nothing; it runs while no other call can go on, so it needs no lock"
        error = Stalled(f"{doing} waits for ever", location=location_of(place), fix=fix)
        return Observation(error=error, is_state_at_fault=True)

    def _may_unwind_calls(self) -> bool:
        return self._has_waiting_calls and not self.is_async
