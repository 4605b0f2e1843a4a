"""What the spec allows and forbids in each state, for a driver that takes internal steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from tlaconform.drivers.binder import Binder
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Observer
from tlaconform.drivers.results import Results
from tlaconform.driving.rules import MoveRules
from tlaconform.judging.internal import InternalSteps
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.worlds.events import OPEN, PlannedStep

_REMEMBERED_STATES = 50_000
_MOST_DECLINED = 5


class RulesWithInternalSteps(MoveRules):
    """The rules for a driver that has `internal`. The spec foretells the result of no move."""

    internal: InternalSteps

    def __init__(
        self,
        graph: Graph,
        binder: Binder,
        observer: Observer,
        results: Results,
        *,
        refuses: bool,
        limit: int,
    ) -> None:
        super().__init__(graph, binder, observer, results, refuses=refuses)
        self.internal = InternalSteps(lru_cache(_REMEMBERED_STATES)(self._internal_edges), limit)
        self._wide_tables: dict[int, dict[Move, list[Edge]]] = {}
        self._declined: Counter[str] = Counter()
        self._accepted: set[str] = set()
        """These two are about the calls of each method that only internal steps enable."""

    def table(self, state: int) -> dict[Move, list[Edge]]:
        """A method that keeps declining what only internal steps enable is asked for no more of it.

        Else most calls would be to receive a message that the code might resend, but never does.
        """
        table, own = self._wide_table(state), self.own_table(state)
        declining = {name for name, count in self._declined.items() if count >= _MOST_DECLINED}
        if not (declining := declining - self._accepted):
            return table
        return {move: table[move] for move in table if move in own or move.method not in declining}

    def note_early_call(self, move: Move, *, is_declined: bool) -> None:
        if is_declined:
            self._declined[move.method] += 1
        else:
            self._accepted.add(move.method)

    def start_batch(self) -> None:
        self._declined.clear()
        self._accepted.clear()

    def forbids(self, state: int, move: Move) -> bool:
        return move in super().forbidden(state)

    def forbidden(self, state: int) -> dict[Move, None]:
        """The moves that the code must refuse in a state, whichever internal steps it takes."""
        enabled = self._wide_table(state) if self.tests_refusals else {}
        return {move: None for move in super().forbidden(state) if move not in enabled}

    def enabled_steps(self, state: int) -> list[PlannedStep]:
        return [(move, OPEN, None) for move in self.enabled(state)]

    def foretold(self, state: int) -> dict[Move, PlannedStep]:
        return {}

    def _wide_table(self, state: int) -> dict[Move, list[Edge]]:
        if state not in self._wide_tables:
            table: dict[Move, list[Edge]] = {}
            for source in self.internal.closure((state,)).arrivals:
                for move, edges in self.own_table(source).items():
                    table.setdefault(move, []).extend(edges)
                    self._remembered += len(edges)
            self._wide_tables[state] = table
        return self._wide_tables[state]

    def _internal_edges(self, state: int) -> list[Edge]:
        edges = self._graph.edges_from(state)
        self.update()
        return [edge for edge in edges if self.move_of_call[edge.call] is None]

    def _forget_states(self, states: Iterable[int]) -> None:
        """Any search for internal steps may have passed them."""
        super()._forget_states(states)
        self._wide_tables.clear()
        edges_of = lru_cache(_REMEMBERED_STATES)(self._internal_edges)
        self.internal = InternalSteps(edges_of, self.internal.limit)

    def _forget(self) -> None:
        super()._forget()
        self._wide_tables.clear()
