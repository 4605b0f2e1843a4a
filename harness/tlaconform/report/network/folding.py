"""Fewer rows for a long run: the events that tell most, and folds in place of the others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from tlaconform.report.document import NetworkEvent, Packet, Weight
from tlaconform.report.network.events import FATES
from tlaconform.report.text import counted
from tlaconform.report.when_and_where import duration

_LAST_EVENTS = 6
"""So many at the end of a run are shown, whatever their weight."""
_LONGEST_ROUTINE = 6
"""A longer stretch of routine events is folded even if there is room for it."""


class Fold(NamedTuple):
    """Events in a row that are left out."""

    events: Sequence[NetworkEvent]

    @property
    def is_routine(self) -> bool:
        return all(event.weight < Weight.CHANGE for event in self.events)

    @property
    def seconds(self) -> float:
        return self.events[-1].time - self.events[0].time

    def contents(self, packets: Mapping[int, Packet]) -> str:
        """Such as `40 messages (3 lost), 12 timers`."""
        numbers = {n for event in self.events for n in event.packets if packets[n].is_message}
        steps = sum(len(event.steps) for event in self.events)
        counts = {
            "message": len(numbers),
            "timer": sum(event.kind == "wakes" for event in self.events),
            "step": steps,
            "change": 0 if steps else sum(bool(event.shows) for event in self.events),
        }
        parts = [counted(count, noun) for noun, count in counts.items() if count]
        fates = [
            f"{len(befallen):,} {fate}"
            for kind, fate in FATES.items()
            if (befallen := numbers & {n for e in self.events if e.kind == kind for n in e.packets})
        ]
        if fates:
            parts[0] += f" ({', '.join(fates)})"
        return ", ".join(parts) or counted(len(self.events), "event")

    def summary(self, packets: Mapping[int, Packet]) -> str:
        span = f" in {duration(self.seconds)}" if self.seconds else ""
        return f"{self.contents(packets)}{span}"


def folded(events: Sequence[NetworkEvent], most: int) -> list[NetworkEvent | Fold]:
    """At most so many events, the heaviest and then the latest; but all faults, and the end."""
    ending = range(len(events))[-_LAST_EVENTS:]
    kept = {at for at, event in enumerate(events) if event.weight is Weight.FAULT or at in ending}
    others = sorted(set(_worth_a_row(events)) - kept, key=lambda at: (-events[at].weight, -at))
    kept.update(others[: max(0, most - len(kept))])
    rows: list[NetworkEvent | Fold] = []
    for is_kept, positions in groupby(range(len(events)), kept.__contains__):
        stretch = [events[at] for at in positions]
        rows += stretch if is_kept else [Fold(stretch)]
    return rows


def _worth_a_row(events: Sequence[NetworkEvent]) -> Iterator[int]:
    """The positions of all events but those in long stretches of routine."""
    for weight, group in groupby(range(len(events)), lambda at: events[at].weight):
        stretch = [*group]
        if weight > Weight.ROUTINE or len(stretch) <= _LONGEST_ROUTINE:
            yield from stretch
