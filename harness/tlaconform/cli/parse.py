"""`tlaconform parse`: check the syntax of modules and configs, and list what they define."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.cli import ERROR
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.errors import ParseError, TlaconformError
from tlaconform.project.inputs import search_with
from tlaconform.report.console import complain, say
from tlaconform.report.surveys import listing, surveys_data
from tlaconform.syntax.survey import survey
from tlaconform.tlc.locate import find_tlc

_PATH = click.Path(path_type=Path, readable=False)


def _error_json(error: TlaconformError) -> object:
    from tlaconform.report.data import error_data

    return surveys_data([]) | {"errors": [error_data(error)]}


@click.command("parse")
@click.argument("files", nargs=-1, required=True, type=_PATH)
@click.option(
    "--library",
    "libraries",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR_OR_JAR",
    help="Also look for imported modules here.",
)
@click.option("--jar", type=_PATH, metavar="FILE", help="Take the standard modules of this TLC.")
@with_reports("json", error_json=_error_json)
def command(
    files: tuple[Path, ...], libraries: tuple[Path, ...], jar: Path | None, reports: Reports
) -> int:
    """Check the syntax of modules, configs or definition pages, and list the definitions.

    Exits with 1 on a syntax error. A missing import, an unknown name or a file that is not named
    after its module is a warning. Java is not needed.
    """
    search = search_with(find_tlc(jar), libraries)
    results = []
    for path in files:
        results.append(result := survey(path, search))
        if result.error:
            complain(f"error: {result.error}")
        else:
            say("\n".join(listing(result)))
        for warning in result.warnings:
            complain(f"warning: {warning}")
    reports.write(None, lambda: surveys_data(results))
    errors = [result.error for result in results if result.error]
    if len(files) > 1:
        say(f"{len(files) - len(errors)} of {len(files)} files are valid")
    if any(isinstance(error, ParseError) for error in errors):
        return 1
    return ERROR if errors else 0
