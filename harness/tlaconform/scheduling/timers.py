"""Which actor the clock wakes next, and when one that keeps being woken is taken to poll."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.scheduling.actor import Actor, Wait
from tlaconform.scheduling.clock import VirtualClock

THOROUGH = 2000
"""The patience of a run in which a call that still waits is a mismatch."""
_SPINS_PER_WAKEUP = 10
"""A thorough run allows so many more spins, since a long computation looks just like them."""
_SPINS_AFTER_THE_END = 50
_SAME_INSTANT = 0.0001
"""Timers that are this close fire together, so their threads may run in any order."""


class Timers:
    """The deadlines of a list of actors, which may change."""

    def __init__(self, actors: Sequence[Actor], clock: VirtualClock) -> None:
        self._actors, self._clock = actors, clock
        self.patience = THOROUGH
        """How often an actor is woken while no call begins or ends."""

    @property
    def is_thorough(self) -> bool:
        return self.patience >= THOROUGH

    def next_due(self) -> Actor | None:
        """The actor with the earliest deadline, of those that are not taken to poll."""
        patient = (actor for actor in self._pending() if actor.wakeups < self._patience_with(actor))
        return min(patient, key=lambda actor: actor.deadline or 0, default=None)

    def seconds_until(self, actor: Actor | None) -> float | None:
        return None if actor is None else max(0.0, (actor.deadline or 0) - self._clock.now)

    def fire(self, first: Actor) -> list[Actor]:
        """Move the clock to an actor's deadline, and give all whose waits that ends."""
        instant, fired = (first.deadline or 0) + _SAME_INSTANT, []
        may_bring_news = 2 * first.wakeups < self.patience
        for actor in self._pending():
            if actor is not first and may_bring_news:  # so one that polls gets another look
                actor.wakeups = min(actor.wakeups, self._patience_with(actor) - 1)
            if (actor.deadline or 0) <= instant and actor.wakeups < self._patience_with(actor):
                self._clock.advance_to(actor.deadline or 0)
                _wake(actor)
                fired.append(actor)
        return fired

    def resume_computation(self) -> bool:
        """Wake a thread that may only have looked as if it spun, and say whether there is one."""
        for actor in self._pending():
            if actor.reason == "spins" and actor.wakeups < _SPINS_AFTER_THE_END:
                _wake(actor)
                return True
        return False

    def _pending(self) -> list[Actor]:
        return [actor for actor in self._actors if actor.deadline is not None and not actor.is_held]

    def _patience_with(self, actor: Actor) -> int:
        may_compute = actor.reason == "spins" and self.is_thorough
        return self.patience * (_SPINS_PER_WAKEUP if may_compute else 1)


def _wake(actor: Actor) -> None:
    wait = actor.state
    assert isinstance(wait, Wait)
    wait.has_timed_out, wait.deadline = True, None
    actor.wakeups += 1
