"""The options that name reports, and writing those that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from tlaconform.cli.options import PATH
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically
from tlaconform.replay.results import SuiteResult
from tlaconform.report.annotations import github_annotations
from tlaconform.report.console import Console

_F = TypeVar("_F", bound=Callable[..., Any])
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


def _file_option(*names: str, help: str) -> Callable[[_F], _F]:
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


def write_tests(results: Sequence[SuiteResult], given: Mapping[str, Any]) -> None:
    if given.get("repro"):
        from tlaconform.report.repro.files import write_repros

        for path in write_repros(given["repro"], results):
            Console().line(f"Wrote {path}", wrap=False)


def annotate(results: Sequence[SuiteResult], errors: Sequence[TlaconformError] = ()) -> None:
    for line in github_annotations(results, errors):
        click.echo(line)
