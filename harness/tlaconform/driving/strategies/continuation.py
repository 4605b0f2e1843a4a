"""A run, and then some moves at random: to see what becomes of what the run has left behind."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from tlaconform.driving.session import Session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.worlds.events import Event, Run


class Continuation(Repeat):
    has_agreed = False
    """Whether all its moves did. Closing the driver may still fail."""

    def __init__(self, run: Run, further_steps: int, random: Random) -> None:
        super().__init__(run)
        self._further_steps, self._random = further_steps, random

    def events(self, session: Session) -> Iterator[Event]:
        yield from super().events(session)
        rules = session.context.rules
        for _ in range(self._further_steps):
            enabled = rules.table(session.candidates[0])
            moves = [move for move in session.next_moves() if move in enabled]
            if not moves:
                break
            yield self._random.choice(moves)
        self.has_agreed = True
