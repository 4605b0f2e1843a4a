"""`tlaconform regress`: check every suite against the changes since a git revision."""

from __future__ import annotations

from contextlib import closing
from typing import Any

import click

from tlaconform.checking.check import Options
from tlaconform.checking.results import EXIT_CODES, overall
from tlaconform.cli.options import report_options, tlc_options
from tlaconform.cli.reports import annotate, write_pages, write_reports, write_tests
from tlaconform.errors import TlaconformError
from tlaconform.files import write_json
from tlaconform.project.selection import overridden, require_modules_used, selected_suites
from tlaconform.project.suite import load_suites
from tlaconform.report.console import ProgressLine, say
from tlaconform.report.revisions import regression_text
from tlaconform.report.revisions_json import regression_data
from tlaconform.report.terminal import print_results
from tlaconform.revisions.regress import regress


@click.command("regress")
@click.argument("base")
@click.argument("names", nargs=-1, metavar="[SUITE]...")
@report_options
@tlc_options
def command(base: str, names: tuple[str, ...], **given: Any) -> int:
    """Compare every suite with the git revision BASE, then check the code against the new one.

    Failures that the revision caused come first. The exit code is that of `check`.
    """
    try:
        suites = load_suites(names)
        require_modules_used(selected_suites(names, given), given)
        with closing(ProgressLine("regress")) as progress:
            options = Options(timeout=given["timeout"], progress=progress)
            regression = regress(base, suites, lambda each: overridden(each, given), options)
    except TlaconformError as error:
        write_reports([], given, [error])
        raise
    paths = {"--module": given["modules"], "--library": given["libraries"], "--jar": [given["jar"]]}
    repeated = [str(w) for flag, files in paths.items() for f in files if f for w in (flag, f)]
    for result in regression.results:
        result.command = ("check", result.name, *repeated)
    say(regression_text(regression) + "\n")
    print_results(regression.results)
    annotate(regression.results)
    if given["json_file"]:
        write_json(given["json_file"], regression_data(regression))
    write_pages(regression, given)
    write_tests(regression.results, given)
    return EXIT_CODES[overall(regression.results)]
