"""The virtual clock. It stands still while code runs, and jumps when all code waits.

A server keeps real time, and may let a key expire or compare a row with `now()`. So before the code
next talks to one, the jumps since the last time are waited out for real.
"""

from __future__ import annotations

from tlaconform.scheduling import real

_TICK = 1e-6


class VirtualClock:
    """Counts the seconds of `time.monotonic`. The wall clock keeps its distance from that."""

    def __init__(self) -> None:
        self.now = real.monotonic()
        self.readings = 0
        self.is_waiting_out = False
        self._wall_offset = real.wall_time() - self.now
        self._last_met: float | None = None
        """The real instant at which the code last talked to a server, if it ever has."""
        self._owed = 0.0
        """How much real time must lie between that instant and the next."""
        self.has_hidden_a_jump = False
        self._hidden = 0.0
        """How far the clock has jumped for the present driver, without any real time for that."""

    @property
    def has_met_a_server(self) -> bool:
        return self._last_met is not None

    def read(self) -> float:
        """Each reading is a little later than the last, since code may order things by time."""
        self.now += _TICK
        self.readings += 1
        return self.now

    def read_wall(self) -> float:
        return self.read() + self._wall_offset

    def advance_to(self, instant: float, *, is_owed: bool = True) -> None:
        """Jump to an instant, unless it has passed. Servers see the jump only if it `is_owed`."""
        seconds = max(0.0, instant - self.now)
        self.now += seconds
        if is_owed:
            self._owed += seconds
        else:
            self._hidden += seconds
            self.has_hidden_a_jump = True

    def meet_a_server(self) -> None:
        """Let the real time catch up with the virtual one, and then the wall clock with that."""
        if self._owed and self._last_met is not None:
            self.is_waiting_out = True
            real.sleep(max(0.0, self._last_met + self._owed - real.monotonic()))
            self.is_waiting_out = False
        elif self._last_met is None:  # no server has been told the time so far
            self._set_wall_clock()
        self._last_met, self._owed = real.monotonic(), 0.0
        lag = real.wall_time() + self._hidden - (self.now + self._wall_offset)
        self._wall_offset += max(0.0, lag)

    def begin_driver(self) -> None:
        """Catch up with the real time. Beside a server, the wall clock also loses its lead."""
        self.now = max(self.now, real.monotonic())
        if self.has_met_a_server:
            self._set_wall_clock()

    def _set_wall_clock(self) -> None:
        self._wall_offset = real.wall_time() - self.now
        self._owed = self._hidden = 0.0
