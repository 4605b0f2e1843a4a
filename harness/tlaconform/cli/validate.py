"""`tlaconform validate`"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import PATH, config_option, overridden, tlc_options
from tlaconform.cli.reports import html_option, junit_option, write_pages
from tlaconform.errors import TlaconformError
from tlaconform.explore.settings import Settings
from tlaconform.files import write_atomically
from tlaconform.report.console import Console


@click.command()
@click.argument("log", type=PATH)
@click.argument("spec", type=PATH)
@config_option
@click.option("--none", metavar="VALUE", help="The TLA+ value that null stands for.")
@click.option("--json", "json_file", type=PATH, help="Write the result as JSON to this file.")
@junit_option
@html_option
@tlc_options
def command(log: Path, spec: Path, none: str | None, json_file: Path | None, **given: Any) -> int:
    """Decide whether SPEC allows the run of the code that LOG records.

    LOG has one JSON object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}.
    The arguments, and all or part of the state, may be left out.
    """
    from tlaconform.explore.validate import Validation, validate_log
    from tlaconform.replay.results import EXIT_CODES
    from tlaconform.report.validation import validation_json, validation_text

    def store(result: Validation | TlaconformError) -> None:
        if json_file:
            write_atomically(json_file, json.dumps(validation_json(result), indent=2) + "\n")
        write_pages(result, given)

    for flag, file in ("--json", json_file), ("--junit", given["junit"]), ("--html", given["html"]):
        if file and file.resolve() in (log.resolve(), spec.resolve()):
            raise click.UsageError(f"{flag} would overwrite {file}")
    try:
        result = validate_log(log, overridden(Settings(spec=spec), given), none=none)
    except TlaconformError as error:
        store(error)
        raise
    Console().line(validation_text(result), wrap=False)
    store(result)
    return EXIT_CODES[result.verdict]
