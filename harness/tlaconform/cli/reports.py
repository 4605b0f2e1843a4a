"""The options that ask for reports, and the one way in which every command writes them.

A format is imported only when it is used, so that `parse` and `lock` start quickly.
"""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tlaconform.cli import ERROR
from tlaconform.cli.options import PATH, Command
from tlaconform.errors import TlaconformError
from tlaconform.files import is_stream
from tlaconform.outputs import (
    HTML_REPORT,
    JSON_REPORT,
    JUNIT_REPORT,
    json_text,
    require_replaceable,
    write_output,
)
from tlaconform.report.console import complain, say
from tlaconform.report.verbose import is_verbose

if TYPE_CHECKING:
    from tlaconform.checking.results import SuiteResult
    from tlaconform.report.document import Document
    from tlaconform.report.terminal import Terminal

_HELP = {
    "json": "Write the results here as JSON.",
    "junit": "Write them here as JUnit XML.",
    "html": "Write them here as one self-contained page.",
    "repro": "Write each mismatch here as a pytest test that needs no Java.",
}
ALL_REPORTS = tuple(_HELP)
_FILE_KINDS = {"json": JSON_REPORT, "junit": JUNIT_REPORT, "html": HTML_REPORT}
_SOURCES = (".tla", ".cfg", ".py", ".toml")
_log = logging.getLogger(__name__)
full_option = click.option(
    "--full",
    is_flag=True,
    help="Print the whole report, as --verbose does, but no debug records.",
)


@dataclass
class Reports:
    """The reports that a command was asked for."""

    paths: dict[str, Path]
    """Where each goes, by the name of its option."""
    error_json: Callable[[TlaconformError], object]
    """Gives the command's JSON for an error that kept it from having a result."""
    full: bool
    """`--full` was given."""
    failed: bool = False
    """Some report could not be written."""

    @functools.cached_property
    def terminal(self) -> Terminal:
        from tlaconform.report.document import View
        from tlaconform.report.terminal import Terminal

        return Terminal(View.FULL if self.full or is_verbose() else View.BRIEF)

    def write(
        self,
        document: Document | None,
        json: Callable[[], object],
        results: Sequence[SuiteResult] = (),
    ) -> None:
        """Write all the files. A command that has only JSON needs no `document`.

        The `results` of its suites give the repro tests.
        """
        if document:
            from tlaconform.report.annotations import github_annotations

            for line in github_annotations(document):
                click.echo(line)  # not through `Console`, which would disarm it
        for kind, path in self.paths.items():
            _log.debug("writing --%s %s", kind, path)
            try:
                _write(kind, path, document, json, results)
            except TlaconformError as error:
                complain(f"error: {error}")
                self.failed = True

    @contextmanager
    def on_error(self) -> Iterator[None]:
        """Report an error too, so that no report is left over from an earlier run.

        A run that is killed can write nothing, so earlier reports are replaced before it begins.
        """
        unfinished = TlaconformError("the run has not finished", fix="wait, or run it again")
        for kind, path in self.paths.items():
            if path.is_file() and not is_stream(path):
                with suppress(TlaconformError):  # that comes up again at the end
                    document = _error_document(unfinished)
                    _write(kind, path, document, lambda: self.error_json(unfinished), ())
        try:
            yield
        except TlaconformError as error:
            self.write(_error_document(error), functools.partial(self.error_json, error))
            raise


def with_reports(
    *kinds: str, error_json: Callable[[TlaconformError], object]
) -> Callable[[Command], Command]:
    """Give a command the options for these reports, in its parameter `reports`.

    If a report cannot be written, a disagreement stays one, and an agreement becomes an error.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**params: Any) -> int:
            paths = {kind: path for kind in kinds if (path := params.pop(kind))}
            for kind, path in paths.items():
                if kind in _FILE_KINDS:
                    require_replaceable(path, _FILE_KINDS[kind], f"--{kind}")
            reports = Reports(paths, error_json, params.pop("full", False))
            with reports.on_error():
                code = command(**params, reports=reports)
            return code or (ERROR if reports.failed else 0)

        for kind in reversed(kinds):
            _click_option(kind)(run)
        return full_option(run) if "html" in kinds else run

    return decorate


def _error_document(error: TlaconformError) -> Document:
    from tlaconform.report.content.errors import error_document

    return error_document(error)


def _write(
    kind: str,
    path: Path,
    document: Document | None,
    json: Callable[[], object],
    results: Sequence[SuiteResult],
) -> None:
    if kind == "json":
        write_output(path, JSON_REPORT, json_text(json()))
    elif kind == "junit" and document:
        from tlaconform.report.junit import junit_xml

        write_output(path, JUNIT_REPORT, junit_xml(document))
    elif kind == "html" and document:
        from tlaconform.report.html.pages import page

        write_output(path, HTML_REPORT, page(document))
    elif kind == "repro":
        from tlaconform.report.repro.files import write_repros

        for file in write_repros(path, results):
            say(f"Wrote {file}")


def _click_option(kind: str) -> Callable[[Command], Command]:
    if kind == "repro":
        folder = click.Path(file_okay=False, path_type=Path)
        return click.option("--repro", type=folder, metavar="DIR", help=_HELP[kind])
    return click.option(f"--{kind}", type=PATH, metavar="FILE", callback=_file, help=_HELP[kind])


def _file(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """In `check --html Spec.tla` the name of the report was forgotten."""
    if path is None:
        return None
    if path.suffix.lower() in _SOURCES:
        raise click.BadParameter(f"{path} is named like a source file; name the report to write")
    if path.is_dir():
        raise click.BadParameter(f"{path} is a folder; name the file to write")
    for other in map(ctx.params.get, ALL_REPORTS):
        if isinstance(other, Path) and other.resolve() == path.resolve():
            raise click.BadParameter(f"another report is written to {path}")
    return path
