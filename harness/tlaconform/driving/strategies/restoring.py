"""Tours that begin with `restore`, in place of the steps that lead to their first state."""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.findings import Findings
from tlaconform.driving.session import Session

_FURTHER_STEPS = 8
_EDGES_WITH_FURTHER_STEPS = 20_000
"""In a larger graph only some tours take further steps, so that those add a bounded cost."""
_LEAST_SHARE = 0.05


def share_going_further(edge_count: int) -> float:
    """The share of the tours that go on after their last new move, in a graph of this size."""
    return max(_LEAST_SHARE, _EDGES_WITH_FURTHER_STEPS / max(1, edge_count))


class RestoredTours:
    """Makes each of the `moves` of some states once.

    A step may leave damage that only a later step shows. So a driver goes on for as long as it
    meets new moves, and on a `share` of the tours it then takes some further steps at random.
    """

    def __init__(
        self, findings: Findings, moves: Callable[[int], list[Move]], share: float, seed: str
    ) -> None:
        self._findings, self._moves, self._share = findings, moves, share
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
        most = _FURTHER_STEPS if self._random.random() < self._share else 0
        while session.is_going and len(session.candidates) == 1:
            state = session.candidates[0]
            if left := self._moves_left(state):
                further = 0
                session.step(left.pop())
            elif further < most and (move := self._further_move(state, session.moves)):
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
