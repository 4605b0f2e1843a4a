"""The code under test, where it may wait: each use of the driver runs under the scheduler."""

from __future__ import annotations

import gc
import inspect
import linecache
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, TypeVar

from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import StillWaiting, discard_loop, loop_in_use, settled
from tlaconform.drivers.heartbeat import IDLE
from tlaconform.drivers.implementation import Implementation
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import Unreadable
from tlaconform.errors import Location, StepTimeoutError
from tlaconform.scheduling.actor import Abandoned, current_actor
from tlaconform.scheduling.calls import CallLog, Plan, PlannedCall, call_in_threads
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.outside import UnseenWait
from tlaconform.scheduling.scheduler import THOROUGH
from tlaconform.scheduling.tasks import TaskDirector, place_of_await
from tlaconform.scheduling.threads import ScheduledThreads
from tlaconform.scheduling.timeline import Event, Place

_Result = TypeVar("_Result")

HOME, SPARE = 0, 999
"""The thread that makes and calls the driver, and the one that stands in while that waits."""
_CALLER = "the calling thread"
PATIENCE_OF_A_DISABLED_CALL = 300
_FEWEST_UNSEEN_SECONDS, _UNSEEN_SHARE = 3.0, 1 / 20


class Stalled(Unreadable):
    """A part of the driver that must end, such as `state()`, waits for ever."""


