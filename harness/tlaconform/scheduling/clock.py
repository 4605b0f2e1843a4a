"""The virtual clock. It stands still while code runs, and jumps when all code waits.

A server keeps real time, and may let a key expire or compare a row with `now()`. So once the code
has talked to one, the wall clock never falls behind the real one, and before each request the real
one is given the time to catch up.
"""

from __future__ import annotations

import math

from tlaconform.scheduling import real

_TICK = 1e-6


class VirtualClock:
    """Counts the seconds of `time.monotonic`. The wall clock keeps its distance from that."""

    dates_the_outside = False
    """Files and SQLite are to see its time too."""

    def __init__(self) -> None:
        self.now = real.monotonic()
        self.readings = 0
        self.is_waiting_out = False
        self._wall_offset = real.wall_time() - self.now
        self.has_met_a_server = False
        self._hidden = 0.0
        """How far the clock has jumped for the present driver, without any real time for that."""

    def read(self) -> float:
        """Each reading is a little later than the last, since code may order things by time."""
        self.now += _TICK
        self.readings += 1
        return self.now

    @property
    def wall_time(self) -> float:
        """The same as `read_wall`, but it is no reading of the code's."""
        return self.now + self._wall_offset

    def read_wall(self) -> float:
        self._keep_up()
        return self.read() + self._wall_offset

    def advance_to(self, instant: float, *, is_owed: bool = True) -> None:
        """Jump to an instant, unless it has passed. Servers see the jump only if it `is_owed`."""
        self._keep_up()
        seconds = max(0.0, instant - self.now)
        self.now += seconds
        if not is_owed:
            self._hidden += seconds

    def meet_a_server(self) -> None:
        """Wait out the jumps that servers are to see."""
        if not self.has_met_a_server:
            self.has_met_a_server = True
            self._set_wall_clock()
        elif (seconds := self._lead()) > 0:
            self.is_waiting_out = True
            real.sleep(seconds)
            self.is_waiting_out = False

    def begin_driver(self) -> None:
        """Catch up with the real time. Beside a server, the wall clock also loses its lead."""
        self.now = max(self.now, real.monotonic())
        if self.has_met_a_server:
            self._set_wall_clock()

    def _lead(self) -> float:
        return self.now + self._wall_offset - self._hidden - real.wall_time()

    def _keep_up(self) -> None:
        if self.has_met_a_server:
            self._wall_offset -= min(0.0, self._lead())

    def _set_wall_clock(self) -> None:
        self._wall_offset, self._hidden = real.wall_time() - self.now, 0.0


class SharedClock(VirtualClock):
    """The clock of several processes. Each has a copy, which their parent sets before its turn."""

    dates_the_outside = True

    def start(self, *, is_real: bool) -> None:
        """Begin a run. Unless it keeps real time, whole seconds make it round as the last did."""
        self.now, wall = real.monotonic(), real.wall_time()
        if not is_real:
            self.now, wall = float(math.ceil(self.now)), math.ceil(wall)
        self._wall_offset = wall - self.now

    def meet_a_server(self) -> None:
        """The parent sees to the time of servers."""
