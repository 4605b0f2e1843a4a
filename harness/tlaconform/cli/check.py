"""`tlaconform check`: compare Python code with what TLC makes of a spec."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import click

from tlaconform.cli.options import with_options
from tlaconform.cli.reports import ALL_REPORTS, Reports, with_reports
from tlaconform.cli.running import Task, run_and_report
from tlaconform.errors import TlaconformError
from tlaconform.project.options import CheckOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import is_spec, require_modules_used, selected_suites
from tlaconform.project.suite import Suite
from tlaconform.report.data import failure_data


@click.command("check")
@click.argument("words", nargs=-1, metavar="[SUITE... | SPEC.tla]")
@click.option("--recorded", is_flag=True, help="Replay the suites' traces, without Java.")
@click.option("--watch", is_flag=True, help="Run again whenever a spec or the code is saved.")
@with_reports(*ALL_REPORTS, error_json=failure_data)
@with_options("impl", CheckOptions)
def command(
    words: tuple[str, ...], recorded: bool, watch: bool, overrides: Overrides, reports: Reports
) -> int:
    """Compare Python code with what TLC makes of a spec.

    Without arguments it runs every suite of [tool.tlaconform] in pyproject.toml. With SPEC.tla and
    --impl it checks a state machine, or with --cases as well the spec's operators.
    """
    if any(map(is_spec, words)) and "impl" not in overrides.values:
        raise click.UsageError("name the code with --impl package.module:Name or file.py:Name")

    def run() -> int:
        flags = ["--recorded"] if recorded else []
        return run_and_report([*_tasks(words, recorded, overrides)], overrides, reports, *flags)

    if not watch:
        return run()
    if overrides.values.get("jobs") == 0:
        raise click.UsageError("--watch needs a worker process, so it cannot go with --jobs 0")
    from tlaconform.cli.watch import watch as watch_saves

    return watch_saves(partial(selected_suites, words, overrides), reports.on_error()(run))


def _tasks(words: tuple[str, ...], recorded: bool, overrides: Overrides) -> Iterator[Task]:
    suites = selected_suites(words, overrides)
    if recorded:
        suites = [suite for suite in suites if suite.trace or words]
        _require_traces(suites)
    else:
        require_modules_used(suites, overrides)
    for suite in suites:
        word = words[0] if any(map(is_spec, words)) else suite.name
        yield Task(word, suite, suite.trace if recorded or not suite.settings else None)


def _require_traces(suites: list[Suite]) -> None:
    untraced = [suite.name for suite in suites if not suite.trace]
    if untraced or not suites:
        raise TlaconformError(
            f"there is no trace for {untraced[0] if untraced else 'any suite'}",
            fix='give the suite `trace = "FILE"`, and write it with `tlaconform trace SUITE`',
        )
