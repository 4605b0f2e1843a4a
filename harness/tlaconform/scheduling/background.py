"""The threads that the code starts itself.

When a driver ends, the first few of each kind that it leaves become *dormant* and are not unwound.
They may belong to a pool that the next driver uses too, and nothing tells those from its own.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tlaconform.scheduling.actor import Actor, unscheduled

if TYPE_CHECKING:
    from tlaconform.scheduling.scheduler import Scheduler

_FIRST_NUMBER = 10_000
"""Our own threads have lower numbers."""
_DORMANT_OF_A_KIND = 8
_WAKEUPS_OF_A_DORMANT_THREAD = 100


def is_background(actor: Actor) -> bool:
    return actor.number >= _FIRST_NUMBER


class Background:
    """Makes actors of such threads, and keeps the dormant ones."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.dormant: list[Actor] = []
        self.failures: list[BaseException] = []
        """The exceptions that have ended threads of the current driver."""
        self._ended: threading.Thread | None = None

    @property
    def alive(self) -> list[Actor]:
        """The current driver's threads that have not ended."""
        return [each for each in self._scheduler.actors if is_background(each) and not each.is_done]

    def actor_of(self, thread: threading.Thread) -> Actor | None:
        actors = (*self._scheduler.actors, *self.dormant)
        return next((each for each in actors if each.thread is thread), None)

    @contextmanager
    def adopting(self, thread: threading.Thread) -> Iterator[None]:
        """The block starts a thread of the code's, which is to run only when it has the turn."""
        scheduler, count, run = self._scheduler, self._count(), thread.run
        actor = Actor(scheduler, _FIRST_NUMBER + count, f"background {count + 1}", thread)

        def run_scheduled() -> None:
            vars(thread).pop("run", None)
            try:
                with scheduler.life_of(actor):
                    scheduler.await_turn(actor)
                    run()
            except BaseException as error:
                if actor.is_free:
                    raise
                if not (actor.is_abandoned or isinstance(error, SystemExit)):
                    self.failures.append(error)
            if not actor.is_free:
                self._ended = thread
                scheduler.finish(actor)

        vars(thread)["run"] = run_scheduled
        try:
            yield
        except BaseException:
            vars(thread).pop("run", None)
            raise
        scheduler.actors.append(actor)

    def let_ended_thread_go(self) -> None:
        """Wait out the last moments of a thread, so that `is_alive` does not depend on luck."""
        if ended := self._ended:
            self._ended = None
            with unscheduled():
                ended.join(1)

    def end_driver(self) -> list[Actor]:
        """Let some of the driver's threads become dormant, and give the others."""
        kinds, unwanted = Counter(map(_kind, self.dormant)), list[Actor]()
        for actor in self.alive:
            kinds[_kind(actor)] += 1
            is_kept = actor.is_shared or kinds[_kind(actor)] <= _DORMANT_OF_A_KIND
            (self.dormant if is_kept else unwanted).append(actor)
        self.failures = []
        return unwanted

    def wake_those_with_work(self, *, only_shared: bool = False) -> bool:
        """Give the current driver the dormant threads that can run, and say whether any can."""
        woken = [e for e in self.dormant if (e.is_shared or not only_shared) and e.can_run()]
        for each in woken:
            each.is_shared = True
            self._wake(each)
        return bool(woken)

    def wake_those_that_poll(self, patience: int) -> bool:
        """The same for those with a deadline, as a last resort: they may look for work."""
        woken = [each for each in self.dormant if each.deadline is not None]
        for each in woken:
            self._wake(each)
            each.wakeups = patience - _WAKEUPS_OF_A_DORMANT_THREAD
        return bool(woken)

    def _wake(self, actor: Actor) -> None:
        actor.number, actor.wakeups = _FIRST_NUMBER + self._count(), 0
        self.dormant.remove(actor)
        self._scheduler.actors.append(actor)

    def _count(self) -> int:
        return sum(map(is_background, self._scheduler.actors))


def _kind(actor: Actor) -> object:
    target = getattr(actor.thread, "_target", None)
    return getattr(target, "__code__", type(actor.thread))
