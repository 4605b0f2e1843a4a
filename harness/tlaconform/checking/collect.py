"""Adding up the workers' logs, in whatever order they come, to a suite's result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from itertools import compress, starmap

from tlaconform.checking.no_verdict import outside_annotations, rejected_argument, undecided
from tlaconform.checking.operators import case_offsets
from tlaconform.checking.plan import Plan
from tlaconform.checking.random_outcomes import doubt_mismatches
from tlaconform.checking.results import NEVER_TAKEN, Coverage, SuiteResult, Unexercised
from tlaconform.checking.suggestion import with_suggestion
from tlaconform.driving.declared import Declared
from tlaconform.driving.work import Cause, Finding, Undecided, WorkLog
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.internal import due_edges
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.calls import call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import StateSpace
from tlaconform.traces.evaluation import Evaluation, Operator
from tlaconform.values.model import FALSE, TRUE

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
        self._outside: dict[int, str] = {}
        self._refusals: set[tuple[int, int]] = set()
        self._failed_refusals: set[tuple[int, int]] = set()
        self._gaps: dict[Gap, None] = {}
        self._undecided: dict[tuple[Cause, str], Undecided] = {}
        """The shortest example for each cause and action."""
        self._resting: set[int] = set()
        self._due_refusals: set[tuple[int, int]] = set()
        self._internal: set[int] = set()
        self._raw_arguments: dict[str, str] = {}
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

    @property
    def has_failures(self) -> bool:
        """Whether there is a mismatch, or something that could not be compared."""
        return bool(self._examples)

    def add(self, log: WorkLog) -> None:
        checked = self._grown_marks()
        for number in log.checked:
            checked[number] = 1
        self._failed.update(log.failed)
        self._passed_over.update(log.passed_over)
        self._outside.update(log.outside_annotations)
        self._refusals.update(log.refusals)
        self._failed_refusals.update(log.failed_refusals)
        self._gaps.update(dict.fromkeys(log.gaps))
        for failure in log.undecided:
            key = failure.cause, failure.action
            self._undecided[key] = min(failure, self._undecided.get(key, failure), key=_simplicity)
        self.result.has_time_left |= any(log.finished)
        self._resting.update(log.resting)
        self._due_refusals.update(log.due_refusals)
        self._internal.update(log.internal)
        for parameter, reason in log.raw_arguments:
            self._raw_arguments[parameter] = min(reason, self._raw_arguments.get(parameter, reason))
        self.result.walks += len(log.walks)
        self.result.schedules += len(log.schedules)
        self.result.scheduled_states.update(log.schedules)
        for name, count in log.drivers:
            self._drivers[name] = max(count, self._drivers.get(name, 0))
        for finding in log.findings:
            self._places.setdefault(finding.group, set()).add(finding.place)
            best = self._examples.get(finding.group)
            if finding.example and (best is None or finding.rank < best.rank):
                self._examples[finding.group] = finding

    def suggest_internal_steps(self, space: StateSpace) -> None:
        """Note on each mismatch which actions would explain it, if they were internal."""
        self.result.declarations = self.plan.declarations if self.plan else ()
        for group, finding in self._examples.items():
            if isinstance(finding.example, Mismatch) and not finding.example.concurrent:
                example = with_suggestion(space, self.result, finding.example)
                self._examples[group] = finding._replace(example=example)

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
        result.errors += starmap(rejected_argument, sorted(self._raw_arguments.items()))
        result.functions = plan.functions_in_module
        result.hidden, result.unimplemented = plan.hidden, plan.unimplemented
        result.tests_refusals, result.methods = plan.tests_refusals, plan.methods
        result.restores, result.labels = plan.restores, plan.labels
        result.cancels, result.blocking = plan.cancels, plan.blocking
        result.is_scheduled, result.declarations = plan.is_scheduled, plan.declarations
        if isinstance(behaviour, Graph):
            self._grown_marks()
            result.states = len(behaviour.explored_states)
            result.transitions = behaviour.transition_count
            result.uncompared = self._subjects(Reason.UNCOMPARED_RESULT)
            result.unscheduled = dict.fromkeys(self._subjects(Reason.UNSCHEDULED))
            if plan.internal is not None:
                plan = self._without_internal_steps(behaviour, plan, plan.internal)
            result.errors += (undecided(result, e) for _, e in sorted(self._undecided.items()))
            result.drivers = sum(self._drivers.values())
            result.coverage = self._by_action(behaviour, plan)
            result.ignored = self._subjects(Reason.IGNORED_CALL)
            result.unprobed = min(self._subjects(Reason.UNPROBED), default="")
            result.failed_edges = frozenset(self._failed)
            doubt_mismatches(result)
        else:
            cases = (case for operator in behaviour.operators for case in operator.cases)
            left_out = len(self._outside) + len(self._passed_over)
            result.transitions = sum(case.result is not None for case in cases) - left_out
            result.coverage = self._by_operator(behaviour, plan)
        result.checked = sum(each.checked for each in result.coverage)

    def checked_transitions(self) -> int:
        """After `finish`, a bit for each transition that was checked, in the scope or not."""
        assert isinstance(self._behaviour, Graph)
        digits = bytearray(b"0" * (self.size + 1))
        edges = compress(range(self.size), self._checked)
        for transition in _TransitionCounter(self._behaviour, None).transitions(edges):
            digits[-1 - transition] = ord("1")
        return int(digits, 2)

    def _subjects(self, reason: Reason) -> tuple[str, ...]:
        return tuple(sorted(gap.subject for gap in self._gaps if gap.reason is reason))

    def _grown_marks(self) -> bytearray:
        self._checked += bytes(self.size - len(self._checked))
        return self._checked

    def _without_internal_steps(self, graph: Graph, plan: Plan, calls: frozenset[int]) -> Plan:
        """The plan with only those transitions and refusals that the code can be asked for."""
        compared = {*compress(range(self.size), self._checked), *self._failed}
        due = due_edges(graph, calls, self._resting, compared)
        self.result.transitions = _TransitionCounter(graph, due).by_action(range(self.size)).total()
        scope = bytes(due) if plan.scope is None else bytes(map(min, due, plan.scope))
        self._refusals &= self._due_refusals
        return replace(
            plan, scope=scope, refusals=_refusals_by_action(graph, plan, self._due_refusals)
        )

    def _by_action(self, graph: Graph, plan: Plan) -> list[Coverage]:
        """Each transition is checked, passed over, failed, without a method, or else unreached."""
        idle_edges = graph.edges_making(plan.without_method)
        for edge in idle_edges:  # no code ran on it
            self._checked[edge] = 0
        counter, edges = _TransitionCounter(graph, plan.scope), range(self.size)
        failed = set(counter.transitions(self._failed))
        idle = set(counter.transitions(idle_edges))
        passed_over = set(counter.transitions(self._passed_over)) - failed
        if idle or passed_over:  # a transition is checked if any of its edges is
            compared = set(counter.transitions(compress(edges, self._checked)))
            idle, passed_over = idle - compared, passed_over - compared
        self.result.unexercised = _examples(graph, passed_over)

        total = checked = counter.by_action(edges)
        if 0 in self._checked:
            checked = counter.by_action(compress(edges, self._checked))
        failures, unexercised, without_method = map(counter.by_action, (failed, passed_over, idle))
        uncompared = counter.transitions(edge for edge in self._failed if not self._checked[edge])
        broken = counter.by_action(edge for edge in uncompared if not self._checked[edge])
        accounted = checked + unexercised + broken + without_method
        refusals = _refusals_by_action(graph, plan, self._refusals)
        failures += _refusals_by_action(graph, plan, self._failed_refusals)
        calls = graph.count_by_call().keys()
        occurring = {graph.calls[call].action.name for call in calls}
        internal = _TransitionCounter(graph, None).by_action(self._internal)
        declared = Declared.among(plan.declarations)
        never = {n for n, call in enumerate(graph.calls) if declared.is_never(call)}
        internal_calls = calls & (plan.internal or set())
        called = (n for n in calls - never - internal_calls if not graph.calls[n].optional)
        required = _action_names(graph, set(called))
        required_internal = _action_names(graph, _changing(graph, internal_calls - never))
        absent = dict.fromkeys([*declared.never, *_action_names(graph, never)], NEVER_TAKEN)
        has_toured = plan.states is None or bool(plan.states)
        return [
            Coverage(
                name=name,
                location=locate(action.module, action.line, self.result.files),
                function=plan.functions.get(name, ""),
                total=total[name],
                checked=checked[name],
                failed=failures[name],
                unexercised=unexercised[name],
                unreached=max(0, total[name] - accounted[name]),
                without_method=without_method[name],
                internal=internal[name],
                is_never_taken=name in required_internal and has_toured and not internal[name],
                is_required=name in required,
                refusals=plan.refusals.get(name, 0),
                refusals_checked=refusals[name],
                untried=plan.untried.get(name, ""),
                gap="" if name in occurring else absent.get(name, "never enabled"),
            )
            for name, action in graph.actions.items()
            if name in occurring or (action.is_step and not action.optional)
        ]

    def _by_operator(self, evaluation: Evaluation, plan: Plan) -> list[Coverage]:
        starts = case_offsets(evaluation)
        return [*map(partial(self._of_operator, plan), evaluation.operators, starts)]

    def _of_operator(self, plan: Plan, operator: Operator, start: int) -> Coverage:
        cases = dict(enumerate(operator.cases, start))
        inside = [at for at in cases if plan.scope is None or plan.scope[at]]
        defined = [at for at in inside if cases[at].result is not None]
        fitting = [at for at in defined if at not in self._outside]
        due = [at for at in fitting if at not in self._passed_over]
        results = Counter(case.result for at, case in cases.items() if at not in self._outside)
        is_predicate = operator.params and set() < results.keys() - {None} <= {FALSE, TRUE}
        function = plan.functions.get(operator.name, "")
        gap = "" if function or self.plan is None else "no function"
        settings = self.result.suite.settings
        has_params = len(operator.params) > operator.reads_state
        has_written_cases = has_params and len(operator.generated) < len(operator.cases)
        is_never = operator.name in Declared.among(plan.declarations).never
        if operator.error:
            gap = "no defined case"
        elif not operator.cases and not (gap and settings and settings.generates):
            gap = "no cases"
        elif defined and not fitting and not self.result.part:
            self.result.errors.append(outside_annotations(operator, function, self.result.files))
        if refused := [at for at in defined if self._outside.get(at)]:
            call, reason = (
                call_text(operator.name, cases[refused[0]].args, 120),
                self._outside[refused[0]],
            )
            self.result.notices.append(f"an annotated class refuses {call} with {reason}")
        return Coverage(
            name=operator.name,
            location=locate(operator.module, operator.line, self.result.files),
            function=function,
            total=len(due),
            checked=sum(self._checked[at] for at in due),
            failed=len(self._failed.intersection(due)),
            unreached=sum(not (self._checked[at] or at in self._failed) for at in due),
            undefined=len(inside) - len(defined),
            generated=sum(cases[at].args in operator.generated for at in due),
            outside_annotations=len(defined) - len(fitting),
            too_costly=len(fitting) - len(due),
            results=(results[FALSE], results[TRUE]) if is_predicate else None,
            undecided=operator.undecided,
            is_required=bool(has_written_cases) and not is_never,
            gap=gap,
        )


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
        is_everything = transitions == range(graph.edge_count)
        counts: Counter[str] = Counter()
        for call, count in graph.count_by_call(None if is_everything else transitions).items():
            counts[graph.calls[call].action.name] += count
        return counts


def _action_names(graph: Graph, calls: set[int]) -> tuple[str, ...]:
    return tuple(sorted({graph.calls[call].action.name for call in calls}))


def _changing(graph: Graph, calls: set[int]) -> set[int]:
    """Those of the calls that change the state somewhere. Nothing shows that another is taken."""
    edges = graph.all_edges() if calls else ()
    return {edge.call for edge in edges if edge.call in calls and edge.source != edge.target}


def _simplicity(failure: Undecided) -> tuple[object, ...]:
    """An exception that `rejects` would decide comes first, since that is the easiest to mend."""
    return not failure.refusal, failure.length, failure.trace, failure.exception


def _refusals_by_action(graph: Graph, plan: Plan, places: set[tuple[int, int]]) -> Counter[str]:
    own = (call for state, call in places if plan.states is None or state in plan.states)
    return Counter(graph.calls[call].action.name for call in own)


def _examples(graph: Graph, edges: set[int]) -> list[Unexercised]:
    """The first of these edges, each with what it changes."""
    found = []
    for edge in map(graph.edge, sorted(edges)[:_UNEXERCISED_SHOWN]):
        before, after = graph.valuation(edge.source), graph.valuation(edge.target)
        changes = {name: value for name, value in after.items() if value != before[name]}
        found.append(Unexercised(call_text(*graph.calls[edge.call].action, 60), changes))
    return found
