"""The stages of a check, on the side that has TLC and the result.

The user's code is on the other side, in the `CodeHost` of each worker. The stages that read a spec
import what they need late, so that the replay of a trace starts without the parser.
"""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import filterfalse, takewhile
from typing import TYPE_CHECKING, NamedTuple

from tlaconform.checking.collect import Collector
from tlaconform.checking.host import CodeHost, DriverTraits, Request
from tlaconform.checking.lost import CodeLost, step_timeout
from tlaconform.checking.no_verdict import never_compared, nothing_compared
from tlaconform.checking.plan import Plan
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.violated import SpecViolated
from tlaconform.checking.workers import InProcess, WorkerPool
from tlaconform.drivers.functions import Signatures
from tlaconform.driving.context import GRACE
from tlaconform.driving.declared import Declared, as_declared
from tlaconform.driving.part import Part
from tlaconform.driving.strategies.counterexample import Departure
from tlaconform.driving.work import WorkLog
from tlaconform.errors import BeyondConstraints, TlaconformError, ToolError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.settings import DEFAULT_TIMEOUT
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import News, Question
from tlaconform.statespace.shown import Ruling, ShownStep
from tlaconform.statespace.space import OutOfTime
from tlaconform.traces.evaluation import Case, Operator
from tlaconform.traces.format import Behaviour

if TYPE_CHECKING:
    from tlaconform.checking.invariants import Invariants
    from tlaconform.explore.live import LiveSpace
    from tlaconform.explore.witnessed import WitnessedSpace
    from tlaconform.project.model import Model

_log = logging.getLogger(__name__)
_LEAST_SECONDS = 2.0
"""What the code gets of a budget that TLC's start has used up, if that is at most half of it."""
_SECONDS_TO_EXPLAIN = 4.0
"""What is left for asking TLC about the mismatches when a budget is spent."""
Progress = Callable[[str, int, int], None]
"""Told what is being counted, how many there are so far, and how many in all or else 0."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """How a suite is run, as opposed to what it says."""

    jobs: int = 1
    """How many worker processes run the code. With 0 it runs in this one."""
    shard: tuple[int, int] | None = None
    only: str | None = None
    timeout: float | None = None
    """For one step of the code; by default the suite's, or else a minute."""
    fail_fast: bool = False
    """Look only for one mismatch."""
    progress: Progress | None = None
    fixtures: Mapping[str, object] | None = None
    """Arguments for the driver that pytest gives. They need `jobs` to be 0."""

    @property
    def part(self) -> Part:
        return Part(self.shard or (1, 1), self.only)


class Piece(NamedTuple):
    """A batch that has a result of its own, as it has under pytest."""

    name: str
    states: list[int]
    """The states whose transitions its result counts."""


class _FirstMismatch(Exception):
    """Ends a run that looks only for one mismatch."""


