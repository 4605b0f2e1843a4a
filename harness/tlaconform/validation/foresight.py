"""Guessing what a search will ask TLC next, so that one question can answer many."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tlaconform.explore.selected import Outlook, Selection
from tlaconform.judging.frontier import Frontier, Untried
from tlaconform.tlc.guesses import Guess
from tlaconform.validation.guidance import LogNode
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Position
from tlaconform.validation.reductions.reducer import Reducer

_MOST_NODES = 48
"""How many open nodes one question may be about."""
_MOVES_FOR_A_NODE = 16
"""It is about one more for each so many moves that have brought the search no further."""
_REMEMBERED = 20_000


class Foresight:
    """`moves` tells how many the search has made."""

    def __init__(
        self,
        rules: LogRules,
        reducer: Reducer,
        frontier: Frontier[Position, Line],
        moves: Callable[[], int],
    ) -> None:
        self._rules, self._reducer, self._frontier, self._moves = rules, reducer, frontier, moves
        self._asked: set[LogNode] = set()

    def of_line(
        self, depth: int, node: LogNode, selection: Selection, line: Line, after: Position
    ) -> Outlook:
        """For the step of a line, which leads to the position `after`."""
        return Outlook(self._path(selection, line, after), self._of_open_nodes(depth, node))

    def of_internal_steps(self, depth: int, node: LogNode) -> Outlook:
        return Outlook((), self._of_open_nodes(depth, node))

    def _path(
        self, selection: Selection, line: Line, after: Position
    ) -> Iterator[tuple[Selection, Guess]]:
        rules = self._rules
        yield selection, rules.guess(line)
        for later in self._reducer.likely_lines(after):
            yield rules.selection(later, is_hasty=True), rules.guess(later)

    def _of_open_nodes(self, depth: int, at_hand: LogNode) -> Iterator[tuple[int, Selection]]:
        """A search that goes straight never comes back to them."""
        rules, reducer, frontier = self._rules, self._reducer, self._frontier
        count = min(_MOST_NODES, (self._moves() - 2 * frontier.deepest) // _MOVES_FOR_A_NODE)
        if count <= 0:
            return
        if len(self._asked) > _REMEMBERED:
            self._asked.clear()
        nodes: list[tuple[LogNode, Untried]] = [(at_hand, None), *frontier.peek(depth, count)]
        for node, untried in nodes:
            if node in self._asked:
                continue
            self._asked.add(node)
            if untried is None and node.unshown is None:
                untried = reducer.ready(node.position)
            for chain in untried or ():
                if (line := reducer.order.head(node.position, chain)).call:
                    yield node.state, rules.selection(line, is_hasty=True)
            if selection := reducer.internal_selection(rules, node.position, node.unshown):
                yield node.state, selection
