"""The search through logs, in a spec that may be infinite and that TLC explores on demand.

`judging/search.py` looks for the order. This adds what a live TLC needs: guesses at the questions
to come, steps that TLC fails on, the config's invariants and properties, and the reductions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import TypeAlias

from tlaconform.explore.failures import TlcError
from tlaconform.explore.properties import Check
from tlaconform.explore.selected import Outlook, Selection
from tlaconform.judging.frontier import Node, Taken, Untried
from tlaconform.judging.search import Search
from tlaconform.statespace.space import Edge
from tlaconform.tlc.guesses import Guess
from tlaconform.validation.demands import Demands, InForce
from tlaconform.validation.limits import Limits
from tlaconform.validation.lines import Line, LoggedCall
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.novelty import new_facts
from tlaconform.validation.order import Order, Position
from tlaconform.validation.reductions.reducer import Reducer
from tlaconform.validation.results import Explained
from tlaconform.validation.undecided import Undecided

_MOVES_BETWEEN_CHECKS = 64
_REMEMBERED_ANSWERS = 20_000
_COST_OF_A_STALE_STEP = 8
"""That of an internal step which is not novel. A novel one costs 1."""
_MOST_FORESEEN = 48
"""How many open nodes one question may be about."""

LogNode: TypeAlias = Node[Position, Line]


class LogSearch(Search[Position, Line]):
    """One search, which can pause. `check` is called now and then, and may raise `Undecided`.

    `demands` is None if they are left out, or if TLC checks them itself as it finds states. With
    `is_fragile` the first failure of TLC ends the search.
    """

    _rules: LogRules
    _order: Order

    def __init__(
        self,
        rules: LogRules,
        reducer: Reducer,
        initial: Iterable[int],
        demands: Demands | None,
        limits: Limits,
        check: Callable[[], None],
        *,
        is_fragile: bool,
    ) -> None:
        self._view: Callable[[int], Hashable] | None = None
        if reducer.dead_ends:
            self._view = cache(partial(reducer.dead_ends.view, rules.space))
        super().__init__(rules, reducer.order, self._view)
        self.reducer, self.order = reducer, reducer.order
        self._demands, self.limits, self._check = demands, limits, check
        self._is_fragile = is_fragile
        self._steps = self.steps((self.order.start, state) for state in initial)
        self.explanation: list[Explained] | None = None
        self.moves = 0
        self.violated: dict[str, None] = {}
        """The names of the invariants and properties that have ruled out some state or step."""
        self.tried: dict[LoggedCall | None, Line] = {}
        """The first line of each call whose step has been looked for."""
        self.error: TlcError | None = None
        """The first failure of TLC on a step."""
        self._at: tuple[int, LogNode, Untried] | None = None
        self._known_steps: dict[object, Sequence[Edge | None]] = {}
        """By a state and what a line says of its call. Many lines say the same."""
        self._facts: dict[object, set[int]] = defaultdict(set)
        """By a position and the line yet to be shown, what internal steps have made true."""
        self._foreseen: set[LogNode] = set()
        self._demands_after = lru_cache(_REMEMBERED_ANSWERS)(self._ask_demands)

    def run(self, may_go_on: Callable[[LogSearch], bool] = lambda _: True) -> bool:
        """Whether the search has ended, with an `explanation` or without. Else it can go on.

        If there may be an explanation that it cannot find, it raises `Undecided`, or the error of a
        step that TLC has failed on.
        """
        for _, node in self._steps:
            if self.is_end(node):
                self.explanation = explained(node)
                return True
            if not may_go_on(self):
                return False
        if self.error:
            raise self.error
        if self.frontier.was_cut:
            raise Undecided.at_max_internal(self._max_internal)
        return True

    def renumber(self, kept: list[int]) -> None:
        """Call it once the rules have forgotten all states but these."""
        if self._view:
            self._view.cache_clear()  # type: ignore[attr-defined]
        self.frontier.renumber(kept)
        self._known_steps.clear()
        self._facts.clear()
        self._demands_after.cache_clear()

    def _move(self, depth: int, node: LogNode, untried: Untried) -> list[LogNode]:
        self._at = depth, node, untried
        return super()._move(depth, node, untried)

    def _ready(self, position: Position) -> Sequence[int]:
        return self.reducer.ready(position)

    def _needs_no_other_move(self, node: LogNode, entry: Line, nodes: list[LogNode]) -> bool:
        """A line that only reads loses nothing by going as soon as it fits."""
        if not (nodes and self.reducer.only_reads(entry)):
            return False
        return any(self._rules.fits(entry.state, each.state) for each in nodes)

    def _has_later_steps(self, node: LogNode) -> bool:
        if self.order.optional or self._internal_selection(node):
            return True
        return any(map(self._is_tried_hastily, self.reducer.ready_lines(node.position)))

    def _take_later_steps(self, node: LogNode) -> Iterator[LogNode]:
        yield from super()._take_later_steps(node)
        for chain in self._ready(node.position) if node.unshown is None else ():
            line, position = self.order.advance(node.position, chain)
            if self._is_tried_hastily(line):
                edges = self._steps_of_line(node, line, position, is_hasty=False)
                if line.call is None and line.state and self._rules.fits(line.state, node.state):
                    edges = [edge for edge in edges if edge and self._may_go_unnamed(edge)]
                yield from self._after(node, line, edges, position, node.optional, node.cost + 1)

    def _may_go_unnamed(self, edge: Edge) -> bool:
        return not any(
            name in self.reducer.always_named for name in self._rules.call_of(edge).names
        )

    def _is_tried_hastily(self, line: Line) -> bool:
        """Whether its first move leaves out some unlikely steps."""
        return line.call is None or bool(self._rules.selections.left_open(line.call))

    def _own_steps(self, node: LogNode, entry: Line, position: Position) -> Sequence[Edge | None]:
        """A line without a call most likely takes no step, if the state fits as it is."""
        if entry.never_returned:
            if self.reducer.only_reads(entry):
                return ()
        elif entry.call is None and self._rules.fits(entry.state, node.state):
            return (self._rules.stutter(node.state),)
        is_hasty = not (entry.never_returned or entry.is_refused)
        return self._steps_of_line(node, entry, position, is_hasty=is_hasty)

    def _steps_of_line(
        self, node: LogNode, line: Line, position: Position, *, is_hasty: bool
    ) -> Sequence[Edge | None]:
        rules = self._rules
        self.tried.setdefault(line.call, line)
        selection = rules.selection(line, is_hasty=is_hasty)
        key = node.state, selection, line.result, line.is_refused
        if (steps := self._known_steps.get(key)) is not None:
            return steps
        try:
            outlook = partial(self._outlook, (selection, line), position)
            steps = rules.steps_of(node.state, line, selection, outlook)
        except TlcError as error:
            self._note(error, line)
            return ()
        if len(self._known_steps) == _REMEMBERED_ANSWERS:
            self._known_steps.clear()
        self._known_steps[key] = steps = _first_to_each_state(steps)
        return steps

    def _internal_selection(self, node: LogNode) -> Selection | None:
        if self._rules.internal is None:
            return None
        return self.reducer.internal_selection(self._rules, node.position, node.unshown)

    def _take_internal_steps(self, node: LogNode) -> Iterator[LogNode]:
        if (selection := self._internal_selection(node)) is None:
            return
        rules, position, line = self._rules, node.position, node.unshown
        try:
            edges = rules.internal_edges(node.state, selection, self._outlook)
        except TlcError as error:
            self._note(error, node.taken.entry if node.taken else None)
            return
        known, values_of = self._facts[position, line], rules.values_of
        depth, before = self._at[0] if self._at else 0, values_of(node.state)
        for edge in edges:
            new = Node(position, edge.target, node.optional, line, node.in_a_row + 1, node.cost + 1)
            new.taken, new.in_force = Taken(node.taken, None, rules.call_of(edge)), node.in_force
            if not self.frontier.has_tried(depth, new):
                count = len(known)
                known |= new_facts(before, values_of(edge.target))
                new.cost += 0 if len(known) > count else _COST_OF_A_STALE_STEP - 1
                yield new

    def _outlook(
        self, first: tuple[Selection, Line] | None = None, position: Position = ()
    ) -> Outlook:
        return Outlook(self._likely_path(*first, position) if first else (), self._open_questions())

    def _likely_path(
        self, selection: Selection, line: Line, position: Position
    ) -> Iterator[tuple[Selection, Guess]]:
        """A line and those after it, if the likeliest always goes next."""
        rules = self._rules
        yield selection, rules.guess(line)
        while ready := self._ready(position):
            line, position = self.order.advance(position, ready[0])
            yield rules.selection(line, is_hasty=not line.is_refused), rules.guess(line)

    def _open_questions(self) -> Iterator[tuple[int, Selection]]:
        """Those of the next nodes at this depth. A search that goes straight needs none."""
        count = min(_MOST_FORESEEN, (self.moves - 2 * self.frontier.deepest) // 16)
        if count <= 0 or self._at is None:
            return
        if len(self._foreseen) > _REMEMBERED_ANSWERS:
            self._foreseen.clear()
        depth, at_hand = self._at[0], self._at[1:]
        for node, untried in (at_hand, *self.frontier.peek(depth, count)):
            if node in self._foreseen:
                continue
            self._foreseen.add(node)
            if untried is None and node.unshown is None:
                untried = self._ready(node.position)
            for chain in untried or ():
                line = self.order.head(node.position, chain)
                if line.call:
                    yield node.state, self._rules.selection(line, is_hasty=not line.is_refused)
            if selection := self._internal_selection(node):
                yield node.state, selection

    def _admits(self, source: LogNode | None, node: LogNode) -> bool:
        """A node that meets the demands is given what is in force there."""
        if not self._demands:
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
            raise Undecided.out_of_time(self.limits.seconds)
        if line:
            error.message += f", in checking {line.location}"
        if not error.is_about_spec or self._is_fragile:
            raise error
        self.error = self.error or error

    def _before_move(self) -> None:
        self.moves += 1
        self.limits.require_time()
        if not self.moves % _MOVES_BETWEEN_CHECKS:
            self.frontier.drop_decided()
            self._check()


def explained(end: LogNode) -> list[Explained]:
    """The steps on the way to a node."""
    return [Explained(step.entry, step.call) for step in end.order()]


def _first_to_each_state(steps: Sequence[Edge | None]) -> Sequence[Edge | None]:
    """Where several calls that a line may be lead to one state, the report names the first."""
    firsts: dict[int | None, Edge | None] = {}
    for edge in steps:
        firsts.setdefault(edge.target if edge else None, edge)
    return [*firsts.values()]
