"""`tlaconform mutate`."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tlaconform.cli import INTERRUPTED, options
from tlaconform.files import write_atomically
from tlaconform.replay.suite import find_project
from tlaconform.report.text import printable

if TYPE_CHECKING:
    from tlaconform.mutation.run import Progress

_EXIT_CODES = {"caught": 0, "survived": 1, "error": 2}
_MOST_JOBS = 4
_SECONDS_BETWEEN_LINES = 10


@click.command()
@click.argument("words", nargs=-1, metavar="[SUITE... | SPEC.tla]")
@click.option("--impl", metavar="TARGET", help="The driver or the module to compare with SPEC.")
@click.option("--ignore", multiple=True, metavar="PATH", help="A path that is not compared.")
@click.option("--none", metavar="VALUE", help="The spec's value that None stands for.")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    help="Mutate only this module, definition or mutant. `*` matches any text.",
)
@click.option("--json", "json_file", type=options.PATH, help="Write every mutant's result here.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Run N TLCs at once.  [default: one for each core, up to {_MOST_JOBS}]",
)
@options.model_options
def command(
    words: tuple[str, ...],
    only: tuple[str, ...],
    json_file: Path | None,
    jobs: int | None,
    **given: Any,
) -> int:
    """Make small changes to the spec, and report those that the suites fail to notice.

    The exit code is 0 if no mutant survives, 1 if some do, and 2 if it could not run.
    """
    from tlaconform.mutation.marks import FILE_NAME
    from tlaconform.mutation.run import mutate
    from tlaconform.report.mutation import mutation_json, mutation_text

    suites = options.selected_suites(words, given)
    if not all(suite.impl for suite in suites):
        raise click.UsageError("name the code with --impl TARGET: it is what catches a mutant")
    project = find_project()
    line = _ProgressLine()
    try:
        result = mutate(
            suites,
            (project.parent if project else Path()) / FILE_NAME,
            only=only,
            all_suites=not words,
            jobs=jobs or min(os.cpu_count() or 1, _MOST_JOBS),
            progress=line.show,
        )
    finally:
        line.clear()
    click.echo(mutation_text(result))
    if json_file:
        write_atomically(json_file, mutation_json(result))
    return INTERRUPTED if result.interrupted else _EXIT_CODES[result.verdict]


class _ProgressLine:
    """One line that is rewritten on a terminal; elsewhere, a plain line now and then."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._width = 0
        self._shown_at = 0.0

    def show(self, progress: Progress) -> None:
        suite, done, total, caught = progress
        state = f"{done:,} of {total:,} mutants tried, {caught:,} caught"
        text = printable(f"{suite}: {state if total else 'checking the spec as it is'}")
        if self._on_terminal:
            click.echo(f"\r{text.ljust(self._width)}", err=True, nl=False)
            self._width = len(text)
        elif done in (0, total) or time.monotonic() > self._shown_at + _SECONDS_BETWEEN_LINES:
            click.echo(text, err=True)
            self._shown_at = time.monotonic()

    def clear(self) -> None:
        if self._width:
            click.echo(f"\r{' ' * (self._width + len('^C'))}\r", err=True, nl=False)
