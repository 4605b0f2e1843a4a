"""The suites that a command or a call names, with the options that it was given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, load_suites


def overridden(settings: Settings, given: dict[str, Any]) -> Settings:
    """The settings with what was given for the model."""
    names = ("config", "cases", "simulate", "depth", "seed", "max_states", "jar", "timeout")
    return replace(
        settings,
        modules=settings.modules + given.get("modules", ()),
        libraries=settings.libraries + given.get("libraries", ()),
        actions=settings.actions + given.get("actions", ()),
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
            raise TlaconformError(
                "a spec cannot go with other names", fix="give one spec, or suites"
            )
        spec = Path(words[0])
        suites = [Suite(name=spec.stem, settings=Settings(spec=spec), impl="")]
    else:
        suites = load_suites(words, given.get("project"))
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
    from tlaconform.project.inputs import read_module
    from tlaconform.project.model import Model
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
