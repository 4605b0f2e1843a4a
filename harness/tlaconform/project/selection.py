"""The suites that a command or a call names, with the options that it was given."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.options import File, ValidateOptions
from tlaconform.project.overrides import Overrides, overrides_of_call
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, load_suites

_VALIDATE = "name the logs, and then the spec or a suite"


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


def suites_with_code(suites: Sequence[Suite], *, are_named: bool) -> list[Suite]:
    """Those that have no logs, for a command that needs the model or the code of each."""
    with_logs = [each for each in suites if each.logs]
    if with_logs and (are_named or len(with_logs) == len(suites)):
        message = f"the suite {with_logs[0].name} has logs, and no code to call"
        raise TlaconformError(message, fix="name another suite, or use `tlaconform validate`")
    return [each for each in suites if not each.logs]


def suite_of_logs(words: Sequence[str], overrides: Overrides, project: Path | None = None) -> Suite:
    """The suite of some logs and a spec. A suite's name may stand for the spec, or for both."""
    *logs, last = words or [""]
    names_file = is_spec(last) or Path(last).is_file()
    if not last or (names_file and not logs) or last.endswith(".jsonl"):
        raise TlaconformError("both a log and a spec are needed", fix=_VALIDATE)
    if names_file:
        suite = suite_of_options(Path(last).stem, Path(last), overrides)
    else:
        suite = _overridden(load_suites([last], project)[0], overrides)
    if not (logs or suite.logs):
        raise TlaconformError(f"the suite {suite.name} has no logs", fix=_VALIDATE)
    return replace(suite, logs=tuple(map(Path, logs))) if logs else suite


def suite_of_call(
    files: Iterable[File | Iterable[File]], options: Mapping[str, object], project: File | None
) -> Suite:
    """The same for the arguments of a function, where a list of logs may stand among the files."""
    overrides = overrides_of_call(ValidateOptions, options)
    groups = [[each] if isinstance(each, str | os.PathLike) else [*each] for each in files]
    if not all(groups):  # a suite's own logs would be validated in their place
        fix = "run the code that writes the logs first, or correct the pattern that finds them"
        raise TlaconformError("the list of logs is empty", fix=fix)
    words = [os.fspath(file) for group in groups for file in group]
    suite = suite_of_logs(words, overrides, Path(project) if project else None)
    require_modules_used([suite], overrides)
    return suite


def suite_of_options(name: str, spec: Path | None, overrides: Overrides) -> Suite:
    """A suite that is not in `pyproject.toml`."""
    settings = Settings(spec=spec) if spec else None
    return _overridden(Suite(name=name, settings=settings, impl=""), overrides)


def _overridden(suite: Suite, overrides: Overrides) -> Suite:
    """Code that the options name is looked for from the current folder, not from the project's."""
    return replace(
        overrides.apply(suite),
        settings=suite.settings and overrides.apply(suite.settings),
        root=Path() if overrides.values.keys() & {"impl", "convert"} else suite.root,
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