class ScheduledImplementation(Implementation):
    """Knows from the scheduler that a call waits. After such a call, close the driver."""

    is_scheduled = True

    def __init__(self, *parts: Any, step_timeout: float) -> None:
        super().__init__(*parts)
        seconds = max(_FEWEST_UNSEEN_SECONDS, step_timeout * _UNSEEN_SHARE)
        self._unseen_seconds = min(seconds, step_timeout / 2)
        self._threads: ScheduledThreads | None = None
        self._shutdown = ExitStack()
        self._has_waiting_calls = False

    @property
    def threads(self) -> ScheduledThreads:
        if self._threads is None:
            self._threads = ScheduledThreads(self._unseen_seconds)
            self._shutdown.callback(self._threads.close)
        return self._threads

    def start(self, state: int, restored: bool = False) -> Observation | None:
        return self._complete(partial(super().start, state, restored), "making the driver")

    def start_watched(self, state: int) -> Observation | list[str]:
        return self._complete(partial(super().start_watched, state), "making the driver")

    def observe(self, result: object = None) -> Observation:
        if not self.shows_state:
            return Observation({}, result)
        return self._complete(partial(super().observe, result), "state()")

    def call(self, move: Move, state: int, *, is_disabled: bool = False) -> Observation:
        """A call that must wait comes from another thread, which a reentrant lock keeps out."""
        self._beat(state, move.call)
        must_wait = is_disabled and move.blocks
        number = HOME + 1 if must_wait and not self.is_async else HOME
        patience = PATIENCE_OF_A_DISABLED_CALL if must_wait else THOROUGH
        self.threads.scheduler.timeline = []
        outcome = self.attempt(partial(self._take, move), number, patience)
        if isinstance(outcome, Place):
            return self.observe_waiting(Event(_CALLER, "still waits", outcome))
        result, error = outcome
        return self.observe(result) if error is None else self._after_error(move, error)

    def call_unobserved(self, moves: Sequence[Move], state: int) -> tuple[int, Observation] | None:
        outcomes: list[BaseException | None] = []

        def take_all() -> None:
            for move in moves:
                self._beat(state, move.call)
                outcomes.append(self._take(move)[1])
                if outcomes[-1] is not None:
                    return
                self.let_background_run()

        if isinstance(place := self.attempt(take_all), Place):
            return len(outcomes), self.observe_waiting(Event(_CALLER, "still waits", place))
        if outcomes and (error := outcomes[-1]) is not None:
            return len(outcomes) - 1, self._after_error(moves[len(outcomes) - 1], error)
        return None

    def planned(self, move: Move, text: str, read: Callable[[Any], Any]) -> PlannedCall:
        """A move as one of the concurrent calls on the present driver."""
        return PlannedCall(text, partial(move.take, self.driver), read, move.is_cancellable)

    def call_concurrently(self, plan: Plan, chooser: Chooser, patience: int) -> CallLog:
        """Make each list of calls in a thread of its own, or in a task if the driver is `async`."""
        scheduler, collects = self.threads.scheduler, gc.isenabled()
        scheduler.chooser, scheduler.is_preemptive = chooser, True
        gc.disable()  # a finaliser that ran now and then would keep a schedule from repeating
        try:
            if self.is_async:
                director = TaskDirector(self.threads, plan)
                log = director.log
                self.attempt(lambda: settled(director.make_calls()), HOME, patience, log.close)
            else:
                with self.naming_unseen_waits():
                    log = call_in_threads(self.threads, plan, patience)
        finally:
            scheduler.chooser, scheduler.is_preemptive = Chooser(), False
            if collects:
                gc.enable()
        self._has_waiting_calls |= any(each.ended is None for each in log.calls)
        return log

    def close(self, state: int) -> Observation | None:
        """What fails after a waiting call was unwound is no evidence, and is passed over."""
        if self._threads and self._threads.scheduler.is_broken:
            # Closing the driver may end the wait that they are caught in, so they are joined later.
            self._threads.give_time_to_unwind()
            self._threads, self._has_waiting_calls = None, True
            discard_loop(only_if_running=True)
        was_waiting, self._has_waiting_calls = self._has_waiting_calls, False
        failures = [*self.threads.scheduler.failures]
        with self.naming_unseen_waits():
            self.threads.abandon_jobs()
        failure = None
        if self.is_async or hasattr(self._driver, "close"):
            failure = self._complete(partial(super().close, state), "close()")
        self._driver = None
        if self.is_async and (loop := loop_in_use()):
            discard_loop() if failure and type(failure.error) is Stalled else loop.end_executor()
        failures += [] if was_waiting else self.threads.scheduler.failures
        with self.naming_unseen_waits():
            self.threads.end_driver()
        if failures:
            return Observation(error=failures[0], failed_tasks=frozenset([-1]))
        return None if was_waiting else failure

    def shut_down(self) -> None:
        self._threads = None
        self._shutdown.close()

    def observe_waiting(self, *timeline: Event) -> Observation:
        """The observation of a call that waits, with the state that the driver shows meanwhile."""
        self._has_waiting_calls = True
        observation = self.observe()
        observation.is_waiting, observation.timeline = observation.error is None, timeline
        return observation

    def attempt(
        self,
        job: Callable[[], _Result],
        number: int = HOME,
        patience: int = THOROUGH,
        on_stall: Callable[[], None] = lambda: None,
    ) -> _Result | Place:
        """What a job gives in one of our threads, or else the place at which it waits.

        A coroutine that waits is left in the event loop, so that the thread is free again.
        """
        threads, results, places = self.threads, list[_Result](), list[Place]()

        def keep_result() -> None:
            try:
                results.append(job())
            except StillWaiting as waiting:
                places.append(place_of_await(waiting.coroutine))

        with self.naming_unseen_waits():
            actor = threads.give(number, _CALLER, keep_result)
            if not threads.run(lambda: actor.is_done, patience):
                on_stall()
                if self.is_async and (loop := loop_in_use()) and loop.interrupt():
                    if not threads.run(lambda: actor.is_done, patience):
                        places.append(_place_of_last_wait(threads, actor.name))
                        threads.abandon_jobs()  # it keeps the whole loop from running
                    results.clear()
        self.has_unscheduled_threads |= threads.scheduler.outside.has_answered
        if results:
            return results[0]
        return places[0] if places else _place_of_last_wait(threads, actor.name)

    def let_background_run(self) -> None:
        """In one of our threads, wait until the code's own threads have done what they can."""
        scheduler, actor = self.threads.scheduler, current_actor()
        if actor and (scheduler.threads_of_the_code() or scheduler.dormant):
            others = (*scheduler.actors, *scheduler.dormant)
            scheduler.wait(actor, lambda: not any(e is not actor and e.can_run() for e in others))

    @contextmanager
    def naming_unseen_waits(self) -> Iterator[None]:
        """Turn a wait that the scheduler cannot see into the error that ends the run."""
        try:
            yield
        except UnseenWait as wait:
            self._beat(0, IDLE)
            raise _unseen(wait) from None

    def _take(self, move: Move) -> tuple[object, BaseException | None]:
        try:
            result = move.take(self._driver)
            self.is_async |= inspect.iscoroutine(result)
            return settled(result), None
        except (KeyboardInterrupt, StillWaiting):
            raise
        except BaseException as error:
            return None, error

    def _complete(self, job: Callable[[], _Result], doing: str) -> _Result | Observation:
        """Run a job that has no reason to wait. If it does, the result is an observation of that.

        It may need a lock that a waiting call holds, so such calls are then unwound for it.
        """
        threads, results = self.threads, []
        number = HOME if threads.is_free(HOME) else SPARE
        outcome = self.attempt(lambda: results.append(job()), number)
        with self.naming_unseen_waits():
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


_UNWINDINGS = (Abandoned, StillWaiting)


def location_of(place: Place) -> Location | None:
    """A place in Python source, with the text of its line."""
    text = linecache.getline(*place).rstrip()
    return Location(place.file, place.line, excerpt=text) if place.file else None


def _place_of_last_wait(threads: ScheduledThreads, name: str) -> Place:
    events = reversed(threads.scheduler.timeline)
    return next((each.place for each in events if each.thread == name and each.place.file), Place())


def _unseen(wait: UnseenWait) -> StepTimeoutError:
    what = "its event loop has sockets or pipes open" if wait.is_event_loop else wait.thread
    return StepTimeoutError(
        "the code waits where the scheduler cannot see, as on a socket or in C code:"
        f" {what}{', and' if wait.is_event_loop else ' has stood still, and'}"
        f" nothing has happened for {wait.seconds:g} s",
        location=location_of(wait.place),
        detail="".join(tracebacks.users_frames(wait.stack).format()),
        fix="have the driver give the code an in-memory stand-in for what it waits on;"
        " or check it without `blocks` and `concurrent`; or allow more time with --timeout",
    )
