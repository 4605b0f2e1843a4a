"""Variables that only grow, such as a term or a log, and the states that they rule out.

A spec can usually count up for ever. But once such a variable is beyond what the run shows next,
no further step leads to that sight, so a search for an explanation can stop there.
"""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.judging.facts import View
from tlaconform.judging.node_search import NodeRules, Sight
from tlaconform.values.model import Fn, Value, entries
from tlaconform.values.parts import all_parts
from tlaconform.values.paths import part_at

_Place = tuple[str, tuple[Value, ...]]
"""A variable, and the keys of a part of it."""


class Growth:
    """It goes by the steps that TLC has given so far. A crash does not count."""

    def __init__(self, rules: NodeRules) -> None:
        self._rules, self._graph = rules, rules.graph
        self._numbers_of = self._graph.value_numbers(range(len(self._graph.variables)))
        self._growing, self._edges_seen = dict(enumerate(self._graph.variables)), 0

    def growing(self) -> frozenset[str]:
        """The variables that no known step makes smaller."""
        graph, values, changes = self._graph, self._graph.all_values, set[tuple[int, int, int]]()
        for edge in map(graph.edge, range(self._edges_seen, graph.edge_count)):
            if not self._rules.is_crash(edge.call):
                old, new = self._numbers_of(edge.source), self._numbers_of(edge.target)
                changes.update((at, old[at], new[at]) for at in self._growing if old[at] != new[at])
        self._edges_seen = graph.edge_count
        for column, before, after in changes:
            if column in self._growing and exceeds(values[before], values[after]):
                del self._growing[column]
        return frozenset(self._growing.values())


class Ceilings:
    """How far the `growing` variables may be on the way to each sight of one run."""

    def __init__(self, rules: NodeRules, sights: Sequence[Sight], growing: frozenset[str]) -> None:
        self._graph, self._facts = rules.graph, rules.facts
        self._numbers_of = self._graph.value_numbers(range(len(self._graph.variables)))
        self._verdicts: dict[tuple[object, ...], bool] = {}
        self._next = [self._by_place(sights[-1].shown, growing)]
        """For each sight, the next fact about each place, unless a crash comes before that.

        The last sight is in question, so it sets no ceiling for those before it.
        """
        ahead: dict[_Place, int] = {}
        for sight in reversed(sights[:-1]):
            ahead = ahead | self._by_place(sight.shown, growing)
            self._next.insert(0, ahead)
            ahead = {} if sight.is_crash else ahead
        shown = frozenset[int]().union(*(sight.shown for sight in sights))
        self._places = [*self._by_place(shown, growing)]
        self._largest = _largest_number([*self._facts.values(shown)])

    def is_passed(self, position: int, state: int) -> bool:
        """Whether some place is beyond what it shows next, or else beyond every number shown."""
        numbers, ahead = self._numbers_of(state), self._next[position]
        for place in self._places:
            key = place, ahead.get(place), numbers[self._graph.variables.index(place[0])]
            if key not in self._verdicts:
                self._verdicts[key] = self._exceeds(place, ahead.get(place), state)
            if self._verdicts[key]:
                return True
        return False

    def _exceeds(self, place: _Place, fact: int | None, state: int) -> bool:
        if fact is None:
            part = part_at(self._graph.valuation(state)[place[0]], place[1])[1]
            return part is not None and _largest_number([part]) > self._largest + 1
        spec, code = self._facts.sides(frozenset([fact]), state)
        return any(exceeds(spec[path], code[path]) for path in spec)

    def _by_place(self, view: View, growing: frozenset[str]) -> dict[_Place, int]:
        return {
            (variable, keys): fact
            for fact in view - self._facts.messages_among(view)
            for variable, keys, _ in self._facts.places(frozenset([fact]))
            if variable in growing
        }


def exceeds(one: Value, other: Value) -> bool:
    """Whether the first has a larger number somewhere, or a key or an element that the other lacks.

    Where the other is of another kind, as a name in place of a record, the first has been lost.
    """
    if isinstance(one, Fn | tuple):
        items = dict(entries(other)) if isinstance(other, Fn | tuple) else {}
        return any(key not in items or exceeds(item, items[key]) for key, item in entries(one))
    if isinstance(one, frozenset):
        return not one <= other if type(other) is frozenset else bool(one)
    return isinstance(one, int) and not (isinstance(other, int) and one <= other)


def _largest_number(values: Sequence[Value]) -> int:
    """An index of a sequence is one too."""
    return max((part for part in all_parts(values) if isinstance(part, int)), default=0)
