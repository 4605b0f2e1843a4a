"""Which states to go on from first. This only orders the search, so it has no say in the verdict.

Internal steps have many orders, and may be repeated without end, so there are far too many states
a few steps away. Two measures pick among them:

- The *distance* of a state is how many parts of it are not yet as the next lines show them.
- Those states are made of few facts, such as "this message is on its way". A step that makes some
  fact true for the first time is *novel*, and a path of such steps soon gets far.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import TypeAlias

from tlaconform.judging.frontier import Node
from tlaconform.statespace.calls import Call
from tlaconform.validation.lines import Line, LoggedCall, ShownState
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Position
from tlaconform.values.model import Fn, Value
from tlaconform.values.parts import differing_entries

_COST_OF_A_STALE_STEP = 8
"""That of an internal step which is not novel. A novel one costs 1."""
_COST_OF_A_PART = 8
"""That of each part of a state that is not as it will be shown."""
_LINES_AHEAD = 32
_DEEPEST = 3
"""Further down, a part of a value is one fact."""
_REMEMBERED = 20_000

LogNode: TypeAlias = Node[Position, Line]


class Guide:
    """`likely_lines` gives the lines that will probably follow a position."""

    def __init__(self, rules: LogRules, likely_lines: Callable[[Position], Iterable[Line]]) -> None:
        self._rules, self._likely_lines = rules, likely_lines
        self._goals = lru_cache(_REMEMBERED)(self._next_shown)
        self._next_call = lru_cache(_REMEMBERED)(self._call_with_arguments)
        chains = ({*site.branch.names} for site in rules.machine.sites if rules.internal)
        internal = (names for names in chains if names & rules.declared.internal.keys())
        self._partly_internal = set[str]().union(*internal)
        self._facts: dict[object, set[int]] = defaultdict(set)
        """For the nodes that are alike in what they have reached, all that was made true there."""

    def measure(self, node: LogNode) -> None:
        """Let a node's cost go by its own distance, in place of that of the node before it."""
        distance = self._rules.misfits(self._goals(node.position, node.unshown), node.state)
        node.cost += _COST_OF_A_PART * (distance.bit_count() - node.distance.bit_count())
        node.distance = distance

    def cost_of_step(self, source: LogNode, call: Call, target: int) -> int:
        """That of an internal step to a state that is new at its position.

        One with the very arguments of the next line is most likely a part of that line's work.
        """
        known = self._facts[source.position, source.unshown, source.distance]
        count, values_of = len(known), self._rules.values_of
        for at, (old, new) in enumerate(
            zip(values_of(source.state), values_of(target), strict=True)
        ):
            if old is not new:
                known |= _facts_of_change(at, old, new)
        cost = 1 if len(known) > count else _COST_OF_A_STALE_STEP
        if named := self._next_call(source.position):
            return 1 if self._rules.may_be(named, call) else cost + 1
        return cost

    def _call_with_arguments(self, position: Position) -> LoggedCall | None:
        """That of the next line, if it gives arguments and its action may have internal steps."""
        calls = (line.call for line in islice(self._likely_lines(position), 1))
        named = (call for call in calls if call and call.action in self._partly_internal)
        return next((call for call in named if call.given), None)

    def forget(self) -> None:
        self._facts.clear()

    def _next_shown(self, position: Position, unshown: Line | None) -> ShownState:
        """For each part of a variable, the value that the lines to come first show."""
        lines = chain(filter(None, [unshown]), islice(self._likely_lines(position), _LINES_AHEAD))
        shown = [pair for line in lines for pair in line.state]
        variables = self._rules.space.variables
        return tuple(
            {pair[0]: pair for pair in reversed(shown) if pair[0].variable in variables}.values()
        )


@lru_cache(_REMEMBERED)
def _facts_of_change(variable: int, old: Value, new: Value) -> frozenset[int]:
    return frozenset(_changes(variable, old, new, 0))


def _changes(place: int, old: Value | None, new: Value | None, depth: int) -> Iterator[int]:
    if depth == _DEEPEST or not isinstance(new, frozenset | tuple):
        yield hash((place, new))
    elif isinstance(new, Fn | tuple):
        lost, gained = differing_entries(old, new)
        for key in lost.keys() | gained.keys():
            yield from _changes(hash((place, key)), lost.get(key), gained.get(key), depth + 1)
    else:
        changed = new ^ old if type(old) is frozenset else new
        yield from (hash((place, element, element in new)) for element in changed)
