"""Choosing the kind of order that some logs have."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.errors import TlaconformError
from tlaconform.validation.clock_order import ClockOrder
from tlaconform.validation.lines import Log
from tlaconform.validation.order import Chain, Order
from tlaconform.validation.timed_order import TimedOrder


def order_of(logs: Sequence[Log], skew: float) -> Order:
    """The order that the logs give to their steps, by the one kind of time that they have."""
    timed = [(line, line.timing) for log in logs for line in log.steps if line.timing]
    if not timed:
        return Order([Chain(log.file, log.steps) for log in logs])
    first, like = timed[0]
    for line, timing in timed:
        if timing.kind != like.kind or timing.scale != like.scale:
            raise TlaconformError(
                f"kinds of time are mixed: this line has {timing.description},"
                f" and {first.location} has {like.description}",
                location=line.location,
                fix="give all lines the same kind; --convert can rewrite them as they are read",
            )
    untimed = [log.untimed for log in logs if log.untimed]
    if untimed and sum(bool(log.steps) for log in logs) > 1:
        raise TlaconformError(
            f"this line has no time, and {first.location} has {like.description}",
            location=untimed[0].location,
            detail="nothing would order it against the lines of the other logs",
            fix="give every line a time",
        )
    return ClockOrder(logs) if like.kind == "clock" else TimedOrder(logs, like, skew)
