"""Failures that show only as an object goes: in `__del__`, and a coroutine that never ran."""

from __future__ import annotations

import dis
import gc
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import CoroutineType, FrameType, TracebackType
from typing import Any

from tlaconform.drivers import tracebacks
from tlaconform.drivers.replacing import replaced
from tlaconform.drivers.sources import is_users_file

_COLLECTIONS = 100
"""The ends of so many drivers are followed by a collection of the youngest objects."""
_DISCARDS = ("POP_TOP", "POP_JUMP", "TO_BOOL", "UNARY_NOT")
"""The instructions that drop a value unused, or use only its truth."""


class Finalizers:
    """Passes such failures of the code to `note`, and leaves those of others as they are."""

    def __init__(self, note: Callable[[BaseException], None]) -> None:
        self._note, self._collections_left = note, _COLLECTIONS
        self.is_collecting = self._wants_full_collection = False
        self._may_have_older_garbage = True
        """The collector may still come upon what another test has left."""

    @contextmanager
    def watching(self, is_in_code: Callable[[], bool]) -> Iterator[None]:
        report, warn = sys.unraisablehook, vars(warnings)["_warn_unawaited_coroutine"]
        self._may_have_older_garbage = True

        def on_unraisable(raised: sys.UnraisableHookArgs) -> None:
            error = raised.exc_value
            if not (error and is_fault(error, raised.object) and is_in_code()):
                report(raised)
            elif self.is_collecting and self._may_have_older_garbage:
                self._wants_full_collection = True
                report(raised)
            else:
                error.add_note("Python could not raise this, as in `__del__`.")
                self._note(error)

        def on_unawaited(coroutine: CoroutineType[Any, Any, Any]) -> None:
            frame = sys._getframe().f_back
            if frame and _discards(frame, coroutine) and is_in_code():
                error = RuntimeWarning(f"coroutine '{coroutine.__qualname__}' was never awaited")
                place = TracebackType(None, frame, frame.f_lasti, frame.f_lineno)
                self._note(error.with_traceback(place))
            else:
                warn(coroutine)

        with ExitStack() as stack:
            stack.enter_context(replaced(sys, "unraisablehook", on_unraisable))
            stack.enter_context(replaced(warnings, "_warn_unawaited_coroutine", on_unawaited))
            gc.callbacks.append(self._on_collection)
            stack.callback(gc.callbacks.remove, self._on_collection)
            yield

    def collect(self) -> None:
        """A driver has ended. Have the cycles go that it has left, so that it answers for them."""
        if self._wants_full_collection:
            gc.collect()
            self._wants_full_collection = self._may_have_older_garbage = False
        elif self._collections_left:
            self._collections_left -= 1
            gc.collect(0)

    def _on_collection(self, phase: str, info: dict[str, int]) -> None:
        self.is_collecting = phase == "start"


def is_fault(error: BaseException, source: object = None) -> bool:
    """A coroutine that the check has given up may fail as it goes, and so may asyncio itself."""
    if isinstance(error, Warning) or not isinstance(error, Exception):
        return False
    return not isinstance(source, CoroutineType) and tracebacks.origin(error) is not None


def _discards(frame: FrameType, coroutine: CoroutineType[Any, Any, Any]) -> bool:
    """Whether a line of the user's has called an `async` function, and drops what that gave.

    Correct code also loses coroutines, as when it cancels a task that has not begun.
    """
    code = frame.f_code
    names = (*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars)
    is_dropped = dis.opname[code.co_code[frame.f_lasti]].startswith(_DISCARDS)
    return is_dropped and coroutine.__name__ in names and is_users_file(code.co_filename)
