"""`tlaconform diff`: say what a revision of a module changed."""

from __future__ import annotations

import click

from tlaconform.cli.options import with_options
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.errors import TlaconformError
from tlaconform.project.options import ModelOptions
from tlaconform.project.overrides import Overrides
from tlaconform.report.content.revisions import diff_document
from tlaconform.report.data import error_data
from tlaconform.report.revisions_json import FORMAT, diff_data
from tlaconform.revisions.diff import diff_modules


def _error_json(error: TlaconformError) -> object:
    return {"format": FORMAT, "behaviour": "unknown", "errors": [error_data(error)]}


@click.command("diff")
@click.argument("old")
@click.argument("new")
@with_reports("json", "html", error_json=_error_json)
@with_options(ModelOptions)
def command(old: str, new: str, overrides: Overrides, reports: Reports) -> int:
    """Say what changed between two revisions of a module, and whether it behaves differently.

    OLD and NEW are each a module, a saved definition page, or REV:PATH in git. TLC runs both in
    every suite that covers the module, or else with --config or --cases. For a changed operator
    that no case reaches, it searches generated cases for a witness.

    The exit code is 0 for no change, 1 for a change, and 2 if something could not run.
    """
    diff = diff_modules(old, new, overrides.apply)
    document = diff_document(diff)
    reports.terminal.document(document)
    reports.write(document, lambda: diff_data(diff))
    return diff.exit_code
