"""The transitions of a state machine, held in integer arrays."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import repeat
from operator import itemgetter, sub
from typing import NamedTuple, cast

from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.choices import Choice
from tlaconform.statespace.origin import Origin
from tlaconform.statespace.routes import Routes
from tlaconform.statespace.space import Edge, Expression, StateSpace
from tlaconform.values.model import Value

_as_edge = partial(tuple.__new__, Edge)
"""Makes an edge of its four numbers, several times as fast as the constructor."""
_NUMBER = itemgetter(0)


class GraphSize(NamedTuple):
    """How much of each kind a growing graph holds."""

    values: int = 0
    calls: int = 0
    states: int = 0
    initial: int = 0
    explored: int = 0
    edges: int = 0


EMPTY = GraphSize()


class GraphPart(NamedTuple):
    """A graph, or what it has gained, as flat lists for a file or for another process."""

    values: Sequence[Value]
    calls: Sequence[Call]
    states: Sequence[tuple[int, ...]]
    """For each state, the positions of its variables' values among all the graph's values."""
    initial: Sequence[int]
    explored: Sequence[int]
    degrees: Sequence[int]
    """For each explored state, how many of the following edges are its own."""
    edge_calls: Sequence[int]
    edge_targets: Sequence[int]
    disabled: Sequence[tuple[int, ...]] | None
    """For each explored state, its disabled calls. None if they were not asked for."""
    amendments: Sequence[Edge] = ()
    """Those of the edges that `amend` has added. They count towards no degree."""


@dataclass(eq=False)
class Graph(StateSpace):
    """A state space that holds all its answers. States, calls and edges are numbered from 0.

    It may have millions of edges, so they are kept in arrays, which only this file reads.
    """

    origin: Origin
    variables: tuple[str, ...]
    constants: dict[str, Value] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)
    has_disabled_calls: bool = False
    """Whether the disabled calls were asked for when it was explored."""
    walks: list[tuple[int, list[int]]] = field(default_factory=list)
    """Behaviours that another tool recorded, each a state and its edges. Not stored in a trace."""
    sets_as_sequences: bool = False
    """That tool wrote the two alike, so a sequence here may be a set. Not stored either."""
    choices: tuple[Choice, ...] = ()
    """What `Next` chooses. Not stored either."""
    unlisted: set[int] = field(default_factory=set)
    """The quantifiers whose sets TLC cannot list, so the edges have only some of the values."""
    is_cut_off: bool = False
    """It has been growing, and TLC's time is up. A state may now lack edges for that reason."""

    def __post_init__(self) -> None:
        self.initial, self.calls = [], []
        self._values: list[Value] = []
        self._states: list[tuple[int, ...]] = []
        """For each state, the positions of its variables' values in `_values`."""
        self._explored: list[int] = []
        self._first, self._last = array("i"), array("i")
        """The edges of a state are those from its first up to its last; -1 if it is unexplored."""
        self._edge_calls, self._edge_targets = array("i"), array("i")
        self._disabled: dict[int, tuple[int, ...]] = {}
        self._counts: dict[int, int] = {}
        """How many edges each call has, among those that have been counted."""
        self.amendments: list[Edge] = []
        """The edges that states have got after their first ones, in the order of their numbers."""
        self._amended: dict[int, list[Edge]] = {}
        """The same by their sources."""

    def values_of(self, state: int) -> tuple[Value, ...]:
        return tuple(map(self._values.__getitem__, self._states[state]))

    def value_numbers(self, positions: Sequence[int]) -> Callable[[int], Sequence[int]]:
        """A function from a state to where `all_values` has the values of some of its variables."""
        states = self._states
        if [*positions] == [*range(len(self.variables))]:
            return states.__getitem__
        return lambda state: [states[state][position] for position in positions]

    def is_explored(self, state: int) -> bool:
        return self._first[state] >= 0

    def edges_from(self, state: int) -> list[Edge]:
        start, end = self._first[state], self._last[state]
        calls, targets = self._edge_calls[start:end], self._edge_targets[start:end]
        edges = map(_as_edge, zip(range(start, end), repeat(state), calls, targets))
        return [*edges, *self._amended.get(state, ())]

    def disabled_calls(self, state: int) -> tuple[int, ...]:
        return self._disabled.get(state, ())

    def evaluate(
        self,
        expression: Expression,
        state: int,
        target: int | None = None,
        arguments: Sequence[Value] = (),
    ) -> Value:
        raise TlaconformError(
            f"cannot evaluate {expression.text} in a recorded graph",
            fix="give the spec, so that TLC can be asked",
        )

    @property
    def is_from_another_tool(self) -> bool:
        """Such a trace has only some behaviours, or knows of its actions only their names."""
        is_sample = bool(self.walks) and self.origin.extent != "complete"
        return is_sample or not any(action.module for action in self.actions.values())

    @property
    def state_count(self) -> int:
        """How many states it has, explored or not."""
        return len(self._states)

    @property
    def edge_count(self) -> int:
        return len(self._edge_calls)

    @property
    def explored_states(self) -> Sequence[int]:
        """The states whose edges are known, in the order of their edges."""
        return self._explored

    @property
    def all_values(self) -> Sequence[Value]:
        """Every value that some variable takes."""
        return self._values

    def edge_numbers(self, state: int) -> Sequence[int]:
        """The numbers of the edges out of a state."""
        if state in self._amended:
            return [edge.number for edge in self.edges_from(state)]
        return range(self._first[state], self._last[state])

    def degrees(self) -> list[int]:
        """For each state, how many edges lead out of it."""
        degrees = [*map(sub, self._last, self._first)]
        for state, edges in self._amended.items():
            degrees[state] += len(edges)
        return degrees

    def successors(self, state: int) -> Sequence[int]:
        """The targets of the edges out of a state, in the order of the edges."""
        if state in self._amended:
            return [edge.target for edge in self.edges_from(state)]
        return self._edge_targets[self._first[state] : self._last[state]]

    def enabled_calls(self, state: int) -> array[int]:
        """The calls of the edges out of a state, in the order of the edges."""
        if state in self._amended:
            return array("i", [edge.call for edge in self.edges_from(state)])
        return self._edge_calls[self._first[state] : self._last[state]]

    def edge_columns(self, state: int) -> tuple[array[int], Sequence[int], Sequence[int]]:
        """The calls, the targets and the numbers of the edges out of a state."""
        if state in self._amended:
            return self.enabled_calls(state), self.successors(state), self.edge_numbers(state)
        start, end = self._first[state], self._last[state]
        return self._edge_calls[start:end], self._edge_targets[start:end], range(start, end)

    def edge(self, number: int) -> Edge:
        """The edge that has this number."""
        if self.amendments:
            amendment = self.amendments[bisect_right(self.amendments, number, key=_NUMBER) - 1]
            if amendment.number == number:
                return amendment
        source = self._explored[bisect_right(self._explored, number, key=self._last.__getitem__)]
        return Edge(number, source, self._edge_calls[number], self._edge_targets[number])

    def call_of(self, edge: int) -> int:
        """The call of the edge that has this number."""
        return self._edge_calls[edge]

    def edge_between(self, source: int, target: int) -> Edge:
        """The first edge from one state to another. There must be one."""
        if source in self._amended:
            return next(edge for edge in self.edges_from(source) if edge.target == target)
        number = self._edge_targets.index(target, self._first[source], self._last[source])
        return Edge(number, source, self._edge_calls[number], target)

    def all_edges(self) -> Iterator[Edge]:
        """Every edge, in the order of their numbers."""
        for state in self._explored:
            yield from self.edges_from(state)

    def count_by_call(self, edges: Iterable[int] | None = None) -> Counter[int]:
        """How many of the edges with these numbers each call has; by default, of all edges."""
        if edges is not None and edges != range(self.edge_count):
            return Counter(map(self._edge_calls.__getitem__, edges))
        counts = Counter(self._counts)
        counts.update(self._edge_calls[counts.total() :])
        self._counts = dict(counts)
        return counts

    def edges_making(self, calls: Collection[int]) -> list[int]:
        """The numbers of the edges that make one of these calls."""
        return (
            [edge for edge, call in enumerate(self._edge_calls) if call in calls] if calls else []
        )

    @property
    def size(self) -> GraphSize:
        lists = [
            self._values,
            self.calls,
            self._states,
            self.initial,
            self._explored,
            self._edge_calls,
        ]
        return GraphSize(*map(len, cast("list[Sized]", lists)))

    def part_since(self, size: GraphSize = EMPTY) -> GraphPart:
        """What it has gained since it had that size; by default, all of it."""
        explored = self._explored[size.explored :]
        return GraphPart(
            self._values[size.values :],
            self.calls[size.calls :],
            self._states[size.states :],
            self.initial[size.initial :],
            explored,
            [self._last[state] - self._first[state] for state in explored],
            self._edge_calls[size.edges :],
            self._edge_targets[size.edges :],
            [*map(self.disabled_calls, explored)] if self.has_disabled_calls else None,
            self.amendments[bisect_right(self.amendments, size.edges - 1, key=_NUMBER) :],
        )

    def copy(self) -> Graph:
        """A graph with all that this one has now, which does not grow with it."""
        copied = Graph(self.origin, self.variables, dict(self.constants), dict(self.actions))
        copied.choices = self.choices
        copied.extend(self.part_since())
        return copied

    def extend(self, part: GraphPart) -> None:
        """Add what another graph has gained since it was equal to this one."""
        for derived in ("routes", "transition_of"):
            vars(self).pop(derived, None)
        self._values += part.values
        self.calls += part.calls
        self._states += part.states
        self.initial += part.initial
        self._explored += part.explored
        unexplored = array("i", [-1]) * len(part.states)
        self._first += unexplored
        self._last += unexplored
        end, amended = len(self._edge_calls), set(map(_NUMBER, part.amendments))
        self.amendments += part.amendments
        for edge in part.amendments:
            self._amended.setdefault(edge.source, []).append(edge)
        for state, degree in zip(part.explored, part.degrees, strict=True):
            while end in amended:
                end += 1
            self._first[state] = end
            self._last[state] = end = end + degree
        self._edge_calls.extend(part.edge_calls)
        self._edge_targets.extend(part.edge_targets)
        if part.disabled is not None:
            self.has_disabled_calls = True
            pairs = zip(part.explored, part.disabled, strict=True)
            self._disabled.update((state, calls) for state, calls in pairs if calls)

    def amend(self, state: int, edges: Iterable[tuple[int, int]]) -> None:
        """Give an explored state those of some (call, target) pairs that it lacks."""
        known = {(edge.call, edge.target) for edge in self.edges_from(state)}
        pairs = (pair for pair in dict.fromkeys(edges) if pair not in known)
        new = [Edge(number, state, *pair) for number, pair in enumerate(pairs, self.edge_count)]
        calls, targets = [edge.call for edge in new], [edge.target for edge in new]
        self.extend(GraphPart((), (), (), (), (), (), calls, targets, None, new))

    def column(self, position: int) -> list[Value]:
        """Every value that one variable takes."""
        return [self._values[each] for each in sorted(self.column_numbers(position))]

    def column_numbers(self, position: int, first_state: int = 0) -> set[int]:
        """Where `all_values` has those values, or the ones in the states from some number on."""
        return set(map(itemgetter(position), self._states[first_state:]))

    @cached_property
    def transition_of(self) -> array[int] | None:
        """For each edge, the first with the same source, action, arguments and target.

        Edges that differ only in their choices or their chain are one transition. None if every
        edge is a transition of its own.
        """
        numbers: dict[Frame, int] = {}
        label = [numbers.setdefault(call.action, len(numbers)) for call in self.calls]
        # The values of step expressions follow from the rest of an edge, so they add no edges.
        if len(numbers) == len({call._replace(results=(), conditions=()) for call in self.calls}):
            return None
        firsts = array("i")
        for state in self._explored:
            seen: dict[tuple[int, int], int] = {}
            for edge in self.edge_numbers(state):
                key = label[self._edge_calls[edge]], self._edge_targets[edge]
                firsts.append(seen.setdefault(key, edge))
        return firsts

    @property
    def transition_count(self) -> int:
        firsts = self.transition_of
        return len(self._edge_calls) if firsts is None else len(set(firsts))

    @cached_property
    def routes(self) -> Routes:
        return Routes(self)


