"""Whole paths, for faults that depend on history: seeded random ones, and recorded ones."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.findings import Findings
from tlaconform.driving.session import Session
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge

_FEWEST, _MOST = 10, 50
_SHORTEST, _LONGEST = 60, 500
_LONG_WALK = 5
"""How many times as long every tenth walk is."""
_REFUSAL_SHARE = 0.15
_WAITING_SHARE = 0.5
"""Only a process that has waited can show that it is not woken."""
_IDLE_STEPS = 10
"""How long a walk stays in a state that it cannot leave."""


def walk_count(graph: Graph, asked: int | None) -> int:
    """How many walks there are: first the recorded ones, then the random ones."""
    usual = min(max(graph.edge_count, _FEWEST), _MOST)
    return len(graph.walks) + (usual if asked is None else asked) if graph.initial else 0


class Walker:
    """Takes walks by their numbers. Each has a new driver, since a fault may show only in one."""

    def __init__(self, findings: Findings, seed: int, deadline: float = math.inf) -> None:
        self._findings, self._seed, self._deadline = findings, seed, deadline
        self._graph, self._rules = findings.context.graph, findings.context.rules

    def walk(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            if time.monotonic() > self._deadline:
                return
            random = Random(f"{self._seed} {number}")
            recorded = self._graph.walks[number] if number < len(self._graph.walks) else None
            start = recorded[0] if recorded else random.choice(self._graph.initial)
            session = self._findings.open(start)
            session.outlasts_waits = True
            try:
                session.start()
                if recorded:
                    self._follow(session, [*map(self._graph.edge, recorded[1])])
                elif session.is_going:
                    first = self._first_move(start, number, random)
                    if first is None or session.step(first):
                        self._wander(session, random, number)
                self._findings.log.walks.append(number)
            finally:
                self._findings.end(session)

    def _first_move(self, start: int, number: int, random: Random) -> Move | None:
        """The first few random walks each begin with another method."""
        if start in self._findings.context.look_alikes:
            return None
        moves = [move for move in self._rules.all_moves(start) if self._lets_walk_on(start, move)]
        methods = [*dict.fromkeys(move.method for move in moves)]
        index = number - len(self._graph.walks)
        if index >= len(methods):
            return None
        return random.choice([move for move in moves if move.method == methods[index]])

    def _follow(self, session: Session, edges: Sequence[Edge]) -> None:
        """Take some edges for as long as the code makes the same choices."""
        rules = self._rules
        for edge in edges:
            if (move := rules.own[edge.call]) is None:  # an internal step
                continue
            if not (session.is_going and rules.can_judge(session.candidates, move)):
                return
            if not (session.step(move) and (rules.internal or edge.target in session.candidates)):
                return

    def _wander(self, session: Session, random: Random, number: int) -> None:
        rules, routes = self._rules, self._graph.routes
        length = min(max(_SHORTEST, 2 * routes.depth[routes.order[-1]]), _LONGEST)
        idle = 0
        for _ in range(length if number % 10 else length * _LONG_WALK):
            candidates = session.candidates
            state = random.choice(candidates)
            moves = self._moves_that_go_on(state)
            if len(candidates) > 1:  # after a doubtful move, the walk can find no fault
                moves = [move for move in moves if not rules.is_doubtful(candidates, move)] or moves
            table = rules.table(state)
            targets = (edge.target for move in moves for edge in table[move])
            idle = idle + 1 if all(target == state for target in targets) else 0
            refusals = [
                move
                for move in rules.forbidden(state)
                if all(rules.forbids(each, move) for each in candidates)
                if self._lets_walk_on(state, move)
            ]
            share = _WAITING_SHARE if refusals and refusals[0].label else _REFUSAL_SHARE
            if refusals and (not moves or random.random() < share):
                moves = refusals
            is_over = not moves or idle > _IDLE_STEPS or time.monotonic() > self._deadline
            if is_over or not session.step(random.choice(moves)):
                return

    def _lets_walk_on(self, state: int, move: Move) -> bool:
        """A call that waits ends its driver. A process that waits does not."""
        return not move.blocks or bool(move.label) or move in self._rules.table(state)

    def _moves_that_go_on(self, state: int) -> list[Move]:
        """In a sampled or bounded graph, most moves lead to a state that would end the walk."""
        moves, table = self._rules.enabled(state), self._rules.table(state)
        is_explored = self._graph.is_explored
        return [m for m in moves if any(is_explored(edge.target) for edge in table[m])] or moves
