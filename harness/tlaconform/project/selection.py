"""The suites that a command or a call names, with the options that it was given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.overrides import Overrides
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, load_suites


def is_spec(word: str) -> bool:
    """Whether an argument names a file rather than a suite."""
    return word.lower().endswith(".tla") or (Path(word).is_file() and bool(Path(word).suffix))


def selected_suites(
    words: Sequence[str], overrides: Overrides, project: Path | None = None
) -> list[Suite]:
    """The suite that a spec and the options make up, or the named suites with those options."""
    if not any(map(is_spec, words)):
        return [_overridden(suite, overrides) for suite in load_suites(words, project)]
    if len(words) > 1:
        raise TlaconformError("a spec cannot go with other names", fix="give one spec, or suites")
    spec = Path(words[0])
    return [suite_of_options(spec.stem, spec, overrides)]


def suite_of_options(name: str, spec: Path | None, overrides: Overrides) -> Suite:
    """A suite that is not in `pyproject.toml`."""
    settings = Settings(spec=spec) if spec else None
    return _overridden(Suite(name=name, settings=settings, impl=""), overrides)


def _overridden(suite: Suite, overrides: Overrides) -> Suite:
    """Code that the options name is looked for from the current folder, not from the project's."""
    return replace(
        overrides.apply(suite),
        settings=suite.settings and overrides.apply(suite.settings),
        root=Path() if "impl" in overrides.values else suite.root,
    )


def require_modules_used(suites: Sequence[Suite], overrides: Overrides) -> None:
    """A `--module` that no suite imports would pass without having been looked at."""
    from tlaconform.project.inputs import read_module
    from tlaconform.project.model import Model
    from tlaconform.syntax.parser import parse_module

    for file in overrides.values.get("modules", ()):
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
