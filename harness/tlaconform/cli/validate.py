"""`tlaconform validate`: decide whether the spec allows a logged run of the code."""

from __future__ import annotations

from pathlib import Path

import click

from tlaconform.checking.results import EXIT_CODES
from tlaconform.cli.options import PATH, with_options
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.project.options import MachineOptions, TlcOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, suite_of_options
from tlaconform.project.settings import Settings
from tlaconform.report.console import say
from tlaconform.report.validation import validation_data, validation_text
from tlaconform.validation.logs import validate_log


@click.command()
@click.argument("log", type=PATH)
@click.argument("spec", type=PATH)
@with_reports("json", "junit", "html", error_json=validation_data, inputs=["log", "spec"])
@with_options(MachineOptions, "none", TlcOptions)
def command(log: Path, spec: Path, overrides: Overrides, reports: Reports) -> int:
    """Decide whether SPEC allows the run of the code that LOG records.

    LOG has one JSON object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}.
    The arguments, and all or part of the state, may be left out.
    """
    suite = suite_of_options(spec.stem, spec, overrides)
    require_modules_used([suite], overrides)
    result = validate_log(log, overrides.apply(Settings(spec=spec)), none=suite.none)
    say(validation_text(result))
    reports.write(result, lambda: validation_data(result))
    return EXIT_CODES[result.verdict]
