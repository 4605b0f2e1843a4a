"""Whole paths, for faults that depend on history: seeded random ones, and recorded ones."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.judging.judge import Candidates
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.worlds.events import Event, Start

_FEWEST, _MOST = 10, 50
_SHORTEST, _LONGEST = 60, 500
_LONG_WALK = 5
"""How many times as long every tenth walk is."""
_REFUSAL_SHARE = 0.15
_WAITING_SHARE = 0.5
"""Only a process that has waited can show that it is not woken."""
_KEPT_CRASHES = 0.15
"""A crash costs as much as twenty calls, and ends all history that the code has in memory."""
_IDLE_STEPS = 10
"""How long a walk stays in a state that it cannot leave."""


class _Choices(NamedTuple):
    moves: list[Move]
    refusals: list[Move]
    is_idle: bool
    """None of the moves leaves the state."""


_KnownChoices = dict[tuple[Candidates, int], _Choices]


def walk_count(graph: Graph, asked: int | None) -> int:
    """How many walks there are: first the recorded ones, then the random ones."""
    usual = min(max(graph.edge_count, _FEWEST), _MOST)
    return len(graph.walks) + (usual if asked is None else asked) if graph.initial else 0


def walks(
    context: DriverContext, numbers: Iterable[int], seed: int, deadline: float = math.inf
) -> Iterator[Strategy[Session]]:
    """The walks with these numbers. Each has a new driver, since a fault may show only in one."""
    graph = context.graph
    known: _KnownChoices = {}
    for number in numbers:
        if time.monotonic() > deadline:
            return
        if number < len(graph.walks):
            state, edges = graph.walks[number]
            yield RecordedWalk(state, [*map(graph.edge, edges)])
        else:
            yield RandomWalk(context, number, seed, deadline, known)
        context.channel.log.walks.append(number)


class RecordedWalk(Strategy[Session]):
    """Takes the edges of a behaviour, for as long as the code makes the same choices."""

    outlasts_waits = True

    def __init__(self, state: int, edges: Sequence[Edge]) -> None:
        self.start, self._edges = Start(state), edges

    def events(self, session: Session) -> Iterator[Event]:
        rules = session.context.rules
        for edge in self._edges:
            if (move := rules.move_of_call[edge.call]) is None:  # an internal step
                continue
            if not rules.can_judge(session.candidates, move):
                return
            yield move
            if not (rules.internal or edge.target in session.candidates):
                return


class RandomWalk(Strategy[Session]):
    """Makes moves at random, mostly enabled ones. Its number and the seed decide which."""

    outlasts_waits = True

    def __init__(
        self, context: DriverContext, number: int, seed: int, deadline: float, known: _KnownChoices
    ) -> None:
        self._context, self._graph, self._rules = context, context.graph, context.rules
        self._number, self._deadline, self._known = number, deadline, known
        self._random = Random(f"{seed} {number}")
        self.start = Start(self._random.choice(self._graph.initial))

    def events(self, session: Session) -> Iterator[Event]:
        if first := self._first_move():
            yield first
        random, idle, known = self._random, 0, self._known
        for _ in range(self._length()):
            candidates = session.candidates
            place = candidates, random.choice(candidates)
            if (choices := known.get(place)) is None:
                choices = self._choices(*place)
                if not self._rules.internal:  # those depend on what the code has declined
                    known[place] = choices
            moves, refusals, is_idle = choices
            idle = idle + 1 if is_idle else 0
            share = _WAITING_SHARE if refusals and refusals[0].label else _REFUSAL_SHARE
            if refusals and (not moves or random.random() < share):
                moves = refusals
            if not moves or idle > _IDLE_STEPS or time.monotonic() > self._deadline:
                return
            move = random.choice(moves)
            if move.is_crash and random.random() > _KEPT_CRASHES:
                move = random.choice([other for other in moves if not other.is_crash] or moves)
            yield move

    def _choices(self, candidates: Candidates, state: int) -> _Choices:
        """What a walk can do if it takes the code to be in one of its candidates."""
        rules, moves = self._rules, self._moves_that_go_on(state)
        if len(candidates) > 1:  # after a doubtful move, the walk can find no fault
            moves = [move for move in moves if not rules.is_doubtful(candidates, move)] or moves
        table = rules.table(state)
        targets = (edge.target for move in moves for edge in table[move])
        refusals = [
            move
            for move in rules.forbidden(state)
            if all(rules.forbids(other, move) for other in candidates if other != state)
            if self._lets_walk_on(state, move)
        ]
        return _Choices(moves, refusals, all(target == state for target in targets))

    def _length(self) -> int:
        routes = self._graph.routes
        length = min(max(_SHORTEST, 2 * routes.depth[routes.order[-1]]), _LONGEST)
        return length if self._number % 10 else length * _LONG_WALK

    def _first_move(self) -> Move | None:
        """The first few random walks each begin with another method."""
        state = self.start.state
        if state in self._context.look_alikes:
            return None
        moves = [m for m in self._context.world.events(state) if self._lets_walk_on(state, m)]
        methods = [*dict.fromkeys(move.method for move in moves)]
        index = self._number - len(self._graph.walks)
        if index >= len(methods):
            return None
        return self._random.choice([move for move in moves if move.method == methods[index]])

    def _lets_walk_on(self, state: int, move: Move) -> bool:
        """A call that waits ends its driver. A process that waits does not."""
        return not move.blocks or bool(move.label) or move in self._rules.table(state)

    def _moves_that_go_on(self, state: int) -> list[Move]:
        """In a sampled or bounded graph, most moves lead to a state that would end the walk."""
        moves, table = self._rules.enabled(state), self._rules.table(state)
        is_explored = self._graph.is_explored
        return [m for m in moves if any(is_explored(edge.target) for edge in table[m])] or moves
