"""Ways in which a call of the code goes wrong, other than by raising an exception of its own."""

from __future__ import annotations

import signal
from contextlib import suppress

from tlaconform.errors import Location, TlaconformError

UNAWAITABLE = -1
"""Among the numbers of failed tasks, a thread or a callback. No later step can take its failure."""


class Unreadable(TlaconformError):
    """What the code did cannot be compared. That is no disagreement."""


def refusal_of_trio(location: Location | None) -> Unreadable:
    return Unreadable(
        "the code is written for trio, and only asyncio is supported",
        location=location,
        fix="if it uses anyio, let it run on asyncio; or call trio.run in a plain method of the"
        " driver, and check it without `blocks`, `clients` and `concurrent`",
    )


def process_ending(exit_code: int) -> str:
    """How a process has ended, by an exit code that is negative for a signal."""
    with suppress(ValueError):
        return f"killed by {signal.Signals(-exit_code).name}"
    return f"exit code {exit_code}"


class StillWaiting(BaseException):
    """Ends the wait for a coroutine that cannot go on. That stays in the loop, as a task."""

    def __init__(self, coroutine: object) -> None:
        self.coroutine = coroutine
