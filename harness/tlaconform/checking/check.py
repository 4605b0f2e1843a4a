"""The way into this package: compare a suite's code with its spec, or with recorded behaviour."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from tlaconform.checking.collect import Collector
from tlaconform.checking.lost import CodeLost, step_timeout
from tlaconform.checking.no_verdict import never_compared, nothing_compared
from tlaconform.checking.replayer import DriverTraits
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.uncalled import note_uncalled, operator_names
from tlaconform.checking.workers import InProcess, WorkerPool
from tlaconform.drivers.functions import Signatures
from tlaconform.drivers.naming import method_names
from tlaconform.driving.declared import Declared, as_declared
from tlaconform.driving.part import Part
from tlaconform.driving.work import WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph, GraphPart, GraphSize
from tlaconform.traces.evaluation import Operator
from tlaconform.traces.format import Behaviour

if TYPE_CHECKING:
    from tlaconform.explore.live import LiveSpace
    from tlaconform.project.model import Model

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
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


def check_suite(suite: Suite, options: Options = Options()) -> SuiteResult:
    """Run TLC and the code. Errors and Ctrl-C end up in the result."""
    from tlaconform.project.model import Model

    run = _SuiteRun(suite, options)
    with run.guarded():
        if suite.settings is None:
            raise TlaconformError(f"{suite.name} has no spec", fix="use `check --recorded`")
        settings = suite.settings
        if suite.budget:  # it takes the place of any other way to look at a part of the model
            settings = replace(settings, simulate=None, max_states=None)
        model = Model(settings)
        run.result.files = model.files
        with run.workers(is_machine=not settings.cases):
            model = run.bound(model)
            run.check_model(model)
            run.shrink_cases(model)
    if run.result.behaviour:
        _complete(run.result, model)
    return run.result


def _complete(result: SuiteResult, model: Model) -> None:
    """Add what the spec tells and its behaviour does not."""
    result.mismatches = [
        each if each.location else replace(each, location=model.start_location)
        for each in result.mismatches
    ]
    note_uncalled(result, operator_names(model))
    if result.mismatches and not result.interrupted:
        from tlaconform.checking.explaining import explain_mismatches

        try:
            explain_mismatches(result, model)
        except KeyboardInterrupt:
            result.interrupted = True
    if isinstance(graph := result.behaviour, Graph):
        used = {name for action in graph.actions for name in method_names(action)}
        for action in model.unused_actions(graph.actions):
            for name in set(method_names(action)).intersection(result.methods) - used:
                result.notices.append(f"{name}() is never called: Next does not use {action}")


def check_behaviour(
    suite: Suite,
    behaviour: Behaviour,
    options: Options = Options(),
    files: dict[str, str] | None = None,
) -> SuiteResult:
    """Run the code against what is known already. `files` says where the modules are."""
    run = _SuiteRun(suite, options)
    run.result.files = files or {}
    with run.guarded(), run.workers(is_machine=isinstance(behaviour, Graph)):
        run.check_behaviour(behaviour)
    return run.result


def check_against(
    suite: Suite, machine_for: Callable[[Declarations], Graph], options: Options = Options()
) -> SuiteResult:
    """The same for a graph that is yet to be made, since it depends on what the driver declares."""
    run = _SuiteRun(suite, options)
    with run.guarded(), run.workers(is_machine=True):
        run.check_behaviour(machine_for(run.traits.declarations))
    return run.result


def traits_of(suite: Suite) -> DriverTraits:
    """What a suite's driver has and declares. The driver is imported in a worker."""
    return _ask_code(suite, lambda run: run.traits, is_machine=True)


def signatures_of(suite: Suite, operators: Sequence[Operator]) -> Signatures:
    """The same for what a suite's functions take."""
    return _ask_code(suite, lambda run: run.signatures(operators), is_machine=False)


def _ask_code(suite: Suite, question: Callable[[_SuiteRun], _T], *, is_machine: bool) -> _T:
    run = _SuiteRun(suite, Options())
    with run.guarded(), run.workers(is_machine=is_machine):
        return question(run)
    raise KeyboardInterrupt if run.result.interrupted else run.result.errors[0]


