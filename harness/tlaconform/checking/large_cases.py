"""Keeping large generated cases from being held against code that is only slow on them."""

from __future__ import annotations

import time
import traceback
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from types import FrameType

from tlaconform.garbage import collector_paused
from tlaconform.traces.evaluation import SEVERAL_PLACES, Arguments

_QUICK_SECONDS = 0.05
"""Of the processor's time, which the load on the machine hardly changes."""
_SLOWDOWN = 4
_ENDLESS = 100
"""A recursion that has made the same call so many times does not end."""


class TooCostly(Exception):
    """A large case is more than the function can take, which is no fault."""


class CostLimit:
    """Ends the growth of a number or a size where it becomes costly for one function.

    `large` has the cases that `generation/extremes.py` has made, each with the dimension in which
    it has grown. They come in the order of their magnitude, after all other cases.
    """

    def __init__(self, large: Mapping[Arguments, int]) -> None:
        self._large = large
        self._limit = _QUICK_SECONDS
        self._ended: set[int] = set()

    @contextmanager
    def timing(self, args: Arguments) -> Iterator[None]:
        """The block compares the code on this case, unless a smaller one was costly already."""
        if self._large.get(args) in self._ended:
            raise TooCostly
        try:
            with collector_paused():
                started = time.thread_time()
                yield
                spent = time.thread_time() - started
        except TooCostly:
            self._end(args)
            raise
        if args not in self._large:
            self._limit = max(self._limit, _SLOWDOWN * min(spent, _QUICK_SECONDS))
        elif spent > self._limit:
            self._end(args)

    def _end(self, args: Arguments) -> None:
        self._ended |= {self._large[args], SEVERAL_PLACES}


def is_exhaustion(error: BaseException) -> bool:
    """Whether the code has run out of memory, or out of stack in a recursion that would end."""
    if not isinstance(error, RecursionError):
        return isinstance(error, MemoryError)
    calls = Counter(_call_in(frame) for frame, _ in traceback.walk_tb(error.__traceback__))
    return all(call is None or count < _ENDLESS for call, count in calls.items())


def _call_in(frame: FrameType) -> Hashable:
    """The function and its arguments; None if it may make progress in something else."""
    code = frame.f_code
    names = (name for name in code.co_varnames[: code.co_argcount] if name not in ("self", "cls"))
    args = tuple(frame.f_locals.get(name) for name in names)
    is_plain = args and not code.co_freevars and all(type(arg) in (int, str) for arg in args)
    return (code, args) if is_plain else None
