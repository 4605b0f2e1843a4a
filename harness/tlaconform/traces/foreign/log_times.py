"""The keys by which a line of a log says when its step happened."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from tlaconform.traces.foreign.json_values import Malformed, brief

TIME_KEYS = frozenset(["start", "end", "time", "clock"])
NUMBERS = "numbers"
IF_REMARKS = 'or, if the times are mere remarks, add "format": 1 to line 1'
NANOSECONDS = 1_000_000_000
"""How many units of a time that was written in ISO 8601 make a second."""
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_DIGITS = re.compile(r"[0-9]{1,100}(\.[0-9]{1,100})?")
_DATE = re.compile(r"[0-9]{4}-?W?[0-9]{2}-?[0-9]{1,2}([Tt _]|$)")
"""How ISO 8601 begins. Python would take any character, even a digit, after the date."""
_BELOW_MICROSECONDS = re.compile(r"[.,][0-9]{6}([0-9]{1,3})")


class Timing(NamedTuple):
    """When a step happened. Only timings with the same `kind` and `scale` can be compared."""

    kind: Literal["interval", "time", "clock"]
    scale: str = NUMBERS
    start: float = -math.inf
    end: float = math.inf
    """It is infinite for a call that never returned."""
    clock: Mapping[str, int] = {}

    @property
    def never_ends(self) -> bool:
        return self.kind == "interval" and self.end == math.inf

    @property
    def description(self) -> str:
        if self.kind == "clock":
            return f"a vector `clock` as {self.scale}"
        return f"{'`time`' if self.kind == 'time' else '`start` and `end`'} in {self.scale}"


def read_timing(given: Mapping[str, Any]) -> Timing:
    """The timing of a line that has just these of the `TIME_KEYS`."""
    if given.keys() == {"start", "end"}:
        return _interval(given["start"], given["end"])
    if given.keys() == {"time"}:
        scale, instant = _instant(given["time"], "time")
        return Timing("time", scale, instant, instant)
    if given.keys() == {"clock"}:
        scale = "a list" if isinstance(given["clock"], list) else "an object"
        return Timing("clock", scale, clock=_clock(given["clock"]))
    if given.keys() < {"start", "end"}:
        raise Malformed(
            "it needs both a `start` and an `end`",
            fix=f'give both, with "end": null for a call that never returned; {IF_REMARKS}',
        )
    raise Malformed(
        f"it mixes kinds of time: it has {' and '.join(f'`{key}`' for key in sorted(given))}",
        fix="keep `start` with `end`, or `time`, or `clock`, and give the rest other names;"
        f" {IF_REMARKS}",
    )


def _interval(given_start: object, given_end: object) -> Timing:
    scale, start = _instant(given_start, "start")
    end_scale, end = (scale, math.inf) if given_end is None else _instant(given_end, "end")
    if scale != end_scale:
        raise Malformed(
            f"it mixes kinds of time: its `start` is in {scale}, and its `end` in {end_scale}",
            fix="write both in the same way",
        )
    if end < start:
        raise Malformed(
            f"its `end`, {brief(given_end)}, is before its `start`, {brief(given_start)}",
            fix="take both from one clock that does not go back",
        )
    return Timing("interval", scale, start, end)


def _instant(data: object, key: str) -> tuple[str, float]:
    """The scale of a time, and its number. An integer stays one, so that no digit is lost."""
    if isinstance(data, str) and _DIGITS.fullmatch(data):  # as many write a large number in JSON
        return NUMBERS, float(data) if "." in data else int(data)
    if isinstance(data, int | float) and not isinstance(data, bool) and abs(data) < 1e300:
        return NUMBERS, data
    text = data if isinstance(data, str) and _DATE.match(data) else ""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Malformed(
            f"its `{key}`, {brief(data)}, is no time",
            fix=f'write a number, or ISO 8601 as in "2026-01-31T12:00:00.250Z"; {IF_REMARKS}',
        ) from None
    scale = f"ISO 8601 {'with' if moment.tzinfo else 'without'} a time zone"
    microseconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND
    rest = _BELOW_MICROSECONDS.search(text)
    return scale, 1000 * microseconds + (int(rest[1].ljust(3, "0")) if rest else 0)


def _clock(data: object) -> dict[str, int]:
    counts = {str(at): count for at, count in enumerate(data)} if isinstance(data, list) else data
    if not isinstance(counts, dict) or any(type(n) is not int or n < 0 for n in counts.values()):
        raise Malformed(
            "its `clock` is no vector clock",
            fix='give each node a whole number from 0, as in {"n1": 2, "n2": 0} or [2, 0];'
            f" {IF_REMARKS}",
        )
    return {node: count for node, count in counts.items() if count}
