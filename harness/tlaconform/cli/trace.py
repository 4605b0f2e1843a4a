"""`tlaconform trace`: record what TLC makes of a spec."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from tlaconform.checking.behaviour import behaviour_for
from tlaconform.checking.check import signatures_of, traits_of
from tlaconform.checking.collect import Collector
from tlaconform.checking.host import DriverTraits
from tlaconform.checking.inner_actions import as_driven
from tlaconform.checking.results import EXIT_CODES, SuiteResult, overall
from tlaconform.cli.options import with_options
from tlaconform.cli.reports import Reports, with_reports
from tlaconform.drivers.functions import Signatures
from tlaconform.driving.declared import declared_by
from tlaconform.errors import TlaconformError
from tlaconform.outputs import TRACE, require_replaceable
from tlaconform.project.model import Model
from tlaconform.project.options import ModelOptions, NoneOptions, StepOptions
from tlaconform.project.overrides import Overrides
from tlaconform.project.selection import require_modules_used, selected_suites, suites_with_code
from tlaconform.project.suite import Suite
from tlaconform.report.console import Console, ProgressLine
from tlaconform.report.content.recordings import recording, recordings_document
from tlaconform.report.data import failure_data, results_data
from tlaconform.report.terminal import Terminal
from tlaconform.report.text import counted
from tlaconform.revisions.recorded import stamp
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Operator
from tlaconform.traces.foreign.itf import is_one_file, require_room_for_itf, write_itf
from tlaconform.traces.format import Behaviour, write_trace


@click.command("trace")
@click.argument("words", nargs=-1, metavar="[SUITE... | SPEC.tla]")
@click.option(
    "-o", "--output", metavar="PATH", help="Write here; .gz compresses, .itf.json is ITF."
)
@click.option("--itf", is_flag=True, help="Write ITF: into a folder, a file for each behaviour.")
@with_reports("json", "html", error_json=failure_data)
@with_options("impl", ModelOptions, StepOptions, NoneOptions)
def command(
    words: tuple[str, ...], output: str | None, itf: bool, overrides: Overrides, reports: Reports
) -> int:
    """Record what TLC makes of a spec, for `replay`. It needs no Python code.

    For a suite, PATH is by default its `trace`. Without arguments it records each suite with one.
    A driver is imported, if it can be, for its actions and expressions. Functions are imported for
    their annotations, if cases are generated.
    """
    suites = suites_with_code(selected_suites(words, overrides), are_named=bool(words))
    if not words:
        suites = [suite for suite in suites if suite.settings and (suite.trace or output)]
    if not suites or not all(suite.trace or output for suite in suites):
        raise click.UsageError('say where to write: -o PATH, or a suite\'s trace = "FILE"')
    if output and len(suites) > 1 and not _is_folder(output):
        raise click.UsageError("for several suites, -o takes a folder, as in -o traces/")
    require_modules_used(suites, overrides)
    targets = [_target(suite, output, itf, reports) for suite in suites]
    results = [
        _record(suite, *target, reports.terminal)
        for suite, target in zip(suites, targets, strict=True)
    ]
    reports.write(recordings_document(results), lambda: results_data(results), results)
    return EXIT_CODES[overall(results)]


def _is_folder(output: str) -> bool:
    return output.endswith(("/", "\\")) or Path(output).is_dir()


def _target(suite: Suite, output: str | None, itf: bool, reports: Reports) -> tuple[Path, bool]:
    """Where the suite's trace may go, and whether it is ITF."""
    path = Path(output or suite.trace or "")
    itf = itf or path.name.endswith((".itf.json", ".itf"))
    if output and _is_folder(output) and not itf:
        path /= f"{suite.name}.json"
    if any(report.resolve() == path.resolve() for report in reports.paths.values()):
        raise click.UsageError(f"both the trace and a report are to be written to {path}")
    writer = "-o" if output else f"the key `trace` of the suite {suite.name}"
    if not itf:
        require_replaceable(path, TRACE, writer)
    elif suite.settings:
        require_room_for_itf(path, suite.settings.spec.stem, writer)
    return path, itf


def _record(suite: Suite, path: Path, itf: bool, terminal: Terminal) -> SuiteResult:
    result, out = SuiteResult(suite=suite), Console()
    try:
        if suite.settings is None:
            raise TlaconformError(f"the suite {suite.name} has no spec", fix='add spec = "..."')
        model = Model(suite.settings)
        traits = _traits(suite, model, out)
        model = as_driven(model, traits.methods, traits.declarations)
        signatures = partial(_signatures, suite, out)
        with closing(ProgressLine(suite.name)) as progress:
            behaviour = behaviour_for(suite, model, traits, signatures, progress=progress)
        stamp(behaviour, model, path if itf and not is_one_file(path) else path.parent)
        written = _write(path, behaviour, itf)
    except TlaconformError as error:
        result.errors.append(error)
        terminal.blocks(recording(result))
        return result
    result.behaviour, result.files = behaviour, model.files
    result.notices = [*behaviour.origin.notices]
    Collector(result).finish()
    terminal.blocks(recording(result))
    out.line(written)
    return result


def _signatures(suite: Suite, out: Console, operators: Sequence[Operator]) -> Signatures | None:
    """Without the code, the types of generated cases come from the spec alone."""
    try:
        return signatures_of(suite, operators) if suite.impl else None
    except TlaconformError as error:
        out.line(f"notice: the trace is without regard to the code's functions: {error.headline}")
        return None


def _traits(suite: Suite, model: Model, out: Console) -> DriverTraits:
    """A trace has the driver's actions and the values of its expressions, but needs no driver."""
    traits = DriverTraits(declarations=declared_by(suite))
    if suite.impl and not model.settings.cases:
        try:
            traits = traits_of(suite)
        except TlaconformError as error:
            cause = error.headline
            out.line(f"notice: the trace is without the driver's `returns` and `internal`: {cause}")
    return traits._replace(tries_disabled_calls=True)  # a later driver may have `rejects`


def _write(path: Path, behaviour: Behaviour, itf: bool) -> str:
    """Write it, and say what was written."""
    if not itf:
        write_trace(path, behaviour)
        return f"Wrote {path}"
    if not isinstance(behaviour, Graph):
        raise TlaconformError("ITF holds states, not operators' results", fix="leave out --itf")
    if (files := write_itf(path, behaviour)) != [path]:
        return f"Wrote {counted(len(files), 'behaviour')} to {path}, which take every transition"
    return (
        f"Wrote {path}. Other tools see one behaviour in it, and `replay` sees all;"
        " `--itf -o FOLDER` writes behaviours that take every transition"
    )
