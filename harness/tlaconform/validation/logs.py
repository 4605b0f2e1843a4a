"""The way into this package for logs: deciding whether the spec allows logged runs of the code."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace

from tlaconform.checking.check import Options, Progress
from tlaconform.checking.results import SuiteResult
from tlaconform.driving.declared import declared_by
from tlaconform.errors import TlaconformError, ToolError
from tlaconform.garbage import collector_paused
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_TIMEOUT
from tlaconform.project.suite import Suite
from tlaconform.validation.limits import DEFAULT_MAX_STATES, Limits
from tlaconform.validation.loaded import LoadedSpec, machine_for_logs
from tlaconform.validation.reading import named_paths, read_logs
from tlaconform.validation.results import LogSuiteResult, Validation, Validations
from tlaconform.validation.run import Run
from tlaconform.validation.undecided import Undecided
from tlaconform.why.explain import Question, explain

_Result = Validation | TlaconformError
_SHORTEST_TURN = 1.0
"""The seconds that one of many runs gets at least, while there are any left."""


def validate_suite(suite: Suite, progress: Progress | None = None) -> Validation | Validations:
    """Hold a suite's logs against its spec, as one run or with `each` as several.

    Bad input raises a `TlaconformError`, unless it concerns only one of several runs.
    """
    if not suite.each:
        return validate_logs(suite, progress)
    runs = {str(path): replace(suite, logs=(path,)) for path in named_paths(suite)}
    return Validations(_Validator(suite, progress).results(runs))


def validate_logs(suite: Suite, progress: Progress | None = None) -> Validation:
    """The same for a suite whose logs are one run."""
    (result,) = _Validator(suite, progress).results({"": suite}).values()
    if isinstance(result, TlaconformError):
        raise result
    return result


def check_logs(suite: Suite, options: Options) -> SuiteResult:
    """The same as one suite among others. Errors and Ctrl-C end up in the result."""
    start = time.monotonic()
    try:
        found = validate_logs(suite, options.progress)
    except TlaconformError as error:
        result = SuiteResult(suite=suite, errors=[error])
    except KeyboardInterrupt:
        interruption = TlaconformError("interrupted: the logs are undecided")
        result = SuiteResult(suite=suite, errors=[interruption], interrupted=True)
    else:
        result = LogSuiteResult(suite=suite, validation=found, notices=[*found.notices])
        result.errors = [found.undecided] if found.undecided else []
        result.mismatches = [] if found.undecided else [*found.mismatches]
        result.transitions, result.checked = found.lines, found.checked
    result.seconds = time.monotonic() - start
    return result


class _Validator:
    """Validates runs with one TLC. A limit that the user gives is for all of them together."""

    def __init__(self, suite: Suite, progress: Progress | None) -> None:
        start = time.monotonic()
        if suite.settings is None:
            raise TlaconformError(f"{suite.name} has no spec", fix='add spec = "..."')
        self._suite, self._model = suite, Model(replace(suite.settings, cases=None))
        given = [*filter(None, (suite.budget, suite.settings.timeout))]
        seconds, self._is_limit_given = min(given, default=DEFAULT_TIMEOUT), bool(given)
        max_states = suite.settings.max_states or DEFAULT_MAX_STATES
        self._limits = Limits(seconds, start + seconds, max_states, progress or (lambda *_: None))
        self._results: dict[str, _Result] = {}
        self._questions: dict[str, list[Question | None]] = {}

    @collector_paused()
    def results(self, suites: Mapping[str, Suite]) -> dict[str, _Result]:
        """The result of each run, given a suite with its logs."""
        suite = self._suite
        machine = machine_for_logs(self._model, declared_by(suite))
        runs: dict[str, Run] = {}
        for name, own in suites.items():
            try:
                runs[name] = Run(own, machine, read_logs(own, machine, self._limits.report))
            except TlaconformError as error:
                self._results[name] = error
        if named := {choice for run in runs.values() for choice in run.reading.named_choices}:
            machine = machine_for_logs(self._model, machine.declarations, sorted(named))
        lines = [line for run in runs.values() for line in run.lines]
        spec = LoadedSpec(
            machine, lines, invariants=suite.invariants, max_internal=suite.max_internal
        )
        with spec:
            while runs:
                runs = self._take_turns(spec, runs)
        self._add_broken_rules()
        return {name: self._results[name] for name in suites}

    def _take_turns(self, spec: LoadedSpec, runs: Mapping[str, Run]) -> dict[str, Run]:
        """Give each run its share of the time. Returns those for which more has become free."""
        shares: dict[str, float] = {}
        for number, (name, run) in enumerate(runs.items()):
            if not self._is_limit_given:
                self._limits = replace(self._limits, deadline=time.monotonic() + DEFAULT_TIMEOUT)
            sharing = len(runs) - number if self._is_limit_given else 1
            share = max(_SHORTEST_TURN, self._limits.seconds_left / sharing)
            limits = self._limits.shortened(share)
            try:
                limits.require_time()
                self._results[name], self._questions[name] = run.validation(spec, limits)
            except TlaconformError as error:
                if isinstance(error, ToolError) or not (
                    spec.has_loaded or isinstance(error, Undecided)
                ):
                    raise
                self._results.setdefault(name, error)
            result = self._results[name]
            error_of_run = result.undecided if isinstance(result, Validation) else result
            if isinstance(error_of_run, Undecided) and not limits.seconds_left:
                shares[name] = share
                if self._is_limit_given and self._suite.each:
                    error_of_run.message = (
                        f"undecided: it has used up its share of {limits.seconds:g} s"
                    )
        left = self._limits.seconds_left / max(1, len(shares))
        return {name: runs[name] for name, share in shares.items() if left > 1.5 * share}

    def _add_broken_rules(self) -> None:
        """TLC loads the spec once more for these, so all runs are asked about together."""
        asked = [question for questions in self._questions.values() for question in questions]
        answers = iter(explain(self._model, asked, self._limits.explanation_deadline))
        for name in self._questions:
            found = self._results[name]
            assert isinstance(found, Validation)
            mismatches = tuple(replace(each, why=next(answers)) for each in found.mismatches)
            self._results[name] = replace(found, mismatches=mismatches)
