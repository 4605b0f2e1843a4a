"""`tlaconform diff`: say what a revision of a module changed."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import model_options, overridden
from tlaconform.cli.reports import html_option, write_pages
from tlaconform.cli.running import json_option, write_json
from tlaconform.errors import TlaconformError
from tlaconform.report.console import Console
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
def command(old: str, new: str, json_file: Path | None, **given: Any) -> int:
    """Say what changed between two revisions of a module, and whether it behaves differently.

    OLD and NEW are each a module, a saved definition page, or REV:PATH in git. TLC runs both in
    every suite that covers the module, or else with --config or --cases.

    The exit code is 0 for no change, 1 for a change, and 2 if something could not run.
    """
    try:
        diff = diff_modules(old, new, lambda settings: overridden(settings, given))
    except TlaconformError as error:
        if json_file:  # so that none is left over from an earlier run
            write_json(
                json_file, {"format": FORMAT, "behaviour": "unknown", "errors": [error_data(error)]}
            )
        write_pages(error, given)
        raise
    Console().line(diff_text(diff), wrap=False)
    if json_file:
        write_json(json_file, diff_data(diff))
    write_pages(diff, given)
    return diff.exit_code
