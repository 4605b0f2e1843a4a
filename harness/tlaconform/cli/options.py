"""The options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from tlaconform.files import spare_inputs

_F = TypeVar("_F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)
_TRACE_STARTS = (b'{"type":"tlaconform-trace"', b"\x1f\x8b")
_SOURCES = (".tla", ".cfg", ".py", ".toml")
_REPORTS = {"json_file": "--json", "junit": "--junit", "html": "--html"}


def together(*options: Callable[[Any], Any]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


tool_options = together(
    click.option(
        "--library",
        "libraries",
        type=PATH,
        multiple=True,
        help="A folder or a jar with further modules.",
    ),
    click.option("--jar", type=PATH, help="The tla2tools.jar to use."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="The longest that TLC, or one step of the code, may take.  [default: 600 and 60]",
    ),
)
tlc_options = together(
    click.option(
        "--module",
        "modules",
        type=PATH,
        multiple=True,
        help="Use this file in place of the module of the same name.",
    ),
    tool_options,
    click.option("--no-cache", is_flag=True, help="Run TLC even if its results are known."),
)
config_option = click.option(
    "--config", type=PATH, help="TLC's config.  [default: the .cfg beside the spec]"
)
action_option = click.option(
    "--action",
    "actions",
    multiple=True,
    metavar="NAME",
    help="Take this definition for an action, whatever its text is like.",
)
model_options = together(
    config_option,
    action_option,
    click.option("--cases", type=PATH, help="Take the operators, on the cases of this module."),
    click.option("--simulate", type=_COUNT, metavar="N", help="Sample N random behaviours."),
    click.option("--depth", type=_COUNT, metavar="D", help="Their length.  [default: 100]"),
    click.option("--seed", type=int, metavar="S", help="The seed of all sampling.  [default: 0]"),
    click.option("--max-states", type=_COUNT, metavar="N", help="Stop after N states."),
    tlc_options,
)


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


def _report_file(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """In `check --html Spec.tla` the name of the report was forgotten."""
    if path and path.suffix.lower() in _SOURCES:
        raise click.BadParameter(f"{path} is named like a source file; name the report to write")
    if path and path.is_dir():
        raise click.BadParameter(f"{path} is a folder; name the file to write")
    if path and _is_trace(path):
        raise click.BadParameter(f"{path} holds a trace; name the report to write")
    taken = (ctx.params.get(name) for name in _REPORTS)
    if path and any(isinstance(each, Path) and each.resolve() == path.resolve() for each in taken):
        raise click.BadParameter(f"another report is written to {path}")
    return path


def _is_trace(path: Path) -> bool:
    """In `replay --json traces/*.json` the first trace would be taken for the report."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(64).startswith(_TRACE_STARTS) or path.name.endswith(".itf.json")
    return False


def _file_option(*names: str, help: str) -> Callable[[_F], _F]:
    return click.option(*names, type=PATH, metavar="FILE", callback=_report_file, help=help)


json_option = _file_option("--json", "json_file", help="Write the results here as JSON.")
junit_option = _file_option("--junit", help="Write them here as JUnit XML.")
html_option = _file_option("--html", help="Write them here as one self-contained page.")
repro_option = click.option(
    "--repro",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each mismatch here as a pytest test that needs no Java.",
)
report_options = together(json_option, junit_option, html_option, repro_option)


def keep_reports_off(inputs: Sequence[str | Path], given: Mapping[str, Any]) -> None:
    """Refuse a report that would replace an input whose name does not tell, such as a log."""
    for name, flag in _REPORTS.items():
        if given.get(name):
            spare_inputs(given[name], inputs, flag)
