"""Living a run again, as it takes to shorten a failure or to tell whether it repeats."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from tlaconform.drivers.moves import Move
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.worlds.events import AgreedMoves, Event, Run


class Repeat(Strategy[Session]):
    """Makes the moves of a run and compares each. One that cannot be judged is left out.

    A run with some steps taken out may ask for a call that the spec says nothing about there.
    """

    def __init__(self, run: Run, *, outlasts_waits: bool = False) -> None:
        self.start, self._moves, self.outlasts_waits = run.start, run.moves, outlasts_waits

    def events(self, session: Session) -> Iterator[Event]:
        for move, following in zip_longest(self._moves, self._moves[1:]):
            if move.whole and not session.may_crash_in(move.whole):
                continue
            if session.context.rules.can_judge(session.candidates, move.whole or move):
                yield unobserved(session, move) if following and following.whole else move


def unobserved(session: Session, move: Move) -> Event:
    """A call before a crash. `state()` is left out if it can be, since it may flush a buffer."""
    rules, (state, *others) = session.context.rules, session.candidates
    step = None if others or rules.internal else rules.foretold(state).get(move)
    if step is None or step[2] is None or move.is_crash or session.context.graph.unlisted:
        return move
    return AgreedMoves([move], [(step[1],)])
