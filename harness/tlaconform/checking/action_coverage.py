"""How much of each action of a state machine a run has compared, and the gaps that this leaves.

The marks are on edges, but the counts are of transitions: edges that differ only in their choices
are one transition, which is checked if any of them is.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tlaconform.checking.marks import Marks
from tlaconform.checking.plan import Plan
from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.driving.declared import Declared
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.internal import due_edges
from tlaconform.statespace.calls import STUTTER, call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.show import show

_UNEXERCISED_SHOWN = 10


def cover_actions(result: SuiteResult, graph: Graph, plan: Plan, marks: Marks) -> None:
    """Give the result its counts of states and transitions, its rows, and their gaps."""
    result.states, result.transitions = len(graph.explored_states), graph.transition_count
    if plan.internal is not None:
        plan = _without_internal_steps(result, graph, plan, marks)
    counts, demands = _Counts(graph, plan, marks), _Demands(graph, plan)
    never_taken = demands.internal_never_taken(counts.internal)
    result.coverage = [
        Coverage(
            name=name,
            location=locate(action.module, action.line, result.files),
            function=plan.binding.functions.get(name, ""),
            total=counts.total[name],
            checked=counts.checked[name],
            failed=counts.failed[name],
            unexercised=counts.unexercised[name],
            unreached=counts.unreached[name],
            without_method=counts.without_method[name],
            internal=counts.internal[name],
            is_never_taken=name in never_taken,
            is_required=name in demands.called,
            refusals=plan.refusals.get(name, 0),
            refusals_checked=counts.refusals[name],
        )
        for name, action in graph.actions.items()
        if name in demands.occurring or (action.is_step and not action.optional)
    ]
    for row in result.coverage:
        if row.name not in demands.occurring:
            reason = Reason.NEVER_ANY_STEP if row.name in demands.never else Reason.NEVER_ENABLED
            result.add_gaps([Gap(reason, row.name)])
    result.add_gaps(gap for row in result.coverage for gap in _gaps_of(result, row))
    result.add_gaps(_examples(graph, counts.passed_over))


def checked_transitions(graph: Graph, marks: Marks) -> int:
    """A bit for each transition that was checked, in the scope of the run or not."""
    digits = bytearray(b"0" * (graph.edge_count + 1))
    for transition in _TransitionCounter(graph, None).transitions(marks.checked_numbers()):
        digits[-1 - transition] = ord("1")
    return int(digits, 2)


def _without_internal_steps(result: SuiteResult, graph: Graph, plan: Plan, marks: Marks) -> Plan:
    """The plan with only those transitions and refusals that the code can be asked for."""
    assert plan.internal is not None
    compared = {*marks.checked_numbers(), *marks.failed}
    due = due_edges(graph, plan.internal, marks.resting, compared)
    result.transitions = _TransitionCounter(graph, due).by_action(range(graph.edge_count)).total()
    scope = bytes(due) if plan.scope is None else bytes(map(min, due, plan.scope))
    marks.refusals &= marks.due_refusals
    return replace(plan, scope=scope, refusals=_refusals_by_action(graph, plan, marks.due_refusals))


class _Counts:
    """By action, how its transitions have fared.

    Each is checked, unexercised, failed, without a method, or else unreached.
    """

    def __init__(self, graph: Graph, plan: Plan, marks: Marks) -> None:
        is_checked = marks.checked
        idle_edges = graph.edges_making(plan.without_method)
        for edge in idle_edges:  # no code ran on it
            is_checked[edge] = 0
        counter = _TransitionCounter(graph, plan.scope)
        failed = set(counter.transitions(marks.failed))
        idle = set(counter.transitions(idle_edges))
        self.passed_over = set(counter.transitions(marks.passed_over)) - failed
        compared: set[int] = set()
        if idle or self.passed_over or failed:  # a transition is checked if any of its edges is
            compared = set(counter.transitions(marks.checked_numbers()))
        idle -= compared
        self.passed_over -= compared

        self.total = self.checked = counter.by_action(range(graph.edge_count))
        if 0 in is_checked:
            self.checked = counter.by_action(marks.checked_numbers())
        self.unexercised = counter.by_action(self.passed_over)
        self.without_method = counter.by_action(idle)
        broken = counter.by_action(failed - compared)
        self.unreached = self.total - self.checked - self.unexercised - self.without_method - broken
        self.refusals = _refusals_by_action(graph, plan, marks.refusals)
        self.failed = counter.by_action(failed)
        self.failed += _refusals_by_action(graph, plan, marks.failed_refusals)
        self.internal = _TransitionCounter(graph, None).by_action(marks.internal)


class _Demands:
    """Which actions the code must be seen to take, given its `internal` and `never`."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph = graph
        declared = Declared.among(plan.binding.declarations)
        calls = graph.count_by_call().keys()
        never = {number for number, call in enumerate(graph.calls) if declared.is_never(call)}
        internal = calls & (plan.internal or set())
        has_toured = plan.states is None or bool(plan.states)
        self._internal = internal - never if has_toured else set()
        self.occurring = self._names(calls)
        self.never = {*declared.never, *self._names(never)}
        self.called = self._names(
            call for call in calls - never - internal if not graph.calls[call].optional
        )

    def internal_never_taken(self, taken: Counter[str]) -> set[str]:
        """The internal actions that change the state somewhere, and of which no step was seen.

        Nothing could show that the code takes a step which changes nothing.
        """
        graph = self._graph
        unseen = {call for call in self._internal if not taken[graph.calls[call].action.name]}
        edges = map(graph.edge, graph.edges_making(unseen))
        return self._names(edge.call for edge in edges if edge.source != edge.target)

    def _names(self, calls: Iterable[int]) -> set[str]:
        return {self._graph.calls[call].action.name for call in calls}


