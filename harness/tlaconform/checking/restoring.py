"""Tours that begin with `restore`, in place of the steps that lead to their first state."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from tlaconform.checking.findings import Findings
from tlaconform.checking.session import Session
from tlaconform.drivers.moves import Move

_FEWEST_FURTHER_STEPS, _MOST_FURTHER_STEPS = 2, 8
_FURTHER_STEPS_IN_ALL = 100_000
"""Roughly how many steps a run spends on going on, unless the fewest for each tour are more."""


def further_steps(edge_count: int) -> int:
    """How far a tour goes on after its last new move, in a graph of this size."""
    share = _FURTHER_STEPS_IN_ALL // max(1, edge_count)
    return min(max(_FEWEST_FURTHER_STEPS, share), _MOST_FURTHER_STEPS)


class RestoredTours:
    """Makes each of the `moves` of some states once.

    A step may leave damage that only a later step shows. So a driver goes on for as long as it
    meets new moves, and then takes some `further` steps at random, which may lead it to more.
    """

    def __init__(
        self, findings: Findings, moves: Callable[[int], list[Move]], further: int, seed: str
    ) -> None:
        self._findings, self._moves, self._further = findings, moves, further
        self._graph, self._rules = findings.context.graph, findings.context.rules
        self._random = Random(seed)
        self._left: dict[int, list[Move] | None] = {}
        """The moves still to make in each state, the next one last; None before the first visit."""

    def cover(self, states: list[int]) -> None:
        """What `restore` gives is compared once in each state that has moves."""
        self._left = dict.fromkeys(states)
        for state in states:
            if self._left[state] is None and not self._moves_left(state):
                continue
            can_start = self._tour(state, compares_start=True)
            while can_start and self._moves_left(state):
                can_start = self._tour(state, compares_start=False)

    def _tour(self, state: int, *, compares_start: bool) -> bool:
        """The result is False if no driver can be restored to the state."""
        session = self._findings.open(state, is_restored=True)
        try:
            if has_started := session.start(compare=compares_start):
                self._go_on(session)
            return has_started
        finally:
            self._findings.end(session)

    def _go_on(self, session: Session) -> None:
        """It ends where hidden variables leave the state open. The tours from the start go on."""
        further = 0
        while session.is_going and len(session.candidates) == 1:
            state = session.candidates[0]
            if left := self._moves_left(state):
                further = 0
                session.step(left.pop())
            elif further < self._further and (move := self._further_move(state, session.moves)):
                further += 1
                session.step(move)
            else:
                return

    def _moves_left(self, state: int) -> list[Move]:
        left = self._left.get(state, [])
        if left is None:
            left = self._left[state] = self._moves(state)
        return left

    def _further_move(self, state: int, made: list[Move]) -> Move | None:
        """Half of the time it has the arguments of the last move, whose damage it would meet."""
        if not (made and self._graph.is_explored(state)):
            return None
        moves = self._rules.enabled(state)
        if self._random.random() < 0.5:
            moves = [move for move in moves if move.args[:1] == made[-1].args[:1]] or moves
        return self._random.choice(moves) if moves else None
