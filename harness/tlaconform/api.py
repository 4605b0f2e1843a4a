"""Some of the commands as functions. Each returns what its command's `--json` writes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from tlaconform.checking.check import Options, check_suite
from tlaconform.errors import TlaconformError
from tlaconform.project.inputs import search_with
from tlaconform.project.options import CheckOptions, File, ReplayOptions, ValidateOptions
from tlaconform.project.overrides import Overrides, overrides_of_call, read_option
from tlaconform.project.selection import (
    require_modules_used,
    selected_suites,
    suite_of_call,
    suite_of_options,
)
from tlaconform.project.suite import Suite
from tlaconform.report.data import results_data
from tlaconform.report.strict import enforce_strict
from tlaconform.report.surveys import surveys_data
from tlaconform.report.validation_json import validation_data
from tlaconform.revisions.replaying import check_trace, trace_files
from tlaconform.syntax.survey import survey
from tlaconform.tlc.locate import find_tlc
from tlaconform.validation.logs import check_logs, validate_suite


def check(
    *suites_or_spec: File,
    impl: object = None,
    project: File | None = None,
    **options: Unpack[CheckOptions],
) -> dict[str, Any]:
    """Compare code with a spec, or run suites of `pyproject.toml`; with neither, all its suites.

    `impl` is a target as on the command line, or the class or module itself. A suite that cannot
    run has the verdict "error". Only a bad option, or a call that names no usable suite, raises
    `TlaconformError`.
    """
    overrides = overrides_of_call(CheckOptions, options, impl)
    words = [os.fspath(each) for each in suites_or_spec]
    suites = selected_suites(words, overrides, Path(project) if project else None)
    require_modules_used(suites, overrides)
    runs = [(_with_code(suite, impl), None if suite.settings else suite.trace) for suite in suites]
    return _run(runs, overrides)


def replay_traces(
    *traces: File, impl: object, spec: File | None = None, **options: Unpack[ReplayOptions]
) -> dict[str, Any]:
    """Compare code with recorded traces. With `spec`, TLC fills in what another tool's lack."""
    overrides = overrides_of_call(ReplayOptions, options, impl)
    suite = _with_code(suite_of_options("", Path(spec) if spec else None, overrides), impl)
    if spec:
        require_modules_used([suite], overrides)
    files = trace_files(map(Path, traces))
    return _run([(replace(suite, name=str(file)), file) for file in files], overrides)


def validate(
    *logs_and_spec: File | Iterable[File],
    spec: File | None = None,
    project: File | None = None,
    **options: Unpack[ValidateOptions],
) -> dict[str, Any]:
    """Decide whether some order of the lines of the logs is a behaviour of the spec.

    The spec comes last, or as `spec`. A suite's name may stand for it, or for it and the logs.
    What cannot be decided has the verdict "error". Only a bad option, or a call that names no
    usable suite, raises `TlaconformError`.
    """
    suite = suite_of_call([*logs_and_spec, *filter(None, [spec])], options, project)
    try:
        return validation_data(validate_suite(suite))
    except TlaconformError as error:
        return validation_data(error)


def parse(*files: File, libraries: Iterable[File] = ()) -> dict[str, Any]:
    """Judge the syntax of modules, configs or definition pages, and list what they define."""
    search = search_with(find_tlc(None), read_option("libraries", libraries, label="libraries"))
    return surveys_data([survey(Path(file), search) for file in files])


def _with_code(suite: Suite, impl: object) -> Suite:
    """The suite with the class or module that `impl` is, if it is not just the name of one."""
    if impl is not None and not isinstance(impl, str | os.PathLike):
        return replace(suite, impl=getattr(impl, "__name__", type(impl).__name__), code=impl)
    if not (suite.impl or suite.logs):
        raise TlaconformError("no code is named", fix="pass impl=TheDriver, or a module")
    return suite


def _run(runs: Iterable[tuple[Suite, Path | None]], overrides: Overrides) -> dict[str, Any]:
    """Check each suite against the trace that goes with it, or else against its spec."""
    options = overrides.apply(Options(jobs=0))
    results = []
    for suite, trace in runs:
        check_whole = check_logs if suite.logs else check_suite
        result = check_trace(suite, trace, options) if trace else check_whole(suite, options)
        if result.interrupted:
            raise KeyboardInterrupt
        enforce_strict(result, options.only)
        results.append(result)
    return results_data(results)
