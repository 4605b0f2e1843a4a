"""`tlaconform check`: compare Python code with what TLC makes of a spec."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from tlaconform.checking.check import Options, check_suite
from tlaconform.checking.results import SuiteResult
from tlaconform.cli.options import code_options, model_options, report_options
from tlaconform.cli.running import Task, run_and_report
from tlaconform.errors import TlaconformError
from tlaconform.project.selection import is_spec, require_modules_used, selected_suites
from tlaconform.project.suite import Suite


@click.command("check")
@click.argument("words", nargs=-1, metavar="[SUITE... | SPEC.tla]")
@code_options
@model_options
@click.option("--recorded", is_flag=True, help="Replay the suites' traces, without Java.")
@click.option("--watch", is_flag=True, help="Run again whenever a spec or the code is saved.")
@report_options
def command(words: tuple[str, ...], watch: bool, **given: Any) -> int:
    """Compare Python code with what TLC makes of a spec.

    Without arguments it runs every suite of [tool.tlaconform] in pyproject.toml. With SPEC.tla and
    --impl it checks a state machine, or with --cases as well the spec's operators.
    """
    if any(map(is_spec, words)) and not given["impl"]:
        raise click.UsageError("name the code with --impl package.module:Name or file.py:Name")
    run = partial(run_and_report, partial(_tasks, words, given), given)
    if not watch:
        return run()
    if not given["jobs"]:
        raise click.UsageError("--watch needs a worker process, so it cannot go with --jobs 0")
    from tlaconform.cli.watch import watch as watch_saves

    return watch_saves(partial(selected_suites, words, given), run)


def _tasks(words: tuple[str, ...], given: dict[str, Any]) -> list[Task]:
    suites = selected_suites(words, given)
    if given["recorded"]:
        suites = [suite for suite in suites if suite.trace or words]
        if not suites or not all(suite.trace for suite in suites):
            name = next((suite.name for suite in suites if not suite.trace), "any suite")
            raise TlaconformError(
                f"there is no trace for {name}",
                fix='give the suite `trace = "FILE"`, and write it with `tlaconform trace SUITE`',
            )
    else:
        require_modules_used(suites, given)
    named = words[0] if any(map(is_spec, words)) else None
    return [(named or suite.name, _runner(suite, given["recorded"])) for suite in suites]


def _runner(suite: Suite, recorded: bool) -> Callable[[Options], SuiteResult]:
    if suite.trace and (recorded or suite.settings is None):
        from tlaconform.revisions.replaying import check_trace

        return partial(check_trace, suite, suite.trace)
    return partial(check_suite, suite)
