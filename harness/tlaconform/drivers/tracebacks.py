"""Exceptions of the user's code, without the frames that are ours."""

from __future__ import annotations

import os
import pickle
import re
import traceback
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import Location

_OURS = (
    str(Path(__file__).parent.parent) + os.sep,
    "<frozen ",
    *(
        os.path.join(os.path.dirname(os.__file__), package, "")
        for package in ("asyncio", "importlib")
    ),
)
_NO_TRIO = re.compile("async context|bad yield")
_REPORT = "_tlaconform_report"
_SHOWN_FRAMES = 25
_SHOWN_CHARACTERS = 2000


class Report(NamedTuple):
    """An exception as it crosses from a child process, since few of them survive pickling."""

    pickled_class: bytes
    """Empty if the class has no name by which to import it."""
    name: str
    description: str
    traceback: str
    origin: Location | None

    @classmethod
    def of(cls, error: BaseException) -> Report:
        pickled = b""
        with suppress(Exception):
            pickled = pickle.dumps(type(error))
        return cls(pickled, type(error).__name__, describe(error), cut(error), origin(error))

    def stand_in(self) -> BaseException:
        """An exception of the same class if that can be had, of which this module tells as much."""
        try:
            kind = pickle.loads(self.pickled_class)
            error: BaseException = kind.__new__(kind)
        except Exception:
            error = type(self.name, (Exception,), {})()
        error.args = (self.description.partition(": ")[2],)
        vars(error).update({_REPORT: self, "__notes__": [self.traceback]})
        return error


def _report_in(error: BaseException) -> Report | None:
    return vars(error).get(_REPORT)


def users_frames(frames: Iterable[traceback.FrameSummary]) -> traceback.StackSummary:
    kept = [frame for frame in frames if not frame.filename.startswith(_OURS)]
    return traceback.StackSummary.from_list(kept[-_SHOWN_FRAMES:])


def describe(error: BaseException) -> str:
    """Its type and message."""
    if report := _report_in(error):
        return report.description
    try:
        message = str(error)
    except Exception:
        message = ""
    return ": ".join(filter(None, [type(error).__name__, message[:_SHOWN_CHARACTERS]]))


def cut(error: BaseException) -> str:
    """Its traceback, and those of its causes."""
    if report := _report_in(error):
        return report.traceback
    whole = traceback.TracebackException.from_exception(error)
    parts = [whole]
    for part in parts:
        part.stack = users_frames(part.stack)
        parts += filter(None, [part.__cause__, part.__context__, *(part.exceptions or ())])
    lines = "".join(whole.format()).splitlines()
    return "\n".join(line[:_SHOWN_CHARACTERS] for line in lines)


def is_from_missing_trio(error: BaseException) -> bool:
    """Whether code for trio has raised this because it was awaited in asyncio's loop."""
    if not isinstance(error, RuntimeError):
        return False
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    is_in_trio = any(str(frame.f_globals.get("__name__")).startswith("trio.") for frame in frames)
    return is_in_trio and bool(_NO_TRIO.search(str(error)))


def origin(error: BaseException, *, is_outermost: bool = False) -> Location | None:
    """The line of the user's that raised it, or else the first one that led there."""
    if report := _report_in(error):
        return report.origin
    if isinstance(error, SyntaxError) and error.filename:
        text = (error.text or "").rstrip()
        return Location(error.filename, error.lineno or 0, error.offset or 0, text)
    frames = users_frames(traceback.extract_tb(error.__traceback__))
    for frame in frames if is_outermost else reversed(frames):
        return Location(frame.filename, frame.lineno or 0, excerpt=frame.line or "")
    return None
