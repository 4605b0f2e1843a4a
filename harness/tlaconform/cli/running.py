"""What `check` and `replay` share: running suites in turn, and reporting on them."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import click

from tlaconform.checking.check import Options, check_suite
from tlaconform.checking.results import EXIT_CODES, SuiteResult, overall
from tlaconform.cli.options import repeated_options
from tlaconform.cli.reports import Reports
from tlaconform.project.overrides import Overrides
from tlaconform.project.suite import Suite
from tlaconform.report.console import ProgressLine
from tlaconform.report.content.suites import suite_chapter, suites_document
from tlaconform.report.data import results_data
from tlaconform.report.strict import enforce_strict

_log = logging.getLogger(__name__)


class Task(NamedTuple):
    """One suite to run."""

    word: str
    """The argument that names it on the command line."""
    suite: Suite
    trace: Path | None
    """What to replay, or None to ask TLC."""


def run_and_report(
    tasks: Sequence[Task], overrides: Overrides, reports: Reports, *flags: str
) -> int:
    """Give the exit code. The command that repeats a mismatch gets the `flags` too."""
    name = click.get_current_context().info_name or "check"
    repeated = (*repeated_options(without=("shard", "jobs", "only")), *flags)
    results: list[SuiteResult] = []
    for task in tasks:
        result = _run(task, overrides)
        result.command = (name, task.word, *repeated)
        results.append(result)
        reports.terminal.chapter(suite_chapter(result, is_alone=len(tasks) == 1))
        if result.interrupted:
            break
    document = suites_document(results)
    reports.terminal.ending(document)
    reports.write(document, lambda: results_data(results), results)
    return EXIT_CODES[overall(results)]


def _run(task: Task, overrides: Overrides) -> SuiteResult:
    _log.debug("checking %r against %s", task.suite, task.trace or "its spec")
    with closing(ProgressLine(task.word)) as progress:
        options = overrides.apply(Options(progress=progress))
        if task.trace:
            from tlaconform.revisions.replaying import check_trace

            result = check_trace(task.suite, task.trace, options)
        elif task.suite.logs:
            from tlaconform.validation.logs import check_logs

            result = check_logs(task.suite, options)
        else:
            result = check_suite(task.suite, options)
    enforce_strict(result, options.only)
    return result
