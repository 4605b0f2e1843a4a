"""From the files that a suite names to its logs, with notices on what they leave unchecked."""

from __future__ import annotations

import glob
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.checking.check import Progress
from tlaconform.drivers.target import imports_of
from tlaconform.errors import Location, TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import STUTTER
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import SHAPE, LogReader
from tlaconform.validation.conversion import load_converter
from tlaconform.validation.lines import Line, Log, LoggedCall
from tlaconform.validation.names import Names

_LINES_BETWEEN_REPORTS = 4096


def named_paths(suite: Suite) -> list[Path]:
    """The files and folders that a suite's logs name. A path that names none may be a pattern."""
    return [found for path in suite.logs for found in _matching(path, suite.root)]


def log_files(suite: Suite) -> list[Path]:
    """The files of a suite's logs. A folder stands for the files in it."""
    files: dict[Path, Path] = {}
    for path in named_paths(suite):
        for file in _files_in(path) if path.is_dir() else [path]:
            if file.resolve() in files:
                fix = "name it once; twice, each of its steps would have to happen twice"
                raise TlaconformError("this log is named twice", location=_place(file), fix=fix)
            files[file.resolve()] = file
    return [*files.values()]


class Reading(NamedTuple):
    logs: list[Log]
    notices: list[str]
    lacking_results: list[Line]
    """A line of each action that `returns` is to judge, and that never has a result."""
    named_choices: list[str]


def read_logs(suite: Suite, machine: Machine, progress: Progress) -> Reading:
    """It is an error if the logs hold nothing to check."""
    files, values = log_files(suite), JsonValues("either", suite.none)
    names = Names(machine, values, is_alone=len(files) == 1)
    with imports_of(suite.convert, suite.root)():  # a converter may import as it is called
        converter = load_converter(suite)
        readers = [LogReader(file, values, convert=converter and converter(file)) for file in files]
        logs = [_read(reader, names, progress) for reader in readers]
    _require_something_to_check(logs, sum(reader.dropped for reader in readers))
    notices = [*_notices(logs, readers), *names.notices()]
    return Reading(logs, notices, [*names.lacking_results()], names.named_choices)


def _matching(path: Path, root: Path) -> list[Path]:
    root = root if path.is_relative_to(root) else Path()  # its own name is no pattern
    pattern = str(path if path.is_absolute() and not root.is_absolute() else path.relative_to(root))
    if pattern == glob.escape(pattern) or path.exists():
        return [path]
    if found := sorted(glob.glob(pattern, root_dir=root, recursive=True)):
        return [root / each for each in found]
    fix = "run the code that writes the logs, or correct the pattern"
    raise TlaconformError("no log matches this pattern", location=_place(path), fix=fix)


def _files_in(folder: Path) -> list[Path]:
    """Those whose names begin with a dot are the system's or an editor's."""
    try:
        inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        message = f"cannot read this folder: {error.strerror}"
        raise TlaconformError(message, location=_place(folder), fix="name the logs") from None
    if not inside or any(path.is_dir() for path in inside):
        raise TlaconformError(
            f"this folder {'holds other folders' if inside else 'is empty'}, so it is not one run",
            location=_place(folder),
            fix="name the logs of a run; or, with --each, a folder for each run",
        )
    return inside


def _place(path: Path) -> Location:
    return Location(str(path))


def _read(reader: LogReader, names: Names, progress: Progress) -> Log:
    log = Log(reader.file, None, [])
    for entry in reader.entries():
        if not (log.initial or log.steps) and names.is_initial(entry):
            initial = names.line(reader.file, entry, is_initial=True)
            log = log._replace(initial=replace(initial, timing=None) if entry.action else initial)
            continue
        log.steps.append(line := names.line(reader.file, entry))
        if not (line.timing or log.untimed) and entry.format > 1:
            log = log._replace(untimed=line)
        if not len(log.steps) % _LINES_BETWEEN_REPORTS:
            progress(f"lines read from {reader.file}", len(log.steps), 0)
    log.steps.sort(key=attrgetter("number"))
    return log


def _require_something_to_check(logs: list[Log], dropped: int) -> None:
    where = Location(logs[0].file)
    if not any(log.lines for log in logs):
        if dropped:
            fix = "let it return a dict for each line that is a step"
            raise TlaconformError("the converter has dropped every line", location=where, fix=fix)
        message = "all the logs are empty" if logs[1:] else "the log is empty"
        raise TlaconformError(message, location=where, fix=SHAPE)
    lines = (line for log in logs for line in log.lines if not line.never_returned)
    if not any(line.call or line.state for line in lines):
        message = "the log has no state and no step to check"
        if any(line.never_returned for log in logs for line in log.steps):
            message = "no call has returned, so there is no step to check"
        raise TlaconformError(message, location=where, fix="log the steps of the run")


def _notices(logs: list[Log], readers: list[LogReader]) -> Iterator[str]:
    if empty := [log.file for log in logs if not log.lines]:
        yield f"these logs have no line: {', '.join(empty)}"
    if counting := [reader.file for reader in readers if reader.counts_elements]:
        yield f"in {', '.join(counting)}, the number of a line is its place in the array"
    if dropped := sum(each.dropped for each in readers):
        yield f"lines that the converter has dropped: {dropped:,}"
    if unfinished := sum(line.never_returned for log in logs for line in log.steps):
        yield f"calls that never returned, and so need not have happened: {unfinished:,}"
    if keys := sorted(set().union(*(reader.remark_keys for reader in readers))):
        yield f"these keys are not checked: {', '.join(keys)[:200]}"
    if repeating := [log.file for log in logs if _repeats_a_clock(log)]:
        yield (
            f"lines have the same clock in {', '.join(repeating)}: all of them come before"
            " each line with a larger one"
        )


def _repeats_a_clock(log: Log) -> bool:
    clocks = (line.timing.clock for line in log.steps if line.timing and line.timing.clock)
    return any(earlier == later for earlier, later in pairwise(clocks))


def late_initial_lines(logs: list[Log]) -> list[Line]:
    """The first lines that are a state alone, and that their times put after some step."""
    ends = (line.timing.end for log in logs for line in log.steps if line.timing)
    first_end = min(ends, default=math.inf)
    timed = ((log.initial, log.initial.timing) for log in logs if log.initial)
    return [line for line, at in timed if at and (at.start > first_end or len(at.clock) > 1)]


def as_steps(lines: list[Line], logs: list[Log]) -> list[Log]:
    """The logs, where these initial lines also give the state at their times."""
    stutter = LoggedCall(STUTTER, (), ())
    steps = {line.file: [replace(line, call=stutter)] for line in lines}
    return [log._replace(steps=[*steps.get(log.file, ()), *log.steps]) for log in logs]
