"""Killing the process at every point of a call, and going on with the driver that recovers."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.rules import StepsOf
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.worlds.events import Event, Run, Start

_CALLS_AFTER_RECOVERY = 3
_WALK_LENGTH, _CRASH_SHARE = 40, 0.1
_MOST_POINTS = 200
"""In a call with more effects than this, the later points are tried at growing distances."""


class CrashAtPoint(Repeat):
    """A run, a call in which the process dies, and a few more calls.

    The first of those is the same call again, as a client would make it. In the end the process
    dies once more, since damage such as a torn record may show only at the next recovery.
    """

    is_last_point = True
    """No later point of the call is left to try."""

    def __init__(self, run: Run, move: Move, effects: int, random: Random) -> None:
        super().__init__(run)
        self._move, self._effects, self._random = move, effects, random

    def events(self, session: Session) -> Iterator[Event]:
        yield from super().events(session)
        if not session.may_crash_in(self._move):
            return
        yield self._move.dying_after(self._effects)
        for number in range(self._random.randint(1, _CALLS_AFTER_RECOVERY)):
            if moves := _enabled_moves(session):
                is_retried = number == 0 and self._move in moves and self._random.random() < 0.7
                yield self._move if is_retried else self._random.choice(moves)
        yield from _crash_at_once(session, self._random)

    def learn(self, session: Session) -> None:
        self.is_last_point = session.deaths[:1] != ["in the call"]


class CrashAfterCall(Repeat):
    """A run, and a crash before the next call has any effect: what has returned must survive."""

    def __init__(self, run: Run, random: Random) -> None:
        super().__init__(run)
        self._random = random

    def events(self, session: Session) -> Iterator[Event]:
        yield from super().events(session)
        yield from _crash_at_once(session, self._random)


class CrashingWalk(Strategy[Session]):
    """A random walk with some crashes. It finds the calls whose effects depend on history."""

    def __init__(self, context: DriverContext, random: Random) -> None:
        self.start, self._random = Start(random.choice(context.graph.initial)), random
        self.calls: dict[object, Run] = {}
        """For each series of effects that a call has had, the first run that ends in that call."""

    def events(self, session: Session) -> Iterator[Event]:
        random, lengths = self._random, dict[str, int]()
        for _ in range(_WALK_LENGTH):
            if not (moves := _enabled_moves(session)):
                return
            move = random.choice(moves)
            if random.random() < _CRASH_SHARE and session.may_crash_in(move):
                yield move.dying_after(random.randint(0, lengths.get(move.method, 2)))
                continue
            yield move
            lengths[move.method] = len(session.effects)
            if move.may_crash:
                places = tuple(effect.place[:2] for effect in session.effects)
                self.calls.setdefault((move.method, places), session.agreed_run)
        yield from _crash_at_once(session, random)


def crashes_in_states(
    context: DriverContext,
    states: Iterable[int],
    steps_of: StepsOf,
    seed: str,
    deadline: float = math.inf,
) -> Iterator[Strategy[Session]]:
    """Every point of every call that these states enable."""
    for state in states:
        run = context.shortest_run(state)
        for move, _, _ in steps_of(state):
            if move in context.rules.table(state) and move.method and not move.is_crash:
                random = Random(f"{seed} {len(run.moves)} {move.step({}).text()}")
                yield from _until(deadline, _every_point(run, move, random))
                yield from _until(deadline, [CrashAfterCall(run.then(move), random)])


def crashes_on_walks(
    context: DriverContext, numbers: Sequence[int], seed: str, deadline: float = math.inf
) -> Iterator[Strategy[Session]]:
    """Walks, and every point of each call whose effects are unlike those of the calls before."""
    known: set[object] = set()
    for number in numbers:
        random = Random(f"{seed} crashes {number}")
        yield from _until(deadline, [walk := CrashingWalk(context, random)])
        for effects, run in walk.calls.items():
            if effects not in known:
                known.add(effects)
                before = run._replace(moves=run.moves[:-1])
                yield from _until(deadline, _every_point(before, run.moves[-1], random))


def _every_point(run: Run, move: Move, random: Random) -> Iterator[Strategy[Session]]:
    effects = 1
    while move.may_crash:
        yield (strategy := CrashAtPoint(run, move, effects, random))
        if strategy.is_last_point:
            return
        effects += 1 + max(0, effects - _MOST_POINTS) // 10


def _until(deadline: float, strategies: Iterable[Strategy[Session]]) -> Iterator[Strategy[Session]]:
    for strategy in strategies:
        if time.monotonic() > deadline:
            return
        yield strategy


def _crash_at_once(session: Session, random: Random) -> Iterator[Move]:
    if moves := [move for move in _enabled_moves(session) if session.may_crash_in(move)]:
        yield random.choice(moves).dying_after(0)


def _enabled_moves(session: Session) -> list[Move]:
    enabled = session.context.rules.table(session.candidates[0])
    return [move for move in session.next_moves() if move in enabled and move.method]
