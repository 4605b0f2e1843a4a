"""A copy of a growing graph, for a process that has no TLC of its own."""

from __future__ import annotations

from collections.abc import Callable

from tlaconform.statespace.graph import Graph, GraphPart, GraphSize
from tlaconform.statespace.space import Edge

AskForState = Callable[[int, GraphSize], GraphPart]
"""Has a state explored, and gives all that the original has gained since it had the given size."""


class MirrorGraph(Graph):
    """Asks the original about a state when its edges are first needed."""

    def __init__(self, original: Graph, ask: AskForState) -> None:
        super().__init__(original.origin, original.variables, original.constants, original.actions)
        self.extend(original.part_since())
        self._ask = ask
        self._asked: set[int] = set()

    def edges_from(self, state: int) -> list[Edge]:
        if not self.is_explored(state) and state not in self._asked:
            self._asked.add(state)
            self.extend(self._ask(state, self.size))
        return super().edges_from(state)

    def catch_up(self) -> None:
        """Take in what the original has gained through the questions of others."""
        self.extend(self._ask(self.initial[0], self.size))
