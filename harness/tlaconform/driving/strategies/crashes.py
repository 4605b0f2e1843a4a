"""Killing the process at every point of a call, and going on with the driver that recovers."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.rules import StepsOf
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.repeat import Repeat, unobserved
from tlaconform.worlds.events import Event, Run, Start

_CALLS_AFTER_RECOVERY = (1, 1, 2, 3, 6)
"""Some damage takes several calls to show, and some is mended by the second."""
_CALLS_AT_THE_END = 3
_RETRY_SHARE, _REFUSAL_SHARE = 0.6, 0.2
_WALK_LENGTH, _CRASH_SHARE = 80, 0.05
_MOST_POINTS = 200
"""In a call with more effects than this, the later points are tried at growing distances."""
_MOST_NEW_CALLS = 12
"""At how many calls with effects of a new sort one search kills the process, besides its own."""
_ENOUGH_FAILED_CALLS = 2
"""Further crashes in a method that has failed so often would only show the same fault."""

Calls = dict[Hashable, Run]
"""For each sort of effects that a call has had, the first run that ends in such a call."""


class _Crashing(Repeat):
    """A run, and then calls at random. It notes the sorts of effects that those have."""

    has_failed = False

    def __init__(self, run: Run, random: Random) -> None:
        super().__init__(run._replace(start=replace(run.start, expects_crash=True)))
        self._random = random
        self.calls: Calls = {}

    def learn(self, session: Session) -> None:
        self.has_failed = session.failure is not None

    def _call(self, session: Session, move: Move) -> Iterator[Event]:
        yield move
        if move.may_crash and session.effects:
            self.calls.setdefault(_sort_of(session, move), session.agreed_run)

    def _calls(self, session: Session, count: int) -> Iterator[Event]:
        for _ in range(count):
            if move := self._any_move(session):
                yield from self._call(session, move)

    def _any_move(self, session: Session) -> Move | None:
        """Some are to be refused, since a crash may lose what the code refuses them by."""
        enabled = _enabled_moves(session)
        moves = (move for move in session.next_moves() if move.method and not move.is_crash)
        refused = [move for move in moves if move not in enabled and not move.blocks]
        if refused and (not enabled or self._random.random() < _REFUSAL_SHARE):
            return self._random.choice(refused)
        return self._random.choice(enabled) if enabled else None

    def _crash_at_once(self, session: Session) -> Iterator[Event]:
        """Before the next call has any effect. All that has returned must survive that."""
        if moves := [move for move in _enabled_moves(session) if session.may_crash_in(move)]:
            yield self._random.choice(moves).dying_after(0)
            yield from self._calls(session, _CALLS_AT_THE_END)


class CrashAtPoint(_Crashing):
    """A run, a call in which the process dies, and a few more calls.

    The first of those is often the same call again, as a client would make it. In the end the
    process dies once more, since damage such as a torn record may show only at the next recovery.
    """

    def __init__(
        self, run: Run, move: Move, effects: int, random: Random, then: Move | None = None
    ) -> None:
        super().__init__(run, random)
        self._move, self._effects, self._then = move, effects, then
        self.next_moves: list[Move] = []
        """One for each method that the spec enables after the crash."""
        self.place: Hashable = None
        """Where the process has died, if that was between two effects."""

    def events(self, session: Session) -> Iterator[Event]:
        yield from super().events(session)
        if not session.may_crash_in(self._move):
            return
        deaths, random = len(session.deaths), self._random
        yield self._move.dying_after(self._effects)
        if len(session.deaths) == deaths or not self._effects:
            yield from self._calls(session, _CALLS_AT_THE_END)
            return
        enabled = _enabled_moves(session)
        self.place = self._move.method, session.deaths[-1].place[:2]
        self.next_moves = [*{move.method: move for move in enabled}.values()]
        count = 1 if self._then else random.choice(_CALLS_AFTER_RECOVERY)
        first = self._then or (self._move if random.random() < _RETRY_SHARE else None)
        if first and first in enabled:
            yield from self._call(session, first)
            count -= 1
        yield from self._calls(session, count)
        yield from self._crash_at_once(session)


class CrashAfterCall(_Crashing):
    """A run, a whole call, and a crash. It tells how many effects the call has."""

    def __init__(self, run: Run, move: Move, random: Random) -> None:
        super().__init__(run, random)
        self._move = move
        self.sort: Hashable = None
        self.effects = 0
        self.has_crashed = False

    def events(self, session: Session) -> Iterator[Event]:
        yield from super().events(session)
        move, rules = self._move, session.context.rules
        if not rules.can_judge(session.candidates, move):
            return
        yield unobserved(session, move)
        self.sort, self.effects = _sort_of(session, move), len(session.effects)
        if move in rules.table(session.positions[-2][0]):
            for event in self._crash_at_once(session):
                self.has_crashed = True
                yield event


class CrashingWalk(_Crashing):
    """A random walk with some crashes. It finds the calls whose effects depend on history."""

    def __init__(self, context: DriverContext, random: Random) -> None:
        super().__init__(Run(Start(random.choice(context.graph.initial)), []), random)
        self._share = random.choice([0, _CRASH_SHARE, 2 * _CRASH_SHARE])
        """A count that the code keeps in memory gets far only in a walk without any."""

    def events(self, session: Session) -> Iterator[Event]:
        random, lengths = self._random, dict[str, int]()
        for _ in range(_WALK_LENGTH):
            if (move := self._any_move(session)) is None:
                return
            if random.random() < self._share and session.may_crash_in(move):
                yield move.dying_after(random.randint(0, lengths.get(move.method, 2)))
            else:
                yield from self._call(session, move)
                lengths[move.method] = len(session.effects)
        yield from self._crash_at_once(session)


class CrashSearch:
    """The strategies of one batch. Each is made once the last has ended, from what that met."""

    def __init__(self, context: DriverContext, seed: str, deadline: float = math.inf) -> None:
        self._context, self._seed, self._deadline = context, seed, deadline
        self._calls: Calls = {}
        self._tried: set[Hashable] = set()
        """The sorts of calls, and the places of crashes, that need no more than the usual."""
        self._failed_calls: Counter[str] = Counter()

    def in_states(self, states: Iterable[int], steps_of: StepsOf) -> Iterator[Strategy[Session]]:
        """Every point of every call that a check makes in these states."""
        return self._in_time(self._in_states(states, steps_of))

    def on_walks(self, numbers: Sequence[int]) -> Iterator[Strategy[Session]]:
        randoms = (Random(f"{self._seed} crashes {number}") for number in numbers)
        return self._in_time(CrashingWalk(self._context, random) for random in randoms)

    def in_new_calls(self) -> Iterator[Strategy[Session]]:
        """Every point of the calls so far that had new effects, as in a compaction or a repair."""
        return self._in_time(self._in_new_calls())

    def _in_time(self, strategies: Iterable[_Crashing]) -> Iterator[Strategy[Session]]:
        for strategy in strategies:
            if time.monotonic() > self._deadline:
                return
            yield strategy
            for sort, run in strategy.calls.items():
                self._calls.setdefault(sort, run)

    def _in_states(self, states: Iterable[int], steps_of: StepsOf) -> Iterator[_Crashing]:
        for state in states:
            run, enabled = self._context.shortest_run(state), self._context.rules.table(state)
            moves = [move for move, _, _ in steps_of(state) if move.method and not move.is_crash]
            for move in moves:
                if move in enabled or (move.may_crash and not move.blocks):
                    yield from self._every_point(run, move)
            if mortal := [move for move in moves if move.may_crash and move in enabled]:
                random = self._random(run, mortal[0])
                yield from self._counted(mortal[0], [CrashAtPoint(run, mortal[0], 0, random)])

    def _in_new_calls(self) -> Iterator[_Crashing]:
        for _ in range(_MOST_NEW_CALLS):
            if (sort := next((e for e in self._calls if e not in self._tried), None)) is None:
                return
            self._tried.add(sort)
            run = self._calls[sort]
            yield from self._every_point(run._replace(moves=run.moves[:-1]), run.moves[-1])

    def _every_point(self, run: Run, move: Move) -> Iterator[_Crashing]:
        return self._counted(move, self._points(run, move, self._random(run, move)))

    def _points(self, run: Run, move: Move, random: Random) -> Iterator[_Crashing]:
        """A crash after the last effect leaves what one after the call does, and asks less."""
        yield (whole := CrashAfterCall(run, move, random))
        self._tried.add(whole.sort)
        effects = 1
        while move.may_crash and effects <= whole.effects - whole.has_crashed:
            yield (first := CrashAtPoint(run, move, effects, random))
            if first.place not in self._tried:
                self._tried.add(first.place)
                yield from (CrashAtPoint(run, move, effects, random, e) for e in first.next_moves)
            effects += 1 + max(0, effects - _MOST_POINTS) // 10

    def _counted(self, move: Move, strategies: Iterable[_Crashing]) -> Iterator[_Crashing]:
        """The crashes in one call, up to the first that fails."""
        if self._failed_calls[move.method] >= _ENOUGH_FAILED_CALLS:
            return
        for strategy in strategies:
            yield strategy
            if strategy.has_failed:
                self._failed_calls[move.method] += 1
                return

    def _random(self, run: Run, move: Move) -> Random:
        return Random(f"{self._seed} {len(run.moves)} {move.step({}).text()}")


def _sort_of(session: Session, move: Move) -> Hashable:
    """What the calls have in common that went the same way through the code as the latest."""
    return move.method, *dict.fromkeys(effect.place[:2] for effect in session.effects)


def _enabled_moves(session: Session) -> list[Move]:
    enabled = session.context.rules.table(session.candidates[0])
    return [e for e in session.next_moves() if e in enabled and e.method and not e.is_crash]
