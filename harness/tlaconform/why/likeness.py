"""Which of several failed attempts at an action is most like what the code or a log has shown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from tlaconform.statespace.calls import Valuation
from tlaconform.values.compare import Difference, Distance, differences, distance, value_at
from tlaconform.values.loose import Loose, likeliest
from tlaconform.values.loose import parts as parts_of
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Value, leaves
from tlaconform.values.paths import part_at
from tlaconform.why import parts
from tlaconform.why.attempts import Attempt
from tlaconform.why.trail import Stop

Shown: TypeAlias = Sequence[tuple[tuple[str, tuple[Value, ...]], Loose]]
"""Some places in a state, each a variable with the keys that lead into it, and their values."""


class Likeness:
    """Compares attempts with what is `shown` after a call that is `given` some values."""

    def __init__(self, shown: Shown, given: Iterable[Loose], before: Valuation) -> None:
        self._shown, self._before, self._matcher = shown, before, Matcher()
        self._given = [*map(likeliest, given)]

    def values(self) -> Iterator[Value]:
        """What the call is given and what it has changed, and then the parts of those."""
        queue: list[Loose] = [*self._given]
        for change in self._differences(self._before):
            old, new = change.expected, change.actual
            queue += [] if new is None else [new, *change.keys]
            if isinstance(old, frozenset) and isinstance(new, frozenset):
                queue += new - old
        for value in queue:
            yield likeliest(value)
            queue += parts_of(value)

    def distance(self, state: Valuation) -> Distance:
        return distance(self._differences(state))

    def nearest(self, attempts: Iterable[Attempt]) -> Attempt | None:
        """Of the failed attempts, which must have gone on to their ends, the most similar.

        Among the values of an `\\E`, a false equation such as `m.to = a` says that a value is for
        another call, and any other guard that this call breaks a rule. Disjuncts have guards of
        their own, which cannot be counted against each other, so there the furthest one wins.
        """
        given = {*leaves(self._given, set())}
        best: dict[object, tuple[tuple[int, ...], Distance, Attempt]] = {}
        for attempt in (each for each in attempts if each.failure):
            bound = (value for stop in _inside(attempt) for _, value in stop.bound)
            shared = len(given.intersection(leaves(bound, set())))
            far = self.distance(attempt.state.after)
            rank = *far[:-1], attempt.false_equations, -shared, -attempt.held, far.gap
            if attempt.route not in best or rank < best[attempt.route][0]:
                best[attempt.route] = rank, far, attempt
        ranked = (((*far[:-1], -each.held, far.gap), each) for _, far, each in best.values())
        return min(ranked, key=lambda pair: pair[0], default=((), None))[1]

    def lacking_value(self, nearest: Attempt, attempts: Sequence[Attempt]) -> Stop | None:
        """The `\\E` that decides a place which has changed, if none of its values gives that."""
        changed = {(each.name, each.keys) for each in self._differences(self._before)}
        for wrong in self._differences(nearest.state.after):
            name, keys = wrong.name, wrong.keys
            outcomes = {
                (each.route, value_at(each.state.after[name], keys))
                for each in attempts
                if name in each.state.after
            }
            varies = sum(route == nearest.route for route, _ in outcomes) > 1
            is_missed = all(value != wrong.actual for _, value in outcomes)
            if (name, keys) in changed and varies and is_missed:
                way = nearest.givers.get(name, ())[len(nearest.action or ()) :]
                return next((stop for stop in way if stop.part.builtin == parts.EXISTS), None)
        return None

    def _differences(self, state: Valuation) -> list[Difference]:
        found = []
        for (name, path), loose in self._shown:
            keys, value = part_at(state[name], path) if name in state else (path, None)
            found += differences(value, self._matcher.read(loose, value), name, name, keys)
        return found


def of_node(attempts: Sequence[Attempt], node: Value | None) -> list[Attempt]:
    """Without the attempts of a branch that are for other values, if some are for this one."""

    def is_own(attempt: Attempt) -> bool:
        return any(value == node for stop in attempt.failure or () for _, value in stop.bound)

    routes = {each.route for each in attempts if is_own(each)}
    return [each for each in attempts if each.route not in routes or is_own(each)]


def _inside(attempt: Attempt) -> Sequence[Stop]:
    return (attempt.failure or ())[len(attempt.action or ()) :]