class Runner:
    """One suite's code and spec. The methods are the stages of a check, in their order."""

    def __init__(self, suite: Suite, options: Options) -> None:
        self.suite, self._options = suite, options
        self.files: dict[str, str] = {}
        """The file of each module of the spec, where it is known."""
        self.traits = DriverTraits()
        self._timeout = options.timeout or step_timeout(suite)
        self._workers: WorkerPool | InProcess
        if options.jobs:
            self._workers = WorkerPool(suite, options.part, self, options.jobs, self._timeout)
        else:
            self._workers = InProcess(suite, options.part, self, self._timeout)
        self._behaviour: Behaviour | None = None
        self._live_space: WitnessedSpace | None = None
        self._invariants: Invariants | None = None
        self._plan = Plan()
        self.start_result(None, options.fixtures or {})

    def start_result(self, piece: Piece | None, fixtures: Mapping[str, object]) -> None:
        """Begin the result of a piece or of the whole suite. The next stage may be `bind`."""
        self.result = SuiteResult(suite=self.suite, files=self.files, part=str(self._options.part))
        self.has_passed_over = False
        """Whether the code has chosen one allowed result of a call and left another unchecked."""
        self._piece, self._fixtures = piece, fixtures
        self._started = time.monotonic()
        self._collector: Collector | None = None
        self._is_added_up = False

    def deadline(self, least: float = _SECONDS_TO_EXPLAIN) -> float:
        """When the budget is spent, if there is one. The next stage gets at least some seconds."""
        return max(self._started + (self.suite.budget or math.inf), time.monotonic() + least)

    # The blocks in which the stages stand.

    @contextmanager
    def keeping_errors(self) -> Iterator[None]:
        """Put whatever ends the block early in the result. What was found until then is kept."""
        try:
            yield
        except _FirstMismatch:
            self.result.part = "up to the first mismatch"
        except TlaconformError as error:
            self.result.errors.append(error)
        except KeyboardInterrupt:
            self.result.interrupted = True
            self.result.errors.append(TlaconformError("interrupted: the rest is not checked"))

    @contextmanager
    def running_code(self) -> Iterator[None]:
        """Stop the workers at the end of the block. Code that hangs or dies in it is an error."""
        try:
            with closing(self._workers):
                yield
        except CodeLost as lost:
            behaviour = self.result.behaviour
            raise lost.explain(self.suite.impl, behaviour, self.files, self._timeout) from None

    @contextmanager
    def handling_spec_errors(self) -> Iterator[None]:
        """Every error that TLC finds in the spec passes here. A violated invariant is replayed."""
        try:
            with self._replaying_violation():
                yield
        except TlaconformError:
            is_bound = self._collector is not None
            if not is_bound and (stubs := self._workers.ask(Request(CodeHost.stubs))):
                self.result.notices.append(f"still unimplemented: {', '.join(stubs)}")
            raise

    @contextmanager
    def _replaying_violation(self) -> Iterator[None]:
        try:
            yield
        except SpecViolated as violated:
            if self._collector and self._collector.has_failures:  # found within a budget
                raise
            self.replay_counterexample(violated)

    # 1. Load the code.

    def load(self, *, is_machine: bool) -> None:
        """Have a worker import the driver of a state machine, or else the operators' functions."""
        self.traits = self._workers.load(is_machine=is_machine)

    def choose_actions(self, model: Model) -> Model:
        """The model with the actions and choices that the driver names. The result gets them."""
        from tlaconform.checking.inner_actions import as_driven

        model = as_driven(model, self.traits.methods, self.traits.declarations)
        if settings := self.suite.settings:
            settings = settings.with_steps_of(model.settings)
            self.result.suite = replace(self.suite, settings=settings)
        return model

    def signatures(self, operators: Sequence[Operator]) -> Signatures:
        """What the functions for these operators take."""
        return self._workers.ask(Request(CodeHost.signatures, operators))

    # 2. Get the spec's behaviour.

    def ask_tlc(self, model: Model) -> Behaviour:
        """The model's whole graph, or the results of its operators on all cases."""
        from tlaconform.checking.behaviour import behaviour_for

        seconds = self.suite.budget and self.suite.budget / 2
        progress = self._options.progress
        behaviour = behaviour_for(
            self.suite, model, self.traits, self.signatures, seconds, progress, self._options.only
        )
        _log.debug("TLC is done after %.1f s", time.monotonic() - self._started)
        return behaviour

    def set_behaviour(self, behaviour: Behaviour) -> Behaviour:
        """Keep and give what the code is compared with, which lacks the steps under `never`."""
        if isinstance(behaviour, Graph):
            behaviour = as_declared(behaviour, self.traits.declarations)
        self._behaviour, self._plan = behaviour, Plan()
        return behaviour

    # 3. Bind the code to the behaviour.

    def bind(self) -> list[str]:
        """Have the workers find the code for each call or case. Gives the names of the batches."""
        behaviour = self._behaviour
        assert behaviour is not None
        collector = self._start_collecting(behaviour)
        # An earlier piece's binding serves, unless it has failed or its drivers hold fixtures.
        if not self._plan.batches or self._fixtures:
            request = Request(CodeHost.bind, behaviour, self.files, self._fixtures)
            self._plan = self._workers.set_up(request)
        collector.plan = self._plan
        if self._piece:
            collector.plan = _plan_of_piece(self._plan, behaviour, self._piece)
        return self._plan.batches

    def _start_collecting(self, behaviour: Behaviour) -> Collector:
        self.result.behaviour, self.result.notices = behaviour, [*behaviour.origin.notices]
        self._collector = Collector(self.result)
        return self._collector

    # 4. Compare them.

    def compare_all(self) -> None:
        """Do all the work that the suite and the options ask for."""
        if self.traits.has_nodes and not self.suite.budget:
            self._run_nodes()
            return
        is_one_schedule = self._options.part.is_one_schedule
        if is_one_schedule and not self.suite.concurrent:
            raise TlaconformError("a schedule needs threads", fix="add --concurrent N")
        if self.suite.budget and isinstance(self._behaviour, Graph):
            self._spend_budget()
        else:
            self.run_batches(() if is_one_schedule else self._plan.batches)
            self.run_schedules(None)
        self.suggest_internal_steps()

    def _run_nodes(self) -> None:
        """Each batch is a sample of the same runs, so none is started after a failure."""
        assert self._collector is not None
        collector = self._collector
        self.run_batches(takewhile(lambda _: not collector.has_failures, self._plan.batches))

    def run_batches(self, names: Iterable[str]) -> None:
        """Share these batches out among the workers."""
        numbers = {name: number for number, name in enumerate(self._plan.batches)}
        end = self._end_of_comparing()
        self._workers.share(Request(CodeHost.run_batch, numbers[name], end) for name in names)

    def run_schedules(self, seconds: float | None) -> None:
        """Make concurrent calls, unless one call alone has failed: then they would show little."""
        assert self._collector is not None
        part = self._options.part
        is_wanted = self.result.is_concurrent and (part.only is None or part.is_one_schedule)
        if is_wanted and not self._collector.has_failures:
            self._workers.ask(Request(CodeHost.run_schedules, seconds))

    def suggest_internal_steps(self) -> None:
        """Note on each mismatch which actions would explain it, if they were internal."""
        if self._collector and isinstance(self._behaviour, Graph):
            self._collector.suggest_internal_steps(self._live_space or self._behaviour)

    def compare_while_tlc_follows(self, model: Model) -> bool:
        """Stages 2 to 4 at once, for a state machine. False if that is not possible.

        The workers lead, and TLC explores each state that they ask about in `explore`.
        """
        from tlaconform.checking.behaviour import follow_code

        def compare(space: WitnessedSpace) -> None:
            self._live_space, space.goes_beyond_constraints = space, self.traits.has_nodes
            if (declared := Declared.of(self.traits.declarations, space.graph)).never:
                space.labels.is_left_out = declared.is_left_out
            self._compare_beside(space)
            self.suggest_internal_steps()

        seconds = self.suite.budget or DEFAULT_TIMEOUT
        return not model.settings.cases and follow_code(model, self.traits, seconds, compare)

    def compare_again_beyond_constraints(self, model: Model) -> None:
        """If the listed states have left runs of nodes undecided, start anew with TLC following."""
        listed, started = self.add_up(), self._started
        is_open = any(isinstance(error, BeyondConstraints) for error in listed.errors)
        if is_open and not listed.mismatches:
            self.start_result(None, self._fixtures)
            self.result.suite, self._started = listed.suite, started
            if not self.compare_while_tlc_follows(model):
                self.result = listed

    def compare_with_invariants(self, model: Model) -> None:
        """The same stages for `invariants_only`. The workers ask TLC in `rule_on`."""
        from tlaconform.checking.invariants import Invariants

        if model.settings.cases:
            raise TlaconformError("--invariants-only cannot go with cases", fix="leave it out")
        with Invariants.opened(model, self.suite, self.traits.declarations) as self._invariants:
            try:
                self._compare_beside(self._invariants.space)
            finally:
                self.result.judged = self._invariants.judged
            self._invariants.conclude(self.add_up())

    def _compare_beside(self, space: LiveSpace) -> None:
        self._behaviour = space.graph
        collector = self._start_collecting(space.graph)
        start, is_whole = space.graph.copy(), space.knows_all_initial_states
        request = Request(CodeHost.bind_live, start, is_whole, self.files, self._fixtures)
        collector.plan = self._plan = self._workers.set_up(request)
        if self.suite.budget:
            self._spend_budget()
        else:
            self._run_nodes()

    def _end_of_comparing(self) -> float:
        """TLC's start is part of a budget, but the code always gets some time."""
        return self.deadline(min((self.suite.budget or 0) / 2, _LEAST_SECONDS))

    def _spend_budget(self) -> None:
        collector, workers = self._collector, self._workers
        assert collector is not None
        is_one_schedule = self._options.part.is_one_schedule
        if self._options.only and not (is_one_schedule or self.traits.has_nodes):
            fix = "leave out one of them; a budget's seed repeats its walks"
            raise TlaconformError("--only cannot go with a budget", fix=fix)
        end = self._end_of_comparing()
        seconds = end - time.monotonic()
        if self._live_space:
            self._live_space.end_by(end + GRACE)
        elif self._invariants:
            self._invariants.space.link.end_by(end + GRACE + _SECONDS_TO_EXPLAIN)
        if not is_one_schedule:
            for_walks = seconds / 2 if self.suite.concurrent else seconds
            workers.share(Request(CodeHost.run_for, n, for_walks) for n in range(workers.size))
        self.run_schedules(max(end - time.monotonic(), min(seconds / 4, _LEAST_SECONDS)))
        collector.plan = workers.ask(Request(CodeHost.final_plan)) or collector.plan

    def replay_counterexample(self, violated: SpecViolated) -> None:
        """In place of stages 3 and 4, see whether the code follows the spec to its violation.

        If it does, that is a mismatch. If not, the error is the spec's alone.
        """
        if self._live_space:  # a worker may still be waiting for TLC's answer
            self._live_space = None
            self._workers.close()
            self.load(is_machine=True)
        self._piece, self._plan = None, Plan()
        self._behaviour = violated.counterexample.graph
        try:
            self.bind()
            departure = self._workers.ask(Request(CodeHost.replay, violated.counterexample))
        except TlaconformError as error:
            departure = Departure("the driver cannot try that path", str(error))
        if departure:
            self._collector = self.result.behaviour = None
            raise violated.unconfirmed(departure)
        self.result.part = "the spec's counterexample"

    # What the workers call meanwhile.

    def receive(self, log: WorkLog) -> None:
        """Take in what a worker has checked and found."""
        collector, progress = self._collector, self._options.progress
        if collector is None or not log:
            return
        collector.add(log)
        self.has_passed_over |= bool(log.passed_over)
        if progress and log.schedules:
            progress(
                "runs made" if self.traits.has_nodes else "schedules run", self.result.schedules, 0
            )
        elif progress and collector.plan and not self.traits.has_nodes:
            what = "steps checked" if isinstance(self._behaviour, Graph) else "cases checked"
            scope = collector.plan.scope
            total = collector.size if scope is None else scope.count(1)
            progress(what, min(collector.checked, total), 0 if self.suite.budget else total)
        if self._options.fail_fast and collector.disagrees:
            raise _FirstMismatch

    def explore(self, question: Question) -> News:
        """Have TLC find a state's edges for a worker, unless the budget is overdrawn."""
        space = self._live_space
        if space is None:  # with `invariants_only`, no state is explored
            assert isinstance(self._behaviour, Graph)
            return News(self._behaviour.part_since(question.size), set(), False)
        graph, asked = space.graph, time.monotonic()
        try:
            if not graph.is_cut_off:
                space.link.renew_timeout()
                if question.witnesses is None:
                    space.edges_from(question.state)
                else:
                    try_values = space.try_values if question.takes_samples else space.try_only
                    try_values(question.state, question.witnesses)
        except OutOfTime:
            graph.is_cut_off = True
            if time.monotonic() - asked > GRACE:
                self.result.notices.append("the run ended at a state that TLC had no time for")
        except TlaconformError as error:  # a spec need not mean anything beyond its constraints
            if space.is_explored(question.state) or isinstance(error, ToolError):
                raise
        outside = [*filterfalse(space.is_explored, range(question.size.states, graph.state_count))]
        return News(graph.part_since(question.size), graph.unlisted, graph.is_cut_off, outside)

    def rule_on(self, step: ShownStep) -> Ruling:
        assert self._invariants is not None
        return self._invariants.ruling(step)

    # 5. Conclude.

    def add_up(self) -> SuiteResult:
        """Fill in the result from what the workers have sent, also after a run was cut short."""
        if self._collector and not self._is_added_up:
            self._is_added_up = True
            self._collector.finish()
            if self._piece and isinstance(self._behaviour, Graph):
                self.result.checked_transitions = self._collector.checked_transitions()
        return self.result

    def shrink_cases(self, model: Model) -> None:
        """Look for smaller generated cases that fail as the mismatches do."""
        if not (model.settings.generates and self.add_up().mismatches):
            return
        from tlaconform.checking.smaller_cases import shrink_mismatches

        def first_mismatch(name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
            return self._workers.ask(Request(CodeHost.first_mismatch, name, cases, like))

        with suppress(CodeLost):  # on a case that the run itself did not have
            shrink_mismatches(self.result, model, first_mismatch, self.deadline(GRACE))

    def conclude(self) -> SuiteResult:
        """The result. A run without a mismatch that has compared too little gets an error."""
        result = self.add_up()
        is_agreed = result.verdict == "agree"
        if is_agreed and not self._may_count_nothing() and (nothing := nothing_compared(result)):
            result.errors.append(nothing)
        elif is_agreed and not self._options.fail_fast:
            part = Part(only=self._piece.name) if self._piece else self._options.part
            result.errors += never_compared(result, part)
        result.seconds = time.monotonic() - self._started
        return result

    def _may_count_nothing(self) -> bool:
        """The code may choose none of the results that belong to one piece or one shard."""
        if self.traits.has_nodes:
            return False
        if self._piece:
            return bool(self._plan.batches and self._plan.binding.functions)
        is_shard = self._options.part.shard[1] > 1 and not self._options.only
        return is_shard and self._collector is not None and self._collector.checked > 0

    def explain(self, model: Model) -> None:
        """Give each mismatch its place in the spec, and ask TLC which rule it breaks, if any."""
        result = self.result
        result.mismatches = [
            mismatch if mismatch.location else replace(mismatch, location=model.start_location)
            for mismatch in result.mismatches
        ]
        is_unexplained = any(not mismatch.violation for mismatch in result.mismatches)
        if is_unexplained and not result.interrupted:
            from tlaconform.checking.explaining import explain_mismatches
            from tlaconform.checking.outgrown import excuse_outgrowth

            deadline = self.deadline()
            try:
                if isinstance(result.behaviour, Graph):
                    excuse_outgrowth(result, model, deadline)
                explain_mismatches(result, model, deadline)
            except KeyboardInterrupt:
                result.interrupted = True


def _plan_of_piece(plan: Plan, behaviour: Behaviour, piece: Piece) -> Plan:
    """The plan with only the errors and the transitions that the piece answers for."""
    errors = {name: error for name, error in plan.errors.items() if name in (piece.name, "")}
    own = replace(plan, errors=errors)
    if isinstance(behaviour, Graph) and not plan.binding.has_nodes:
        own.limit_to(behaviour, piece.states)
        own.refusals = {}
    return own
