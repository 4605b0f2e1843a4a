"""What the spec allows and forbids in each state, in terms of moves."""

from __future__ import annotations

from tlaconform.drivers.moves import Binder, Move
from tlaconform.statespace.graph import Graph

_REMEMBERED_EDGES = 50_000


class Rules(dict[int, dict[Move, list[int]]]):
    """For a state, the edges that each enabled move may take."""

    def __init__(self, graph: Graph, binder: Binder) -> None:
        self._graph = graph
        self._outer = binder.outer
        self.own = binder.own
        """By call, the move that tests it."""
        self.without_method, self.notices = binder.without_method, binder.notices
        self._remembered = 0
        self._disabled = graph.disabled or {}
        self._forbidden: dict[int, dict[Move, None]] = {}
        self.refuses = bool(self._disabled) and any(m and m.refusals for m in self.own)

    def __missing__(self, state: int) -> dict[Move, list[int]]:
        if self._remembered > _REMEMBERED_EDGES:
            self.clear()
            self._forbidden.clear()
            self._remembered = 0
        edges, calls, own = self._graph.edges(state), self._graph.edge_call, self.own
        table = {own[calls[edge]]: [edge] for edge in edges}
        if self._outer or len(table) < len(edges):
            table = {}
            for edge in edges:
                for move in (own[calls[edge]], *self._outer.get(calls[edge], ())):
                    table.setdefault(move, []).append(edge)
        self._remembered += 1 + len(edges)
        self[state] = found = table  # type: ignore[assignment]
        return found  # type: ignore[return-value]

    def is_plain(self, state: int) -> bool:
        """Whether each move there has one edge, and each edge one move."""
        graph = self._graph
        calls = graph.edge_call[graph.first[state] : graph.last[state]]
        return not self._outer and len({*map(self.own.__getitem__, calls)}) == len(calls)

    def tested(self, move: Move, edges: list[int]) -> list[int]:
        """Of the edges that a move may take, those that no inner method answers for."""
        if not self._outer:
            return edges
        return [edge for edge in edges if self.own[self._graph.edge_call[edge]] is move]

    def enabled(self, state: int) -> list[Move]:
        table = self[state]
        return [m for m in table if self.tested(m, table[m])] if self._outer else [*table]

    def forbids(self, state: int, move: Move) -> bool:
        return move in self.forbidden(state)

    def forbidden(self, state: int) -> dict[Move, None]:
        """The moves that the code must refuse."""
        if not self.refuses:
            return {}
        if state not in self._forbidden:
            found = self._forbidden[state] = dict.fromkeys(self._find_forbidden(state))
            self._remembered += len(found)
        return self._forbidden[state]

    def _find_forbidden(self, state: int) -> list[Move]:
        table = self[state]
        chosen: dict[object, list[set[object]]] = {}
        for move in table:
            chosen.setdefault((move.method, move.args), []).append({*move.choices})
        offered = dict.fromkeys(self.own[call] for call in self._disabled.get(state, ()))
        return [
            move
            for move in offered
            if move and move.is_refusable
            # With a choice left open, the code may make it, and then the call is enabled.
            if not any(
                each.issuperset(move.choices) for each in chosen.get((move.method, move.args), ())
            )
        ]


def untried_refusals(graph: Graph, rules: Rules) -> dict[str, str]:
    """For each action, why the code is not asked to refuse it somewhere that the spec forbids."""
    names = [call.action.name for call in graph.calls]
    if graph.disabled is None:
        return dict.fromkeys(names, "the trace holds no disabled calls")
    reasons = {}
    disabled = set().union(*graph.disabled.values())
    for call in disabled:
        if (move := rules.own[call]) is None:
            reasons[names[call]] = "it has no method"
        elif not move.refusals:
            left_out = "it" if move.frame.name == names[call] else move.frame.name
            reasons[names[call]] = f"`rejects` leaves {left_out} out"
        elif not move.is_refusable:
            reasons[names[call]] = "its method requires a choice; give that parameter a default"
    guarded = {names[call] for call in disabled}
    moves = zip(names, graph.calls, rules.own, strict=True)
    unguarded = {n for n, call, m in moves if m and m.refusals and not call.optional} - guarded
    for state in graph.expanded if unguarded else ():
        absent = unguarded - {names[graph.edge_call[edge]] for edge in graph.edges(state)}
        reasons |= dict.fromkeys(absent, "Next offers it only where it is enabled")
        unguarded -= absent
    return reasons
