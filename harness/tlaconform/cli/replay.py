"""`tlaconform replay`: compare Python code with recorded traces."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.cli.options import PATH, with_options
from tlaconform.cli.reports import ALL_REPORTS, Reports, with_reports
from tlaconform.cli.running import Task, run_and_report
from tlaconform.project.options import ReplayOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, suite_of_options
from tlaconform.report.data import failure_data
from tlaconform.revisions.replaying import trace_files


@click.command("replay")
@click.argument("traces", nargs=-1, required=True, type=PATH, metavar="TRACE...")
@click.option("--spec", type=PATH, help="Have TLC recover the actions and arguments from this.")
@with_reports(*ALL_REPORTS, error_json=failure_data)
@with_options("impl", ReplayOptions)
def command(
    traces: tuple[Path, ...], spec: Path | None, overrides: Overrides, reports: Reports
) -> int:
    """Compare Python code with recorded traces, without Java.

    A TRACE is a file that `trace` wrote, ITF, or TLC's counterexample, dot dump or simulation
    file. A folder stands for the files in it.
    """
    if "impl" not in overrides.values:
        raise click.UsageError("name the code with --impl, or use `check --recorded` for suites")
    if "config" in overrides.values and not spec:
        raise click.UsageError("--config needs --spec")
    files = trace_files(traces)
    tasks = [Task(str(file), suite_of_options(str(file), spec, overrides), file) for file in files]
    if spec:
        require_modules_used([tasks[0].suite], overrides)
    return run_and_report(tasks, overrides, reports)
