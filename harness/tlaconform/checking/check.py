"""The way into this package: compare a suite's code with its spec, or with recorded behaviour."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from tlaconform.checking.collect import Collector, nothing_compared
from tlaconform.checking.mismatch import INIT, trace_text
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.tally import CLOSING, IDLE, IMPORTING, MAKING, Part, Tally
from tlaconform.checking.workers import Crew, InProcess, Lost
from tlaconform.drivers.naming import method_names
from tlaconform.errors import StepTimeoutError, TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour

if TYPE_CHECKING:
    from tlaconform.project.model import Model

STEP_TIMEOUT = 60.0
Progress = Callable[[str, int, int], None]
"""Told what is being counted, how many there are so far, and how many in all or else 0."""


@dataclass(frozen=True, kw_only=True)
class Options:
    jobs: int = 1
    """How many worker processes run the code. With 0 it runs in this one, with no time-out."""
    shard: tuple[int, int] | None = None
    only: str | None = None
    timeout: float | None = None
    """For one step of the code; by default the suite's, or else a minute."""
    fail_fast: bool = False
    progress: Progress | None = None

    @property
    def part(self) -> Part:
        return Part(self.shard or (1, 1), self.only)


def check_suite(suite: Suite, options: Options = Options()) -> SuiteResult:
    """Run TLC, then the code. Errors and Ctrl-C end up in the result."""
    from tlaconform.checking.behaviour import explore
    from tlaconform.project.model import Model

    run = _Run(suite, options)
    with run.guarded():
        if suite.settings is None:
            raise TlaconformError(f"{suite.name} has no spec", fix="use `check --recorded`")
        model = Model(suite.settings)
        run.result.files = model.files
        with closing(run.crew()) as crew:
            refusals = crew.ask("load", not suite.settings.cases)
            found = options.progress and partial(_found, options.progress)
            try:
                behaviour = explore(model, refusals=refusals, on_growth=found)
            except TlaconformError:
                if stubs := crew.ask("stubs"):
                    run.result.notices.append(f"still unimplemented: {', '.join(stubs)}")
                raise
            run.compare(crew, behaviour)
    if run.result.behaviour:
        _complete(run.result, model)
    return run.result


def _complete(result: SuiteResult, model: Model) -> None:
    """Add what the spec tells and its behaviour does not."""
    result.mismatches = [
        each if each.location else replace(each, location=model.start_location)
        for each in result.mismatches
    ]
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
    run = _Run(suite, options)
    run.result.files = files or {}
    with run.guarded(), closing(run.crew()) as crew:
        crew.ask("load", isinstance(behaviour, Graph))
        run.compare(crew, behaviour)
    return run.result


def _found(progress: Progress, graph: Graph) -> None:
    progress("states found", graph.state_count, 0)


class _Enough(Exception):
    """One mismatch is all that was asked for."""


class _Run:
    def __init__(self, suite: Suite, options: Options) -> None:
        self.result = SuiteResult(suite=suite, part=str(options.part))
        self._options = options
        self._timeout = (
            options.timeout or (suite.settings and suite.settings.timeout) or STEP_TIMEOUT
        )
        self._collector: Collector | None = None

    def crew(self) -> Crew | InProcess:
        given = self.result.suite, self._options.part, self._receive
        jobs = self._options.jobs
        return Crew(*given, jobs, self._timeout) if jobs else InProcess(*given)

    def compare(self, crew: Crew | InProcess, behaviour: Behaviour) -> None:
        result = self.result
        result.behaviour, result.notices = behaviour, [*behaviour.origin.notices]
        self._collector = Collector(result)
        plan = self._collector.plan = crew.ask("prepare", behaviour, result.files)
        crew.run(range(len(plan.batches)))

    @contextmanager
    def guarded(self) -> Iterator[None]:
        result, start = self.result, time.perf_counter()
        try:
            yield
        except _Enough:
            result.part = "up to the first mismatch"
        except Lost as lost:
            result.errors.append(self._explain(lost))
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
        result.seconds = time.perf_counter() - start

    def _receive(self, tally: Tally) -> None:
        collector, progress = self._collector, self._options.progress
        if collector is None or not tally:
            return
        collector.add(tally)
        if progress and collector.plan:
            what = "steps checked" if isinstance(self.result.behaviour, Graph) else "cases checked"
            scope = collector.plan.scope
            total = collector.size if scope is None else scope.count(1)
            progress(what, min(collector.checked, total), total)
        if self._options.fail_fast and collector.disagrees:
            raise _Enough

    def _explain(self, lost: Lost) -> TlaconformError:
        behaviour, files = self.result.behaviour, self.result.files
        place, doing, detail = None, f"importing {self.result.suite.impl}", []
        if lost.what == IDLE:
            doing = "the set-up between two steps"
        elif isinstance(behaviour, Evaluation) and lost.what != IMPORTING:
            operator = behaviour.operators[lost.where]
            doing = call_text(operator.name, operator.cases[lost.what].args, 200)
            place = locate(operator.module, operator.line, files)
        elif isinstance(behaviour, Graph) and lost.what != IMPORTING:
            doing = {MAKING: f"making the driver ({INIT})", CLOSING: "close()"}.get(lost.what, "")
            if not doing:
                frame = behaviour.calls[lost.what].action
                action = behaviour.actions[frame.name]
                doing, place = call_text(*frame, 200), locate(action.module, action.line, files)
            calls = (behaviour.edge_call[edge] for edge in behaviour.routes.path(lost.where)[1])
            steps = [Step(*behaviour.calls[call].action) for call in calls]
            detail = [f"in the state after {trace_text(steps)}"]
        if lost.exit_code is None:
            message = f"the code hangs in {doing}: it timed out after {self._timeout:g} s"
            fix = "find what it waits for, or allow more time with --timeout"
        else:
            message = f"the worker process died in {doing}: {_ending(lost.exit_code)}"
            fix = "find what ends the process; --jobs 0 runs the code where a debugger sees it"
        detail += [lost.stack] if lost.exit_code is None else []
        error = StepTimeoutError if lost.exit_code is None else TlaconformError
        return error(message, location=place, detail="\n".join(detail), fix=fix)


def _ending(exit_code: int) -> str:
    with suppress(ValueError):
        return f"killed by {signal.Signals(-exit_code).name}"
    return f"exit code {exit_code}"
