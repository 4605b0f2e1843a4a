"""`tlaconform validate`: decide whether the spec allows a logged run of the code."""

from __future__ import annotations

from contextlib import closing

import click

from tlaconform.checking.results import EXIT_CODES
from tlaconform.cli.options import with_options
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.project.options import ValidateOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, suite_of_logs
from tlaconform.report.console import ProgressLine
from tlaconform.report.content.logs import logs_document
from tlaconform.report.validation_json import validation_data
from tlaconform.validation.logs import validate_suite


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="LOG... SPEC.tla | [LOG...] SUITE")
@with_reports("json", "junit", "html", error_json=validation_data)
@with_options(ValidateOptions)
def command(words: tuple[str, ...], overrides: Overrides, reports: Reports) -> int:
    """Decide whether some order of the lines of the logs is a behaviour of the spec.

    A log has one JSON object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}.
    The arguments, and all or part of the state, may be left out. A line may have a "result", and
    a "start" and an "end", a "time" or a vector "clock". The config's invariants and safety
    properties must hold. A search that runs out of time or bounds is undecided, and exits with 2.
    """
    suite = suite_of_logs(words, overrides)
    require_modules_used([suite], overrides)
    with closing(ProgressLine("validate")) as progress:
        result = validate_suite(suite, progress)
    document = logs_document(result)
    reports.terminal.document(document)
    reports.write(document, lambda: validation_data(result))
    return EXIT_CODES[result.verdict]
