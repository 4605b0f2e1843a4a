"""The options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tlaconform.replay.selection import bound as bound
from tlaconform.replay.selection import is_spec as is_spec
from tlaconform.replay.selection import overridden as overridden
from tlaconform.replay.selection import require_modules_used as require_modules_used
from tlaconform.replay.selection import selected_suites as selected_suites

_F = TypeVar("_F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


def together(*options: Callable[[Any], Any]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


tlc_options = together(
    click.option(
        "--module",
        "modules",
        type=PATH,
        multiple=True,
        help="Use this file in place of the module of the same name.",
    ),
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
    click.option("--no-cache", is_flag=True, help="Run TLC even if its results are known."),
)
config_option = click.option(
    "--config", type=PATH, help="TLC's config.  [default: the .cfg beside the spec]"
)
model_options = together(
    config_option,
    click.option("--cases", type=PATH, help="Take the operators, on the cases of this module."),
    click.option("--simulate", type=_COUNT, metavar="N", help="Sample N random behaviours."),
    click.option("--depth", type=_COUNT, metavar="D", help="Their length.  [default: 100]"),
    click.option("--seed", type=int, metavar="S", help="The seed of all sampling.  [default: 0]"),
    click.option("--max-states", type=_COUNT, metavar="N", help="Stop after N states."),
    tlc_options,
)
