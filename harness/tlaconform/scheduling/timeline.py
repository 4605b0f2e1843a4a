"""What the threads or tasks of one run did, in the order in which they did it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Happening = Literal[
    "calls",
    "takes",
    "returns",
    "raises",
    "is preempted",
    "waits",
    "sleeps",
    "spins",
    "listens",
    "pauses",
    "goes on",
    "times out",
    "lets a timer fire",
    "is cancelled",
    "ends cancelled",
    "still waits",
]
LOOP = "the loop"
"""The name of the thread that runs the event loop."""
_ROUTINE = ("waits", "sleeps", "spins", "listens", "goes on", "times out")
_MOST_ROUNDS = 3


class Place(NamedTuple):
    """A line of Python source."""

    file: str = ""
    line: int = 0


class Entry(NamedTuple):
    """One entry of a timeline."""

    thread: str
    """The name of the thread or the task."""
    what: Happening
    place: Place = Place()
    text: str = ""
    """The call, its result or its exception."""


def condensed(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """A timeline for reading, without the event loop's own waits and most rounds of a poll."""
    kept: list[Entry] = []
    rounds: dict[str, Counter[Entry]] = {}
    for entry in entries:
        seen = rounds.setdefault(entry.thread, Counter())
        if entry.what in _ROUTINE:
            seen[entry] += 1
        else:
            seen.clear()
        is_loop = entry.thread == LOOP and entry.what in _ROUTINE and not entry.place.file
        is_obvious = entry.what == "goes on" and bool(kept) and kept[-1].thread == entry.thread
        if not (is_loop or is_obvious or seen[entry] > _MOST_ROUNDS):
            kept.append(entry)
    return tuple(kept)


def last_place(entries: Sequence[Entry], thread: str) -> Place:
    """The last line at which a thread is known to have been."""
    places = (
        entry.place for entry in reversed(entries) if entry.thread == thread and entry.place.file
    )
    return next(places, Place())
