"""Calls of which the spec says that one takes away what the other needs.

Code checks a condition and then acts on it, so these are where it most needs a lock. Some show in
few states, but only the spec is asked here, so many states can be looked at.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, permutations
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.rules import MoveRules

_MOST_STATES, _MOST_CANDIDATES, _MOST_FOUND = 2000, 200_000, 60
_Calls = list[list[Move]]


def conflicts(
    rules: MoveRules, states: Sequence[int], random: Random
) -> Iterator[tuple[int, _Calls]]:
    """A state and the calls of two threads, once for each pattern of methods and arguments."""
    others = random.sample(states, min(len(states), _MOST_STATES // 2))
    sample = dict.fromkeys([*states[: _MOST_STATES // 2], *others])
    found: dict[object, tuple[int, _Calls]] = {}
    for state, calls in islice(_candidates(rules, sample, set(states)), _MOST_CANDIDATES):
        if calls:
            found.setdefault(_pattern_of(calls), (state, calls))
    return islice(sorted(found.values(), key=lambda conflict: len(conflict[1][1])), _MOST_FOUND)


def _candidates(
    rules: MoveRules, states: Iterable[int], explored: set[int]
) -> Iterator[tuple[int, _Calls]]:
    """A rival alone, or with a call that did nothing before it, and may now cover its tracks.

    A pair that is no conflict gives no calls, so that the work on it counts too.
    """
    for state in states:
        enabled = rules.table(state)
        for victim, rival in permutations((move for move in enabled if move.method), 2):
            after = _target(rules, state, rival)
            if after not in explored or victim in rules.table(after):
                yield state, []
                continue
            yield state, [[victim], [rival]]
            for follower in rules.table(after):
                is_new = follower.method and _target(rules, state, follower) == state
                yield state, [[victim], [rival, follower]] if is_new else []


def _target(rules: MoveRules, state: int, move: Move) -> int:
    """The state itself if the move is disabled there."""
    return next((edge.target for edge in rules.table(state).get(move, ())), state)


def _pattern_of(calls: _Calls) -> object:
    """The methods, and which of their arguments are equal."""
    moves = [move for thread in calls for move in thread]
    args = [arg for move in moves for arg in move.args]
    return tuple(move.method for move in moves), tuple(map(args.index, args))
