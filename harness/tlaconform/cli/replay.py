"""`tlaconform replay`: compare Python code with recorded traces."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import (
    PATH,
    action_option,
    code_options,
    config_option,
    keep_reports_off,
    report_options,
    tlc_options,
)
from tlaconform.cli.running import Task, run_and_report
from tlaconform.project.selection import bound, overridden, require_modules_used
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.revisions.replaying import check_trace, trace_files


@click.command("replay")
@click.argument("traces", nargs=-1, required=True, type=PATH, metavar="TRACE...")
@code_options
@click.option("--spec", type=PATH, help="Have TLC recover the actions and arguments from this.")
@config_option
@action_option
@click.option("--seed", type=int, metavar="S", help="The seed of the walks.  [default: 0]")
@tlc_options
@report_options
def command(traces: tuple[Path, ...], spec: Path | None, **given: Any) -> int:
    """Compare Python code with recorded traces, without Java.

    A TRACE is a file that `trace` wrote, ITF, or TLC's counterexample, dot dump or simulation
    file. A folder stands for the files in it.
    """
    if not given["impl"]:
        raise click.UsageError("name the code with --impl, or use `check --recorded` for suites")
    if given["config"] and not spec:
        raise click.UsageError("--config needs --spec")
    keep_reports_off(traces, given)
    settings = overridden(Settings(spec=spec), given) if spec else None

    def tasks() -> list[Task]:
        files = trace_files(traces)
        suites = [Suite(name=str(file), settings=settings, impl="") for file in files]
        if spec:
            require_modules_used(suites[:1], given)
        pairs = zip(files, suites, strict=True)
        return [(s.name, partial(check_trace, bound(s, given), file)) for file, s in pairs]

    return run_and_report(tasks, given)
