"""Waiting for any of several descriptors, of which some may be simulated and some real."""

from __future__ import annotations

import select
import sys
from collections.abc import Callable, Iterable
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import Actor, Reason, current_actor
from tlaconform.scheduling.network.descriptors import CLOSED, find, inode_of
from tlaconform.scheduling.network.endpoints import ERROR, HUNG_UP, Endpoint
from tlaconform.scheduling.network.host import Host
from tlaconform.scheduling.outside import poll

_TRIES_OF_A_SPIN = 50
UNASKED = ERROR | HUNG_UP
"""The events that `poll` always reports."""


class Watch:
    """Descriptors, each with the events of `poll` that matter. Results keep their order."""

    def __init__(self, host: Host, masks: dict[int, int], unasked: int = UNASKED) -> None:
        self._host, self._masks, self._unasked = host, masks, unasked
        self.simulated: list[tuple[int, Endpoint, int]] = []
        self.real: list[int] = []
        """Those that are not simulated at all."""
        self._poll: Any = None
        for descriptor, mask in masks.items():
            if found := find(descriptor):
                self.simulated.append((descriptor, found.endpoint, mask | unasked))
                if not found.endpoint.is_also_real:
                    continue
            else:
                self.real.append(descriptor)
            self._poll = self._poll or select.poll()
            self._poll.register(descriptor, mask)

    def is_ready(self) -> bool:
        """It is also if a socket has become real, since it then takes a new `Watch`."""
        for _, endpoint, mask in self.simulated:
            if endpoint.events() & mask or endpoint.is_real:
                return True
        return bool(self._poll and self.real_events())

    def events(self) -> list[tuple[int, int]]:
        found = self.real_events() if self._poll else {}
        for descriptor, endpoint, mask in self.simulated:
            if not endpoint.is_real and (events := endpoint.events() & mask):
                found[descriptor] = found.get(descriptor, 0) | events
        return [(number, found[number]) for number in self._masks if number in found]

    def real_events(self) -> dict[int, int]:
        events = real.poll(self._poll, 0) if self._poll else ()
        return {
            descriptor: happened
            for descriptor, happened in events
            if happened & (self._masks[descriptor] | self._unasked | ~UNASKED)
        }

    @property
    def is_stale(self) -> bool:
        return any(endpoint.is_real for _, endpoint, _ in self.simulated)

    @property
    def strangers(self) -> list[int]:
        """Those at which something may arrive from outside the process."""
        talking = [number for number, endpoint, _ in self.simulated if endpoint.has_real_peers]
        return talking + strangers_among(self._host, self.real)

    def note_use(self, actor: Actor) -> None:
        for _, endpoint, _ in self.simulated:
            self._host.note_use(actor, endpoint, Access.READ)


def strangers_among(host: Host, descriptors: Iterable[int]) -> list[int]:
    """The real descriptors that are open, and no end of a pipe within the process."""
    own = {} if host.has_run_a_program else host.own_pipes
    return [number for number in descriptors if inode_of(number) not in (own.get(number), CLOSED)]


def wait_until(is_ready: Callable[[], bool], timeout: float | None, *, is_outside: bool) -> bool:
    """The result is False after a time-out."""
    if (actor := current_actor()) is None:
        return poll(is_ready, float("inf") if timeout is None else timeout)
    reason: Reason = "listens" if is_outside else "waits"
    if is_outside:
        actor.scheduler.conversations.settle()
        if is_ready():
            return True
    return actor.scheduler.wait(actor, is_ready, timeout, reason)


def note_try() -> None:
    """A call has come back without a wait and may be repeated at once, as in a busy loop."""
    if actor := current_actor():
        actor.tries += 1
        if actor.tries >= _TRIES_OF_A_SPIN:
            actor.tries = 0
            actor.scheduler.spin(actor, sys._getframe(1))
