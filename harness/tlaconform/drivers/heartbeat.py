"""Where the user's code is, in memory that another process can read if it hangs or dies."""

from __future__ import annotations

import os
from array import array
from collections.abc import MutableSequence
from weakref import WeakSet

MAKING, CLOSING, IMPORTING, IDLE = -1, -2, -3, -4
"""What the code is doing when it is not in a call or a case."""
STEP_TIMEOUT = 60.0
"""For how many seconds the heartbeat may stand still, unless the user says otherwise."""


class Heartbeat:
    """Counts the calls into the code, and holds the last one's state and call.

    For an operator it holds the numbers of the operator and of the case instead.
    """

    __slots__ = ("__weakref__", "_cells")

    def __init__(self, cells: MutableSequence[int] | None = None) -> None:
        self._cells = array("q", [0, 0, IDLE]) if cells is None else cells
        _heartbeats.add(self)

    def beat(self, where: int, what: int) -> None:
        cells = self._cells
        if not cells:
            os._exit(0)
        cells[0] += 1
        cells[1] = where
        cells[2] = what

    def rest(self) -> None:
        """Say that the code is not running, so that no time-out applies."""
        self.beat(0, IDLE)

    @property
    def count(self) -> int:
        return self._cells[0]

    @property
    def where(self) -> int:
        return self._cells[1]

    @property
    def what(self) -> int:
        return self._cells[2]

    def after_fork(self) -> None:
        """If the code has forked in a step, end the copy as soon as it comes back to the check."""
        if self._cells and self.what != IDLE:
            self._cells = []


def _after_fork() -> None:
    for heartbeat in _heartbeats:
        heartbeat.after_fork()


_heartbeats: WeakSet[Heartbeat] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
