"""When time passes in a run of nodes, by how much, and when the run has nothing more to show.

Time passes when no node can run. Workers poll far more often than a lease runs out, so a node
whose rounds are all alike sleeps longer and longer. That is what a slow machine could do to it, and
harms no node that only reads. For one that writes, as a heartbeat does, it counts as a stall,
unless no other node is there to miss that.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from tlaconform.scheduling.nodes import Status
from tlaconform.scheduling.timers import SAME_INSTANT
from tlaconform.worlds.events import Scene, TimePasses
from tlaconform.worlds.network import Flight

_GROWTH, _REAL_GROWTH = 7, 1
"""A jump over polls is so many times as long as nothing has changed."""
HORIZON, _REAL_HORIZON = 3600.0, 6.0
"""After so many seconds in which the nodes only poll, the run ends."""
_END_OF_A_STALL = 0.1
"""In this last share of it no poll is jumped over, so the others can act on its length."""
_LEAST_QUIET_ROUNDS, _MOST_QUIET_ROUNDS, _MOST_POLLS = 4, 60, 10
"""A run ends once each node has had the first of these, and some node one of the others."""
_ROUNDS_WITHOUT_EFFECTS = 8
"""A node that merely sleeps so often in a row is idle, and not at work."""
_TURNS_OF_A_SPIN, _SECONDS_OF_A_SPIN = 25, 0.001
"""A node that changes nothing in so many turns, and never waits, has polled for so long."""
_LETTERS_OF_AN_EFFECT = 12


@dataclass
class _Pace:
    """How one node has lately spent its time. A *round* is its turns between two waits."""

    effects: list[str] = field(default_factory=list)
    has_written: bool = False
    """These two are about the present round."""
    last_round: list[str] | None = None
    repeats: int = 0
    """How many rounds in a row were like the one before, and showed no change."""
    writes: bool = False
    """Whether the last round has written."""
    spins: bool = False
    """The last round has ended without a wait, and the next has yet to begin."""
    quiet_rounds: int = 0
    """How many it has had since anything changed."""
    held_until: float = 0.0
    """It gets no turn before then."""
    held_for: str = ""
    changes_left: float = math.inf
    """A stall also ends after the others have made so many changes, once some time has passed."""
    has_time_passed: bool = False

    @property
    def polls(self) -> bool:
        return self.repeats >= (1 if self.last_round else _ROUNDS_WITHOUT_EFFECTS)

    @property
    def only_ticks(self) -> bool:
        return self.polls and not self.last_round


class Timing:
    """Follows one run. `stall_seconds` is for how long it may still hold nodes up."""

    def __init__(self, scene: Scene, stall_seconds: float) -> None:
        self._paces = [_Pace() for _ in scene.nodes]
        self._quiet_since, self._is_real = scene.now, scene.keeps_real_time
        self.stall_seconds = min(stall_seconds, _REAL_HORIZON) if self._is_real else stall_seconds

    def can_run(self, node: int, scene: Scene) -> bool:
        status, pace = scene.nodes[node], self._paces[node]
        if pace.held_for == "stall" and any(e and e.waits_for == "a lock" for e in scene.nodes):
            pace.held_until = 0  # else our stall would make that wait time out
        if pace.held_until > scene.now + SAME_INSTANT:
            return False
        pace.held_for = ""
        return status is None or _is_ready(status, scene.now) or bool(arrivals(node, scene))

    def spins(self, node: int) -> bool:
        """Whether a node's last round has ended without a wait."""
        return self._paces[node].spins

    def hold(self, node: int, until: float, why: str, changes: int = 0) -> None:
        """Keep a node from its turn: for a `stall`, for a `spin`, or while it is `down`."""
        pace = self._paces[node]
        pace.held_until, pace.held_for, pace.changes_left = until, why, changes or math.inf
        pace.has_time_passed = False

    def long_stalled(self) -> list[int]:
        """The nodes in whose present stall some time has passed."""
        paces = enumerate(self._paces)
        return [node for node, pace in paces if pace.held_for == "stall" and pace.has_time_passed]

    def note_change(self, now: float) -> list[int]:
        """The nodes show something new, or one was killed. Gives those whose stall that ends."""
        self._quiet_since, released = now, []
        for node, pace in enumerate(self._paces):
            pace.quiet_rounds, pace.changes_left = 0, pace.changes_left - pace.has_time_passed
            if pace.changes_left <= 0 and pace.held_for:
                pace.held_until, pace.changes_left = 0, math.inf
                released.append(node)
        return released

    def note_crash(self, node: int, now: float, seconds: float) -> None:
        self._paces[node] = _Pace()
        self.note_change(now)
        self.hold(node, now + seconds, "down")

    def note_turn(self, node: int, effect: str, status: Status, shows_change: bool) -> bool:
        """Take in a turn, and say whether it has ended a round."""
        pace = self._paces[node]
        pace.effects += [effect[:_LETTERS_OF_AN_EFFECT]] * bool(effect)
        pace.has_written |= status.has_changed
        if shows_change:
            pace.effects, pace.last_round, pace.repeats = ["a change"], None, 0
        pace.spins = bool(status.pending) and len(pace.effects) >= _TURNS_OF_A_SPIN
        if status.pending and not pace.spins:
            return False
        effects = sorted(set(pace.effects))
        is_alike = effects == pace.last_round and status.waits_for != "a lock"
        pace.repeats = pace.repeats + 1 if is_alike else 0
        pace.last_round, pace.writes = effects, pace.has_written
        pace.effects, pace.has_written, pace.quiet_rounds = [], False, pace.quiet_rounds + 1
        if status.pending and not pace.writes:
            self.hold(node, status.now + _SECONDS_OF_A_SPIN, "spin")
        return True

    def next_jump(
        self, scene: Scene, *, looks_ahead: bool, is_at_an_end: bool
    ) -> TimePasses | None:
        """No node can run. None ends the run: soon after all poll, unless it `looks_ahead`."""
        now, paces = scene.now, self._paces
        timers = self._timers(scene)
        polls = {n for n in timers if paces[n].polls and paces[n].held_for in ("", "spin")}
        quiet, horizon = now - self._quiet_since, _REAL_HORIZON if self._is_real else HORIZON
        has_polled = polls == timers.keys() and all(paces[n].quiet_rounds for n in polls)
        if not timers or (has_polled and (quiet >= horizon or (is_at_an_end and not looks_ahead))):
            return None
        most_rounds = _MOST_POLLS if has_polled and not looks_ahead else _MOST_QUIET_ROUNDS
        down = [node for node in timers if paces[node].held_for == "down"]
        rounds = [paces[node].quiet_rounds for node in timers if node not in down]
        if rounds and min(rounds) >= _LEAST_QUIET_ROUNDS and max(rounds) >= most_rounds:
            if not down:
                return None
            if any(paces[node].writes for node in polls):  # time could pass only poll by poll
                paces[down[0]].held_until = now
                return TimePasses(now)
        first = min(timers.values())
        if self._is_real and first - now > 2 * horizon:
            return None
        until = min(now + quiet * (_REAL_GROWTH if self._is_real else _GROWTH), now + horizon)
        until = min([until, *(due for node, due in timers.items() if node not in polls)])
        stalled = [node for node in timers if paces[node].held_for == "stall"]
        for node in stalled:
            paces[node].has_time_passed = True
            until = min(until, timers[node] - self.stall_seconds * _END_OF_A_STALL)
        beating = sorted(node for node in polls if paces[node].writes and len(timers) > 1)
        for node in beating:
            until = min(until, timers[node] + self.stall_seconds / 2)
        until = max(first, until)
        late = [n for n in beating if timers[n] + SAME_INSTANT < until]
        if stalled or late:
            self.stall_seconds -= until - (now if stalled else min(map(timers.__getitem__, late)))
        return TimePasses(until, tuple(sorted(stalled + late)))

    def _timers(self, scene: Scene) -> dict[int, float]:
        """By node, when it can next run."""
        dues = map(self._due, self._paces, scene.nodes)
        return {node: due for node, due in enumerate(dues) if due is not None}

    def _due(self, pace: _Pace, status: Status | None) -> float | None:
        if pace.held_for:
            return pace.held_until
        return status.deadline if status and not status.has_ended else None


def is_due(status: Status, now: float) -> bool:
    """Whether a node can go on from one of its waits."""
    return status.is_woken or (
        status.deadline is not None and status.deadline <= now + SAME_INSTANT
    )


def arrivals(node: int, scene: Scene) -> list[Flight]:
    """The packets that can reach a node now. None can while C code holds one of its locks."""
    status = scene.nodes[node]
    if not scene.network.flights or status is None or status.has_ended:
        return []
    is_in_c = any(each.effect.is_inside_c for each in status.pending)
    return [] if is_in_c else scene.network.arrivals(node, scene.now)


def _is_ready(status: Status, now: float) -> bool:
    return not status.has_ended and (bool(status.pending) or is_due(status, now))