class _TransitionCounter:
    """Counts the transitions of edges. `scope` marks those that belong to this run, if not all."""

    def __init__(self, graph: Graph, scope: bytes | bytearray | None) -> None:
        self._graph, self._scope = graph, scope

    def transitions(self, edges: Iterable[int]) -> Iterable[int]:
        """The transitions of these edges, each by the number of its first edge."""
        if self._scope is not None:
            edges = filter(self._scope.__getitem__, edges)
        firsts = self._graph.transition_of
        return edges if firsts is None else {firsts[edge] for edge in edges}

    def by_action(self, edges: Iterable[int]) -> Counter[str]:
        graph, transitions = self._graph, self.transitions(edges)
        counts: Counter[str] = Counter()
        for call, count in graph.count_by_call(transitions).items():
            counts[graph.calls[call].action.name] += count
        return counts


def _refusals_by_action(graph: Graph, plan: Plan, places: set[tuple[int, int]]) -> Counter[str]:
    own = (call for state, call in places if plan.states is None or state in plan.states)
    return Counter(graph.calls[call].action.name for call in own)


def _gaps_of(result: SuiteResult, row: Coverage) -> Iterator[Gap]:
    budget = result.suite.budget
    refusals = Reason.REFUSALS_BEYOND_BUDGET if budget else Reason.UNREACHED_REFUSALS
    counts = {
        Reason.WITHOUT_METHOD: row.without_method,
        Reason.UNEXERCISED: row.unexercised,
        Reason.UNREACHED_TRANSITIONS: row.unreached,
        refusals: row.refusals - row.refusals_checked,
    }
    yield from (Gap(reason, row.name, count) for reason, count in counts.items() if count > 0)
    if row.is_never_taken:
        yield Gap(Reason.INTERNAL_NEVER_TAKEN, row.name)
    # An error may end a budget before the workers have said which methods they found.
    knows_methods = not (budget and result.errors)
    if knows_methods and row.checked and not row.function and row.name != STUTTER:
        yield Gap(Reason.IDLE_ACTION, row.name)


def _examples(graph: Graph, unexercised: set[int]) -> Iterator[Gap]:
    """The first few of these edges, each with what it changes."""
    for edge in map(graph.edge, sorted(unexercised)[:_UNEXERCISED_SHOWN]):
        before, after = graph.valuation(edge.source), graph.valuation(edge.target)
        changed = (name for name in after if after[name] != before[name])
        changes = ", ".join(f"{name} = {show(after[name], 80)}" for name in changed)
        call = call_text(*graph.calls[edge.call].action, 60)
        yield Gap(Reason.UNEXERCISED_EXAMPLE, call, cause=changes or "no change")
