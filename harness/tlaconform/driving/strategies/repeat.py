"""Living a run again, as it takes to shorten a failure or to tell whether it repeats."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.worlds.events import Event, Run


class Repeat(Strategy[Session]):
    """Makes the moves of a run and compares each. One that cannot be judged is left out.

    A run with some steps taken out may ask for a call that the spec says nothing about there.
    """

    def __init__(self, run: Run, *, outlasts_waits: bool = False) -> None:
        self.start, self._moves, self.outlasts_waits = run.start, run.moves, outlasts_waits

    def events(self, session: Session) -> Iterator[Event]:
        for move in self._moves:
            if move.whole and not session.may_crash_in(move.whole):
                continue
            if session.context.rules.can_judge(session.candidates, move.whole or move):
                yield move
