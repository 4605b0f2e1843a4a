"""The threads in which the user's code is called, and the end of those that it starts itself."""

from __future__ import annotations

import contextvars
import logging
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Abandoned, Actor
from tlaconform.scheduling.network.host import CAN_SIMULATE
from tlaconform.scheduling.network.local_host import LocalHost
from tlaconform.scheduling.outside import UnseenWait
from tlaconform.scheduling.patches import patched
from tlaconform.scheduling.scheduler import Scheduler
from tlaconform.scheduling.timers import THOROUGH
from tlaconform.scheduling.tracing import trace_again
from tlaconform.scheduling.waits import release_left_locks

_SECONDS_TO_UNWIND, _SECONDS_TO_END = 0.2, 2.0
"""How long to wait for a thread that may be caught in the code."""
_SECONDS_FOR_IDLE_THREADS = 60.0
"""Those are sure to end, though on a busy machine they may take a while."""


class ScheduledThreads:
    """A scheduler with threads of ours, which go by numbers from 0. End it with `close`."""

    def __init__(self, unseen_seconds: float) -> None:
        self.scheduler = Scheduler(unseen_seconds)
        self._patches = ExitStack()
        self._patches.enter_context(patched())
        if CAN_SIMULATE:
            self.scheduler.host = host = LocalHost(self.scheduler.conversations.own_ports)
            self._patches.callback(host.close)
        self._own: dict[int, Actor] = {}
        self._error: BaseException | None = None

    def give(self, number: int, name: str, job: Callable[[], None]) -> Actor:
        """Have one of our threads, which must be free, begin a job in the next `run`."""
        actor = self._own.get(number) or self._new_actor(number)
        assert actor.is_done
        actor.job, actor.name = job, name
        actor.state, actor.fate, actor.is_held = "ready", "scheduled", False
        actor.tracing.lines_to_spin = actor.unwindings = 0
        actor.tracing.rounds.clear()
        actor.locks.clear()
        self.scheduler.actors.append(actor)
        return actor

    def is_free(self, number: int) -> bool:
        """Whether a thread of ours has no job."""
        return number not in self._own or self._own[number].is_done

    def run(self, is_finished: Callable[[], bool], patience: int = THOROUGH) -> bool:
        """As `Scheduler.run`. What a job has raised, such as Ctrl-C, is raised here."""
        has_finished = self.scheduler.run(is_finished, patience)
        error, self._error = self._error, None
        if error:
            raise error
        return has_finished

    def abandon_jobs(self, but: Collection[int] = ()) -> None:
        """Unwind the jobs that still wait, except in the threads with these numbers."""
        busy = [own for own in self._own.values() if not own.is_done and own.number not in but]
        if busy:
            self.scheduler.abandon(busy)

    def end_driver(self) -> None:
        """Unwind what a driver has left running, but for the threads that become dormant."""
        self.abandon_jobs()
        self._abandon_quietly(self.scheduler.background.end_driver())
        self.scheduler.forget_driver()

    def give_time_to_unwind(self) -> None:
        """After a run has broken off, wait a moment for our threads, which may never end."""
        _join(self._own.values(), _SECONDS_TO_UNWIND)

    def close(self) -> None:
        """End all threads and remove the patches. A thread that drivers share is set free."""
        scheduler = self.scheduler
        ending = [*self._own.values(), *scheduler.background.alive, *scheduler.background.dormant]
        with self._patches, scheduler.conversations:
            with suppress(UnseenWait):
                if not scheduler.is_broken:
                    self.end_driver()
                    unwanted = [
                        actor for actor in scheduler.background.dormant if not actor.is_shared
                    ]
                    scheduler.actors += unwanted
                    self._abandon_quietly(unwanted)
            for actor in ending:
                if actor.is_shared and not scheduler.is_broken:
                    actor.fate = "free"
            scheduler.actors += self._own.values()
            scheduler.break_off()
            _join((actor for actor in ending if actor.fate != "free"), _SECONDS_TO_END)
            _join((actor for actor in ending if actor.is_done), _SECONDS_FOR_IDLE_THREADS)

    def _abandon_quietly(self, actors: list[Actor]) -> None:
        """A pool's worker logs whatever ends it, which here is no news."""
        if actors:
            level = logging.root.manager.disable
            logging.disable()
            try:
                self.scheduler.abandon(actors)
            finally:
                logging.disable(level)

    def _new_actor(self, number: int) -> Actor:
        context = contextvars.copy_context()
        thread = threading.Thread(
            target=lambda: context.run(self._serve, actor),
            name=f"tlaconform-{number}",
            daemon=True,
        )
        actor = self._own[number] = Actor(self.scheduler, number, "", thread, state="done")
        thread.start()
        return actor

    def _serve(self, actor: Actor) -> None:
        scheduler = self.scheduler
        with scheduler.life_of(actor):
            while not scheduler.is_broken:
                try:
                    scheduler.await_turn(actor)
                    if actor.job and not scheduler.is_broken:
                        actor.job()
                except Abandoned:
                    pass
                except BaseException as error:
                    self._error = None if actor.fate == "abandoned" else error
                if actor.fate == "abandoned":
                    release_left_locks(actor)
                actor.job = actor.director = None
                actor.tracing.on_frame = actor.tracing.driver_frame = None
                actor.tracing.atomic = 0
                trace_again(actor)
                if not scheduler.is_broken:
                    scheduler.actors.remove(actor)
                scheduler.finish(actor)


def _join(actors: Iterable[Actor], seconds: float) -> None:
    deadline = real.monotonic() + seconds
    for actor in actors:
        actor.thread.join(max(0.0, deadline - real.monotonic()))
