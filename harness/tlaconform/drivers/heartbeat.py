"""Where the user's code is, in memory that another process can read if it hangs or dies."""

from __future__ import annotations

from array import array
from collections.abc import MutableSequence

MAKING, CLOSING, IMPORTING, IDLE = -1, -2, -3, -4
"""What the code is doing when it is not in a call or a case."""


class Heartbeat:
    """Counts the calls into the code, and holds the last one's state and call.

    For an operator it holds the numbers of the operator and of the case instead.
    """

    __slots__ = ("_cells",)

    def __init__(self, cells: MutableSequence[int] | None = None) -> None:
        self._cells = array("q", [0, 0, IDLE]) if cells is None else cells

    def beat(self, where: int, what: int) -> None:
        cells = self._cells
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
