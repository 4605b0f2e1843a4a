"""What `check` and `replay` share: their options, running suites in turn, and the reports."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from tlaconform.cli.options import together
from tlaconform.cli.reports import (
    annotate,
    html_option,
    junit_option,
    repro_option,
    write_pages,
    write_tests,
)
from tlaconform.cli.reports import json_option as json_option
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically
from tlaconform.replay.check import Options
from tlaconform.replay.results import EXIT_CODES, SuiteResult, overall
from tlaconform.report.console import Console, ProgressLine
from tlaconform.report.data import results_data
from tlaconform.report.terminal import print_result, print_total

Task = tuple[str, Callable[[Options], SuiteResult]]
"""The argument that names a suite on the command line, and what runs it."""
_NOT_REPEATED = {"json_file", "junit", "html", "repro", "watch", "shard", "jobs", "only"}


def _shard(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text or "")
    if text is not None and not (found and 1 <= int(found[1]) <= int(found[2])):
        raise click.BadParameter("write I/N with I from 1 to N, as in 1/4")
    return (int(found[1]), int(found[2])) if found else None


code_options = together(
    click.option(
        "--impl", metavar="TARGET", help="The code: package.module[:Name] or file.py[:Name]."
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="PATH",
        help="Do not compare this, as in messages[*].log.",
    ),
    click.option("--none", metavar="NAME", help="The value that None stands for."),
    click.option(
        "--walks",
        type=click.IntRange(min=0),
        metavar="N",
        help="How many random whole paths to walk.  [default: 10 to 50]",
    ),
    click.option(
        "--only", metavar="NAME", help="Check one action or operator, or repeat one mismatch."
    ),
    click.option(
        "--jobs",
        type=click.IntRange(min=0),
        default=1,
        metavar="N",
        help="Processes that run the code; 0 runs it in this one.  [default: 1]",
    ),
    click.option("--shard", callback=_shard, metavar="I/N", help="Check the I-th of N parts."),
)
report_options = together(json_option, junit_option, html_option, repro_option)


def run_and_report(tasks: Callable[[], Iterable[Task]], given: dict[str, Any]) -> int:
    """The reports are written whatever happens, so that none is left over from an earlier run."""
    results: list[SuiteResult] = []
    try:
        for word, task in tasks():
            if results:
                Console().line()
            with closing(ProgressLine(word)) as progress:
                keys = {key: given[key] for key in ("jobs", "shard", "only", "timeout")}
                result = task(Options(**keys, progress=progress))
            result.command = _command(word)
            results.append(result)
            print_result(result)
            if result.interrupted:
                break
    except TlaconformError as error:
        write_reports([], given, [error])
        raise
    print_total(results)
    code = EXIT_CODES[overall(results)]
    try:
        write_reports(results, given)
    except TlaconformError as error:  # a disagreement stays one
        Console(sys.stderr).line(f"error: {error}", wrap=False)
        return code or EXIT_CODES["error"]
    return code


def write_reports(
    results: Sequence[SuiteResult], given: dict[str, Any], errors: Sequence[TlaconformError] = ()
) -> None:
    """`errors` are those that kept any suite from starting."""
    annotate(results, errors)
    if given.get("json_file"):
        write_json(given["json_file"], results_data(results, errors))
    write_pages(errors[0] if errors else list(results), given)
    write_tests(results, given)


def write_json(path: Path, data: object) -> None:
    write_atomically(path, json.dumps(data, indent=2) + "\n")


def _command(word: str) -> tuple[str, ...]:
    """The command at hand, for one suite and without what only shapes the run or its reports."""
    context = click.get_current_context()
    words = [context.info_name or "check", word]
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if isinstance(option, click.Option) and option.name not in _NOT_REPEATED:
            if option.is_flag:
                words += option.opts[:1] if value else []
            elif value is not None:
                for each in value if option.multiple else [value]:
                    words += [option.opts[0], f"{each:g}" if isinstance(each, float) else str(each)]
    return tuple(words)
