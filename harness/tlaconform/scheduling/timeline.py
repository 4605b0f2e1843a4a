"""What the threads or tasks of one run did, in the order in which they did it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tlaconform.scheduling.accesses import FILES, Effect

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
    "waits for the database",
    "sends",
    "pauses",
    "goes on",
    "times out",
    "lets a timer fire",
    "is cancelled",
    "ends cancelled",
    "still waits",
    "does",
    "starts",
    "ends",
    "is killed",
    "is stalled",
    "passes",
    "explains",
    "receives",
    "loses",
    "duplicates",
    "delays",
    "resets",
    "is cut off",
    "is joined",
    "wakes",
    "shows",
]
SPEC = "the spec"
"""The name of the lane that has the spec's steps, beside the events that they explain."""
PROCESS, SUCCESSOR = "the process", "a new process"
"""The lanes of a crash in a call."""
CLOCK = "the clock"
"""The lane in which time passes for nodes."""
THE_NETWORK = "the network"
"""The lane of what happens to a packet on its way."""
LOOP = "the loop"
"""The name of the thread that runs the event loop."""
_WAITS = ("waits", "sleeps", "spins", "listens", "waits for the database")
_ROUTINE = (*_WAITS, "goes on", "times out", "sends")
_MOST_ROUNDS = 3


class Place(NamedTuple):
    """A line of Python source."""

    file: str = ""
    line: int = 0
    is_users: bool = False
    """It is not in a library."""
    route: tuple[int, ...] = ()
    """The sites of the calls that have led there from the driver's method, this line included."""


class Entry(NamedTuple):
    """One entry of a timeline."""

    thread: str
    """The name of the thread or the task."""
    what: Happening
    place: Place = Place()
    text: str = ""
    """The call, its result or its exception; a statement; a message; or a place in a library."""
    packet: int = 0
    """The number of a packet of the simulated network, which joins its entries to one arrow."""
    peers: tuple[str, ...] = ()
    """The lane at the packet's other end, or those beyond a partition."""


@dataclass(slots=True)
class Lane:
    """A call in progress, as the threads and tasks that work for it know it."""

    name: str
    """That of the thread or task which made it. It is empty once the call has ended."""
    last_task_place: Place | None = None
    """Where it last started a task. A library may send its statement from that."""
    long_time_out: tuple[int, float] | None = None
    """The position in the timeline, and the instant, at which one of its own last ended a wait."""


LANE: ContextVar[Lane | None] = ContextVar("lane", default=None)
"""`asyncio.to_thread` and web frameworks copy it into the thread that does a call's work."""
LONG_TIME_OUT = 1.0
"""Code that waits for no more seconds than this may be polling on purpose."""


def effect_entry(lane: str, effect: Effect, place: Place) -> Entry:
    return Entry(lane, "does" if effect.location == FILES else "sends", place, effect.text)


def death_entry(lane: str, effect: Effect, place: Place) -> Entry:
    """That of a process which is killed as it is about to have an effect."""
    verb = "" if effect.location == FILES else "sends "
    return Entry(lane, "is killed", place, f"before it {verb}{effect.text}")


def condensed(entries: Sequence[Entry]) -> tuple[Entry, ...]:
    """A timeline for reading, without the waits of libraries' threads and most rounds of a poll."""
    callers = {entry.thread for entry in entries if entry.what in ("calls", "takes")}
    has_users_lines = any(entry.place.is_users for entry in entries)
    kept: list[Entry] = []
    rounds: dict[str, Counter[Entry]] = {}
    latest: dict[str, Entry] = {}
    for entry in entries:
        seen = rounds.setdefault(entry.thread, Counter())
        if entry.what in _ROUTINE:
            seen[entry] += 1
        else:
            seen.clear()
        before = latest.get(entry.thread)
        if entry.what in ("goes on", "times out"):
            has_stopped = before is not None and before.what in (*_WAITS, "is preempted", "pauses")
            is_shown = has_stopped and (entry.what == "times out" or kept[-1] is not before)
        elif entry.what in _WAITS:
            is_shown = entry.place.is_users or (entry.thread in callers and not has_users_lines)
        else:
            is_shown = True
        if is_shown and seen[entry] <= _MOST_ROUNDS:
            if before and before is kept[-1] and _was_only_for_a_helper(before, entry):
                seen[kept.pop()] -= 1
            kept.append(entry)
            latest[entry.thread] = entry
    return tuple(kept)


def without_idle_polls(entries: Sequence[Entry]) -> list[Entry]:
    """A timeline of nodes, without the rounds that repeat a node's last one and explain nothing.

    The time that passes between those is added up.
    """
    rounds: dict[str, list[int]] = {}
    last_rounds: dict[str, list[object]] = {}
    idle: set[int] = set()
    for at, entry in enumerate(entries):
        if entry.what == "shows":
            continue
        own = rounds.setdefault(entry.thread, [])
        own.append(at)
        if entry.what == "waits":
            looks: list[object] = [(entries[each].what, entries[each].place) for each in own]
            following = (each for n in own for each in entries[n + 1 : n + 2])
            is_explained = any(each.thread == SPEC or each.what == "shows" for each in following)
            if looks == last_rounds.get(entry.thread) and not is_explained:
                idle.update(own)
            last_rounds[entry.thread], rounds[entry.thread] = looks, []
    kept: list[Entry] = []
    for entry in (entry for at, entry in enumerate(entries) if at not in idle):
        own_entries = (earlier for earlier in reversed(kept) if earlier.thread == entry.thread)
        if entry.what == "passes" and kept and kept[-1].what == "passes":
            kept[-1] = entry._replace(text=repr(float(kept[-1].text) + float(entry.text)))
        elif entry.what != "is stalled" or next(own_entries, None) != entry:
            kept.append(entry)
    return kept


def _was_only_for_a_helper(wait: Entry, following: Entry) -> bool:
    """Whether a wait tells nothing: no other lane has moved, so it was for a server or a pool."""
    return wait.what == "waits" and following.what in ("waits", "sends", "returns", "is preempted")


def last_place(entries: Sequence[Entry], thread: str) -> Place:
    """The last line at which a thread is known to have been."""
    places = (
        entry.place for entry in reversed(entries) if entry.thread == thread and entry.place.file
    )
    return next(places, Place())
