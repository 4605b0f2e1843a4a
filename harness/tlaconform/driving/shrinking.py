"""Looking for a shorter path on which the code fails in the same way."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import ReplayContext
from tlaconform.driving.session import Session
from tlaconform.driving.work import WorkLog

_MOST_ATTEMPTS, _MOST_STEPS = 300, 500_000
"""How many drivers, and how many steps, may go into shrinking one failure."""
_MOST_LOOPS = 20


def run_again(
    context: ReplayContext, start: int, moves: Sequence[Move], *, is_restored: bool = False
) -> Session:
    """A closed session that has made those of the moves that could be judged, comparing each.

    Nothing is logged, so that the counts do not depend on the search for a short trace.
    """
    session = Session(context, WorkLog(), start, is_restored=is_restored)
    session.outlasts_waits = True
    try:
        session.follow(moves)
    finally:
        session.close()
    return session


def shortest_moves(context: ReplayContext, state: int) -> tuple[int, list[Move]]:
    """The initial state and the moves of the spec's shortest path to a state."""
    start, edges = context.graph.routes.path_to(state)
    return start, [move for edge in edges if (move := context.rules.own[edge.call])]


def with_failed_move(session: Session, moves: Sequence[Move]) -> list[Move]:
    return [*moves, session.failed_move] if session.failed_move else [*moves]


class Shrinker:
    """Leaves steps out of a failed session for as long as it still fails alike."""

    def __init__(
        self, session: Session, fails_alike: Callable[[Session], bool], deadline: float
    ) -> None:
        self.best = session
        self._fails_alike, self._deadline = fails_alike, deadline
        self._attempts = self._steps = 0

    def shrink(self) -> Session:
        """The shortest failing session that it finds, which may be the first."""
        length = len(self.best.moves) + 1
        while len(self.best.moves) < length:
            length = len(self.best.moves)
            for proposals in self._shortcuts, self._without_an_action, self._without_a_loop:
                while any(self._improves(*each) for each in proposals()):
                    pass
            self._leave_out_stretches()
        return self.best

    def _shortcuts(self) -> Iterator[tuple[int, list[Move]]]:
        """The shortest path to where the code was some steps before the end, and those steps."""
        moves, count = self.best.moves, 1
        while count < len(moves):
            state = self.best.positions[-1 - count][0]
            is_restored = self.best.is_restored
            start, path = (state, []) if is_restored else shortest_moves(self.best.context, state)
            yield start, path + moves[-count:]
            count *= 2

    def _without_an_action(self) -> Iterator[tuple[int, list[Move]]]:
        moves = self.best.moves
        for name in dict.fromkeys(move.frame.name for move in moves):
            yield self.best.start_state, [move for move in moves if move.frame.name != name]

    def _without_a_loop(self) -> Iterator[tuple[int, list[Move]]]:
        """The path with each of a few of its longest loops left out in turn."""
        visits: dict[tuple[int, ...], list[int]] = {}
        loops = []
        for end, position in enumerate(self.best.positions):
            earlier = visits.setdefault(position, [])
            loops += [(start, end) for start in dict.fromkeys(earlier[:1] + earlier[-3:])]
            earlier.append(end)
        moves = self.best.moves
        for start, end in sorted(loops, key=lambda loop: loop[0] - loop[1])[:_MOST_LOOPS]:
            yield self.best.start_state, moves[:start] + moves[end:]

    def _leave_out_stretches(self) -> None:
        """Try without each half of the path, then without each quarter, down to single steps."""
        length = len(self.best.moves)
        for size in (2**power for power in reversed(range(length.bit_length()))):
            start = 0
            while start < len(moves := self.best.moves) and not self._is_spent():
                if not self._improves(self.best.start_state, moves[:start] + moves[start + size :]):
                    start += size

    def _is_spent(self) -> bool:
        is_late = time.monotonic() > self._deadline
        return is_late or self._attempts >= _MOST_ATTEMPTS or self._steps >= _MOST_STEPS

    def _improves(self, start: int, moves: list[Move]) -> bool:
        if self._is_spent() or len(moves) >= len(self.best.moves):
            return False
        self._attempts, self._steps = self._attempts + 1, self._steps + len(moves)
        moves = with_failed_move(self.best, moves)
        session = run_again(self.best.context, start, moves, is_restored=self.best.is_restored)
        is_better = self._fails_alike(session) and len(session.moves) < len(self.best.moves)
        if is_better:
            self.best = session
        return is_better
