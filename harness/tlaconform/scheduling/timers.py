"""Which actor the clock wakes next, and when one that keeps being woken is taken to poll."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.scheduling.actor import Actor, Wait
from tlaconform.scheduling.background import is_background
from tlaconform.scheduling.clock import VirtualClock

THOROUGH = 2000
"""The patience of a run in which a call that still waits is a mismatch."""
FOR_A_DISABLED_CALL = 300
LONGEST_REAL_WAIT = 2.0
"""A longer time-out passes only on the virtual clock, even beside a server."""
_REAL_WAKEUPS, _SECONDS_OF_POLLING_A_SERVER = 3, 10.0
SPINS_PER_WAKEUP = 10
"""A thorough run allows so many more spins, since a long computation looks just like them."""
_SPINS_AFTER_THE_END = 200
SAME_INSTANT = 0.0001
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
        first, earliest = None, 0.0
        for actor, wait, deadline in self._pending():
            is_earlier = first is None or deadline < earliest
            if is_earlier and actor.wakeups < self._patience_with(wait):
                first, earliest = actor, deadline
        return first

    def seconds_until(self, actor: Actor | None) -> float | None:
        return None if actor is None else max(0.0, (actor.deadline or 0) - self._clock.now)

    def fire(self, first: Actor, position: int) -> list[Actor]:
        """Move the clock to an actor's deadline, and give all whose waits that ends.

        `position` is the length of the timeline.
        """
        instant, fired = (first.deadline or 0) + SAME_INSTANT, []
        may_bring_news = 2 * first.wakeups < self.patience
        for actor, wait, deadline in self._pending():
            patience = self._patience_with(wait)
            if actor is not first and may_bring_news:  # so one that polls gets another look
                actor.wakeups = min(actor.wakeups, patience - 1)
            if deadline <= instant and actor.wakeups < patience:
                self._advance_for(actor, wait, deadline)
                _wake(actor, wait, position)
                fired.append(actor)
        return fired

    def resume_computation(self) -> bool:
        """Wake a thread that may only have looked as if it spun, and say whether there is one."""
        for actor, wait, _ in self._pending():
            if wait.reason == "spins" and actor.wakeups < _SPINS_AFTER_THE_END:
                _wake(actor, wait, 0)
                return True
        return False

    def _advance_for(self, actor: Actor, wait: Wait, deadline: float) -> None:
        """Servers see short waits, and the sleeps of a call that must end. Polling costs more."""
        seconds = deadline - self._clock.now
        if self.is_thorough:
            is_owed = seconds <= LONGEST_REAL_WAIT or (wait.is_sleep and not is_background(actor))
            if is_owed and self._clock.has_met_a_server and actor.wakeups:
                actor.wakeups += int(THOROUGH * seconds / _SECONDS_OF_POLLING_A_SERVER)
        else:
            is_owed = seconds <= LONGEST_REAL_WAIT and actor.wakeups < _REAL_WAKEUPS
        self._clock.advance_to(deadline, is_owed=is_owed)

    def _pending(self) -> list[tuple[Actor, Wait, float]]:
        """Each actor that the clock may wake, with its wait and the deadline of that."""
        return [
            (actor, wait, wait.deadline)
            for actor in self._actors
            if isinstance(wait := actor.state, Wait) and wait.deadline is not None
            if not actor.is_held
        ]

    def _patience_with(self, wait: Wait) -> int:
        may_compute = wait.reason == "spins" and self.is_thorough
        return self.patience * (SPINS_PER_WAKEUP if may_compute else 1)


def _wake(actor: Actor, wait: Wait, position: int) -> None:
    wait.timed_out_at, wait.deadline = position, None
    actor.wakeups += 1
