"""Which of some overlapping calls to try first, going by when their arguments come back.

The order of two calls that put values in a queue shows only when those are taken out, which may be
hundreds of lines later. So the call whose value is shown sooner is tried first. This only orders
the search, and has no say in the verdict.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from tlaconform.validation.lines import Line
from tlaconform.validation.order import Order, Position
from tlaconform.values.loose import Loose


class Precedence:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._ranks: dict[Line, float] = {}
        """For each call with an argument that no other has, how soon a result shows that."""
        shown: dict[Loose, float] = {}
        for chain in order.chains if order.chains[1:] else ():
            for at, line in enumerate(chain.lines):
                if line.result is not None:
                    is_interval = line.timing and line.timing.kind == "interval"
                    rank = (
                        line.timing.start if line.timing and is_interval else at / len(chain.lines)
                    )
                    shown[line.result] = min(rank, shown.get(line.result, math.inf))
        calls = [(line, line.call.args) for line in order.lines if line.call] if shown else []
        counts = Counter(value for _, args in calls for _, value in args)
        for line, args in calls:
            if ranks := [
                shown[value] for _, value in args if counts[value] == 1 and value in shown
            ]:
                self._ranks[line] = min(ranks)

    def likeliest_first(self, position: Position, chains: Sequence[int]) -> Sequence[int]:
        """The first of the chains is overtaken by calls of its action that are shown sooner."""
        if not (self._ranks and chains[1:]):
            return chains
        heads = {chain: self._order.head(position, chain) for chain in chains}
        first = heads[chains[0]]
        sooner = {
            chain: self._ranks[line]
            for chain, line in heads.items()
            if self._ranks.get(line, math.inf) < self._ranks.get(first, math.inf)
            if line.call and first.call and line.call.action == first.call.action
        }
        return [*sorted(sooner, key=sooner.__getitem__), *(c for c in chains if c not in sooner)]
