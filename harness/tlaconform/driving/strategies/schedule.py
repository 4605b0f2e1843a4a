"""One run of concurrent calls: some calls one at a time, and then threads on a schedule."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.judging.judge import Candidates
from tlaconform.worlds.events import AgreedMoves, ConcurrentMoves, Event, Run, Start


class Prelude(NamedTuple):
    """How a driver is brought to where the concurrent calls begin."""

    state: int
    """What the driver is made for."""
    is_restored: bool
    moves: tuple[Move, ...]
    positions: tuple[Candidates, ...]
    """The candidates at first, and after each move."""
    is_foretold: bool
    """Each move has one result, so they need not be compared again."""

    @property
    def candidates(self) -> Candidates:
        return self.positions[-1]

    @property
    def run(self) -> Run:
        return Run(Start(self.state, self.is_restored), self.moves)


class Rehearsal(Strategy[Session]):
    """Tries a run as a prelude. It makes those of the moves that every candidate enables."""

    has_agreed = False
    is_foretold = True

    def __init__(self, run: Run) -> None:
        self.start, self._moves = run.start, run.moves

    def events(self, session: Session) -> Iterator[Event]:
        rules = session.context.rules
        for move in self._moves:
            if all(move in rules.table(state) for state in session.candidates):
                yield move
                self.is_foretold &= session.was_foretold
        self.has_agreed = True


class OneSchedule(Strategy[Session]):
    """Takes a prelude, and then makes concurrent calls, unless the code has gone another way."""

    def __init__(self, context: DriverContext, prelude: Prelude, calls: ConcurrentMoves) -> None:
        self.start = context.start(prelude.state, is_restored=prelude.is_restored, has_agreed=True)
        self._prelude, self._calls = prelude, calls

    def events(self, session: Session) -> Iterator[Event]:
        prelude = self._prelude
        if prelude.is_foretold and prelude.moves:
            yield AgreedMoves(prelude.moves, prelude.positions[1:])
        else:
            for move, position in zip(prelude.moves, prelude.positions[1:], strict=True):
                yield move
                if not set(position).issuperset(session.candidates):
                    return
        if set(prelude.candidates).issuperset(session.candidates):
            yield self._calls
