"""The search for an order of the lines that is a behaviour of the spec.

It goes depth first, so a valid log needs just one explanation, however many there are. Where it
is stuck, plain backtracking could spend for ever on the last few lines, since internal steps may
have no end. So it makes *sweeps*: each starts some way back, and tries one move at every depth from
there on. Every second sweep goes back at least two depths, every fourth at least four, and so on.
Without internal steps, as many moves again go to the earliest lines that are undecided. That is the
cheapest way to try all orders, which it takes to refuse a log, and it frees memory.
"""

from __future__ import annotations

import itertools
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from tlaconform.checking.check import Progress
from tlaconform.explore.failures import TlcError
from tlaconform.explore.properties import Check
from tlaconform.judging.judge import judge
from tlaconform.statespace.calls import Call
from tlaconform.traces.foreign.loose import Loose
from tlaconform.validation.demands import Demands, InForce
from tlaconform.validation.frontier import Frontier, Node, Taken
from tlaconform.validation.lines import Line, LoggedCall
from tlaconform.validation.log_rules import LogRules, observation_of
from tlaconform.validation.order import Order, Position, advanced
from tlaconform.validation.undecided import Undecided

DEFAULT_MAX_STATES = 2_000_000
_PARTS_OF_A_STATE = 25
"""So many parts of values take about as much memory as a state without any."""
_FEWEST_TO_FORGET = 20_000
_SWEEPS_WITHOUT_GOING_BACK = 32
_MOVES_BETWEEN_CHECKS = 64
_REMEMBERED_JUDGEMENTS = 20_000


@dataclass(frozen=True)
class Bounds:
    seconds: float
    max_states: int
    max_internal: int
    spent: float = 0.0
    """How many of the seconds an earlier search has used."""


