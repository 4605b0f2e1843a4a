"""The order that `start` and `end`, or `time`, give to the lines of logs.

A line comes before another if it ends before that one starts. Each log has one clock, so the skew
counts only between logs. There each time may be off by that much, in either direction.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter

from tlaconform.errors import TlaconformError
from tlaconform.traces.foreign.log_times import IF_REMARKS, NANOSECONDS, NUMBERS, Timing
from tlaconform.validation.lines import Line, Log
from tlaconform.validation.order import Chain, Order, Position, cycle_error, split_untimed

_UNIX_TIME_IN_2001 = 10**9


class TimedOrder(Order):
    """`like` is the timing of any of the lines."""

    def __init__(self, logs: Sequence[Log], like: Timing, skew: float) -> None:
        self._has_intervals = like.kind == "interval"
        if self._has_intervals:
            chains = [chain for log in logs for chain in _chains_of_intervals(log)]
        else:
            chains = [Chain(log.file, log.steps) for log in logs]
        optional = (line for log in logs for line in log.steps if line.never_returned)
        super().__init__(chains, sorted(optional, key=_start))
        slack = 2.0 * skew * (1 if like.scale == NUMBERS else NANOSECONDS)
        is_whole = slack.is_integer() or (like.scale != NUMBERS and slack < math.inf)
        self._slack = round(slack) if is_whole else slack  # a float would round large times
        self._deadlines = [self._deadlines_of(chain) for chain in self.chains]
        """For each line of each chain, the earliest end of that line and those after it."""
        if like.scale == NUMBERS:
            _refuse_mixed_units(logs)
        for log in () if self._has_intervals else logs:
            _refuse_going_back(log, self._slack)
        if not self._has_intervals and (cycle := self._find_cycle()):
            raise cycle_error(
                "the times contradict the order of the lines, as one log's `time` goes back",
                cycle,
                "raise --skew to cover that; or give each line its `start` and `end`",
            )

    def _lay_out_part(self, chains: dict[int, list[Line]], optional: list[Line]) -> None:
        """Fewer calls overlap in a part, so they need fewer chains."""
        super()._lay_out_part(chains, optional)
        if self._has_intervals:
            logs: dict[str, Log] = {}
            for line in sorted(self.lines, key=attrgetter("number")):
                logs.setdefault(line.file, Log(line.file, None, [])).steps.append(line)
            fewer = [chain for log in logs.values() for chain in _chains_of_intervals(log)]
            Order.__init__(self, fewer, optional)
        self._deadlines = [self._deadlines_of(chain) for chain in self.chains]

    def _have_begun(self, position: Position, optional: Sequence[Line]) -> list[bool]:
        limits = self._limits(position, {line.file for line in optional})
        return [_start(line) <= limits[line.file] for line in optional]

    def _unblocked(self, position: Position, heads: dict[int, Line]) -> list[int]:
        limits = self._limits(position, {line.file for line in heads.values()})
        return [
            chain
            for chain, head in heads.items()
            if head.timing is None or head.timing.start <= limits[head.file]
        ]

    def precedes(self, chain: int, index: int, line: Line) -> bool:
        if self.chains[chain].file == line.file:
            return _start(line) > self._own_deadline(chain, index)
        return _start(line) > self._deadlines[chain][index] + self._slack

    def _urgency(self, chain: int, index: int) -> float:
        return self._deadlines[chain][index]

    def _limits(self, position: Position, files: set[str]) -> dict[str, float]:
        """For each of the files, the latest start of a line that no other precedes."""
        limits = dict.fromkeys(files, math.inf)
        deadlines: dict[str, float] = {}
        for chain, index in enumerate(position):
            file, lines = self.chains[chain]
            if index < len(lines):
                deadlines[file] = min(self._deadlines[chain][index], deadlines.get(file, math.inf))
                limits[file] = min(self._own_deadline(chain, index), limits.get(file, math.inf))
        for other in sorted(deadlines, key=deadlines.__getitem__)[:2]:
            for file in files - {other}:
                limits[file] = min(limits[file], deadlines[other] + self._slack)
        return limits

    def _own_deadline(self, chain: int, index: int) -> float:
        """What a line's deadline is to the others of its log. Those without a time come first."""
        if not self._has_intervals:
            return math.inf
        return self._deadlines[chain][index] if self.chains[chain].lines[0].timing else -math.inf

    def _deadlines_of(self, chain: Chain) -> list[float]:
        return [*accumulate(map(_end, reversed(chain.lines)), min)][::-1]


def _refuse_going_back(log: Log, slack: float) -> None:
    """Either the file or the times have the real order, and nothing tells which."""
    latest: Line | None = None
    for line in (line for line in log.steps if line.timing):
        if latest and _start(line) + slack < _start(latest):
            raise TlaconformError(
                f"the `time` of this line is before that of line {latest.number}",
                location=line.location,
                fix="put the lines in the order of their steps; or give each its `start` and `end`,"
                f" so that only the times count; or raise --skew to cover that; {IF_REMARKS}",
            )
        if not latest or _start(line) > _start(latest):
            latest = line


def _refuse_mixed_units(logs: Sequence[Log]) -> None:
    """A log in seconds would come wholly before one in milliseconds, and so contradict nothing."""
    times = {log.file: [_start(line) for line in log.steps if line.timing] for log in logs}
    spans = sorted((min(own), max(own), file) for file, own in times.items() if own)
    (_, early, one), (late, _, other) = spans[0], spans[-1]
    if early > _UNIX_TIME_IN_2001 and late > 100 * early:
        raise TlaconformError(
            f"the times of {other} seem to be in another unit than those of {one}",
            detail=f"the first has {late}, and the second {early}",
            fix="give all logs the same unit; --convert can rewrite them as they are read",
        )


def _chains_of_intervals(log: Log) -> Iterator[Chain]:
    """As few chains as the most calls that overlap."""
    untimed, timed = split_untimed(log)
    yield Chain(log.file, untimed)
    chains: list[list[Line]] = []
    ends: list[tuple[float, int]] = []
    for line in sorted((line for line in timed if not line.never_returned), key=_start):
        if ends and ends[0][0] < _start(line):
            chain = heapq.heappop(ends)[1]
        else:
            chain = len(chains)
            chains.append([])
        chains[chain].append(line)
        heapq.heappush(ends, (_end(line), chain))
    yield from (Chain(log.file, lines) for lines in chains)


def _start(line: Line) -> float:
    return line.timing.start if line.timing else -math.inf


def _end(line: Line) -> float:
    return line.timing.end if line.timing else math.inf
