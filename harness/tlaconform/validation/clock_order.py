"""The order that vector clocks give to the lines of logs.

A line comes before another whose clock is larger. The log of one node tells more: its own counter
grows with each line, so a line comes before every other that has seen this counter's value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from tlaconform.validation.lines import Line, Log
from tlaconform.validation.order import Chain, Order, Position, cycle_error, split_untimed


class ClockOrder(Order):
    def __init__(self, logs: Sequence[Log]) -> None:
        super().__init__([chain for log in logs for chain in _chains(log)])
        timed = [chain.file for chain in self.chains if chain.lines[0].timing]
        self._own_counters = [
            _own_counters(chain) if timed.count(chain.file) == 1 else [] for chain in self.chains
        ]
        if cycle := self._find_cycle():
            raise cycle_error(
                "the clocks form a cycle",
                cycle,
                "give each node its own log, in the order of its steps, and count its own entry of"
                " the clock up before each line",
            )

    def _unblocked(self, position: Position, heads: dict[int, Line]) -> list[int]:
        return [
            chain
            for chain, head in heads.items()
            if not any(self._precedes(at, position[at], head) for at in heads if at != chain)
        ]

    def _precedes(self, chain: int, index: int, line: Line) -> bool:
        earlier = self.chains[chain].lines[index]
        if earlier.timing is None:
            return earlier.file == line.file
        first, second = earlier.timing.clock, _clock(line)
        if counters := self._own_counters[chain]:
            return all(first[node] <= second.get(node, 0) for node in counters)
        return first != second and _is_at_most(first, second)

    def _urgency(self, chain: int, index: int) -> float:
        return sum(_clock(self.chains[chain].lines[index]).values())


def _chains(log: Log) -> Iterator[Chain]:
    """One chain for the log of one node, and more for a log that several have written."""
    untimed, timed = split_untimed(log)
    yield Chain(log.file, untimed)
    chains: list[list[Line]] = []
    for line in timed:
        fitting = [each for each in chains if _is_at_most(_clock(each[-1]), _clock(line))]
        if fitting:
            max(fitting, key=lambda each: sum(_clock(each[-1]).values())).append(line)
        else:
            chains.append([line])
    yield from (Chain(log.file, lines) for lines in chains)


def _own_counters(chain: Chain) -> list[str]:
    """The entries of the clock that grow with each line. The file's name may tell which it is."""
    clocks = [*map(_clock, chain.lines)]
    growing = [n for n in clocks[0] if all(old[n] < new[n] for old, new in pairwise(clocks))]
    named = [node for node in growing if node in re.split(r"[-_.]", Path(chain.file).stem)]
    return [node for node in named if not node.isdigit()] or growing


def _clock(line: Line) -> Mapping[str, int]:
    return line.timing.clock if line.timing else {}


def _is_at_most(first: Mapping[str, int], second: Mapping[str, int]) -> bool:
    return all(count <= second.get(node, 0) for node, count in first.items())
