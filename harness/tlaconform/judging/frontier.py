"""What the search through a history has tried, what it has yet to try, and what it tries next.

A *node* is a position in the history with a state of the spec. Its *depth* is the number of entries
that have been explained on the way there. Nodes are held by their depth, so that all those of one
depth can be dropped once no open node lies above them.
"""

from __future__ import annotations

import heapq
from bisect import bisect_right, insort
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from tlaconform.statespace.calls import Call
from tlaconform.statespace.space import Edge

_SWEEPS_WITHOUT_GOING_BACK = 32

_Position = TypeVar("_Position", bound=Hashable)
_Entry = TypeVar("_Entry")

Untried: TypeAlias = Sequence[int] | None
"""The numbers of the entries that have yet to be tried at a node; None before its first move."""


class Taken(NamedTuple, Generic[_Entry]):
    """The last step of an order, which holds the steps before it."""

    earlier: Taken[_Entry] | None
    entry: _Entry | None
    """None for an internal step."""
    call: Call | None
    """None for a call that took no step, and under rules that name no calls."""
    edge: Edge | None = None
    """The step itself, if the search keeps those."""


@dataclass(eq=False, slots=True)
class Node(Generic[_Position, _Entry]):
    position: _Position
    state: int
    optional: int = 0
    """A bit for each optional entry that has been taken on the way here."""
    unshown: _Entry | None = None
    """The entry whose step has been taken, if internal steps have yet to lead to what it shows."""
    in_a_row: int = 0
    """How many internal steps have been taken since the last step of an entry."""
    cost: int = 0
    """How unlikely the way here is. By default, how many steps were internal or optional."""
    taken: Taken[_Entry] | None = None
    distance: int = 0
    """A bit for each part of the state that the cost counts as not yet what it has to become."""
    in_force: frozenset[Any] = frozenset()
    """What the spec's properties demand of the rest of the behaviour, given the way here."""
    is_covered: bool = False
    """A node that covers it has been found since, so it need not be tried further."""
    is_held_back: bool = False
    """It differs from an earlier node only by fewer steps in a row, which seldom matters."""

    def covers(self, other: Node[_Position, _Entry]) -> bool:
        """Whether all can follow here that can at another node with this position and state."""
        return self.in_a_row <= other.in_a_row and self.is_as_free(other)

    def is_as_free(self, other: Node[_Position, _Entry]) -> bool:
        """The same, if the bound on internal steps in a row is never met."""
        return self.in_force <= other.in_force and not self.optional & ~other.optional

    def order(self) -> list[Taken[_Entry]]:
        """The steps on the way here."""
        steps, step = [], self.taken
        while step:
            steps.append(step)
            step = step.earlier
        steps.reverse()
        return steps


class _Layer(Generic[_Position, _Entry]):
    """The nodes of one depth."""

    __slots__ = ("open", "tried")

    def __init__(self) -> None:
        self.tried: dict[object, list[Node[_Position, _Entry]]] = {}
        self.open: list[tuple[int, int, Node[_Position, _Entry], Untried]] = []
        """A heap, with the cheapest first and among those the newest."""

    def nodes(self) -> Iterator[Node[_Position, _Entry]]:
        return (node for alike in self.tried.values() for node in alike)


