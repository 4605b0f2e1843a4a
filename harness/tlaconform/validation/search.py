"""The search through logs, in a spec that may be infinite and that TLC explores on demand.

`judging/search.py` looks for the order. This adds what a live TLC needs: guesses at the questions
to come, steps that TLC fails on, the config's invariants and properties, and the reductions.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial

from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.explore.properties import Check
from tlaconform.judging.frontier import Node, Taken, Untried
from tlaconform.judging.search import Search
from tlaconform.statespace.space import Edge
from tlaconform.validation.demands import Demands, InForce
from tlaconform.validation.foresight import Foresight
from tlaconform.validation.guidance import Guide, LogNode
from tlaconform.validation.limits import Limits
from tlaconform.validation.lines import Line, LoggedCall
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.missing_values import OpenAnswers
from tlaconform.validation.order import Order, Position
from tlaconform.validation.reductions.reducer import Reducer
from tlaconform.validation.results import Explained
from tlaconform.validation.undecided import Undecided

_MOVES_BETWEEN_CHECKS = 64
_REMEMBERED_ANSWERS = 20_000
_MOVES_IN_A_STRAIGHT_LINE = 3
"""A search that takes no more for each line needs no guide."""
_UNLIKELY_STEPS: Sequence[int] = []
"""What is left to try at a node whose lines have been taken for their likely steps only."""
_COST_OF_UNLIKELY_STEPS = 24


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
        self.error: TlaconformError | None = None
        """The first failure of TLC on a step, or the first answer of its that cannot be trusted."""
        self._open_answers = OpenAnswers(rules)
        self._depth = 0
        """That of the move at hand."""
        self._known_steps: dict[object, Sequence[Edge | None]] = {}
        """By a state and what a line says of its call. Many lines say the same."""
        self._guide = Guide(rules, reducer.likely_lines)
        self._foresight = Foresight(rules, reducer, self.frontier, lambda: self.moves)
        self._action_of_next_line = lru_cache(_REMEMBERED_ANSWERS)(self._action_if_any_step_fits)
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
        self._guide.forget()
        self._demands_after.cache_clear()

    def _move(self, depth: int, node: LogNode, untried: Untried) -> list[LogNode]:
        self._depth = depth
        if untried is _UNLIKELY_STEPS:
            return [*self._take_all_steps(node, self._ready(node.position))]
        return super()._move(depth, node, untried)

    def _ready(self, position: Position) -> Sequence[int]:
        return self.reducer.ready(position)

    def _needs_no_other_move(self, node: LogNode, entry: Line, nodes: list[LogNode]) -> bool:
        """A line that only reads loses nothing by going as soon as it fits."""
        if not (nodes and self.reducer.only_reads(entry)):
            return False
        return any(self._rules.fits(entry.state, each.state) for each in nodes)

    def _own_steps(self, node: LogNode, entry: Line, position: Position) -> Sequence[Edge | None]:
        """The likely ones. A line without a call likely takes none, if the state fits as it is."""
        rules = self._rules
        if entry.never_returned:
            is_useless = self.reducer.only_reads(entry)
            return () if is_useless else self._steps_of_line(node, entry, position, is_hasty=False)
        if entry.call is None and rules.fits(entry.state, node.state):
            self.tried.setdefault(None, entry)
            return (rules.stutter(node.state),)
        edges = self._steps_of_line(node, entry, position, is_hasty=True)
        if not (rules.internal and entry.call) or entry.call.action in rules.declared.internal:
            return edges
        # Else a line for `Receive` would be taken for the internal `UpdateTerm` that precedes it.
        likely = [edge for edge in edges if not (edge and rules.is_internal(edge.call))]
        if len(likely) < len(edges):
            cost = node.cost + _COST_OF_UNLIKELY_STEPS
            self.frontier.reopen(self._depth, node, _UNLIKELY_STEPS, cost)
        return likely

    def _has_later_steps(self, node: LogNode) -> bool:
        if self.order.optional or self.reducer.internal_selection(self._rules, node.position, None):
            return True
        return bool(self._tried_hastily(node))

    def _take_later_steps(self, node: LogNode) -> Iterator[LogNode]:
        yield from super()._take_later_steps(node)
        if node.unshown is None:
            yield from self._take_all_steps(node, self._tried_hastily(node))

    def _tried_hastily(self, node: LogNode) -> list[int]:
        """The chains whose heads had no step, or only their own values, at their first move."""
        rules, position = self._rules, node.position
        if not (None in self.tried or rules.space.link.unlisted):
            return []
        heads = ((chain, self.order.head(position, chain).call) for chain in self._ready(position))
        return [chain for chain, call in heads if not call or rules.selections.left_open(call)]

    def _take_all_steps(self, node: LogNode, chains: Iterable[int]) -> Iterator[LogNode]:
        rules, named = self._rules, self.reducer.always_named
        for chain in chains:
            line, position = self.order.advance(node.position, chain)
            edges = self._steps_of_line(node, line, position, is_hasty=False)
            if named and not line.call and line.state and rules.fits(line.state, node.state):
                edges = [e for e in edges if e and named.isdisjoint(rules.call_of(e).names)]
            yield from self._after(node, line, edges, position, node.optional, node.cost + 1)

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
            outlook = partial(self._foresight.of_line, self._depth, node, selection, line, position)
            steps = rules.steps_of(node.state, line, selection, outlook)
            if doubt := self._doubt(node.state, line, steps):
                self.error, steps = self.error or doubt, ()
        except TlcError as error:
            self._note(error, line)
            return ()
        if len(self._known_steps) == _REMEMBERED_ANSWERS:
            self._known_steps.clear()
        self._known_steps[key] = steps = _first_to_each_state(steps)
        return steps

    def _doubt(
        self, state: int, line: Line, steps: Sequence[Edge | None]
    ) -> TlaconformError | None:
        if not self._rules.space.link.unlisted:
            return None
        if line.is_refused:
            return self._open_answers.of_refusal(state, line) if steps else None
        return None if steps or self.error else self._open_answers.of_disabled(state, line)

    def _take_internal_steps(self, node: LogNode) -> Iterator[LogNode]:
        rules, position, line = self._rules, node.position, node.unshown
        if (selection := self.reducer.internal_selection(rules, position, line)) is None:
            return
        try:
            outlook = partial(self._foresight.of_internal_steps, self._depth, node)
            edges = rules.internal_edges(node.state, selection, outlook)
        except TlcError as error:
            self._note(error, node.taken.entry if node.taken else None)
            return
        if line is None and (action := self._action_of_next_line(position)):
            edges = [edge for edge in edges if action not in rules.call_of(edge).names]
        for edge in edges:
            new = Node(position, edge.target, node.optional, line, node.in_a_row + 1)
            new.in_force, new.distance = node.in_force, node.distance
            if not self.frontier.has_tried(self._depth, new):
                new.taken = Taken(node.taken, None, call := rules.call_of(edge))
                new.cost = node.cost + self._guide.cost_of_step(node, call, edge.target)
                yield new

    def _action_if_any_step_fits(self, position: Position) -> str:
        """The action of the only line that can go, if the line may be any of its internal steps.

        The first such step can then be taken for the line's own, so none need come before it.
        """
        lines = self.reducer.ready_lines(position)
        if self.order.optional or len(lines) != 1 or (call := lines[0].call) is None:
            return ""
        declaration = self._rules.declared.internal.get(call.action)
        says_more = call.given or lines[0].is_refused or lines[0].result is not None
        return call.action if declaration and not (declaration.text or says_more) else ""

    def _admits(self, source: LogNode | None, node: LogNode) -> bool:
        """A node that meets the demands is given what is in force there."""
        if self._rules.internal and self.moves > _MOVES_IN_A_STRAIGHT_LINE * (
            self.frontier.deepest + 4
        ):
            self._guide.measure(node)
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
