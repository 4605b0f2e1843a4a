"""Tours that begin with `restore`, in place of the steps that lead to their first state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.worlds.events import Event, Start

_FURTHER_STEPS = 8
_EDGES_WITH_FURTHER_STEPS = 20_000
"""In a larger graph only some tours take further steps, so that those add a bounded cost."""
_LEAST_SHARE = 0.05


def share_going_further(edge_count: int) -> float:
    """The share of the tours that go on after their last new move, in a graph of this size."""
    return max(_LEAST_SHARE, _EDGES_WITH_FURTHER_STEPS / max(1, edge_count))


def restored_tours(
    states: list[int], moves_of: Callable[[int], list[Move]], share: float, seed: str
) -> Iterator[RestoredTour]:
    """As many tours as it takes to make each move of some states once.

    What `restore` gives is compared once in each state that has moves.
    """
    unmade, random = _UnmadeMoves(states, moves_of), Random(seed)
    for state in states:
        if state not in unmade and not unmade[state]:
            continue
        start = Start(state, is_restored=True)
        while True:
            yield (tour := RestoredTour(start, unmade, share, random))
            if not (tour.has_started and unmade[state]):
                break
            start = Start(state, is_restored=True, is_compared=False)


class _UnmadeMoves(dict[int, list[Move]]):
    """The moves still to make in each state, the next one last. A first visit lists them."""

    def __init__(self, states: list[int], moves_of: Callable[[int], list[Move]]) -> None:
        self._states, self._moves_of = set(states), moves_of

    def __missing__(self, state: int) -> list[Move]:
        moves = self[state] = self._moves_of(state) if state in self._states else []
        return moves


class RestoredTour(Strategy[Session]):
    """Goes on for as long as it meets new moves.

    A step may leave damage that only a later step shows. So a `share` of the tours then take some
    further steps at random. A tour ends where hidden variables leave the state open; the tours from
    an initial state go on there.
    """

    has_started = False

    def __init__(self, start: Start, unmade: _UnmadeMoves, share: float, random: Random) -> None:
        self.start, self._unmade, self._share, self._random = start, unmade, share, random

    def events(self, session: Session) -> Iterator[Event]:
        self.has_started, further = True, 0
        most = _FURTHER_STEPS if self._random.random() < self._share else 0
        while len(session.candidates) == 1:
            if moves := self._unmade[session.candidates[0]]:
                further = 0
                yield moves.pop()
            elif further < most and (move := self._further_move(session)):
                further += 1
                yield move
            else:
                return

    def _further_move(self, session: Session) -> Move | None:
        """Half of the time it has the arguments of the last move, whose damage it would meet."""
        context, state, made = session.context, session.candidates[0], session.moves
        if not (made and context.graph.is_explored(state)):
            return None
        moves = context.rules.enabled(state)
        if self._random.random() < 0.5:
            moves = [move for move in moves if move.args[:1] == made[-1].args[:1]] or moves
        return self._random.choice(moves) if moves else None
