"""Adding up the workers' logs, in whatever order they come, to a suite's result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import compress

from tlaconform.checking.mismatch import Mismatch
from tlaconform.checking.operators import case_offsets
from tlaconform.checking.results import Coverage, SuiteResult, Unexercised
from tlaconform.checking.work import Finding, Plan, WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation

_UNEXERCISED_SHOWN = 10


class Collector:
    """Only a comparison marks an edge or a case as checked. All counts come from those marks."""

    def __init__(self, result: SuiteResult) -> None:
        self.result = result
        self.plan: Plan | None = None
        behaviour = result.behaviour
        assert behaviour is not None
        self._behaviour = behaviour
        self._checked = bytearray(self.size)
        self._drivers: dict[str, int] = {}
        self._failed: set[int] = set()
        self._passed_over: set[int] = set()
        self._refusals: set[tuple[int, int]] = set()
        self._failed_refusals: set[tuple[int, int]] = set()
        self._unjudged: set[int] = set()
        self._places: dict[Hashable, set[tuple[int, int]]] = {}
        self._examples: dict[Hashable, Finding] = {}

    @property
    def size(self) -> int:
        """How many edges or cases there are. A live graph gets more."""
        behaviour = self._behaviour
        return behaviour.edge_count if isinstance(behaviour, Graph) else case_offsets(behaviour)[-1]

    @property
    def checked(self) -> int:
        return self._checked.count(1)

    @property
    def disagrees(self) -> bool:
        return any(isinstance(each.example, Mismatch) for each in self._examples.values())

    def add(self, log: WorkLog) -> None:
        checked = self._grown_marks()
        for number in log.checked:
            checked[number] = 1
        self._failed.update(log.failed)
        self._passed_over.update(log.passed_over)
        self._refusals.update(log.refusals)
        self._failed_refusals.update(log.failed_refusals)
        self._unjudged.update(call for _, call in log.unjudged)
        self.result.walks += len(log.walks)
        for name, count in log.drivers:
            self._drivers[name] = max(count, self._drivers.get(name, 0))
        for finding in log.findings:
            self._places.setdefault(finding.group, set()).add(finding.place)
            best = self._examples.get(finding.group)
            if finding.example and (best is None or finding.rank < best.rank):
                self._examples[finding.group] = finding

    def finish(self) -> None:
        """Fill in the result, also of a run that was cut short."""
        result, behaviour, plan = self.result, self._behaviour, self.plan or Plan()
        for finding in sorted(self._examples.values(), key=lambda e: (e.rank, str(e.group))):
            if isinstance(finding.example, Mismatch):
                count = len(self._places[finding.group])
                result.mismatches.append(replace(finding.example, count=count))
            elif finding.example:
                result.errors.append(finding.example)
        result.errors += plan.errors.values()
        result.notices += plan.notices
        result.hidden, result.unimplemented = plan.hidden, plan.unimplemented
        result.tests_refusals, result.methods = plan.tests_refusals, plan.methods
        result.restores = plan.restores
        if isinstance(behaviour, Graph):
            self._grown_marks()
            result.states = len(behaviour.explored_states)
            result.transitions = behaviour.transition_count
            result.drivers = sum(self._drivers.values())
            result.coverage = self._by_action(behaviour, plan)
            names = {behaviour.calls[call].action.name for call in self._unjudged}
            result.unjudged = tuple(sorted(names))
            result.failed_edges = frozenset(self._failed)
        else:
            cases = (case for operator in behaviour.operators for case in operator.cases)
            result.transitions = sum(case.result is not None for case in cases)
            result.coverage = self._by_operator(behaviour, plan)
        result.checked = sum(each.checked for each in result.coverage)

    def _grown_marks(self) -> bytearray:
        self._checked += bytes(self.size - len(self._checked))
        return self._checked

    def _by_action(self, graph: Graph, plan: Plan) -> list[Coverage]:
        firsts, scope = graph.transition_of, plan.scope
        names = [call.action.name for call in graph.calls]

        def transitions(edges: Iterable[int]) -> Iterable[int]:
            edges = edges if scope is None else filter(scope.__getitem__, edges)
            return edges if firsts is None else {firsts[edge] for edge in edges}

        def count(edges: Iterable[int]) -> Counter[str]:
            calls = graph.count_by_call(None if edges is everything else edges)
            counts: Counter[str] = Counter()
            for call, number in calls.items():
                counts[names[call]] += number
            return counts

        everything = range(self.size)
        if idle := set(transitions(self._discount_idle_edges(graph, plan))):
            idle.difference_update(transitions(compress(everything, self._checked)))
        without_method = count(idle)
        passed_over = set(transitions(self._passed_over)) - set(transitions(self._failed))
        if passed_over:
            passed_over.difference_update(transitions(compress(everything, self._checked)))
        self.result.unexercised = _examples(graph, passed_over)
        total, other = count(transitions(everything)), count(passed_over)
        some = 0 in self._checked
        checked = count(transitions(compress(everything, self._checked))) if some else total
        failed = count(transitions(self._failed))
        unseen = transitions(edge for edge in self._failed if not self._checked[edge])
        broken = count(edge for edge in unseen if not self._checked[edge])
        refusals, wrong = (
            Counter(names[call] for at, call in each if plan.states is None or at in plan.states)
            for each in (self._refusals, self._failed_refusals)
        )
        accounted = checked + other + broken + without_method
        occurring = {names[call] for call in graph.count_by_call()}
        return [
            Coverage(
                name=name,
                location=locate(action.module, action.line, self.result.files),
                function=plan.functions.get(name, ""),
                total=total[name],
                checked=checked[name],
                failed=failed[name] + wrong[name],
                unexercised=other[name],
                unreached=max(0, total[name] - accounted[name]),
                without_method=without_method[name],
                refusals=plan.refusals.get(name, 0),
                refusals_checked=refusals[name],
                untried=plan.untried.get(name, ""),
                gap="" if name in occurring else "never enabled",
            )
            for name, action in graph.actions.items()
            if name in occurring or (action.is_step and not action.optional)
        ]

    def _discount_idle_edges(self, graph: Graph, plan: Plan) -> list[int]:
        """Take the mark off each edge on which no code ran, and give those edges."""
        edges = graph.edges_making(plan.without_method)
        for edge in edges:
            self._checked[edge] = 0
        return edges

    def _by_operator(self, evaluation: Evaluation, plan: Plan) -> list[Coverage]:
        rows = []
        for operator, start in zip(evaluation.operators, case_offsets(evaluation), strict=False):
            numbers = range(start, start + len(operator.cases))
            inside = [at for at in numbers if plan.scope is None or plan.scope[at]]
            undefined = sum(operator.cases[at - start].result is None for at in inside)
            function = plan.functions.get(operator.name, "")
            gap = "" if function or self.plan is None else "no function"
            if operator.error or not operator.cases:
                gap = "no defined case" if operator.error else "no cases"
            rows.append(
                Coverage(
                    name=operator.name,
                    location=locate(operator.module, operator.line, self.result.files),
                    function=function,
                    total=len(inside) - undefined,
                    checked=sum(self._checked[at] for at in inside),
                    failed=len(self._failed.intersection(inside)),
                    unreached=sum(not (self._checked[at] or at in self._failed) for at in inside)
                    - undefined,
                    undefined=undefined,
                    gap=gap,
                )
            )
        return rows


def _examples(graph: Graph, edges: set[int]) -> list[Unexercised]:
    """The first of these edges, each with what it changes."""
    found = []
    for edge in map(graph.edge, sorted(edges)[:_UNEXERCISED_SHOWN]):
        before, after = graph.valuation(edge.source), graph.valuation(edge.target)
        changes = {name: value for name, value in after.items() if value != before[name]}
        found.append(Unexercised(call_text(*graph.calls[edge.call].action, 60), changes))
    return found


def nothing_compared(result: SuiteResult) -> TlaconformError | None:
    """The error for a run that ended without calling the code for any step or case."""
    if any(each.function and (each.checked or each.refusals_checked) for each in result.coverage):
        return None
    if result.unjudged:
        why = "what the code does fits no state that TLC explored, and may fit one that it did not"
        fix = "explore more of the model, or have state() give more variables"
    elif result.part:
        why, fix = f"{result.part} holds no step or case", "use fewer shards"
        if "only " in result.part:
            names = ", ".join(row.name for row in result.coverage if row.function)
            fix = f"give --only one of {names}, or what a mismatch of this revision prints"
    elif isinstance(result.behaviour, Graph):
        why = "the model has no " + ("step for the code to take" if result.states else "state")
        fix = "check Init, Next, the constants and the constraints"
    elif result.transitions:
        why = f"{result.suite.impl} has no function for any operator with cases"
        fix = "name each function as its operator, or as its snake_case"
    else:
        why, fix = "no operator has a case", "define <Operator>Cases in the cases module"
    return TlaconformError(f"nothing was compared: {why}", fix=fix)