class Frontier(Generic[_Position, _Entry]):
    """A node with more than `max_internal` internal steps in a row is noted, but never opened."""

    def __init__(self, max_internal: int, view: Callable[[int], Hashable] | None) -> None:
        self._view = view
        self.deepest = 0
        self.size = 0
        """How many nodes it holds."""
        self._max_internal = max_internal
        self._layers: dict[int, _Layer[_Position, _Entry]] = {0: _Layer()}
        self._open_depths: list[int] = []
        self._shallowest = 0
        self._was_cut = self._has_met_the_bound = False
        self._ages = count(0, -1)

    def sweeps(self) -> Iterator[int]:
        """The depth at which to make each move, for as long as a node is open.

        The search goes depth first, so a valid history needs just one explanation, however many
        there are. Where it is stuck, plain backtracking could spend for ever on the last few
        entries, since internal steps may have no end. So it makes *sweeps*: each starts some way
        back, and makes one move at every depth from there on. Every second sweep goes back at
        least two depths, every fourth at least four, and so on.

        Without internal steps, as many moves again go to the shallowest open nodes. That is the
        cheapest way to try all orders, which it takes to refuse a history, and it frees memory.
        """
        depths, fruitless = self._open_depths, 0
        while depths:
            deepest, moves = self.deepest, 0
            fruitless += 1
            goes_back = fruitless > _SWEEPS_WITHOUT_GOING_BACK
            reach = min(fruitless & -fruitless, len(depths)) if goes_back else 1
            at = len(depths) - reach
            while at < len(depths):
                yield (depth := depths[at])
                moves += 1
                at = bisect_right(depths, depth)
            if goes_back and not self._max_internal:
                while moves and depths:
                    yield depths[0]
                    moves -= 1
            if self.deepest > deepest:
                fruitless = 0

    def add(self, depth: int, node: Node[_Position, _Entry]) -> None:
        """Open a node, unless one that was tried covers it."""
        if depth > self.deepest:
            self.deepest, self._layers[depth] = depth, _Layer()
        alike = self._layers[depth].tried.setdefault(self._key(node), [])
        is_known = False
        for other in alike:
            if other.is_as_free(node):
                if other.in_a_row <= node.in_a_row:
                    return
                is_known = True
        alike.append(node)
        self.size += 1
        if node.in_a_row > self._max_internal:
            self._open_those_held_back()
        elif is_known and not self._has_met_the_bound:
            node.is_held_back = True
        else:
            self._open(depth, node, alike)

    def _open(
        self, depth: int, node: Node[_Position, _Entry], alike: list[Node[_Position, _Entry]]
    ) -> None:
        for other in alike:
            other.is_covered = other.is_covered or (other is not node and node.covers(other))
        self.reopen(depth, node, None, node.cost)

    def _open_those_held_back(self) -> None:
        if self._has_met_the_bound:
            return
        self._has_met_the_bound = True
        for depth, layer in self._layers.items():
            for alike in layer.tried.values():
                for node in (node for node in alike if node.is_held_back):
                    self._open(depth, node, alike)

    def has_tried(self, depth: int, node: Node[_Position, _Entry]) -> bool:
        """Whether a node that covers this one has been added."""
        alike = self._layers[depth].tried.get(self._key(node))
        return alike is not None and any(other.covers(node) for other in alike)

    def peek(self, depth: int, count: int) -> list[tuple[Node[_Position, _Entry], Untried]]:
        """Some of the open nodes at a depth that are about to be taken."""
        return [entry[2:] for entry in self._layers[depth].open[:count]]

    def reopen(
        self, depth: int, node: Node[_Position, _Entry], untried: Untried, cost: int
    ) -> None:
        """Keep a node for some more moves."""
        layer = self._layers[depth]
        if not layer.open:
            insort(self._open_depths, depth)
        heapq.heappush(layer.open, (cost, next(self._ages), node, untried))

    def take(self, depth: int) -> tuple[Node[_Position, _Entry], Untried]:
        """The most promising of the open nodes at a depth, which is then no longer open."""
        heap = self._layers[depth].open
        _, _, node, untried = heapq.heappop(heap)
        if not heap:
            del self._open_depths[bisect_right(self._open_depths, depth) - 1]
        return node, untried

    def drop_decided(self) -> None:
        """Drop the nodes that the search cannot come back to, but for the deepest."""
        undecided = self._open_depths[0] if self._open_depths else self.deepest
        for depth in range(self._shallowest, undecided):
            layer = self._layers.pop(depth)
            self._was_cut |= self._is_cut(layer)
            self.size -= sum(map(len, layer.tried.values()))
        self._shallowest = undecided

    @property
    def was_cut(self) -> bool:
        """Whether the bound on internal steps has kept the search from some node."""
        return self._was_cut or any(map(self._is_cut, self._layers.values()))

    def deepest_nodes(self) -> list[Node[_Position, _Entry]]:
        """Those that explain the most entries, the cheapest first."""
        nodes = (node for node in self._layers[self.deepest].nodes() if node.unshown is None)
        return sorted(nodes, key=lambda node: node.cost)

    def states(self) -> list[int]:
        """The states of all its nodes."""
        return [*{node.state: None for layer in self._layers.values() for node in layer.nodes()}]

    def renumber(self, states: list[int]) -> None:
        """Give each state its place in this list for a number."""
        numbers = {state: number for number, state in enumerate(states)}
        for layer in self._layers.values():
            for node in layer.nodes():
                node.state = numbers[node.state]
            layer.tried = {self._key(alike[0]): alike for alike in layer.tried.values()}

    def _is_cut(self, layer: _Layer[_Position, _Entry]) -> bool:
        for alike in layer.tried.values():
            for node in alike:
                if node.in_a_row > self._max_internal:
                    opened = (other for other in alike if other.in_a_row <= self._max_internal)
                    if not any(other.covers(node) for other in opened):
                        return True
        return False

    def _key(self, node: Node[_Position, _Entry]) -> object:
        """An entry goes by its identity, since what the code has shown need not be hashable."""
        return node.position, self._view(node.state) if self._view else node.state, id(node.unshown)
