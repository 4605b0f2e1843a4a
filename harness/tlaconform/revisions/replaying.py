"""Comparing code with a trace file, which may be stale against its spec."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tlaconform.checking.check import Options, check_against, check_behaviour
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.revisions.recorded import require_fresh
from tlaconform.traces.foreign.assembly import (
    STOPPED,
    as_recorded,
    needs_spec,
    without_stopped_steps,
)
from tlaconform.traces.foreign.formats import read_any_trace
from tlaconform.traces.foreign.recording import Recording


def check_trace(suite: Suite, trace: Path, options: Options) -> SuiteResult:
    """The suite's spec, if it has one, fills in what another tool's trace lacks."""
    try:
        found = read_any_trace(trace)
        if isinstance(found, Recording) and suite.settings:
            from tlaconform.validation.recover import recover  # it needs the parser

            return check_against(suite, partial(recover, found, suite.settings), options)
        if isinstance(found, Recording):
            return _check_as_recorded(suite, found, options)
        require_fresh(found, trace, suite)
    except TlaconformError as error:
        return SuiteResult(suite=suite, errors=[error])
    return check_behaviour(suite, found, options)


def _check_as_recorded(suite: Suite, recording: Recording, options: Options) -> SuiteResult:
    """A step that a guard may have stopped cannot be held against the code."""
    result = check_behaviour(suite, as_recorded(recording), options)
    stopped = next((step for step in recording.steps if step.is_stopped), None)
    if result.mismatches and stopped:
        result = check_behaviour(suite, as_recorded(without_stopped_steps(recording)), options)
        if not result.mismatches:
            lack = f"{STOPPED}, and the code does not take such a step as it is recorded"
            result.errors.append(needs_spec(recording, lack, stopped.line))
    return result


def trace_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the files in it."""
    return [file for path in paths for file in _files(path)]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(e for e in path.iterdir() if e.is_file() and not e.name.startswith(".")):
        return files
    fix = "record a trace with `tlaconform trace`"
    raise TlaconformError("this folder holds no file", location=Location(str(path)), fix=fix)
