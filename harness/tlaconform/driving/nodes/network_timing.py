"""When time passes for nodes that have a network.

A protocol lives by the order of its timers, such as that of a heartbeat and an election. So time
goes from each timer to the next, and only a node that does nothing but tick may be a little late.
"""

from __future__ import annotations

from tlaconform.driving.nodes.timing import HORIZON, Timing
from tlaconform.scheduling.nodes import Status
from tlaconform.worlds.events import Scene, TimePasses

_LATENESS = 0.25
"""By what share of the time since anything happened such a node may be late."""
_QUIET_ROUNDS, _QUIET_ROUNDS_OF_A_LOOK_AHEAD = 50, 400
"""Once a node has had so many in which nothing changes, the faults end, or else the run does."""


class NetworkTiming(Timing):
    _busy_at = 0.0
    """When some node last did more than tick."""

    def note_turn(self, node: int, effect: str, status: Status, shows_change: bool) -> bool:
        self._busy_at = status.now if effect else self._busy_at
        return super().note_turn(node, effect, status, shows_change)

    def next_jump(
        self, scene: Scene, *, looks_ahead: bool, is_at_an_end: bool
    ) -> TimePasses | None:
        now, paces, timers = scene.now, self._paces, self._timers(scene)
        change = scene.network.next_change(now)
        if not timers and change is None:
            return None
        most_rounds = _QUIET_ROUNDS_OF_A_LOOK_AHEAD if looks_ahead else _QUIET_ROUNDS
        held = [node for node in timers if paces[node].held_for in ("down", "stall")]
        if max(pace.quiet_rounds for pace in paces) >= most_rounds:
            return self._end_faults(held, now) if held or change is not None else None
        ticking = {n for n in timers if n not in held and paces[n].only_ticks}
        quiet = now - max(self._busy_at, self._quiet_since)
        others = [due for node, due in timers.items() if node not in ticking]
        others += [change] if change is not None else []
        if quiet >= HORIZON and not others:
            return None
        lateness = quiet * _LATENESS * (self.stall_seconds > 0 and not self._is_real)
        until = min([*others, *(max(timers[node], now + lateness) for node in ticking)])
        stalled = tuple(node for node in held if paces[node].held_for == "stall")
        for node in stalled:
            paces[node].has_time_passed = True
        self.stall_seconds -= (until - now) * bool(stalled)
        return TimePasses(until, stalled)

    def _end_faults(self, held: list[int], now: float) -> TimePasses:
        """To wait for their end would take the rest of the run's turns, heartbeat by heartbeat."""
        for node in held:
            self._paces[node].held_until = now
        for pace in self._paces:
            pace.quiet_rounds = 0
        return TimePasses(now, ends_delays=True)
