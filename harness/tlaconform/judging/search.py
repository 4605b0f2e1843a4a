"""The search that explains a history: for an order of its entries that the spec allows.

A history is a log, a set of concurrent calls or another tool's trace. Each *entry* is a call with
what it showed, and a *position* says which entries have gone. The search goes through pairs of a
position and a state of the spec, and `judge`'s table says where an entry leads from each. An
internal step is a move of its own, since a whole closure of them may be infinite.

A history that is known to have one order, as a driver's calls have, needs no search: `follow`
judges each of its entries in all the candidates at once.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from tlaconform.drivers.observation import Observation
from tlaconform.judging.frontier import Frontier, Node, Taken, Untried
from tlaconform.judging.judge import Candidates, Judgement, Rules, judge, judge_step
from tlaconform.statespace.space import Edge


class Entry(Protocol):
    """One call of a history."""

    @property
    def call(self) -> Any:
        """The call, in the form that the `Rules` take."""

    @property
    def observation(self) -> Observation: ...


_Position = TypeVar("_Position", bound=Hashable)
_Entry = TypeVar("_Entry", bound=Entry)


class PartialOrder(Protocol[_Position, _Entry]):
    """The entries of a history, and which of them may go next at each position."""

    length: int
    """The depth at which the history is explained."""
    optional: Sequence[_Entry] = ()
    """Entries that may or may not have taken their steps. They do not change the position."""

    def depth(self, position: _Position, /) -> int:
        """How many entries have gone. Each adds at most one."""

    def ready(self, position: _Position, /) -> Sequence[int]:
        """A number for each entry that may go next, the likeliest first."""

    def advance(self, position: _Position, number: int, /) -> tuple[_Entry, _Position]:
        """One of the entries that are `ready`, and the position after it."""

    def ready_optional(self, position: _Position, taken: int, /) -> Sequence[int]:
        """The indices of the optional entries to try next. `taken` has a bit for each that went."""
        return ()


class Furthest(Generic[_Position, _Entry]):
    """A position that no order gets beyond, with its nodes."""

    def __init__(
        self,
        rules: Rules[Any],
        nodes: Sequence[Node[_Position, _Entry]],
        most_candidates: int | None,
    ) -> None:
        self._rules, self.position = rules, nodes[0].position
        self.end = nodes[0]
        """The node that takes the fewest internal and optional steps."""
        self.nodes = {node.state: node for node in nodes if node.position == self.position}
        self.candidates: Candidates = tuple(self.nodes)[:most_candidates]

    def judge(self, entry: _Entry) -> Judgement:
        """Why an entry that is ready here cannot go."""
        return judge(self._rules, self.candidates, entry.call, entry.observation)


class Search(Generic[_Position, _Entry]):
    """One search, which goes only as far as its results are asked for.

    A spec that TLC explores on demand needs more care: a step may fail, and time and memory have
    bounds. The methods from `_ready` on are where a subclass sees to that.

    States with equal `view`s count as one, so the same entries must be able to follow in each.
    """

    def __init__(
        self,
        rules: Rules[Any],
        order: PartialOrder[_Position, _Entry],
        view: Callable[[int], Hashable] | None = None,
    ) -> None:
        self._rules, self._order = rules, order
        self._max_internal = rules.internal.limit if rules.internal else 0
        self.frontier: Frontier[_Position, _Entry] = Frontier(self._max_internal, view)

    def explanations(
        self, start: _Position, states: Iterable[int]
    ) -> Iterator[Node[_Position, _Entry]]:
        """The nodes at which the whole history is explained. One state may come several times."""
        steps = self.steps((start, state) for state in states)
        return (node for _, node in steps if self.is_end(node))

    def is_end(self, node: Node[_Position, _Entry]) -> bool:
        """Whether the whole history is explained at a node."""
        is_within_bounds = node.unshown is None and node.in_a_row <= self._max_internal
        return is_within_bounds and self._order.depth(node.position) == self._order.length

    def furthest(self, most_candidates: int | None = None) -> Furthest[_Position, _Entry] | None:
        """Where a longest order found so far ends; None if there was no state to start in."""
        nodes = self.frontier.deepest_nodes()
        return Furthest(self._rules, nodes, most_candidates) if nodes else None

    def steps(
        self, starts: Iterable[tuple[_Position, int]]
    ) -> Iterator[tuple[Node[_Position, _Entry] | None, Node[_Position, _Entry]]]:
        """Each step that fits the history, as the nodes before and after it. None leads to a start.

        A step that leads to a node which was found before is among them.
        """
        for node in self._arrive(0, None, [Node(position, state) for position, state in starts]):
            yield None, node
        for depth in self.frontier.sweeps():
            self._before_move()
            source, untried = self.frontier.take(depth)
            if not source.is_covered:
                for node in self._arrive(depth, source, self._move(depth, source, untried)):
                    yield source, node

    def _move(
        self, depth: int, node: Node[_Position, _Entry], untried: Untried
    ) -> list[Node[_Position, _Entry]]:
        """Take one more entry at a node. After the last come the steps that no entry demands."""
        if untried is None:
            untried = self._ready(node.position) if node.unshown is None else ()
        if not untried:
            return [*self._take_later_steps(node)]
        entry, position = self._order.advance(node.position, untried[0])
        edges = self._own_steps(node, entry, position)
        nodes = self._after(node, entry, edges, position, node.optional, node.cost)
        if self._needs_no_other_move(node, entry, nodes):
            return nodes
        if later := untried[1:]:
            self.frontier.reopen(depth, node, later, node.cost)
        elif self._has_later_steps(node):
            self.frontier.reopen(depth, node, (), node.cost + 1)
        return nodes

    def _after(
        self,
        node: Node[_Position, _Entry],
        entry: _Entry,
        edges: Iterable[Edge | None],
        position: _Position,
        optional: int,
        cost: int,
    ) -> list[Node[_Position, _Entry]]:
        """The nodes that an entry's steps lead to."""
        nodes = []
        for edge in edges:
            state, call = (edge.target, self._rules.call_of(edge)) if edge else (node.state, None)
            taken = Taken(node.taken, entry, call)
            nodes.append(Node(position, state, optional, entry, 0, cost, taken))
        return nodes

    def _take_optional_entries(
        self, node: Node[_Position, _Entry]
    ) -> Iterator[Node[_Position, _Entry]]:
        if node.unshown is None:
            for index in self._order.ready_optional(node.position, node.optional):
                entry, optional = self._order.optional[index], node.optional | 1 << index
                edges = self._own_steps(node, entry, node.position)
                yield from self._after(node, entry, edges, node.position, optional, node.cost + 1)

    def _take_internal_steps(
        self, node: Node[_Position, _Entry]
    ) -> Iterator[Node[_Position, _Entry]]:
        in_a_row, cost = node.in_a_row + 1, node.cost + 1
        for edge in self._rules.internal.edges_of(node.state) if self._rules.internal else ():
            taken = Taken(node.taken, None, self._rules.call_of(edge))
            yield Node(
                node.position, edge.target, node.optional, node.unshown, in_a_row, cost, taken
            )

    def _arrive(
        self,
        depth: int,
        source: Node[_Position, _Entry] | None,
        nodes: list[Node[_Position, _Entry]],
    ) -> list[Node[_Position, _Entry]]:
        """Open those of the nodes that may lead on, and return them. The first is tried first.

        An entry is explained once its step is taken and a state fits what it shows.
        """
        rules, arrived = self._rules, []
        for node in reversed(nodes):
            if node.unshown is not None:
                if rules.fitting(node.unshown.observation.state, (node.state,)):
                    node.unshown = None
                elif not rules.internal:
                    continue
            if self._admits(source, node):
                is_explained = node.unshown is None
                self.frontier.add(self._order.depth(node.position) if is_explained else depth, node)
                arrived.append(node)
        return arrived[::-1]

    def _ready(self, position: _Position) -> Sequence[int]:
        """Those of the entries that are ready which are to be tried."""
        return self._order.ready(position)

    def _needs_no_other_move(
        self, node: Node[_Position, _Entry], entry: _Entry, nodes: list[Node[_Position, _Entry]]
    ) -> bool:
        """Whether any explanation from a node can begin with the entry, which led to `nodes`."""
        return False

    def _has_later_steps(self, node: Node[_Position, _Entry]) -> bool:
        return bool(self._order.optional or self._rules.internal)

    def _take_later_steps(self, node: Node[_Position, _Entry]) -> Iterator[Node[_Position, _Entry]]:
        """The steps that no entry demands."""
        yield from self._take_internal_steps(node)
        yield from self._take_optional_entries(node)

    def _own_steps(
        self, node: Node[_Position, _Entry], entry: _Entry, position: _Position
    ) -> Sequence[Edge | None]:
        """The steps that an entry may take from a node, to arrive at `position`."""
        return judge_step(self._rules, node.state, entry.call, entry.observation)

    def _admits(
        self, source: Node[_Position, _Entry] | None, node: Node[_Position, _Entry]
    ) -> bool:
        """Whether the step to a node keeps all that the spec demands besides `Next`."""
        return True

    def _before_move(self) -> None:
        """The place to end the search with an exception, or to free memory."""


def follow(
    rules: Rules[Any], candidates: Candidates, entries: Iterable[Entry]
) -> Iterator[Judgement]:
    """The judgement of each entry of one order. One that disagrees leaves the candidates alone."""
    for entry in entries:
        judgement = judge(rules, candidates, entry.call, entry.observation)
        candidates = judgement.candidates or candidates
        yield judgement
