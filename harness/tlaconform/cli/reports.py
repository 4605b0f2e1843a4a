"""The options that ask for reports, and the one way in which every command writes them."""

from __future__ import annotations

import codecs
import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tlaconform.cli import ERROR
from tlaconform.cli.options import PATH, Command
from tlaconform.errors import TlaconformError
from tlaconform.files import spare_inputs, write_atomically, write_json
from tlaconform.report.console import complain, say

if TYPE_CHECKING:
    from tlaconform.checking.results import SuiteResult

_HELP = {
    "json": "Write the results here as JSON.",
    "junit": "Write them here as JUnit XML.",
    "html": "Write them here as one self-contained page.",
    "repro": "Write each mismatch here as a pytest test that needs no Java.",
}
ALL_REPORTS = tuple(_HELP)
_TRACE_STARTS = (b'{"type":"tlaconform-trace"', b"\x1f\x8b")
_SOURCES = (".tla", ".cfg", ".py", ".toml")
_LOGS = (".jsonl", ".ndjson", ".log")
_log = logging.getLogger(__name__)


@dataclass
class Reports:
    """The reports that a command was asked for."""

    paths: dict[str, Path]
    """Where each goes, by the name of its option."""
    error_json: Callable[[TlaconformError], object]
    """Gives the command's JSON for an error that kept it from having a result."""
    failed: bool = False
    """Some report could not be written."""

    def write(
        self, subject: object, json: Callable[[], object], results: Sequence[SuiteResult] = ()
    ) -> None:
        """Write them all. `subject` is the command's result, and `results` are its suites'."""
        errors = [subject] if isinstance(subject, TlaconformError) else []
        if results or errors:
            from tlaconform.report.annotations import github_annotations

            for line in github_annotations(results, errors):
                click.echo(line)  # not through `Console`, which would disarm it
        for kind, path in self.paths.items():
            _log.debug("writing --%s %s", kind, path)
            try:
                _write(kind, path, subject, json, results)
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
            if path.is_file() and not _is_stream(path):
                with suppress(TlaconformError):  # that comes up again at the end
                    _write(kind, path, unfinished, lambda: self.error_json(unfinished), ())
        try:
            yield
        except TlaconformError as error:
            self.write(error, functools.partial(self.error_json, error))
            raise


def with_reports(
    *kinds: str, error_json: Callable[[TlaconformError], object], inputs: Iterable[str] = ()
) -> Callable[[Command], Command]:
    """Give a command the options for these reports, in its parameter `reports`.

    `inputs` are its parameters that name files which no report may replace. If a report cannot
    be written, a disagreement stays one, and an agreement becomes an error.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**params: Any) -> int:
            paths = {kind: path for kind in kinds if (path := params.pop(kind))}
            for kind, path in paths.items():
                for given in (params[name] for name in inputs):
                    spare_inputs(path, given if isinstance(given, tuple) else [given], f"--{kind}")
            reports = Reports(paths, error_json)
            with reports.on_error():
                code = command(**params, reports=reports)
            return code or (ERROR if reports.failed else 0)

        for kind in reversed(kinds):
            _click_option(kind)(run)
        return run

    return decorate


def _write(
    kind: str,
    path: Path,
    subject: object,
    json: Callable[[], object],
    results: Sequence[SuiteResult],
) -> None:
    if kind == "json":
        write_json(path, json())
    elif kind == "junit":
        from tlaconform.report.junit import junit_xml

        write_atomically(path, junit_xml(subject))
    elif kind == "html":
        from tlaconform.report.html.pages import page

        write_atomically(path, page(subject))
    else:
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
    if _is_trace(path):
        raise click.BadParameter(f"{path} holds a trace; name the report to write")
    if _is_log(path):
        raise click.BadParameter(f"{path} holds a log; name the report to write")
    for other in map(ctx.params.get, ALL_REPORTS):
        if isinstance(other, Path) and other.resolve() == path.resolve():
            raise click.BadParameter(f"another report is written to {path}")
    return path


def _is_stream(path: Path) -> bool:
    """Whether the path is one such as /dev/stdout, even if that goes to a file."""
    return path.absolute().parts[1] in ("dev", "proc")


def _is_trace(path: Path) -> bool:
    """In `replay --json traces/*.json` the first trace would be taken for the report."""
    start = _start_of(path)
    return start is not None and (
        start.startswith(_TRACE_STARTS) or path.name.endswith(".itf.json")
    )


def _is_log(path: Path) -> bool:
    """So would the first log in `validate --json logs/* Spec.tla`. No report starts as one does."""
    start = (_start_of(path) or b"").removeprefix(codecs.BOM_UTF8)
    return start.startswith(b'{"') and path.suffix.lower() in _LOGS


def _start_of(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(64)
    return None
