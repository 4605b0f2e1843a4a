"""`tlaconform diff`: say what a revision of a module changed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import PATH, model_options, overridden
from tlaconform.files import write_atomically
from tlaconform.report.revisions import diff_text
from tlaconform.report.revisions_json import diff_data
from tlaconform.revisions.diff import diff_modules


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--json", "json_file", type=PATH, help="Write the findings to this file as JSON.")
@model_options
def command(old: str, new: str, json_file: Path | None, **given: Any) -> int:
    """Say what changed between two revisions of a module, and whether it behaves differently.

    OLD and NEW are each a module, a saved definition page, or REV:PATH in git. TLC runs both in
    every suite that covers the module, or else with --config or --cases.

    The exit code is 0 for no change, 1 for a change, and 2 if something could not run.
    """
    diff = diff_modules(old, new, lambda settings: overridden(settings, given))
    click.echo(diff_text(diff))
    if json_file:
        write_atomically(json_file, json.dumps(diff_data(diff), indent=2) + "\n")
    return diff.exit_code
