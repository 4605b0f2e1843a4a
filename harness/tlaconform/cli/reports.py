"""Writing the reports that several commands share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically, write_json
from tlaconform.report.annotations import github_annotations
from tlaconform.report.console import say
from tlaconform.report.data import results_data


def write_reports(
    results: Sequence[SuiteResult], given: dict[str, Any], errors: Sequence[TlaconformError] = ()
) -> None:
    """`errors` are those that kept any suite from starting."""
    annotate(results, errors)
    if given.get("json_file"):
        write_json(given["json_file"], results_data(results, errors))
    write_pages(errors[0] if errors else list(results), given)
    write_tests(results, given)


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
            say(f"Wrote {path}")


def annotate(results: Sequence[SuiteResult], errors: Sequence[TlaconformError] = ()) -> None:
    for line in github_annotations(results, errors):
        click.echo(line)  # not through `Console`, which would disarm it
