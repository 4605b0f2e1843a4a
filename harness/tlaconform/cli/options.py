"""The options that several commands share, and the suites that they describe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click

from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.settings import Settings
from tlaconform.replay.suite import Suite, load_suites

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


def overridden(settings: Settings, given: dict[str, Any]) -> Settings:
    """The settings with what was given through `model_options`, or through some of them."""
    names = ("config", "cases", "simulate", "depth", "seed", "max_states", "jar", "timeout")
    return replace(
        settings,
        modules=settings.modules + given.get("modules", ()),
        libraries=settings.libraries + given.get("libraries", ()),
        cache=not given.get("no_cache"),
        **{name: given[name] for name in names if given.get(name) is not None},
    )


def is_spec(word: str) -> bool:
    """Whether an argument names a file rather than a suite."""
    return word.lower().endswith(".tla") or (Path(word).is_file() and bool(Path(word).suffix))


def selected_suites(words: Sequence[str], given: dict[str, Any]) -> list[Suite]:
    """The suite that a spec and the options make up, or the named suites with those options."""
    if any(map(is_spec, words)):
        if len(words) > 1:
            raise click.UsageError("give one spec, or the names of suites")
        spec = Path(words[0])
        suites = [Suite(name=spec.stem, settings=Settings(spec=spec), impl="")]
    else:
        suites = load_suites(words)
    return [
        bound(replace(each, settings=each.settings and overridden(each.settings, given)), given)
        for each in suites
    ]


def bound(suite: Suite, given: dict[str, Any]) -> Suite:
    """The suite with what was given through `--impl`, `--ignore`, `--none`, `--walks`, `--seed`."""
    if given.get("impl"):
        suite = replace(suite, impl=given["impl"], root=Path())
    return replace(
        suite,
        ignore=suite.ignore + given.get("ignore", ()),
        **{name: given[name] for name in ("none", "walks", "seed") if given.get(name) is not None},
    )


def require_modules_used(suites: Sequence[Suite], given: dict[str, Any]) -> None:
    """A `--module` that no suite imports would pass without having been looked at."""
    from tlaconform.explore.model import Model, read_module
    from tlaconform.syntax.parser import parse_module

    for file in given.get("modules", ()):
        name = parse_module(read_module(file)).name
        try:
            if any(each.settings and name in Model(each.settings).spec.modules for each in suites):
                continue
        except TlaconformError:
            continue  # the suite will say so
        raise TlaconformError(
            f"nothing that is to run uses a module called {name}",
            location=Location(str(file)),
            fix="--module replaces the module of the same name: check the name in its first line",
        )
