"""Running one piece of the user's code in a scheduled thread, until it ends or waits for ever."""

from __future__ import annotations

import linecache
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import discard_loop, loop_in_use
from tlaconform.drivers.failures import StillWaiting, refusal_of_trio
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.errors import Location, StepTimeoutError, TlaconformError
from tlaconform.scheduling.outside import UnseenWait
from tlaconform.scheduling.places import place_of_await
from tlaconform.scheduling.threads import ScheduledThreads
from tlaconform.scheduling.timeline import Place, last_place
from tlaconform.scheduling.timers import THOROUGH

_Result = TypeVar("_Result")

HOME = 0
"""The thread that makes and calls the driver, and runs its event loop."""
CALLER = "the calling thread"
_FEWEST_UNSEEN_SECONDS, _UNSEEN_SHARE = 3.0, 1 / 20


class JobRunner:
    """Starts threads and patches when they are first needed, and keeps them until `shut_down`."""

    def __init__(self, heartbeat: Heartbeat, step_timeout: float) -> None:
        seconds = max(_FEWEST_UNSEEN_SECONDS, step_timeout * _UNSEEN_SHARE)
        self._heartbeat, self._unseen_seconds = heartbeat, min(seconds, step_timeout / 2)
        self._threads: ScheduledThreads | None = None
        self._shutdown = ExitStack()

    @property
    def threads(self) -> ScheduledThreads:
        if self._threads is None:
            self._threads = ScheduledThreads(self._unseen_seconds)
            self._shutdown.callback(self._threads.close)
        return self._threads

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
            actor = threads.give(number, CALLER, keep_result)
            if threads.run(lambda: actor.is_done, patience) and results:
                return results[0]
            on_stall()
            if number == HOME and (loop := loop_in_use()) and loop.interrupt():
                has_stopped = threads.run(lambda: actor.is_done, patience)
                if not has_stopped:  # the code keeps the whole loop from running
                    threads.abandon_jobs()
        return places[0] if places else last_place(threads.scheduler.timeline, actor.name)

    @contextmanager
    def naming_unseen_waits(self) -> Iterator[None]:
        """Turn a wait that the scheduler cannot see into the error that ends the run."""
        try:
            yield
        except UnseenWait as wait:
            self._heartbeat.rest()
            raise _unseen(wait) from None

    def recover(self) -> bool:
        """If a run has broken off, go on with new threads, and say so.

        Closing the driver may end the wait that an old one is caught in, so it is joined later.
        """
        if self._threads is None or not self._threads.scheduler.is_broken:
            return False
        self._threads.give_time_to_unwind()
        self._threads = None
        discard_loop(only_if_running=True)
        return True

    def start_in_child(self) -> None:
        """Forget the threads and the heartbeat of the process that this one is a fork of."""
        self._threads, self._heartbeat = None, Heartbeat()

    def shut_down(self) -> None:
        self._threads = None
        self._shutdown.close()


def location_of(place: Place) -> Location | None:
    """A place in Python source, with the text of its line."""
    text = linecache.getline(place.file, place.line).rstrip()
    return Location(place.file, place.line, excerpt=text) if place.file else None


def _unseen(wait: UnseenWait) -> TlaconformError:
    if "trio" in wait.packages:
        return refusal_of_trio(location_of(wait.place))
    what = f"{wait.thread} has stood still for {wait.seconds:g} s"
    if wait.is_event_loop:
        what = f"its event loop has sockets or pipes open, and was idle for {wait.seconds:g} s"
    frames = (frame for frame in wait.stack if frame.filename != threading.__file__)
    return StepTimeoutError(
        f"the code waits where the scheduler cannot see, as on a socket or in C code: {what}",
        location=location_of(wait.place),
        detail="".join(tracebacks.users_frames(frames).format()),
        fix="have the driver give the code an in-memory stand-in for what it waits on;"
        " or check it without `blocks`, `crashes` and `concurrent`;"
        " or allow more time with --timeout",
    )
