"""The JVMs that rest between two specs.

Most of the time that TLC takes on a small model goes into starting Java. So a JVM whose spec is
done is kept for the next, for a minute at most, and never for longer than this process lives.
"""

from __future__ import annotations

import atexit
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from tlaconform.tlc.java import find_javas, options_in_environment
from tlaconform.tlc.jvm import Program
from tlaconform.tlc.link_process import LinkProcess


class Variants:
    """Stands for some specs that may share TLC's classes, and so load several times as fast.

    TLC orders strings by when it first met them, and its classes keep that order. So these specs
    must have their words in the same order, and must build the same strings in the constant
    definitions that TLC evaluates as it loads them.
    """


class Kinship(NamedTuple):
    """Which specs one is a variant of."""

    variants: object
    """Equal for all of them."""
    shares_classes: bool
    """Whether it may take TLC's classes from such a spec. Any spec may leave them to one."""


class _Resting(NamedTuple):
    process: LinkProcess
    setup: object
    """All that it was started with, but for `is_long`."""
    is_long: bool
    variants: object
    """Those that its last spec is one of."""


_resting: list[_Resting] = []
_disowned: list[_Resting] = []
"""In a fork, those of the parent. They are kept, since their finalizers would remove its files."""
_lock = threading.Lock()


@contextmanager
def borrowed_jvm(
    program: Program, timeout: float, kinship: Kinship | None
) -> Iterator[LinkProcess]:
    """A JVM with the program's files, which no other spec has left a trace in.

    Any number of threads may borrow one. There are never more JVMs than were in use at once.
    """
    java = next(find_javas(), None)
    setup = program.tlc, program.properties, java, options_in_environment(), tempfile.gettempdir()
    with ExitStack() as ending:
        kept = _woken(program, setup, timeout, kinship) if program.is_reusable else None
        kept = kept or _Resting(LinkProcess(program, timeout), setup, program.is_long, None)
        ending.callback(kept.process.end)
        is_interrupted = False
        try:
            yield kept.process
        except BaseException as error:
            is_interrupted = not isinstance(error, Exception)
            raise
        finally:
            if program.is_reusable and not is_interrupted and kept.process.rest():
                with _lock:
                    _resting.append(kept._replace(variants=kinship and kinship.variants))
                ending.pop_all()


@atexit.register
def end_resting_jvms() -> None:
    with _lock, ExitStack() as ending:
        while _resting:
            ending.callback(_resting.pop().process.end)


def _woken(
    program: Program, setup: object, timeout: float, kinship: Kinship | None
) -> _Resting | None:
    """The JVM that has rested least, if it fits. One that is set up for long runs fits any."""
    with _lock:
        if not _resting:
            return None
        kept = _resting.pop()
    with ExitStack() as ending:
        ending.callback(kept.process.end)
        fits = kept.setup == setup and (kept.is_long or not program.is_long)
        is_variant = kinship == Kinship(kept.variants, shares_classes=True)
        if not (fits and kept.process.wake(program.files, timeout, is_variant=is_variant)):
            return None
        ending.pop_all()
    return kept


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    for each in _resting:
        each.process.disown()
    _disowned.extend(_resting)
    _resting.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