class Builder:
    """Fills a graph, giving equal values, states and calls one number."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.state_numbers: dict[tuple[int, ...], int] = {}
        self._value_numbers: dict[Value, int] = {}
        self._call_numbers: dict[Call, int] = {}
        self._initial: set[int] = set()

    def value(self, value: Value) -> int:
        number = self._value_numbers.setdefault(value, len(self.graph._values))
        if number == len(self.graph._values):
            self.graph._values.append(value)
        return number

    def call(self, call: Call) -> int:
        number = self._call_numbers.setdefault(call, len(self.graph.calls))
        if number == len(self.graph.calls):
            self.graph.calls.append(call)
        return number

    def state(self, values: tuple[int, ...]) -> int:
        graph = self.graph
        number = self.state_numbers.setdefault(values, len(graph._states))
        if number == len(graph._states):
            graph._states.append(values)
            graph._first.append(-1)
            graph._last.append(-1)
        return number

    def new_states(self, states: Sequence[tuple[int, ...]]) -> None:
        """Add states that are known to be new. `state` will not find them again."""
        self.graph.extend(GraphPart((), (), states, (), (), (), (), (), None))

    def start(self, state: int) -> None:
        if state not in self._initial:
            self._initial.add(state)
            self.graph.initial.append(state)

    def expand(
        self, state: int, edges: Collection[tuple[int, int]], disabled: Iterable[int] = ()
    ) -> None:
        """Give a state its distinct (call, target) pairs. Only the first time counts."""
        graph = self.graph
        if graph._first[state] >= 0:
            return
        vars(graph).pop("routes", None)
        graph._explored.append(state)
        graph._first[state] = len(graph._edge_calls)
        if edges:
            calls, targets = zip(*edges, strict=True)
            graph._edge_calls.extend(calls)
            graph._edge_targets.extend(targets)
        graph._last[state] = len(graph._edge_calls)
        if graph.has_disabled_calls and (refused := tuple(disabled)):
            graph._disabled[state] = refused
