"""The virtual clock. It stands still while code runs, and jumps when all code waits."""

from __future__ import annotations

from tlaconform.scheduling import real

_TICK = 1e-6


class VirtualClock:
    """Counts the seconds of `time.monotonic`. The other clocks keep their distance from that."""

    def __init__(self) -> None:
        self.now = real.monotonic()

    def read(self) -> float:
        """Each reading is a little later than the last, since code may order things by time."""
        self.now += _TICK
        return self.now

    def advance_to(self, instant: float) -> None:
        """Jump to an instant, unless it has passed."""
        self.now = max(self.now, instant)

    def catch_up(self) -> None:
        """Jump to the real time, so that the clock agrees with those that are not patched."""
        self.advance_to(real.monotonic())
