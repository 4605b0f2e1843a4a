"""The threads that the code starts itself.

When a driver ends, the first few of each kind that it leaves become *dormant* and are not unwound.
They may belong to a pool that the next driver uses too, and nothing tells those from its own.
"""

from __future__ import annotations

from collections import Counter

from tlaconform.scheduling.actor import Actor

FIRST_NUMBER = 10_000
"""Our own threads have lower numbers."""
_DORMANT_OF_A_KIND = 8
_WAKEUPS_OF_A_DORMANT_THREAD = 100


def is_background(actor: Actor) -> bool:
    return actor.number >= FIRST_NUMBER


class Background:
    """Moves such threads between the current driver's `actors` and the dormant ones."""

    def __init__(self, actors: list[Actor]) -> None:
        self._actors = actors
        self.dormant: list[Actor] = []
        self.failures: list[BaseException] = []
        """The exceptions that have ended threads of the current driver."""

    @property
    def alive(self) -> list[Actor]:
        """The current driver's threads that have not ended."""
        return [actor for actor in self._actors if is_background(actor) and not actor.is_done]

    def next_identity(self) -> tuple[int, str]:
        """The number and the name for a thread that the code is about to start."""
        count = self._count()
        return FIRST_NUMBER + count, f"background {count + 1}"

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
        woken = [
            actor
            for actor in self.dormant
            if (actor.is_shared or not only_shared) and actor.can_run()
        ]
        for actor in woken:
            actor.is_shared = True
            self._wake(actor)
        return bool(woken)

    def wake_those_that_poll(self, patience: int) -> bool:
        """The same for those with a deadline, as a last resort: they may look for work."""
        woken = [actor for actor in self.dormant if actor.deadline is not None]
        for actor in woken:
            self._wake(actor)
            actor.wakeups = patience - _WAKEUPS_OF_A_DORMANT_THREAD
        return bool(woken)

    def _wake(self, actor: Actor) -> None:
        actor.number, actor.wakeups = FIRST_NUMBER + self._count(), 0
        self.dormant.remove(actor)
        self._actors.append(actor)

    def _count(self) -> int:
        return sum(map(is_background, self._actors))


def _kind(actor: Actor) -> object:
    target = getattr(actor.thread, "_target", None)
    return getattr(target, "__code__", type(actor.thread))
