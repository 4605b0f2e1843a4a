"""The transitions of a state machine, held in integer arrays."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tlaconform.traces.origin import Origin
from tlaconform.values.model import Value

STUTTER = "UNCHANGED"
"""The name of a branch that changes nothing and has no name of its own."""
Arguments: TypeAlias = "tuple[Value | None, ...]"
"""None stands for an argument that has no value in that state."""


class Frame(NamedTuple):
    """One definition on the way from `Next` to a step, with its arguments."""

    name: str
    args: Arguments = ()


class Call(NamedTuple):
    """What a transition does: the chain of definitions, outermost first, and the choices in it."""

    frames: tuple[Frame, ...]
    choices: tuple[tuple[str, Value], ...] = ()
    optional: bool = False
    """It changes nothing, so the code needs no method for it."""
    below: int = 0
    """How many frames at the end of the chain are inside the action."""

    @property
    def action(self) -> Frame:
        return self.frames[-1 - self.below]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the definitions in its chain."""
        return tuple(frame.name for frame in self.frames)


@dataclass(frozen=True)
class Action:
    """A definition that occurs in calls."""

    name: str
    params: tuple[str, ...] = ()
    module: str = ""
    line: int = 0
    is_step: bool = True
    """False for a definition that only stands above the actions, or inside one."""
    optional: bool = False
    choices: tuple[str, ...] = ()
    """The names of the choices that its calls may hold."""
    is_chosen: bool = False
    """The user has named it as an action, so its method takes all its steps."""


def _integers() -> array[int]:
    return array("i")


@dataclass(eq=False)
class Graph:
    """States, calls and edges are numbered from 0. A state is a tuple of indices into `values`.

    The edges out of state `s` are `first[s]` up to `last[s]`. A state whose edges are not known,
    because a constraint, a view or a bound ends the search there, has `first[s] == -1`.
    """

    origin: Origin
    variables: tuple[str, ...]
    constants: dict[str, Value] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)
    values: list[Value] = field(default_factory=list)
    states: list[tuple[int, ...]] = field(default_factory=list)
    initial: list[int] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    expanded: list[int] = field(default_factory=list)
    """The states whose edges are known, in the order of their edges."""
    first: array[int] = field(default_factory=_integers)
    last: array[int] = field(default_factory=_integers)
    edge_call: array[int] = field(default_factory=_integers)
    edge_target: array[int] = field(default_factory=_integers)
    disabled: dict[int, tuple[int, ...]] | None = None
    """By state, the calls that `Next` offers and the spec disables; None if not asked for."""
    walks: list[tuple[int, list[int]]] = field(default_factory=list)
    """Behaviours that another tool recorded, each a state and its edges. Not stored in a trace."""
    sets_as_sequences: bool = False
    """That tool wrote the two alike, so a sequence here may be a set. Not stored either."""

    def edges(self, state: int) -> range:
        return range(self.first[state], self.last[state])

    def valuation(self, state: int) -> dict[str, Value]:
        return dict(
            zip(self.variables, map(self.values.__getitem__, self.states[state]), strict=True)
        )

    def column(self, position: int) -> list[Value]:
        """Every value that one variable takes."""
        return [self.values[each] for each in sorted({state[position] for state in self.states})]

    @cached_property
    def transition_of(self) -> array[int] | None:
        """For each edge, the first with the same source, action, arguments and target.

        Edges that differ only in their choices or their chain are one transition. None if every
        edge is a transition of its own.
        """
        numbers: dict[Frame, int] = {}
        label = [numbers.setdefault(call.action, len(numbers)) for call in self.calls]
        if len(numbers) == len(label):
            return None
        firsts = _integers()
        for state in self.expanded:
            seen: dict[tuple[int, int], int] = {}
            for edge in self.edges(state):
                key = label[self.edge_call[edge]], self.edge_target[edge]
                firsts.append(seen.setdefault(key, edge))
        return firsts

    @property
    def transition_count(self) -> int:
        firsts = self.transition_of
        return len(self.edge_call) if firsts is None else len(set(firsts))

    @cached_property
    def routes(self) -> Routes:
        return Routes(self)


class Routes:
    """A shortest path to each state from an initial one."""

    def __init__(self, graph: Graph) -> None:
        count = len(graph.states)
        self.depth = depth = array("i", [-1]) * count
        """-1 for a state that no path reaches."""
        self.parent = parent = array("i", [-1]) * count
        self.edge = edge = array("i", [-1]) * count
        self.order = order = list(graph.initial)
        """The states that a path reaches, nearest first."""
        for state in order:
            depth[state] = 0
        targets = graph.edge_target
        for state in order:
            for each in graph.edges(state):
                if depth[target := targets[each]] < 0:
                    depth[target], parent[target], edge[target] = depth[state] + 1, state, each
                    order.append(target)

    def path(self, state: int) -> tuple[int, list[int]]:
        """The initial state and the edges from there."""
        edges = []
        while self.parent[state] >= 0:
            edges.append(self.edge[state])
            state = self.parent[state]
        return state, edges[::-1]


class Builder:
    """Fills a graph, giving equal values, states and calls one number."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.state_numbers: dict[tuple[int, ...], int] = {}
        self._value_numbers: dict[Value, int] = {}
        self._call_numbers: dict[Call, int] = {}
        self._initial: set[int] = set()

    def value(self, value: Value) -> int:
        number = self._value_numbers.setdefault(value, len(self.graph.values))
        if number == len(self.graph.values):
            self.graph.values.append(value)
        return number

    def call(self, call: Call) -> int:
        number = self._call_numbers.setdefault(call, len(self.graph.calls))
        if number == len(self.graph.calls):
            self.graph.calls.append(call)
        return number

    def state(self, values: tuple[int, ...]) -> int:
        graph = self.graph
        number = self.state_numbers.setdefault(values, len(graph.states))
        if number == len(graph.states):
            graph.states.append(values)
            graph.first.append(-1)
            graph.last.append(-1)
        return number

    def start(self, state: int) -> None:
        if state not in self._initial:
            self._initial.add(state)
            self.graph.initial.append(state)

    def expand(
        self, state: int, edges: Iterable[tuple[int, int]], disabled: Iterable[int] = ()
    ) -> None:
        """Give a state its distinct (call, target) pairs. Only the first time counts."""
        graph = self.graph
        if graph.first[state] >= 0:
            return
        graph.expanded.append(state)
        graph.first[state] = len(graph.edge_call)
        for call, target in edges:
            graph.edge_call.append(call)
            graph.edge_target.append(target)
        graph.last[state] = len(graph.edge_call)
        if graph.disabled is not None and (calls := tuple(disabled)):
            graph.disabled[state] = calls


def transitions(graph: Graph) -> Iterator[tuple[int, Frame, int]]:
    """Each distinct (source, action with arguments, target)."""
    firsts = graph.transition_of
    for state in graph.expanded:
        for edge in graph.edges(state):
            if firsts is None or firsts[edge] == edge:
                yield state, graph.calls[graph.edge_call[edge]].action, graph.edge_target[edge]
