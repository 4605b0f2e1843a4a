"""`tlaconform validate`: decide whether the spec allows a logged run of the code."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import (
    PATH,
    action_option,
    config_option,
    html_option,
    json_option,
    junit_option,
    keep_reports_off,
    tlc_options,
)
from tlaconform.cli.reports import write_pages
from tlaconform.errors import TlaconformError
from tlaconform.files import write_json
from tlaconform.project.selection import overridden, require_modules_used
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.report.console import say


@click.command()
@click.argument("log", type=PATH)
@click.argument("spec", type=PATH)
@config_option
@action_option
@click.option("--none", metavar="VALUE", help="The TLA+ value that null stands for.")
@json_option
@junit_option
@html_option
@tlc_options
def command(log: Path, spec: Path, none: str | None, **given: Any) -> int:
    """Decide whether SPEC allows the run of the code that LOG records.

    LOG has one JSON object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}.
    The arguments, and all or part of the state, may be left out.
    """
    from tlaconform.checking.results import EXIT_CODES
    from tlaconform.report.validation import validation_data, validation_text
    from tlaconform.validation.logs import Validation, validate_log

    def store(result: Validation | TlaconformError) -> None:
        if given["json_file"]:
            write_json(given["json_file"], validation_data(result))
        write_pages(result, given)

    keep_reports_off([log, spec], given)
    settings = overridden(Settings(spec=spec), given)
    try:
        require_modules_used([Suite(name=spec.stem, settings=settings, impl="")], given)
        result = validate_log(log, settings, none=none)
    except TlaconformError as error:
        store(error)
        raise
    say(validation_text(result))
    store(result)
    return EXIT_CODES[result.verdict]
