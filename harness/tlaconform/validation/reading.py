"""From the files that a suite names to its logs, with notices on what they leave unchecked."""

from __future__ import annotations

import glob
import math
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from tlaconform.actions.machine import Machine
from tlaconform.checking.check import Progress
from tlaconform.errors import Location, TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.traces.foreign.json_values import JsonValues
from tlaconform.traces.foreign.log import SHAPE, LogReader
from tlaconform.validation.conversion import load_converter
from tlaconform.validation.lines import Line, Log
from tlaconform.validation.names import Names

_LINES_BETWEEN_REPORTS = 4096


def log_files(suite: Suite) -> list[Path]:
    """The files of a suite's logs. A path that names no file may be a pattern."""
    files: dict[Path, Path] = {}
    for path in suite.logs:
        for file in _matching(path, suite.root):
            if file.resolve() in files:
                fix = "name it once; twice, each of its steps would have to happen twice"
                raise TlaconformError("this log is named twice", location=_place(file), fix=fix)
            files[file.resolve()] = file
    return [*files.values()]


def read_logs(suite: Suite, machine: Machine, progress: Progress) -> tuple[list[Log], list[str]]:
    """The logs, and the notices. It is an error if they hold nothing to check."""
    files, values = log_files(suite), JsonValues("either", suite.none)
    names, converter = Names(machine, values), load_converter(suite)
    is_alone = len(files) == 1
    readers = [
        LogReader(
            file,
            values,
            is_alone=is_alone,
            may_be_old=is_alone and not (suite.returns or converter),
            convert=converter and converter(file),
        )
        for file in files
    ]
    logs = [_read(reader, names, progress) for reader in readers]
    _require_something_to_check(logs, sum(each.dropped for each in readers))
    return logs, [*_notices(logs, readers), *names.notices()]


def _matching(path: Path, root: Path) -> list[Path]:
    root = root if path.is_relative_to(root) else Path()  # its own name is no pattern
    pattern = str(path if path.is_absolute() and not root.is_absolute() else path.relative_to(root))
    if pattern == glob.escape(pattern) or path.exists():
        return [path]
    if found := sorted(glob.glob(pattern, root_dir=root, recursive=True)):
        return [root / each for each in found]
    fix = "run the code that writes the logs, or correct the pattern"
    raise TlaconformError("no log matches this pattern", location=_place(path), fix=fix)


def _place(path: Path) -> Location:
    return Location(str(path))


def _read(reader: LogReader, names: Names, progress: Progress) -> Log:
    initial: Line | None = None
    steps: list[Line] = []
    initial_time = -math.inf
    for entry in reader.entries():
        if not (initial or steps) and (initial := names.initial_line(reader.file, entry)):
            if entry.timing and entry.action is None:
                initial_time = entry.timing.start
            continue
        steps.append(names.line(reader.file, entry))
        if not len(steps) % _LINES_BETWEEN_REPORTS:
            progress(f"lines read from {reader.file}", len(steps), 0)
    return Log(reader.file, initial, sorted(steps, key=attrgetter("number")), initial_time)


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
    if dropped := sum(each.dropped for each in readers):
        yield f"lines that the converter has dropped: {dropped:,}"
    if unfinished := sum(line.never_returned for log in logs for line in log.steps):
        yield f"calls that never returned, and so need not have happened: {unfinished:,}"
    if keys := sorted(set().union(*(each.other_keys for each in readers))):
        yield f"these keys are not checked: {', '.join(keys)[:200]}"
    if keys := sorted(set().union(*(each.unread_new_keys for each in readers))):
        yield f'add "format": 2 to line 1, or these keys are mere remarks: {", ".join(keys)}'
    if repeating := [log.file for log in logs if _repeats_a_clock(log)]:
        yield (
            f"lines have the same clock in {', '.join(repeating)}: all of them come before"
            " each line with a larger one"
        )
    if late := _late_initial_lines(logs):
        yield f"these lines give the initial state, though steps have ended before: {late}"


def _repeats_a_clock(log: Log) -> bool:
    clocks = (line.timing.clock for line in log.steps if line.timing and line.timing.clock)
    return any(earlier == later for earlier, later in pairwise(clocks))


def _late_initial_lines(logs: list[Log]) -> str:
    """The places of the first lines that may have been meant to give a later state."""
    ends = (line.timing.end for log in logs for line in log.steps if line.timing)
    first_end = min(ends, default=math.inf)
    late = (log.initial for log in logs if log.initial and log.initial_time > first_end)
    return ", ".join(str(line.location) for line in late)
