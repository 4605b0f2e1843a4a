"""What the spec allows and forbids in each state, in terms of a driver's moves."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tlaconform.drivers.binder import Binder
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import Observer
from tlaconform.drivers.results import Results
from tlaconform.judging.judge import Rules
from tlaconform.statespace.calls import Call
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.statespace.space import Edge
from tlaconform.values.model import Fn, Value, entries
from tlaconform.worlds.events import OPEN, PlannedStep

StepsOf = Callable[[int], list[PlannedStep]]
"""Gives a new list of the steps that are to be taken from a state."""
_REMEMBERED_EDGES = 300_000
_REMEMBERED_PATTERNS = 20_000


class _Pattern(NamedTuple):
    """What follows from the calls of a state's edges alone."""

    moves: list[Move]
    """Those that test some edge."""
    positions: list[int | None] | None
    """Where each move's only edge stands among the state's; None for a move with several.

    The whole is None if each edge has a move to itself, as is usual.
    """
    forbidden: dict[tuple[int, ...], dict[Move, None]]
    """By the disabled calls, the moves that the code must refuse, or that a process must."""


class MoveRules(Rules[Move]):
    """The rules by which `judge` reads a driver's moves. The graph may grow as it is asked."""

    def __init__(
        self, graph: Graph, binder: Binder, observer: Observer, results: Results, *, refuses: bool
    ) -> None:
        self._graph, self._binder, self._observer, self._results = graph, binder, observer, results
        self.move_of_call, self._outer = binder.move_of_call, binder.outer
        self.tests_refusals = refuses and graph.has_disabled_calls
        self._tables: dict[int, dict[Move, list[Edge]]] = {}
        self._foretold: dict[int, dict[Move, PlannedStep]] = {}
        self._remembered = 0
        self._patterns: dict[bytes, _Pattern] = {}
        """By the calls of a state's edges, which many states have in common."""
        self.shows, self.recognise = observer.shows, observer.copies.recognise
        self.has_results = bool(results.declared)
        self._edge_count, self._may_grow = graph.edge_count, isinstance(graph, MirrorGraph)
        self._amendments = len(graph.amendments)

    def update(self) -> None:
        """Take in what the graph has gained."""
        self._edge_count = self._graph.edge_count
        self._observer.update()
        self._binder.update()
        if amendments := self._graph.amendments[self._amendments :]:
            self._amendments += len(amendments)
            self._forget_states({edge.source for edge in amendments})

    def own_table(self, state: int) -> dict[Move, list[Edge]]:
        """For each move that a state enables, the edges that it may take."""
        table = self._tables.get(state)
        if table is None:
            if self._remembered > _REMEMBERED_EDGES:
                self._forget()
            table = self._new_table(state)
            self._tables[state] = table
        return table

    table = own_table
    """The table that strategies pick from. With internal steps, it has what those enable too."""

    def edges_of(self, state: int, move: Move) -> Sequence[Edge]:
        return (self._tables.get(state) or self.own_table(state)).get(move, ())

    def forbids(self, state: int, move: Move) -> bool:
        return move in self.forbidden(state)

    def may_wait(self, move: Move) -> bool:
        return move.blocks

    def may_idle(self, move: Move) -> bool:
        """A process that spins comes back to its label."""
        return bool(move.label)

    def fitting(self, shown: object, states: Sequence[int]) -> Sequence[int]:
        return self._observer.fitting(shown, states)

    def result_of(self, move: Move, edge: Edge) -> Value | None:
        return self._results.expected(move, edge.call)

    def giving(self, result: object, move: Move, edges: Sequence[Edge]) -> Sequence[Edge]:
        return self._results.giving(result, move, edges)

    def enabled_steps(self, state: int) -> list[PlannedStep]:
        """A new list of the moves that test some edge of a state, each with where it leads."""
        if self._may_grow:
            self.own_table(state)
        calls, targets, edges = self._graph.edge_columns(state)
        moves, positions, _ = self._patterns.get(calls.tobytes()) or self._new_pattern(calls)
        if positions is None:
            return [*zip(moves, targets, edges)]  # noqa: B905
        return [
            (move, OPEN, None) if at is None else (move, targets[at], edges[at])
            for move, at in zip(moves, positions, strict=True)
        ]

    def steps(self, state: int) -> list[PlannedStep]:
        """A new list of all the moves that a check makes in a state. Those that stay come last."""
        leaving, staying = [], []
        for step in self.enabled_steps(state):
            if step[1] == state:
                staying.append(step)
            else:
                leaving.append(step)
        if self.tests_refusals:
            staying += [(m, OPEN if m.blocks else state, None) for m in self.forbidden(state)]
        return leaving + staying

    def foretold(self, state: int) -> dict[Move, PlannedStep]:
        """Those of a state's steps for which the spec allows only one outcome, by their moves."""
        found = self._foretold.get(state)
        if found is None:
            if self._remembered > _REMEMBERED_EDGES:
                self._forget()
            found = {step[0]: step for step in self.steps(state) if step[1] != OPEN}
            self._foretold[state] = found
            self._remembered += 1 + len(found)
        return found

    def is_as_foretold(self, step: PlannedStep, observation: Observation) -> bool:
        """Whether a move has had its only outcome. `judge` would say the same, at far more cost."""
        move, target, edge = step
        if edge is None:
            return observation.is_refusal and self.shows(observation.state, target)
        if observation.error is not None or observation.is_waiting:
            return False
        is_right = self._results.shows(observation.result, move, self._graph.call_of(edge))
        return is_right and self.shows(observation.state, target)

    def note_early_call(self, move: Move, *, is_declined: bool) -> None:
        """Take in what the code made of a move that only internal steps enable."""

    def start_batch(self) -> None:
        """Forget what was learnt of the code, so that a batch does not depend on earlier ones."""

    def can_judge(self, candidates: Sequence[int], move: Move) -> bool:
        """Whether some candidate enables the move, or all of them forbid it."""
        for state in candidates:
            if move in self.table(state):
                return True
        return all(self.forbids(state, move) for state in candidates)

    def is_doubtful(self, candidates: Sequence[int], move: Move) -> bool:
        """Whether the code may be in a state where the spec says nothing about the move.

        That is so if some candidate neither enables it nor demands a refusal. Code may do anything
        with such a call, so what it does is no evidence against it.
        """
        if len(candidates) == 1 or not move.method:
            return False
        return not all(
            move in self.table(state) or self.forbids(state, move) for state in candidates
        )

    def sole_results(self, state: int) -> Iterable[tuple[Move, int]]:
        """Each move that has only one edge from a state, with the target of that edge."""
        if self._outer and not self.internal:
            table = self.table(state)
            return [(move, edges[0].target) for move, edges in table.items() if not edges[1:]]
        return [step[:2] for step in self.enabled_steps(state) if step[1] != OPEN]

    def tested(self, move: Move, edges: Iterable[Edge]) -> list[int]:
        """The numbers of those edges of a move that no inner method answers for."""
        return [edge.number for edge in edges if self.move_of_call[edge.call] is move]

    def enabled(self, state: int) -> list[Move]:
        """The moves that test some edge of a state."""
        table = self.table(state)
        return [m for m in table if self.tested(m, table[m])] if self._outer else [*table]

    def all_moves(self, state: int) -> list[Move]:
        """The moves that a check makes in a state: those enabled, then those forbidden."""
        return [*self.enabled(state), *self.forbidden(state)]

    def forbidden(self, state: int) -> dict[Move, None]:
        """The moves that the code must refuse in a state."""
        if not self.tests_refusals:
            return {}
        if self._may_grow:
            self.own_table(state)
        calls, disabled = self._graph.enabled_calls(state), self._graph.disabled_calls(state)
        known = (self._patterns.get(calls.tobytes()) or self._new_pattern(calls)).forbidden
        if (found := known.get(disabled)) is None:
            found = known[disabled] = dict.fromkeys(self._find_forbidden(state))
        if self._binder.has_labels:
            return {m: None for m in found if not m.label or self.processes_at(state, m)}
        return found

    def processes_at(self, state: int, move: Move) -> list[Value]:
        """The process that is at a move's label and is meant by it, if there is one.

        `Next` offers every label to every process, which can only try the one that it is at.
        """
        pc = self._graph.valuation(state).get("pc")
        own = move.frame.args[0] if move.frame.args else None
        if pc is None:
            return [move.label if own is None else own]
        labels = entries(pc) if isinstance(pc, Fn | tuple) else [("", pc)]
        return [key for key, label in labels if label == move.label and own in (None, key)]

    def _new_table(self, state: int) -> dict[Move, list[Edge]]:
        edges, own = self._graph.edges_from(state), self.move_of_call
        if self._edge_count != self._graph.edge_count or len(own) != len(self._graph.calls):
            self.update()
        self._remembered += 1 + len(edges)
        table: dict[Move | None, list[Edge]] = {own[edge.call]: [edge] for edge in edges}
        if self._outer or len(table) < len(edges):
            table = {}
            for edge in edges:
                for move in (own[edge.call], *self._outer.get(edge.call, ())):
                    table.setdefault(move, []).append(edge)
        table.pop(None, None)  # the internal steps
        return table  # type: ignore[return-value]

    def _new_pattern(self, calls: array[int]) -> _Pattern:
        if len(self._patterns) > _REMEMBERED_PATTERNS:
            self._patterns.clear()
        own = [*map(self.move_of_call.__getitem__, calls)]
        counts = Counter([*own, *(move for call in calls for move in self._outer.get(call, ()))])
        places = {move: at if counts[move] == 1 else None for at, move in enumerate(own) if move}
        positions = [*places.values()]
        is_plain = positions == [*range(len(calls))]
        pattern = _Pattern([*places], None if is_plain else positions, {})
        return self._patterns.setdefault(calls.tobytes(), pattern)

    def _find_forbidden(self, state: int) -> list[Move]:
        choices_made: dict[object, list[set[object]]] = {}
        for move in self.own_table(state):
            choices_made.setdefault((move.method, move.args), []).append({*move.choices})

        def is_enabled(move: Move) -> bool:
            """With a choice left open, the code may make it, and then the call is enabled."""
            made = choices_made.get((move.method, move.args), ())
            return any(choices.issuperset(move.choices) for choices in made)

        offered = dict.fromkeys(
            self.move_of_call[call] for call in self._graph.disabled_calls(state)
        )
        refusable = (move for move in offered if move and move.is_refusable)
        return [move for move in refusable if not is_enabled(move)]

    def _forget_states(self, states: Iterable[int]) -> None:
        for state in states:
            self._tables.pop(state, None)
            self._foretold.pop(state, None)

    def _forget(self) -> None:
        self._tables.clear()
        self._foretold.clear()
        self._remembered = 0