class Search:
    """After `run`, the `frontier` holds how far it got.

    `demands` is None if TLC checks them itself as it finds states. It then fails on a whole
    question for one bad state, so its first error ends the search.
    """

    def __init__(
        self,
        rules: LogRules,
        order: Order,
        demands: Demands | None,
        bounds: Bounds,
        progress: Progress,
    ) -> None:
        self._rules, self._order, self._demands = rules, order, demands
        self._bounds, self._progress = bounds, progress
        self._deadline = time.monotonic() + bounds.seconds - bounds.spent
        self.frontier = Frontier(bounds.max_internal)
        self.violated: dict[str, None] = {}
        """The names of the invariants and properties that have ruled out some state or step."""
        self._found: Node | None = None
        self._error: TlcError | None = None
        self._moves = 0
        self._size_to_forget_at = _FEWEST_TO_FORGET
        self._optional = _alike_calls(order.optional)
        self._ends = lru_cache(_REMEMBERED_JUDGEMENTS)(self._judge)
        self._after = lru_cache(_REMEMBERED_JUDGEMENTS)(self._ask_demands)

    def run(self, initial: Iterable[int]) -> Node | None:
        """A node at which all lines are explained, or None if there is none.

        If that cannot be told, it raises `Undecided`, or the error of a step that TLC failed on.
        """
        frontier, sweeps = self.frontier, 0
        for state in reversed([*initial]):
            self._arrive(0, None, Node(self._order.start, state))
        while frontier.open_depths and not self._found:
            deepest, sweeps = frontier.deepest, sweeps + 1
            if sweeps <= _SWEEPS_WITHOUT_GOING_BACK:
                self._sweep(frontier.open_depths[-1])
            else:
                moves, reach = self._moves, min(sweeps & -sweeps, len(frontier.open_depths))
                self._sweep(frontier.open_depths[-reach])
                self._decide_the_start(self._moves - moves)
            sweeps = 0 if frontier.deepest > deepest else sweeps
        if not self._found and self._error:
            raise self._error
        if not self._found and frontier.was_cut:
            raise Undecided.at_max_internal(self._bounds.max_internal)
        return self._found

    def _sweep(self, first_depth: int) -> None:
        depth: int | None = first_depth
        while depth is not None and not self._found:
            self._move(depth)
            depth = self.frontier.open_depth_after(depth)

    def _decide_the_start(self, moves: int) -> None:
        for _ in range(0 if self._rules.declared.internal else moves):
            if self.frontier.open_depths and not self._found:
                self._move(self.frontier.open_depths[0])

    def _move(self, depth: int) -> None:
        """Try the next line at the best node of a depth, or else the steps that no line demands."""
        self._moves += 1
        if not self._moves % _MOVES_BETWEEN_CHECKS:
            self._keep_within_bounds()
        node, moves = self.frontier.take(depth)
        if node.is_covered:
            return
        has_more = bool(self._optional or self._rules.declared.internal)
        if moves is None:
            moves = () if node.unshown else tuple(self._order.ready(node.position)[::-1])
        if not moves:
            self._take_optional_calls(depth, node)
            self._take_internal_steps(depth, node)
            return
        chain, later = moves[-1], moves[:-1]
        if later or has_more:
            self.frontier.reopen(depth, node, later, node.cost + (not later))
        line = self._order.chains[chain].lines[node.position[chain]]
        self._take(depth, node, line, advanced(node.position, chain), node.optional)

    def _take_optional_calls(self, depth: int, node: Node) -> None:
        """Of the calls that never returned and are alike, only the earliest need be tried."""
        if node.unshown or not self._optional:
            return
        unused = (each & ~node.optional for each in self._optional)
        bits = [each & -each for each in unused if each]
        lines = [self._order.optional[bit.bit_length() - 1] for bit in bits]
        have_begun = self._order.has_begun(node.position, lines)
        for bit, line, has_begun in zip(bits, lines, have_begun, strict=True):
            if has_begun:
                self._take(depth, node, line, node.position, node.optional | bit)

    def _take(self, depth: int, node: Node, line: Line, position: Position, optional: int) -> None:
        is_optional = optional != node.optional
        self._rules.likely_lines = itertools.chain([line], self._order.likely_lines(position))
        try:
            ends = self._ends(node.state, line.call, line.result, line.is_refused)
        except TlcError as error:
            self._note(error, line)
            return
        for state, call in ends:
            order, cost = Taken(node.order, line, call), node.cost + is_optional
            self._arrive(depth, node, Node(position, state, optional, line, 0, cost, order))

    def _take_internal_steps(self, depth: int, node: Node) -> None:
        if not self._rules.declared.internal:
            return
        try:
            edges = self._rules.internal_edges(node.state)
        except TlcError as error:
            self._note(error, node.order and node.order.line)
            return
        for edge in reversed(edges):
            order = Taken(node.order, None, self._rules.call_of(edge))
            counts = node.in_a_row + 1, node.cost + 1
            after = Node(node.position, edge.target, node.optional, node.unshown, *counts, order)
            self._arrive(depth, node, after)

    def _arrive(self, depth: int, before: Node | None, node: Node) -> None:
        """A line is explained once its step is taken and a state fits it."""
        if (line := node.unshown) and self._rules.fits(line.state, node.state):
            node.unshown, depth = None, depth + (not line.never_returned)
        if node.unshown and not self._rules.declared.internal:
            return
        if self._demands and self._demands.expressions and not self._meets_demands(before, node):
            return
        if depth == self._order.length and node.in_a_row <= self._bounds.max_internal:
            self._found = self._found or node
        else:
            self.frontier.add(depth, node)

    def _meets_demands(self, before: Node | None, node: Node) -> bool:
        """If it does, the node is given what is in force there."""
        in_force, source = (before.in_force, before.state) if before else (frozenset(), None)
        try:
            found = self._after(in_force, source, node.state)
        except TlcError as error:
            self._note(error, node.order and node.order.line)
            return False
        if isinstance(found, Check):
            self.violated[found.name] = None
            return False
        node.in_force = found
        return True

    def _ask_demands(self, in_force: InForce, source: int | None, state: int) -> Check | InForce:
        assert self._demands is not None
        return self._demands.after(self._rules.space, in_force, source, state)

    def _judge(
        self, state: int, call: LoggedCall | None, result: Loose | None, is_refused: bool
    ) -> list[tuple[int, Call | None]]:
        """Each state that a line's own step may lead to, with its call. The first comes last."""
        observation = observation_of((), result, is_refused)
        judgement = judge(self._rules, (state,), call, observation)
        calls = {edge.target: self._rules.call_of(edge) for edge in reversed(judgement.taken)}
        return [(end, calls.get(end)) for end in reversed(judgement.candidates)]

    def _note(self, error: TlcError, line: Line | None) -> None:
        """Another order may explain the logs without the step that TLC has failed on."""
        if error.failure.kind == "timeout":
            raise Undecided.out_of_time(self._bounds.seconds)
        if line:
            error.message += f", in checking {line.location}"
        if not error.is_about_spec or self._demands is None:
            raise error
        self._error = self._error or error

    def _keep_within_bounds(self) -> None:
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
            self._ends.cache_clear()
            self._after.cache_clear()
        self._size_to_forget_at = max(_FEWEST_TO_FORGET, 2 * self._size_of_space())


def _alike_calls(lines: Iterable[Line]) -> list[int]:
    """For each group of lines of one log that say the same, a bit for each line's number."""
    groups: dict[object, int] = defaultdict(int)
    for number, line in enumerate(lines):
        groups[line.file, line.call, line.state, line.result, line.is_refused] |= 1 << number
    return [*groups.values()]
