"""The order that vector clocks give to the lines of logs.

A line comes before another whose clock is larger. The log of one node tells more: its own counter
grows with each line, so a line comes before every other that has seen this counter's value.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.validation.lines import Line, Log
from tlaconform.validation.order import Chain, Order, Position, cycle_error, split_untimed


class ClockOrder(Order):
    def __init__(self, logs: Sequence[Log]) -> None:
        super().__init__([chain for log in logs for chain in _chains(log)])
        timed = [chain.file for chain in self.chains if chain.lines[0].timing]
        self._own_counters = [
            _own_counters(chain) if timed.count(chain.file) == 1 else [] for chain in self.chains
        ]
        self._refuse_going_back(timed)
        if cycle := self._find_cycle():
            raise cycle_error(
                "the clocks form a cycle",
                cycle,
                "give each node its own log, in the order of its steps, and count its own entry of"
                " the clock up before each line",
            )

    def _lay_out_part(self, chains: dict[int, list[Line]], optional: list[Line]) -> None:
        super()._lay_out_part(chains, optional)
        self._own_counters = [self._own_counters[at] for at in chains]

    def _refuse_going_back(self, timed: list[str]) -> None:
        """`timed` has the file of each chain with clocks. Only a shared log has more than one."""
        nodes = {node for chain in self.chains for line in chain.lines for node in _clock(line)}
        for file in (file for file in timed if timed.count(file) > 1):
            if len(nodes) <= len(set(timed)) or _named_nodes(file, nodes):
                own = [c for c in self.chains if c.file == file and c.lines[0].timing]
                raise TlaconformError(
                    "this clock is behind that of an earlier line, though the log is one node's",
                    location=own[1].lines[0].location,
                    fix="let no entry of a node's clock go back, not even in a restart",
                )

    def _unblocked(self, position: Position, heads: dict[int, Line]) -> list[int]:
        return [
            chain
            for chain, head in heads.items()
            if not any(self.precedes(at, position[at], head) for at in heads if at != chain)
        ]

    def precedes(self, chain: int, index: int, line: Line) -> bool:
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
        fitting = [chain for chain in chains if _is_at_most(_clock(chain[-1]), _clock(line))]
        if fitting:
            max(fitting, key=lambda chain: sum(_clock(chain[-1]).values())).append(line)
        else:
            chains.append([line])
    yield from (Chain(log.file, lines) for lines in chains)


def _own_counters(chain: Chain) -> list[str]:
    """The entries of the clock that grow with each line. The file's name may tell which it is."""
    clocks = [*map(_clock, chain.lines)]
    growing = [n for n in clocks[0] if all(old[n] < new[n] for old, new in pairwise(clocks))]
    return _named_nodes(chain.file, growing) or growing


def _named_nodes(file: str, nodes: Iterable[str]) -> list[str]:
    words = re.split(r"[-_.]", Path(file).stem)
    return [node for node in nodes if node in words and not node.isdigit()]


def _clock(line: Line) -> Mapping[str, int]:
    return line.timing.clock if line.timing else {}


def _is_at_most(first: Mapping[str, int], second: Mapping[str, int]) -> bool:
    return all(count <= second.get(node, 0) for node, count in first.items())
