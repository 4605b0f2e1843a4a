"""The search through logs, in a spec that may be infinite and that TLC explores on demand.

`judging/search.py` looks for the order. This adds what a live TLC needs: guesses at the lines to
come, steps that TLC fails on, the config's invariants and properties, and bounds on time and
memory.
"""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from tlaconform.checking.check import Progress
from tlaconform.explore.failures import TlcError
from tlaconform.explore.properties import Check
from tlaconform.judging.frontier import Node
from tlaconform.judging.search import Search
from tlaconform.statespace.space import Edge
from tlaconform.validation.demands import Demands, InForce
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Order, Position
from tlaconform.validation.undecided import Undecided

DEFAULT_MAX_STATES = 2_000_000
_PARTS_OF_A_STATE = 25
"""So many parts of values take about as much memory as a state without any."""
_FEWEST_TO_FORGET = 20_000
_MOVES_BETWEEN_CHECKS = 64
_REMEMBERED_ANSWERS = 20_000

LogNode: TypeAlias = Node[Position, Line]


@dataclass(frozen=True)
class Bounds:
    seconds: float
    max_states: int
    spent: float = 0.0
    """How many of the seconds an earlier search has used."""


class LogSearch(Search[Position, Line]):
    """After `run`, `furthest` says how far it got.

    `demands` is None if TLC checks them itself as it finds states. It then fails on a whole
    question for one bad state, so its first error ends the search.
    """

    _rules: LogRules
    _order: Order

    def __init__(
        self,
        rules: LogRules,
        order: Order,
        demands: Demands | None,
        bounds: Bounds,
        progress: Progress,
    ) -> None:
        super().__init__(rules, order)
        self._demands, self._bounds, self._progress = demands, bounds, progress
        self._deadline = time.monotonic() + bounds.seconds - bounds.spent
        self.violated: dict[str, None] = {}
        """The names of the invariants and properties that have ruled out some state or step."""
        self._error: TlcError | None = None
        self._moves = 0
        self._size_to_forget_at = _FEWEST_TO_FORGET
        self._known_steps: dict[object, Sequence[Edge | None]] = {}
        """By a state and what a line says of its call. Many lines say the same."""
        self._demands_after = lru_cache(_REMEMBERED_ANSWERS)(self._ask_demands)

    def run(self, initial: Iterable[int]) -> LogNode | None:
        """A node at which all lines are explained, or None if there is none.

        If that cannot be told, it raises `Undecided`, or the error of a step that TLC failed on.
        """
        for end in self.explanations(self._order.start, initial):
            return end
        if self._error:
            raise self._error
        if self.frontier.was_cut:
            raise Undecided.at_max_internal(self._max_internal)
        return None

    def _own_steps(self, node: LogNode, entry: Line, position: Position) -> Sequence[Edge | None]:
        key = node.state, entry.call, entry.result, entry.is_refused
        if (steps := self._known_steps.get(key)) is not None:
            return steps
        self._rules.likely_lines = itertools.chain([entry], self._order.likely_lines(position))
        try:
            steps = super()._own_steps(node, entry, position)
        except TlcError as error:
            self._note(error, entry)
            return ()
        if len(self._known_steps) == _REMEMBERED_ANSWERS:
            self._known_steps.clear()
        self._known_steps[key] = steps = _first_to_each_state(steps)
        return steps

    def _internal_steps(self, node: LogNode) -> Sequence[Edge]:
        try:
            return super()._internal_steps(node)
        except TlcError as error:
            self._note(error, node.taken.entry if node.taken else None)
            return ()

    def _admits(self, source: LogNode | None, node: LogNode) -> bool:
        """A node that meets the demands is given what is in force there."""
        if not (self._demands and self._demands.expressions):
            return True
        in_force, state = (source.in_force, source.state) if source else (frozenset(), None)
        try:
            found = self._demands_after(in_force, state, node.state)
        except TlcError as error:
            self._note(error, node.taken.entry if node.taken else None)
            return False
        if isinstance(found, Check):
            self.violated[found.name] = None
            return False
        node.in_force = found
        return True

    def _ask_demands(self, in_force: InForce, source: int | None, state: int) -> Check | InForce:
        assert self._demands is not None
        return self._demands.after(self._rules.space, in_force, source, state)

    def _note(self, error: TlcError, line: Line | None) -> None:
        """Another order may explain the logs without the step that TLC has failed on."""
        if error.failure.kind == "timeout":
            raise Undecided.out_of_time(self._bounds.seconds)
        if line:
            error.message += f", in checking {line.location}"
        if not error.is_about_spec or self._demands is None:
            raise error
        self._error = self._error or error

    def _before_move(self) -> None:
        self._moves += 1
        if self._moves % _MOVES_BETWEEN_CHECKS:
            return
        frontier = self.frontier
        self._progress("lines explained", frontier.deepest, self._order.length)
        if time.monotonic() > self._deadline:
            raise self._error or Undecided.out_of_time(self._bounds.seconds)
        frontier.drop_decided()
        if self._size_of_space() > min(self._size_to_forget_at, self._bounds.max_states):
            self._forget()
        if max(frontier.size, self._size_of_space()) > self._bounds.max_states:
            raise self._error or Undecided.at_max_states(self._bounds.max_states)

    def _size_of_space(self) -> int:
        space = self._rules.space
        return max(space.graph.state_count, space.link.values.part_count // _PARTS_OF_A_STATE)

    def _forget(self) -> None:
        """Have TLC drop the states that no node holds, if those are the greater part."""
        kept = self.frontier.states()
        if 2 * len(kept) < self._rules.space.graph.state_count:
            self._rules.forget(kept)
            self.frontier.renumber(kept)
            self._known_steps.clear()
            self._demands_after.cache_clear()
        self._size_to_forget_at = max(_FEWEST_TO_FORGET, 2 * self._size_of_space())


def _first_to_each_state(steps: Sequence[Edge | None]) -> Sequence[Edge | None]:
    """Where several calls that a line may be lead to one state, the report names the first."""
    firsts: dict[int | None, Edge | None] = {}
    for edge in steps:
        firsts.setdefault(edge.target if edge else None, edge)
    return [*firsts.values()]
