"""`tlaconform mutate`: find changes to the spec that the suites fail to notice."""

from __future__ import annotations

import multiprocessing
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tlaconform.cli import INTERRUPTED
from tlaconform.cli.options import with_options
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.errors import TlaconformError
from tlaconform.mutation.results import MutationResult
from tlaconform.project.options import BindingOptions, ModelOptions, StepOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, selected_suites, suites_with_code
from tlaconform.project.suite import find_project
from tlaconform.report.console import Console, ProgressLine
from tlaconform.report.text import counted

if TYPE_CHECKING:
    from tlaconform.mutation.run import Progress

_START_METHOD = "TLACONFORM_START_METHOD"
_EXIT_CODES = {"caught": 0, "survived": 1, "error": 2}
_MOST_JOBS = 4


def _error_json(error: TlaconformError) -> object:
    from tlaconform.report.mutation_json import mutation_data

    return mutation_data(MutationResult(suites=(), error=error))


@click.command("mutate")
@click.argument("words", nargs=-1, metavar="[SUITE... | SPEC.tla]")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME",
    help="Mutate only this module, definition or mutant. `*` matches any text.",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Run N TLCs at once.  [default: one for each core, up to {_MOST_JOBS}]",
)
@with_reports("json", "junit", "html", error_json=_error_json)
@with_options("impl", BindingOptions, StepOptions, ModelOptions)
def command(
    words: tuple[str, ...],
    only: tuple[str, ...],
    jobs: int | None,
    overrides: Overrides,
    reports: Reports,
) -> int:
    """Make small changes to the spec, and report those that the suites fail to notice.

    The exit code is 0 if no mutant survives, 1 if some do, and 2 if it could not run.
    """
    from tlaconform.mutation.marks import FILE_NAME
    from tlaconform.mutation.run import mutate
    from tlaconform.report.content.mutation import mutation_document
    from tlaconform.report.mutation_json import mutation_data

    _start_workers_quickly()
    project = find_project()
    suites = suites_with_code(selected_suites(words, overrides), are_named=bool(words))
    if not all(suite.impl for suite in suites):
        raise click.UsageError("name the code with --impl TARGET: it is what catches a mutant")
    require_modules_used(suites, overrides)
    with closing(_Progress()) as progress:
        result = mutate(
            suites,
            (project.parent if project else Path()) / FILE_NAME,
            only=only,
            all_suites=not words,
            jobs=jobs or min(os.cpu_count() or 1, _MOST_JOBS),
            progress=progress.show,
        )
    document = mutation_document(result)
    reports.terminal.document(document)
    reports.write(document, lambda: mutation_data(result))
    return INTERRUPTED if result.interrupted else _EXIT_CODES[result.verdict]


def _start_workers_quickly() -> None:
    """Each mutant gets a new worker. This process has threads, so a clean one forks for it."""
    if sys.platform == "linux" and _START_METHOD not in os.environ:
        os.environ[_START_METHOD] = "forkserver"
        click.get_current_context().call_on_close(lambda: os.environ.pop(_START_METHOD))
        multiprocessing.set_forkserver_preload(["tlaconform.checking.workers", __name__])


class _Progress:
    """Announces each stage, and counts the mutants in it."""

    def __init__(self) -> None:
        self._line = ProgressLine("")

    def show(self, progress: Progress) -> None:
        suite, done, total = progress
        if not done:
            self.close()
            stage = f"{counted(total, 'mutant')} to try" if total else "checking the spec as it is"
            Console(sys.stderr).line(f"{suite}: {stage}")
            self._line = ProgressLine(suite)
        self._line("mutants tried", done, total)

    def close(self) -> None:
        self._line.close()
