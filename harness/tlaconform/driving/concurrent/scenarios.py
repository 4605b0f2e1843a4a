"""Scenarios: a state to begin in, and a few calls for each thread, which the spec can judge.

In a scenario, every order of the calls finds each of them enabled, or else one that the code must
refuse or wait on. Anything else would leave the code free to do what it likes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.history import ConcurrentCaller, Threads, distinct_moves
from tlaconform.driving.context import DriverContext
from tlaconform.driving.strategies.schedule import Prelude
from tlaconform.judging.excerpt import INTERNAL_CALL, Excerpt, ExcerptStep
from tlaconform.statespace.calls import Valuation
from tlaconform.values.model import Value

_MOST_POSITIONS = 5000


class Scenario:
    """Use `scenario_of` to make one."""

    def __init__(
        self, context: DriverContext, start: Prelude, threads: Threads, excerpt: Excerpt
    ) -> None:
        self._context, self.start, self.threads, self.excerpt = context, start, threads, excerpt

    @property
    def size(self) -> tuple[int, int, int]:
        """Shrinking goes for the fewest threads, then calls, then steps before those."""
        depth = self._context.graph.routes.depth[self.start.state] + len(self.start.moves)
        return len(self.threads), sum(map(len, self.threads)), depth

    @cached_property
    def caller(self) -> ConcurrentCaller:
        return ConcurrentCaller(self.threads, self.excerpt, self._context.results, self._read_state)

    def _read_state(self, shown: object) -> Valuation:
        observer = self._context.observer
        return observer.valuation(observer.read(shown, [*self.excerpt.visible], to_show=True))


def scenario_of(
    context: DriverContext, start: Prelude, threads: Sequence[Sequence[Move]]
) -> Scenario | None:
    """None if some order of the calls leads to one that the spec says nothing about.

    It is None too if the threads do not fit the driver's `clients`, or if the time is up.
    """
    if context.is_late:
        return None
    rules, graph, lanes = context.rules, context.graph, tuple(map(tuple, threads))
    clients = [{move.client for move in moves} - {None} for moves in lanes]
    if max(map(len, clients)) > 1 or sum(map(len, clients)) > len(set().union(*clients)):
        return None  # each client has one thread, and has that to itself
    numbers = {move: number for number, move in enumerate(distinct_moves(lanes))}
    steps: dict[ExcerptStep, None] = {}
    queue = [((0,) * len(lanes), state) for state in start.candidates]
    seen, processes = set(queue), set[tuple[int, Value]]()
    for progress, state in queue:
        onward = []
        for edge in rules.internal.edges_of(state) if rules.internal else ():
            steps[ExcerptStep(INTERNAL_CALL, edge)] = None
            onward.append((progress, edge.target))
        if len(seen) > _MOST_POSITIONS or (rules.internal and not graph.is_explored(state)):
            return None
        for thread, (moves, done) in enumerate(zip(lanes, progress, strict=True)):
            if done == len(moves):
                continue
            move, after = moves[done], (*progress[:thread], done + 1, *progress[thread + 1 :])
            edges = rules.edges_of(state, move)
            if not (edges or rules.forbids(state, move)):
                return None
            if move.label:
                processes.update((thread, process) for process in rules.processes_at(state, move))
            for edge in edges:
                steps[ExcerptStep(numbers[move], edge, rules.result_of(move, edge))] = None
                onward.append((after, edge.target))
            if (move.refusals or move.label) and not edges:
                onward.append((after, state))
        queue += (new := [position for position in dict.fromkeys(onward) if position not in seen])
        seen.update(new)
    if not len(processes) == len(dict(processes)) == len({process for _, process in processes}):
        return None  # each thread must stand for one process of its own
    observer = context.observer
    states = dict.fromkeys(state for _, state in queue)
    visible = {state: observer.valuation(observer.visible[state]) for state in states}
    blocking = {number for move, number in numbers.items() if move.blocks}
    labels = {number for move, number in numbers.items() if move.label}
    excerpt = Excerpt(start.candidates, visible, steps, blocking, labels)
    return Scenario(context, start, lanes, excerpt)
