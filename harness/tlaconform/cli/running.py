"""What `check` and `replay` share: running suites in turn, and reporting on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

import click

from tlaconform.checking.check import Options
from tlaconform.checking.results import EXIT_CODES, SuiteResult, overall
from tlaconform.cli.reports import write_reports
from tlaconform.errors import TlaconformError
from tlaconform.report.console import Console, ProgressLine, complain
from tlaconform.report.terminal import print_result, print_total

Task = tuple[str, Callable[[Options], SuiteResult]]
"""The argument that names a suite on the command line, and what runs it."""
_NOT_REPEATED = {"json_file", "junit", "html", "repro", "watch", "shard", "jobs", "only"}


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
        complain(f"error: {error}")
        return code or EXIT_CODES["error"]
    return code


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
