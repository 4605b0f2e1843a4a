"""Keeping large generated cases from being held against code that is only slow on them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tlaconform.checking.mismatch import Mismatch
from tlaconform.garbage import collector_paused
from tlaconform.traces.evaluation import SEVERAL_PLACES, Arguments

_QUICK_SECONDS = 0.05
"""Of the processor's time, which the load on the machine hardly changes."""
_SLOWDOWN = 4
_EXHAUSTED = ("RecursionError", "MemoryError")


class CostLimit:
    """Ends the growth of a number or a size where it becomes costly for one function.

    `large` has the cases that `generation/extremes.py` has made, each with the dimension in which
    it has grown. They come in the order of their magnitude, after all other cases.
    """

    def __init__(self, large: Mapping[Arguments, int]) -> None:
        self._large = large
        self._limit = _QUICK_SECONDS
        self._ended: set[int] = set()

    def allows(self, args: Arguments) -> bool:
        return self._large.get(args) not in self._ended

    @contextmanager
    def timing(self, args: Arguments) -> Iterator[None]:
        """The block compares the code on this case."""
        with collector_paused():
            started = time.thread_time()
            yield
            spent = time.thread_time() - started
        if args not in self._large:
            self._limit = max(self._limit, _SLOWDOWN * min(spent, _QUICK_SECONDS))
        elif spent > self._limit:
            self._end(args)

    def excuses(self, args: Arguments, found: object) -> bool:
        """Whether the code has only run out of Python's stack or memory on a large case."""
        is_exhausted = isinstance(found, Mismatch) and found.exception.startswith(_EXHAUSTED)
        if is_exhausted and args in self._large:
            self._end(args)
            return True
        return False

    def _end(self, args: Arguments) -> None:
        self._ended |= {self._large[args], SEVERAL_PLACES}
