"""The error of a spec that violates its own invariant, with the path for the code to try."""

from __future__ import annotations

from tlaconform.driving.strategies.counterexample import Counterexample, Departure
from tlaconform.errors import TlaconformError


class SpecViolated(TlaconformError):
    """It needs no TLC any more, so a worker of pytest-xdist on another host can replay it."""

    counterexample: Counterexample

    def unconfirmed(self, departure: Departure) -> TlaconformError:
        """The error for a spec whose counterexample says nothing against the code."""
        return TlaconformError(
            f"{self.message}, but {departure.summary}",
            location=self.location,
            detail="\n".join(filter(None, [departure.detail, self.detail])),
            fix="; ".join(filter(None, [self.fix, departure.fix])),
        )
