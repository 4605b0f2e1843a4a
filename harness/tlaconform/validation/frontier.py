"""What a search through logs has tried, and what it has yet to try.

A *node* is a position in the logs with a state of the spec. Its *depth* is the number of lines that
have been explained on the way there. Nodes are held by their depth, so that all those of one depth
can be dropped once no open node lies above them.
"""

from __future__ import annotations

import heapq
from bisect import bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, TypeAlias

from tlaconform.statespace.calls import Call
from tlaconform.validation.demands import InForce
from tlaconform.validation.lines import Line
from tlaconform.validation.order import Position

Moves: TypeAlias = tuple[int, ...]
"""The chains whose heads a node has yet to try, the next one last."""


class Taken(NamedTuple):
    """The last step of an order, which holds the steps before it."""

    earlier: Taken | None
    line: Line | None
    """None for an internal step."""
    call: Call | None
    """None for a call that was refused."""


@dataclass(eq=False, slots=True)
class Node:
    position: Position
    state: int
    optional: int = 0
    """A bit for each call that never returned, if it has been taken on the way here."""
    unshown: Line | None = None
    """The line whose step has been taken, if internal steps have yet to lead to its `state`."""
    in_a_row: int = 0
    """How many internal steps have been taken since the last step of a line."""
    cost: int = 0
    """How many steps on the way here no line demands: internal ones, and optional ones."""
    order: Taken | None = None
    in_force: InForce = frozenset()
    is_covered: bool = False
    """A node that covers it has been found since, so it need not be tried further."""

    def covers(self, other: Node) -> bool:
        """Whether all can follow here that can at another node with this position and state."""
        is_freer = self.in_a_row <= other.in_a_row and self.in_force <= other.in_force
        return is_freer and not self.optional & ~other.optional


@dataclass(slots=True)
class _Layer:
    tried: dict[object, list[Node]] = field(default_factory=dict)
    open: list[tuple[int, int, Node, Moves | None]] = field(default_factory=list)
    """A heap, with the cheapest first and among those the newest."""

    def nodes(self) -> Iterator[Node]:
        return (node for alike in self.tried.values() for node in alike)


class Frontier:
    """A node with more than `max_internal` internal steps in a row is noted, but never opened."""

    def __init__(self, max_internal: int) -> None:
        self.deepest = 0
        self.size = 0
        """How many nodes it holds."""
        self.open_depths: list[int] = []
        self._max_internal = max_internal
        self._layers = {0: _Layer()}
        self._shallowest = 0
        self._was_cut = False
        self._ages = count(0, -1)

    def add(self, depth: int, node: Node) -> None:
        """Open a node, unless one that was tried covers it."""
        if depth > self.deepest:
            self.deepest, self._layers[depth] = depth, _Layer()
        alike = self._layers[depth].tried.setdefault(_key(node), [])
        for other in alike:
            if other.covers(node):
                return
        for other in alike:
            other.is_covered = other.is_covered or node.covers(other)
        alike.append(node)
        self.size += 1
        if node.in_a_row <= self._max_internal:
            self.reopen(depth, node, None, node.cost)

    def reopen(self, depth: int, node: Node, moves: Moves | None, cost: int) -> None:
        """Keep a node for some more moves; None stands for all of them."""
        layer = self._layers[depth]
        if not layer.open:
            insort(self.open_depths, depth)
        heapq.heappush(layer.open, (cost, next(self._ages), node, moves))

    def take(self, depth: int) -> tuple[Node, Moves | None]:
        """The most promising of the open nodes at a depth, which is then no longer open."""
        entries = self._layers[depth].open
        _, _, node, moves = heapq.heappop(entries)
        if not entries:
            del self.open_depths[bisect_right(self.open_depths, depth) - 1]
        return node, moves

    def open_depth_after(self, depth: int) -> int | None:
        at = bisect_right(self.open_depths, depth)
        return self.open_depths[at] if at < len(self.open_depths) else None

    def drop_decided(self) -> None:
        """Drop the nodes that the search cannot come back to, but for the deepest."""
        undecided = self.open_depths[0] if self.open_depths else self.deepest
        for depth in range(self._shallowest, undecided):
            layer = self._layers.pop(depth)
            self._was_cut |= self._is_cut(layer)
            self.size -= sum(map(len, layer.tried.values()))
        self._shallowest = undecided

    @property
    def was_cut(self) -> bool:
        """Whether the bound on internal steps has kept the search from some node."""
        return self._was_cut or any(map(self._is_cut, self._layers.values()))

    def deepest_nodes(self) -> list[Node]:
        """Those that explain the most lines, the cheapest first."""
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
            layer.tried = {_key(alike[0]): alike for alike in layer.tried.values()}

    def _is_cut(self, layer: _Layer) -> bool:
        for alike in layer.tried.values():
            for node in alike:
                if node.in_a_row > self._max_internal:
                    opened = (other for other in alike if other.in_a_row <= self._max_internal)
                    if not any(other.covers(node) for other in opened):
                        return True
        return False


def _key(node: Node) -> object:
    return node.position, node.state, node.unshown
