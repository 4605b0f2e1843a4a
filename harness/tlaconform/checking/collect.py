"""Adding up the workers' logs, in whatever order they come, to a suite's result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import starmap

from tlaconform.checking.action_coverage import checked_transitions, cover_actions
from tlaconform.checking.limits import limits_of_cases, limits_of_machine, limits_of_run
from tlaconform.checking.marks import Marks
from tlaconform.checking.no_verdict import rejected_argument, undecided
from tlaconform.checking.operator_coverage import cover_operators
from tlaconform.checking.operators import case_offsets
from tlaconform.checking.plan import Plan
from tlaconform.checking.random_outcomes import doubt_mismatches
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.suggestion import with_suggestion
from tlaconform.driving.work import Cause, Finding, UndecidedFailure, WorkLog
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import StateSpace


class Collector:
    """Give it the plan, `add` each log, and `finish`. The result must have its behaviour."""

    def __init__(self, result: SuiteResult) -> None:
        assert result.behaviour is not None
        self.result, self._behaviour = result, result.behaviour
        self.plan: Plan | None = None
        self._marks = Marks()
        self._failures = _Failures()
        self._gaps: set[Gap] = set()
        self._drivers: dict[str, int] = {}
        self._scheduled_states: set[int] = set()
        self._shown: set[str] = set()
        self._possible_faults: set[str] = set()

    @property
    def size(self) -> int:
        """How many edges or cases there are. A live graph gets more."""
        behaviour = self._behaviour
        return behaviour.edge_count if isinstance(behaviour, Graph) else case_offsets(behaviour)[-1]

    @property
    def checked(self) -> int:
        return self._marks.checked.count(1)

    @property
    def disagrees(self) -> bool:
        return any(isinstance(best.example, Mismatch) for best in self._failures.best.values())

    @property
    def has_failures(self) -> bool:
        """Whether there is a mismatch, or something that could not be compared."""
        return bool(self._failures.best)

    def add(self, log: WorkLog) -> None:
        self._marks.grow_to(self.size)
        self._marks.add(log)
        self._failures.add(log)
        self._gaps.update(log.gaps)
        self._scheduled_states.update(log.schedules)
        for batch, count in log.drivers:
            self._drivers[batch] = max(count, self._drivers.get(batch, 0))
        self.result.walks += len(log.walks)
        self.result.schedules += len(log.schedules)
        self.result.crashes += len(log.crashes)
        self.result.changing_runs += len(log.changing_runs)
        self._shown.update(log.shown)
        self._possible_faults.update(log.possible_faults)
        self.result.has_time_left |= any(log.finished)

    def suggest_internal_steps(self, space: StateSpace) -> None:
        """Note on each mismatch which actions would explain it, if they were internal."""
        self.result.binding = (self.plan or Plan()).binding
        for group, finding in self._failures.best.items():
            if isinstance(finding.example, Mismatch) and not finding.example.concurrent:
                example = with_suggestion(space, self.result, finding.example)
                self._failures.best[group] = finding._replace(example=example)

    def finish(self) -> None:
        """Fill in the result, also of a run that was cut short."""
        result, behaviour, plan = self.result, self._behaviour, self.plan or Plan()
        hidden = tuple(name for name in plan.binding.hidden if name not in self._shown)
        idle = tuple(name for name in plan.binding.idle_faults if name not in self._possible_faults)
        result.binding = replace(plan.binding, hidden=hidden, idle_faults=idle)
        result.notices += plan.notices
        self._failures.report(result, plan)
        self._marks.grow_to(self.size)
        if isinstance(behaviour, Graph):
            doubt_mismatches(result, behaviour)
            if not result.suite.invariants_only:
                cover_actions(result, behaviour, plan, self._marks)
            result.add_gaps(limits_of_machine(result, behaviour, len(self._scheduled_states)))
            result.drivers = sum(self._drivers.values())
            result.failed_edges = frozenset(self._marks.failed)
        else:
            cover_operators(result, behaviour, self.plan, self._marks)
            result.add_gaps(limits_of_cases(result))
        result.add_gaps([*limits_of_run(result), *plan.gaps, *_logged(self._gaps)])
        result.checked = sum(row.checked for row in result.coverage)

    def checked_transitions(self) -> int:
        """After `finish`, a bit for each transition that was checked, in the scope or not."""
        assert isinstance(self._behaviour, Graph)
        return checked_transitions(self._behaviour, self._marks)


class _Failures:
    """The simplest example of each kind of failure, whichever worker has met it."""

    def __init__(self) -> None:
        self.best: dict[Hashable, Finding] = {}
        self._places: dict[Hashable, set[tuple[int, int]]] = {}
        self._undecided: dict[tuple[Cause, str], UndecidedFailure] = {}
        self._raw_arguments: dict[str, str] = {}

    def add(self, log: WorkLog) -> None:
        for finding in log.findings:
            self._places.setdefault(finding.group, set()).add(finding.place)
            best = self.best.get(finding.group)
            if finding.example and (best is None or finding.rank < best.rank):
                self.best[finding.group] = finding
        for failure in log.undecided:
            key = failure.cause, failure.action
            self._undecided[key] = min(failure, self._undecided.get(key, failure), key=_simplicity)
        for parameter, reason in log.raw_arguments:
            self._raw_arguments[parameter] = min(reason, self._raw_arguments.get(parameter, reason))

    def report(self, result: SuiteResult, plan: Plan) -> None:
        """Put them among the result's mismatches and errors, with the errors of the plan."""
        for finding in sorted(self.best.values(), key=lambda best: (best.rank, str(best.group))):
            if isinstance(finding.example, Mismatch):
                count = len(self._places[finding.group])
                result.mismatches.append(replace(finding.example, count=count))
            elif finding.example:
                result.errors.append(finding.example)
        result.errors += plan.errors.values()
        result.errors += starmap(rejected_argument, sorted(self._raw_arguments.items()))
        for _, failure in sorted(self._undecided.items()):
            result.errors.append(undecided(result, failure))


def _simplicity(failure: UndecidedFailure) -> tuple[object, ...]:
    """An exception that `rejects` would decide comes first, since that is the easiest to mend."""
    return not failure.refusal, failure.length, failure.trace, failure.exception


def _logged(gaps: Iterable[Gap]) -> list[Gap]:
    """The workers' gaps in an order that does not depend on which of them came first."""
    ordered = sorted(gaps, key=lambda gap: (gap.subject, gap.cause))
    unprobed = [gap for gap in ordered if gap.reason is Reason.UNPROBED]
    return [gap for gap in ordered if gap not in unprobed[1:]]  # one cause says enough
