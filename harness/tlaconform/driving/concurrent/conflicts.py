"""Calls of which the spec says that one takes away what the other needs.

Code checks a condition and then acts on it, so these are where it most needs a lock. Some show in
few states, but only the spec is asked here, so many states can be looked at.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.rules import MoveRules

_MOST_STATES, _MOST_PAIRS, _MOST_FOUND = 2000, 100_000, 60
_Calls = list[list[Move]]


def conflicts(
    rules: MoveRules, states: Sequence[int], random: Random
) -> Iterator[tuple[int, _Calls]]:
    """A state and the calls of two threads, once for each pattern of methods and arguments."""
    others = random.sample(states, min(len(states), _MOST_STATES // 2))
    sample = dict.fromkeys([*states[: _MOST_STATES // 2], *others])
    pairs = ((state, *pair) for state in sample for pair in permutations(rules.table(state), 2))
    known, found = set(states), dict[object, tuple[int, _Calls]]()
    for state, victim, rival in islice(pairs, _MOST_PAIRS):
        after = _target(rules, state, rival)
        if victim.method and rival.method and after in known and victim not in rules.table(after):
            for calls in _ways_to_overtake(rules, state, victim, rival, after):
                found.setdefault(_pattern_of(calls), (state, calls))
    return islice(sorted(found.values(), key=lambda conflict: len(conflict[1][1])), _MOST_FOUND)


def _ways_to_overtake(
    rules: MoveRules, state: int, victim: Move, rival: Move, after: int
) -> Iterator[_Calls]:
    """The rival alone, or with a call that it enables, after which all may look as it did."""
    yield [[victim], [rival]]
    for follower in rules.table(after):
        if follower.method and follower not in rules.table(state):
            yield [[victim], [rival, follower]]


def _target(rules: MoveRules, state: int, move: Move) -> int:
    return next((edge.target for edge in rules.table(state)[move]), state)


def _pattern_of(calls: _Calls) -> object:
    """The methods, and which of their arguments are equal."""
    moves = [move for thread in calls for move in thread]
    args = [arg for move in moves for arg in move.args]
    return tuple(move.method for move in moves), tuple(map(args.index, args))
