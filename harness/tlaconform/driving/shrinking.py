"""Looking for a shorter path on which the code fails in the same way."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tlaconform.drivers.moves import Move
from tlaconform.driving.session import Session, run_session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.worlds.events import Run, Start

_MOST_ATTEMPTS, _MOST_STEPS = 300, 500_000
"""How many drivers, and how many steps, may go into shrinking one failure."""
_MOST_HASTY_ATTEMPTS = 10
_MOST_LOOPS, _NEARBY_POINTS = 20, 6


def run_again(failed: Session, run: Run) -> Session:
    """A new driver that takes a run, and then the move in which an earlier one has failed.

    Nothing is logged, so the search for a short trace checks no transition.
    """
    return run_session(failed.context, Repeat(failed.with_failed_move(run), outlasts_waits=True))


def with_fewest_crashes(failed: Session) -> Session:
    """A session that fails without each crash that it does not need, perhaps without any.

    A call that was killed is made to its end, or else left out, since it may have taken no step.
    """
    run = failed.with_failed_move(failed.agreed_run)
    proposals = [[move.whole or move for move in run.moves if not move.is_crash]]
    killed = [at for at, move in enumerate(run.moves) if move.whole]
    if sum(bool(move.whole or move.is_crash) for move in run.moves) > 1:
        for at in killed:
            before, (move, *after) = run.moves[:at], run.moves[at:]
            proposals += [[*before, move.whole or move, *after], [*before, *after]]
    if killed[1:] and (last := run.moves[-1]).whole:  # a crash may only have moved its points
        before = [move.whole or move for move in run.moves[:-1]]
        nearby = range(max(1, last.dies_after - _NEARBY_POINTS), last.dies_after)
        proposals += ([*before, last.whole.dying_after(effects)] for effects in nearby)
    for moves in proposals:
        again = run_session(failed.context, Repeat(run._replace(moves=moves), outlasts_waits=True))
        if again.failure and not failed.context.is_late:
            return with_fewest_crashes(again) if again.deaths else again
    return failed


class Shrinker:
    """Leaves steps out of a failed session for as long as it still fails alike."""

    def __init__(
        self, session: Session, fails_alike: Callable[[Session], bool], *, is_hasty: bool = False
    ) -> None:
        self.best = session
        self._fails_alike = fails_alike
        self._attempts = self._steps = 0
        self._most_attempts = _MOST_HASTY_ATTEMPTS if is_hasty else _MOST_ATTEMPTS

    def shrink(self) -> Session:
        """The shortest failing session that it finds, which may be the first."""
        length = len(self.best.moves) + 1
        while len(self.best.moves) < length:
            length = len(self.best.moves)
            for proposals in self._shortcuts, self._without_an_action, self._without_a_loop:
                while any(map(self._improves, proposals())):
                    pass
            self._leave_out_stretches()
        return self.best

    def _shortcuts(self) -> Iterator[Run]:
        """The shortest path to where the code was some steps before the end, and those steps."""
        moves, count = self.best.moves, 1
        while count < len(moves):
            state = self.best.positions[-1 - count][0]
            if self.best.start.is_restored:
                yield Run(Start(state, is_restored=True), moves[-count:])
            else:
                yield self.best.context.shortest_run(state).then(*moves[-count:])
            count *= 2

    def _without_an_action(self) -> Iterator[Run]:
        moves = self.best.moves
        for name in dict.fromkeys(move.frame.name for move in moves):
            yield self._with_moves([move for move in moves if move.frame.name != name])

    def _without_a_loop(self) -> Iterator[Run]:
        """The path with each of a few of its longest loops left out in turn."""
        visits: dict[tuple[int, ...], list[int]] = {}
        loops = []
        for end, position in enumerate(self.best.positions):
            earlier = visits.setdefault(position, [])
            loops += [(start, end) for start in dict.fromkeys(earlier[:1] + earlier[-3:])]
            earlier.append(end)
        moves = self.best.moves
        for start, end in sorted(loops, key=lambda loop: loop[0] - loop[1])[:_MOST_LOOPS]:
            yield self._with_moves(moves[:start] + moves[end:])

    def _leave_out_stretches(self) -> None:
        """Try without each half of the path, then without each quarter, down to single steps."""
        length = len(self.best.moves)
        for size in (2**power for power in reversed(range(length.bit_length()))):
            start = 0
            while start < len(moves := self.best.moves) and not self._is_spent():
                if not self._improves(self._with_moves(moves[:start] + moves[start + size :])):
                    start += size

    def _with_moves(self, moves: list[Move]) -> Run:
        return self.best.agreed_run._replace(moves=moves)

    def _is_spent(self) -> bool:
        is_late = self.best.context.is_late
        return is_late or self._attempts >= self._most_attempts or self._steps >= _MOST_STEPS

    def _improves(self, run: Run) -> bool:
        if self._is_spent() or len(run.moves) >= len(self.best.moves):
            return False
        self._attempts, self._steps = self._attempts + 1, self._steps + len(run.moves)
        session = run_again(self.best, run)
        is_better = self._fails_alike(session) and len(session.moves) < len(self.best.moves)
        if is_better:
            self.best = session
        return is_better