def untried_refusals(
    graph: Graph, rules: MoveRules, is_uncalled: Callable[[Call], bool]
) -> dict[str, str]:
    """For each action, why the code is not asked to refuse it somewhere that the spec forbids."""
    names = [call.action.name for call in graph.calls]
    if not graph.has_disabled_calls:
        return dict.fromkeys(names, "the trace holds no disabled calls")
    reasons = {}
    disabled = set[int]().union(*map(graph.disabled_calls, graph.explored_states))
    for call in disabled:
        if is_uncalled(graph.calls[call]):
            continue
        if (move := rules.move_of_call[call]) is None:
            reasons[names[call]] = "it has no method"
        elif not move.is_tested:
            left_out = "it" if move.frame.name == names[call] else move.frame.name
            reasons[names[call]] = f"`rejects` leaves {left_out} out"
        elif not move.is_refusable:
            reasons[names[call]] = "its method requires a choice; give that parameter a default"
    guarded = {names[call] for call in disabled}
    moves = zip(names, graph.calls, rules.move_of_call, strict=True)
    unguarded = {n for n, call, m in moves if m and m.is_tested and not call.optional} - guarded
    for state in graph.explored_states if unguarded else ():
        absent = unguarded - {names[call] for call in graph.enabled_calls(state)}
        reasons |= dict.fromkeys(absent, "Next offers it only where it is enabled")
        unguarded -= absent
    return reasons