class _Enough(Exception):
    """One mismatch is all that was asked for."""


class _SuiteRun:
    """The side of a run that has TLC and the result. It never imports the user's code."""

    def __init__(self, suite: Suite, options: Options) -> None:
        self.result = SuiteResult(suite=suite, part=str(options.part))
        self._suite, self._options = suite, options
        self._started = time.monotonic()
        self._timeout = options.timeout or step_timeout(suite)
        self._collector: Collector | None = None
        self._space: LiveSpace | None = None

    @contextmanager
    def workers(self, *, is_machine: bool) -> Iterator[None]:
        """Have the code imported, in processes that last until the end of the block."""
        suite, options = self._suite, self._options
        self._pool: WorkerPool | InProcess
        if options.jobs:
            self._pool = WorkerPool(suite, options.part, self, options.jobs, self._timeout)
        else:
            self._pool = InProcess(suite, options.part, self, self._timeout)
            self._pool.replayer.fixtures = options.fixtures or {}
        with closing(self._pool):
            self.traits: DriverTraits = self._pool.ask("load", is_machine, self.result.files)
            yield

    def bound(self, model: Model) -> Model:
        """The model with the actions that the driver has methods for. The result gets them too."""
        from tlaconform.checking.inner_actions import with_inner_actions

        model = with_inner_actions(model, self.traits.methods, self.traits.declarations)
        if settings := self._suite.settings:
            settings = replace(settings, actions=model.settings.actions)
            self.result.suite = replace(self._suite, settings=settings)
        return model

    def check_model(self, model: Model) -> None:
        from tlaconform.checking.behaviour import evaluate_for, explore, follow_code

        refusals, budget = self.traits.tries_disabled_calls, self._suite.budget
        declarations = self.traits.declarations
        behaviour: Behaviour
        try:
            if model.settings.cases:
                progress = self._options.progress
                show = partial(progress, "operators given cases") if progress else None
                seconds = budget and budget / 2
                behaviour = evaluate_for(self._suite, model, self.signatures, seconds, show)
            elif budget and follow_code(model, refusals, budget, self._check_live, declarations):
                return
            else:
                behaviour = explore(
                    model, refusals=refusals, declarations=declarations, on_growth=self._on_growth
                )
        except TlaconformError:
            if self._collector is None and (stubs := self._pool.ask("stubs")):
                self.result.notices.append(f"still unimplemented: {', '.join(stubs)}")
            raise
        _log.debug("TLC is done after %.1f s", time.monotonic() - self._started)
        self.check_behaviour(behaviour)

    def signatures(self, operators: Sequence[Operator]) -> Signatures:
        answer: Signatures = self._pool.ask("signatures", operators, only_first=True)
        return answer

    def shrink_cases(self, model: Model) -> None:
        """Once the run is over, look for smaller generated cases that fail alike."""
        if not (model.settings.generates and self._collector and self._collector.disagrees):
            return
        from tlaconform.checking.smaller_cases import shrink_mismatches

        self._collector.finish()
        self._collector = None
        with suppress(CodeLost):  # on a case that the run itself did not have
            ask = partial(self._pool.ask, "first_mismatch", only_first=True)
            shrink_mismatches(self.result, model, ask)

    def check_behaviour(self, behaviour: Behaviour) -> None:
        if isinstance(behaviour, Graph):
            behaviour = as_declared(behaviour, self.traits.declarations)
        pool, collector = self._pool, self._collect(behaviour)
        collector.plan = pool.ask("prepare", behaviour)
        if self._options.part.is_one_schedule and not self._suite.concurrent:
            raise TlaconformError("a schedule needs threads", fix="add --concurrent N")
        if self._suite.budget and isinstance(behaviour, Graph):
            self._spend_budget(collector)
            collector.suggest_internal_steps(behaviour)
            return
        batches = () if self._options.part.is_one_schedule else collector.plan.batches
        pool.run(("run", batch) for batch in range(len(batches)))
        if isinstance(behaviour, Graph):
            self._run_schedules(collector, None)
            collector.suggest_internal_steps(behaviour)

    def receive(self, log: WorkLog) -> None:
        collector, progress = self._collector, self._options.progress
        if collector is None or not log:
            return
        collector.add(log)
        if progress and log.schedules:
            progress("schedules run", self.result.schedules, 0)
        elif progress and collector.plan:
            what = "steps checked" if isinstance(self.result.behaviour, Graph) else "cases checked"
            scope = collector.plan.scope
            total = collector.size if scope is None else scope.count(1)
            progress(what, min(collector.checked, total), 0 if self._suite.budget else total)
        if self._options.fail_fast and collector.disagrees:
            raise _Enough

    def explore(self, state: int, size: GraphSize) -> GraphPart:
        assert self._space is not None
        self._space.link.renew_timeout()
        self._space.edges_from(state)
        return self._space.graph.part_since(size)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Put whatever ends the block early in the result, with all that was found until then."""
        result = self.result
        try:
            yield
        except _Enough:
            result.part = "up to the first mismatch"
        except CodeLost as lost:
            error = lost.explain(self._suite.impl, result.behaviour, result.files, self._timeout)
            result.errors.append(error)
        except TlaconformError as error:
            result.errors.append(error)
        except KeyboardInterrupt:
            result.interrupted = True
            result.errors.append(TlaconformError("interrupted: the rest is not checked"))
        if self._collector:
            self._collector.finish()
        # The code may choose none of a shard's results; its paths and walks were still compared.
        sharded = self._options.part.shard[1] > 1 and not self._options.only
        passed_by = sharded and self._collector and self._collector.checked
        if result.verdict == "agree" and not passed_by and (nothing := nothing_compared(result)):
            result.errors.append(nothing)
        if result.verdict == "agree" and not self._options.fail_fast:
            result.errors += never_compared(result, self._options.part)
        result.seconds = time.monotonic() - self._started

    def _collect(self, behaviour: Behaviour) -> Collector:
        self.result.behaviour, self.result.notices = behaviour, [*behaviour.origin.notices]
        self._collector = Collector(self.result)
        return self._collector

    def _on_growth(self, graph: Graph) -> None:
        if self._options.progress:
            self._options.progress("states found", graph.state_count, 0)

    def _check_live(self, space: LiveSpace) -> None:
        """Let the workers lead, and answer their questions about the states that they reach."""
        self._space = space
        if (declared := Declared.of(self.traits.declarations, space.graph)).never:
            space.labels.is_left_out = declared.is_left_out
        collector = self._collect(space.graph)
        start = space.graph.copy()
        collector.plan = self._pool.ask("prepare_live", start, space.knows_all_initial_states)
        self._spend_budget(collector)
        collector.suggest_internal_steps(space)

    def _spend_budget(self, collector: Collector) -> None:
        """TLC's start is part of the budget, but the code gets at least half of it."""
        budget, pool = self._suite.budget or 0.0, self._pool
        is_one_schedule = self._options.part.is_one_schedule
        if self._options.only and not is_one_schedule:
            fix = "leave out one of them; a budget's seed repeats its walks"
            raise TlaconformError("--only cannot go with a budget", fix=fix)
        seconds = max(budget - (time.monotonic() - self._started), budget / 2)
        end, share = time.monotonic() + seconds, 0.5 if self._suite.concurrent else 1
        if not is_one_schedule:
            pool.run(("run_for", number, seconds * share) for number in range(pool.size))
        self._run_schedules(collector, max(end - time.monotonic(), seconds / 4))
        collector.plan = pool.ask("describe", only_first=True) or collector.plan

    def _run_schedules(self, collector: Collector, seconds: float | None) -> None:
        """Concurrent calls come last, since what they show means little if one call disagrees."""
        part = self._options.part
        is_wanted = self._suite.concurrent and (part.only is None or part.is_one_schedule)
        if is_wanted and not collector.has_failures:
            self._pool.ask("run_schedules", seconds, only_first=True)
