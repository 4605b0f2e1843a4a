"""Which lines of some logs must come before which others.

The lines are laid out in *chains*, each of which has a fixed order. A *position* says how many
lines of each chain have gone. So only the next line of each chain, its head, can go or be in the
way. `timed_order.py` and `clock_order.py` say what holds between the heads.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self, TypeAlias

from tlaconform.errors import TlaconformError
from tlaconform.judging.search import PartialOrder
from tlaconform.traces.foreign.log_times import IF_REMARKS
from tlaconform.validation.lines import Line, Log

Position: TypeAlias = tuple[int, ...]


class Chain(NamedTuple):
    """Lines of one log, each of which comes before the next."""

    file: str
    lines: Sequence[Line]


class Order(PartialOrder[Position, Line]):
    """The order of logs without times: each file keeps its own, and nothing else holds."""

    def __init__(self, chains: Sequence[Chain], optional: Sequence[Line] = ()) -> None:
        self.chains = [chain for chain in chains if chain.lines]
        self.optional = optional
        """The calls that never returned, by their starts. They are in no chain."""
        self.lines = [*(line for chain in self.chains for line in chain.lines), *optional]
        self.start: Position = (0,) * len(self.chains)
        self.length = sum(len(chain.lines) for chain in self.chains)
        self._alike_optional = _alike_calls(optional)

    def restricted(self, lines: Iterable[Line]) -> Self:
        """The order among some of the lines. It orders no two that this one does not."""
        own: dict[int, list[Line]] = defaultdict(list)
        for line in sorted(lines, key=self._places.__getitem__):
            own[self._places[line][0]].append(line)
        optional, part = own.pop(len(self.chains), []), copy(self)
        part._lay_out_part(own, optional)
        return part

    def _lay_out_part(self, chains: dict[int, list[Line]], optional: list[Line]) -> None:
        """Make this copy the order of these lines. Their chains go by the numbers that it had."""
        Order.__init__(
            self, [Chain(self.chains[at].file, own) for at, own in chains.items()], optional
        )

    @cached_property
    def _places(self) -> dict[Line, tuple[int, int]]:
        """The chain of each line and its index there. The optional ones count as the last chain."""
        chains = enumerate([*(chain.lines for chain in self.chains), self.optional])
        return {line: (chain, at) for chain, lines in chains for at, line in enumerate(lines)}

    def depth(self, position: Position) -> int:
        return sum(position)

    def ready(self, position: Position) -> list[int]:
        """The chains whose heads may go next, the likeliest first."""
        if len(position) == 1:
            return [0] if position[0] < self.length else []
        ready = self._unblocked(position, self.heads(position))
        return sorted(ready, key=lambda chain: self._urgency(chain, position[chain]))

    def advance(self, position: Position, chain: int) -> tuple[Line, Position]:
        """The head of a chain, and the position after it has gone."""
        gone = position[chain]
        return self.chains[chain].lines[gone], (*position[:chain], gone + 1, *position[chain + 1 :])

    def head(self, position: Position, chain: int) -> Line:
        return self.chains[chain].lines[position[chain]]

    def begun(self, position: Position, optional: Sequence[Line]) -> list[Line]:
        """Those of some calls that never returned which may go next."""
        return [*compress(optional, self._have_begun(position, optional))] if optional else []

    def ready_optional(self, position: Position, taken: int) -> list[int]:
        """Of the calls that never returned and are alike, only the earliest need be tried."""
        unused = (group & ~taken for group in reversed(self._alike_optional))
        earliest = [(group & -group).bit_length() - 1 for group in unused if group]
        if not earliest:
            return []
        have_begun = self._have_begun(position, [self.optional[index] for index in earliest])
        return [*compress(earliest, have_begun)]

    def heads(self, position: Position) -> dict[int, Line]:
        """The next line of each chain that has one."""
        pairs = enumerate(zip(self.chains, position, strict=True))
        return {at: chain.lines[gone] for at, (chain, gone) in pairs if gone < len(chain.lines)}

    def obstacle(self, position: Position, line: Line) -> Line | None:
        """A head that must go before the line, if there is one."""
        others = ((at, head) for at, head in self.heads(position).items() if head is not line)
        return next((head for at, head in others if self.precedes(at, position[at], line)), None)

    def _have_begun(self, position: Position, optional: Sequence[Line]) -> list[bool]:
        """For some calls that never returned, whether each may go next."""
        return [self.obstacle(position, line) is None for line in optional]

    def _unblocked(self, position: Position, heads: dict[int, Line]) -> list[int]:
        return [*heads]

    def precedes(self, chain: int, index: int, line: Line) -> bool:
        """Whether a line of a chain must come before a line that is not in that chain."""
        return False

    def _urgency(self, chain: int, index: int) -> float:
        """The lower it is, the sooner the line is tried. Nodes tend to work at an even pace."""
        return (index + 1) / len(self.chains[chain].lines)

    def _find_cycle(self) -> list[Line]:
        """Lines of which each must wait for the next, and the last for the first; or none.

        Here each file keeps its order, even between its chains.
        """
        position = self.start
        while heads := self.heads(position):
            firsts: dict[str, tuple[int, Line]] = {}
            for chain, head in sorted(heads.items(), key=lambda pair: pair[1].number):
                firsts.setdefault(head.file, (chain, head))
            ready = self._unblocked(position, heads)
            going = [chain for chain, _ in firsts.values() if chain in ready]
            if not going:
                waiting, line = [], next(iter(firsts.values()))[1]
                while line not in waiting:
                    waiting.append(line)
                    line = self.obstacle(position, line) or firsts[line.file][1]
                return waiting[waiting.index(line) :]
            for chain in going:
                _, position = self.advance(position, chain)
        return []


def _alike_calls(lines: Iterable[Line]) -> list[int]:
    """For each group of lines of one log that say the same, a bit for each line's index."""
    groups: dict[object, int] = defaultdict(int)
    for index, line in enumerate(lines):
        groups[line.file, line.call, line.state, line.result, line.is_refused] |= 1 << index
    return [*groups.values()]


def split_untimed(log: Log) -> tuple[list[Line], list[Line]]:
    """The steps without a time that a log starts with, and the rest, which must all have one."""
    count = next((at for at, line in enumerate(log.steps) if line.timing), len(log.steps))
    timed = log.steps[count:]
    if untimed := next((line for line in timed if line.timing is None), None):
        assert timed[0].timing is not None
        raise TlaconformError(
            f"the log mixes kinds of time: this line has none, and line {timed[0].number} has"
            f" {timed[0].timing.description}",
            location=untimed.location,
            fix=f"give it the same; {IF_REMARKS}",
        )
    return log.steps[:count], timed


def cycle_error(message: str, cycle: Sequence[Line], fix: str) -> TlaconformError:
    later = [str(line.location) for line in (*cycle[1:], cycle[0])]
    detail = f"this line comes after {', which comes after '.join(later)}"
    return TlaconformError(message, location=cycle[0].location, detail=detail, fix=fix)
