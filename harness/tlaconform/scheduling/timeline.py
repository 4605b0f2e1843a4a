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


def condensed(events: Iterable[Entry]) -> tuple[Entry, ...]:
    """A timeline for reading, without the event loop's own waits and most rounds of a poll."""
    kept: list[Entry] = []
    rounds: dict[str, Counter[Entry]] = {}
    for event in events:
        seen = rounds.setdefault(event.thread, Counter())
        if event.what in _ROUTINE:
            seen[event] += 1
        else:
            seen.clear()
        is_loop = event.thread == LOOP and event.what in _ROUTINE and not event.place.file
        is_obvious = event.what == "goes on" and bool(kept) and kept[-1].thread == event.thread
        if not (is_loop or is_obvious or seen[event] > _MOST_ROUNDS):
            kept.append(event)
    return tuple(kept)


def last_place(events: Sequence[Entry], thread: str) -> Place:
    """The last line at which a thread is known to have been."""
    places = (each.place for each in reversed(events) if each.thread == thread and each.place.file)
    return next(places, Place())
