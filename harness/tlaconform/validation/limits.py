"""The limits on the time and the memory that a validation may take."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from tlaconform.checking.check import Progress
from tlaconform.garbage import seconds_to_free
from tlaconform.validation.undecided import Undecided

DEFAULT_MAX_STATES = 2_000_000
_SECONDS_TO_DIAGNOSE, _SECONDS_TO_EXPLAIN = 1.5, 3.5
"""How long after the search's deadline TLC may still be asked why it stopped."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    """The time that messages name."""
    deadline: float
    """When the search must end, by the monotonic clock."""
    max_states: int
    progress: Progress

    @property
    def seconds_left(self) -> float:
        """To free a search's memory takes a tenth as long as the search, so that is set aside."""
        return max(0.0, self.deadline - time.monotonic() - seconds_to_free())

    @property
    def diagnosis_deadline(self) -> float:
        return self.deadline + _SECONDS_TO_DIAGNOSE

    @property
    def explanation_deadline(self) -> float:
        return self.deadline + _SECONDS_TO_EXPLAIN

    def shortened(self, seconds: float) -> Limits:
        """Those of a search that is to take no longer than this from now."""
        deadline = time.monotonic() + seconds + seconds_to_free()
        return replace(self, deadline=min(self.deadline, deadline))

    def report(self, what: str, done: int, total: int) -> None:
        """Show the progress, and raise `Undecided` if the time is up."""
        self.progress(what, done, total)
        self.require_time()

    def require_time(self) -> None:
        if not self.seconds_left:
            raise Undecided.out_of_time(self.seconds)
