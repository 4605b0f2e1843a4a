"""Picking the faults and the switches of a run of nodes at random."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from random import Random

from tlaconform.driving.nodes.scheduled_run import Faults, Limits, Opening, ScheduledRun
from tlaconform.driving.nodes.schedules import Decision, Kind
from tlaconform.driving.nodes.sites import Activity, Aims, Sites
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.driving.nodes.weather import Weather
from tlaconform.worlds.events import Event
from tlaconform.worlds.network import Flight

_SWITCH_RATES = (0.5, 0.25, 0.1, 0.03, 0, 0)
_LEAST_RATE_OF_THREADS = 0.1
_AIMED_SWITCHES = (0, 1, 2, 3)
_CRASHES_AND_STALLS = (*[(1, 0), (0, 1)] * 3, (0, 0), (2, 0), (2, 0), (3, 0), (1, 1), (2, 2))
"""Each run draws from these how many of each it may have."""
_SHARE_OF_LATE_CRASHES = 0.3
_SECONDS_DOWN = (0, 0, 0, 0.5, 20, 1000)
_SHARES_OF_A_STALL = (1, 1, 1, 0.5, 0.03)
"""Of the seconds that are left for stalls."""


class RandomRun(ScheduledRun):
    """Follows an opening, and then decides at random."""

    def __init__(
        self,
        state: int,
        opening: Opening,
        faults: Faults,
        limits: Limits,
        random: Random,
        sites: Sites,
        *,
        has_network: bool,
    ) -> None:
        limits = limits._replace(turns=limits.turns + opening.turns)
        super().__init__(state, opening.schedule, faults, limits)
        self._random, self._planned_turns, self._sites = random, opening.turns, sites
        self._weather = weather = Weather(faults, random, sites) if has_network else None
        self._switch_rate = weather.switch_rate if weather else random.choice(_SWITCH_RATES)
        counts = weather.counts if weather else _counts_beside_a_store(faults, random)
        self._aims = Aims(sites, counts, random)
        self.start.spare_nodes += counts["crash"]
        self._standing: tuple[object, tuple[Hashable, float]] = None, (None, 0)
        """A node's status, with its site and the weight of that."""
        self._changed_at: float | None = None
        """When the nodes have last shown a change, until a fault holds anything up."""

    def events(self, referee: Watcher) -> Iterator[Event]:
        self._changed_at = referee.scene.now
        yield from super().events(referee)

    def _decide(
        self, node: int, referee: Watcher, options: int, has_rivals: bool
    ) -> Decision | None:
        if self.length < self._planned_turns:
            return super()._decide(node, referee, options, has_rivals)
        if node == self._released:
            return None
        random, place = self._random, (node, self._turns[node])
        if crash := self._crash_if_due("late crash", _SHARE_OF_LATE_CRASHES, node, referee):
            return crash
        if self._timing.stall_seconds > 0 and self._is_due("stall", node, referee):
            self._aims.taken("stall")
            seconds = round(self._timing.stall_seconds * random.choice(_SHARES_OF_A_STALL), 3)
            return Decision(*place, "stall", self._lasting(seconds))
        if has_rivals and self._is_due("switch", node, referee):
            self._aims.taken("switch")
            return Decision(*place, "switch")
        if has_rivals and random.random() < self._switch_rate:
            return Decision(*place, "switch")
        if options > 1 and random.random() < max(self._switch_rate, _LEAST_RATE_OF_THREADS):
            return Decision(*place, "thread", amount=random.randrange(1, options))
        return None

    def _crash_at_once(self, node: int, referee: Watcher) -> Decision | None:
        if self.length < self._planned_turns:
            return super()._crash_at_once(node, referee)
        return self._crash_if_due("crash", 1, node, referee)

    def _partition_at_once(self, node: int, referee: Watcher) -> Decision | None:
        if self._weather:
            self._note_spans(node, referee)
        if self.length < self._planned_turns:
            return super()._partition_at_once(node, referee)
        if not (self._weather and self._is_due("partition", node, referee)):
            return None
        self._aims.taken("partition")
        side, seconds = self._weather.partition(node, len(referee.scene.nodes))
        return Decision(node, self._turns[node], "partition", seconds, side)

    def _fate(self, flight: Flight, referee: Watcher) -> Decision | None:
        if self.length < self._planned_turns or not self._weather:
            return super()._fate(flight, referee)
        return self._weather.fate(flight, self._has_just_changed(flight.sender))

    def _note_spans(self, node: int, referee: Watcher) -> None:
        """The code goes by its timers, and by how long it takes to act unless it is disturbed."""
        status, now = referee.scene.nodes[node], referee.scene.now
        if status and status.deadline is not None:
            self._sites.note_span(status.deadline - now)
        if any(decision.seconds for decision in self._taken[-1:]):
            self._changed_at = None
        if self._changed_at is not None and self._has_just_changed(node):
            self._sites.note_span(now - self._changed_at)
            self._changed_at = now

    def _lasting(self, seconds: float) -> float:
        """How long a fault lasts that would last so long without a network."""
        return self._sites.some_seconds(self._random) if self._weather and seconds else seconds

    def _crash_if_due(
        self, kind: Kind, share: float, node: int, referee: Watcher
    ) -> Decision | None:
        is_due = self._is_due("crash", node, referee, share) and self._is_mortal(node, referee)
        if not (is_due and referee.may_crash(node)):
            return None
        self._aims.taken("crash")
        longest = 1 if referee.scene.keeps_real_time else math.inf
        seconds = min(self._lasting(self._random.choice(_SECONDS_DOWN)), longest)
        return Decision(node, self._turns[node], kind, seconds)

    def _is_due(self, fault: str, node: int, referee: Watcher, share: float = 1) -> bool:
        if (status := referee.scene.nodes[node]) is None:
            return False
        if status is not self._standing[0]:
            activity: Activity = "has lately written" if self._has_written.get(node) else "idle"
            site = referee.site_of(node)
            activity = "has just shown a change" if self._has_just_changed(node) else activity
            self._standing = status, (site, self._sites.note(site, status, activity))
        return self._aims.is_due(fault, *self._standing[1], share)

    def _has_just_changed(self, node: int | None) -> bool:
        return node is not None and self._last_change.get(node) == self._turns[node]


def _counts_beside_a_store(faults: Faults, random: Random) -> dict[str, int]:
    """How many aimed faults and switches a run without a network may have."""
    switches, (crashes, stalls) = random.choice(_AIMED_SWITCHES), random.choice(_CRASHES_AND_STALLS)
    if not (faults.mortal and faults.most_crashes):
        crashes, stalls = 0, stalls or crashes // 2
    elif not faults.stall_seconds:
        crashes, stalls = crashes or stalls, 0
    return {"crash": crashes, "stall": stalls, "switch": switches}
