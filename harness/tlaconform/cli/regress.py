"""`tlaconform regress`: check every suite against the changes since a git revision."""

from __future__ import annotations

from contextlib import closing

import click

from tlaconform.checking.check import Options
from tlaconform.checking.results import EXIT_CODES, overall
from tlaconform.cli.options import repeated_options, with_options
from tlaconform.cli.reports import ALL_REPORTS, Reports, with_reports
from tlaconform.project.options import TlcOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, selected_suites
from tlaconform.project.suite import load_suites
from tlaconform.report.console import ProgressLine
from tlaconform.report.content.revisions import regression_document
from tlaconform.report.data import failure_data
from tlaconform.report.revisions_json import regression_data
from tlaconform.report.strict import enforce_strict
from tlaconform.revisions.regress import regress


@click.command("regress")
@click.argument("base")
@click.argument("names", nargs=-1, metavar="[SUITE]...")
@with_reports(*ALL_REPORTS, error_json=failure_data)
@with_options(TlcOptions)
def command(base: str, names: tuple[str, ...], overrides: Overrides, reports: Reports) -> int:
    """Compare every suite with the git revision BASE, then check the code against the new one.

    Failures that the revision caused come first. The exit code is that of `check`.
    """
    suites = load_suites(names)
    require_modules_used(selected_suites(names, overrides), overrides)
    with closing(ProgressLine("regress")) as progress:
        options = overrides.apply(Options(progress=progress))
        regression = regress(base, suites, overrides.apply, options)
    for result in regression.results:
        result.command = ("check", result.name, *repeated_options())
        enforce_strict(result)
    document = regression_document(regression)
    reports.terminal.document(document)
    reports.write(document, lambda: regression_data(regression), regression.results)
    return EXIT_CODES[overall(regression.results)]
