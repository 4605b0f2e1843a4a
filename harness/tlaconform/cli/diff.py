"""`tlaconform diff`: say what a revision of a module changed."""

from __future__ import annotations

from typing import Any

import click

from tlaconform.cli.options import html_option, json_option, keep_reports_off, model_options
from tlaconform.cli.reports import write_pages
from tlaconform.errors import TlaconformError
from tlaconform.files import write_json
from tlaconform.project.selection import overridden
from tlaconform.report.console import say
from tlaconform.report.data import error_data
from tlaconform.report.revisions import diff_text
from tlaconform.report.revisions_json import FORMAT, diff_data
from tlaconform.revisions.diff import diff_modules


@click.command("diff")
@click.argument("old")
@click.argument("new")
@json_option
@html_option
@model_options
def command(old: str, new: str, **given: Any) -> int:
    """Say what changed between two revisions of a module, and whether it behaves differently.

    OLD and NEW are each a module, a saved definition page, or REV:PATH in git. TLC runs both in
    every suite that covers the module, or else with --config or --cases.

    The exit code is 0 for no change, 1 for a change, and 2 if something could not run.
    """
    keep_reports_off([old, new], given)
    json_file = given["json_file"]
    try:
        diff = diff_modules(old, new, lambda settings: overridden(settings, given))
    except TlaconformError as error:
        if json_file:  # so that none is left over from an earlier run
            write_json(
                json_file, {"format": FORMAT, "behaviour": "unknown", "errors": [error_data(error)]}
            )
        write_pages(error, given)
        raise
    say(diff_text(diff))
    if json_file:
        write_json(json_file, diff_data(diff))
    write_pages(diff, given)
    return diff.exit_code
