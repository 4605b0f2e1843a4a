"""The options that name reports, and writing the HTML and JUnit ones for any command."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import PATH
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically

_SOURCES = (".tla", ".cfg", ".py", ".toml")
_FILES = ("json_file", "junit", "html")


def _report_file(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """In `check --html Spec.tla` the name of the report was forgotten."""
    if path and path.suffix.lower() in _SOURCES:
        raise click.BadParameter(f"{path} is named like a source file; name the report to write")
    if path and path.is_dir():
        raise click.BadParameter(f"{path} is a folder; name the file to write")
    taken = (ctx.params.get(name) for name in _FILES)
    if path and any(isinstance(each, Path) and each.resolve() == path.resolve() for each in taken):
        raise click.BadParameter(f"another report is written to {path}")
    return path


def _file_option(*names: str, help: str) -> Any:
    return click.option(*names, type=PATH, metavar="FILE", callback=_report_file, help=help)


json_option = _file_option("--json", "json_file", help="Write the results here as JSON.")
junit_option = _file_option("--junit", help="Write them here as JUnit XML.")
html_option = _file_option("--html", help="Write them here as one self-contained page.")
repro_option = click.option(
    "--repro",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each mismatch here as a pytest test that needs no Java.",
)


def write_pages(subject: object, given: Mapping[str, Any]) -> None:
    """`subject` is a command's result, or the error that kept it from having one."""
    if given.get("junit"):
        from tlaconform.report.junit import junit_xml

        write_atomically(given["junit"], junit_xml(subject))
    if given.get("html"):
        from tlaconform.report.html.pages import page

        write_atomically(given["html"], page(subject))


@contextmanager
def errors_reported(given: Mapping[str, Any]) -> Iterator[None]:
    """So that no page is left over from an earlier run."""
    try:
        yield
    except TlaconformError as error:
        write_pages(error, given)
        raise
