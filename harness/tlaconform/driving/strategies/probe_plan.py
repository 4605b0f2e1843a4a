"""Planning probes: further calls that show whether a step left the hidden variables right.

A step that gives a hidden variable the wrong value looks right at first. The code is then in a
*look-alike*: a state that `state()` cannot tell from the right one. Only later calls can show the
difference, and a tour need not make those. So for each step and each look-alike of its target, we
search the graph for the fewest calls that would tell the two apart, and make them after that step.
The literature on testing state machines calls these separating sequences.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.values.model import Value

_MOST_PROBES = 2000
"""Each probe needs a driver of its own, so a model that needs more gets none."""
_MOST_WORK = 500_000
"""How many edges the searches may look at, and how many steps may lead up to the probes."""

TOO_LARGE = "the model is too large to follow each step with calls that would show them"
OPEN_CHOICE = "the spec leaves the code a choice, so no fixed calls are sure to show them"
OUT_OF_TIME = "the budget ended before each step was followed with calls that would show them"

_Moves = tuple[Move, ...]


class _TooLarge(Exception):
    """The search for probes has used up what it is allowed."""


class _WrongStep(NamedTuple):
    """A fault that the code might have: this move, made in `source`, leads to `target`."""

    source: int
    move: Move
    target: int


class _Guess(Enum):
    """What the code does with a call that the spec disables, where no refusal is demanded."""

    UNKNOWN = auto()
    RAISES = auto()
    DOES_NOTHING = auto()


class ProbePlan:
    """The probes of a graph. They are the same in every process."""

    def __init__(self, context: DriverContext) -> None:
        self._graph, self._rules = context.graph, context.rules
        self._work = 0
        self._explored = set(self._graph.explored_states)
        """To ask about any other state would make a live graph grow."""
        self._rules.update()
        visible = context.observer.visible
        self._looks = _numbered(tuple(visible[state]) for state in range(context.graph.state_count))
        """For each state, a number that it shares with its look-alikes."""
        self._futures = self._looks
        """For each state, a number that it shares with those from which no calls can tell it."""
        self.by_source: dict[int, list[_Moves]] = {}
        """For each state, its probes: a step from there, and the calls that follow it."""
        self.doubt = ""
        """Why the probes cannot show every wrong step; empty if they can."""
        if self._rules.internal:
            self.doubt = OPEN_CHOICE if len(set(self._looks)) < len(self._looks) else ""
            return
        try:
            self._find_futures()
            if self._futures != self._looks:
                self._plan()
        except _TooLarge:
            self.by_source, self.doubt = {}, TOO_LARGE

    def behave_alike(self, states: Iterable[int]) -> bool:
        """Whether no calls can tell these states apart."""
        return len({self._futures[state] for state in states}) == 1

    def _find_futures(self) -> None:
        """Split the look-alikes until the states of each group behave alike."""
        states = range(self._graph.state_count)
        while len(set(self._futures)) < len(states):
            finer = _numbered(map(self._behaviour, states))
            if finer == self._futures:
                return
            self._futures = finer
            self._spend(self._graph.edge_count + len(states))

    def _behaviour(self, state: int) -> Hashable:
        if state not in self._explored:
            return self._futures[state]
        futures, table = self._futures, self._rules.table(state)
        steps = frozenset(
            (move, self._rules.result_of(move, edge), futures[edge.target])
            for move in table
            for edge in table[move]
        )
        return futures[state], steps, frozenset(self._rules.forbidden(state))

    def _plan(self) -> None:
        look_alikes = defaultdict(list)
        for state in self._graph.explored_states:
            look_alikes[self._looks[state]].append(state)
        count = 0
        for source in self._graph.explored_states:
            probes = self.by_source[source] = []
            for move in self._rules.all_moves(source):
                target = source if self._rules.forbids(source, move) else self._target(source, move)
                if target is None:
                    self.doubt = OPEN_CHOICE
                elif move.method:
                    faults = (_WrongStep(source, move, e) for e in look_alikes[self._looks[target]])
                    probes += [(move, *calls) for calls in self._separating_all(target, faults)]
            count += len(probes)
            self._spend(len(probes) * self._graph.routes.depth[source])
            if count > _MOST_PROBES:
                raise _TooLarge

    def _separating_all(self, right: int, faults: Iterable[_WrongStep]) -> list[_Moves]:
        """A few series of calls from the right state, such that each fault fails one of them."""
        found: list[_Moves] = []
        for fault in faults:
            self._spend(1)
            if right not in self._explored or self._futures[fault.target] == self._futures[right]:
                continue
            if any(self._separates(calls, right, fault) for calls in found):
                continue
            if calls := self._separating(right, fault, _Guess.UNKNOWN):
                found.append(calls)
            else:
                for guess in _Guess.RAISES, _Guess.DOES_NOTHING:
                    found += filter(None, [self._separating(right, fault, guess)])
        starts = {calls[:length] for calls in found for length in range(len(calls))}
        return [calls for calls in dict.fromkeys(found) if calls not in starts]

    def _separates(self, calls: _Moves, right: int, fault: _WrongStep) -> bool:
        pair: tuple[int, int] | bool = right, fault.target
        for move in calls:
            if isinstance(pair, tuple):
                pair = self._after(pair, move, fault, _Guess.UNKNOWN)
        return pair is True

    def _separating(self, right: int, fault: _WrongStep, guess: _Guess) -> _Moves:
        """The fewest calls on which code with this fault disagrees; none if there are none."""
        paths: dict[tuple[int, int], _Moves] = {(right, fault.target): ()}
        queue = [*paths]
        for pair in queue:
            for move in self._rules.all_moves(pair[0]):
                after = self._after(pair, move, fault, guess)
                if after is True:
                    return (*paths[pair], move)
                if after and after not in paths and self._explored.issuperset(after):
                    paths[after] = (*paths[pair], move)
                    queue.append(after)
        return ()

    def _after(
        self, pair: tuple[int, int], move: Move, fault: _WrongStep, guess: _Guess
    ) -> tuple[int, int] | bool:
        """The states of the spec and of the faulty code after a move.

        The result is True if the move shows the fault, and False if it leads nowhere useful.
        """
        self._spend(1)
        rules, (right, wrong) = self._rules, pair
        if not self._explored.issuperset(pair):
            return False
        is_faulty_step = (wrong, move) == (fault.source, fault.move)
        is_enabled = bool(rules.edges_of(wrong, move))
        expected: int | None = right
        actual: int | None = wrong
        if rules.forbids(right, move):
            if is_enabled:
                return True
        elif (expected := self._target(right, move)) is None:
            results = self._results(right, move), self._results(wrong, move)
            return all(results) and results[0].isdisjoint(results[1])
        elif is_enabled:
            if self._results(right, move).isdisjoint(self._results(wrong, move)):
                return True
            actual = self._target(wrong, move)
        elif rules.forbids(wrong, move) or (guess is _Guess.RAISES and move.method):
            return True
        elif guess is not _Guess.DOES_NOTHING:
            return False
        actual = fault.target if is_faulty_step else actual
        if expected is None or actual is None or self._futures[expected] == self._futures[actual]:
            return False
        return self._looks[expected] != self._looks[actual] or (expected, actual)

    def _target(self, state: int, move: Move) -> int | None:
        """Where a move leads; None if it is disabled, or has results that calls can tell apart."""
        edges = self._rules.edges_of(state, move)
        return edges[0].target if len({self._futures[e.target] for e in edges}) == 1 else None

    def _results(self, state: int, move: Move) -> set[Value | None]:
        return {self._rules.result_of(move, edge) for edge in self._rules.edges_of(state, move)}

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise _TooLarge


def _numbered(things: Iterable[Hashable]) -> list[int]:
    """A number for each thing, which equal things share."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(thing, len(numbers)) for thing in things]
