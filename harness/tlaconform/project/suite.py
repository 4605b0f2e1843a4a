"""A suite: a model and the code to compare with it, as `pyproject.toml` describes them."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.files import MEGABYTE, parse_toml, read_text
from tlaconform.project.options import KEYS, ValidateOptions, declared
from tlaconform.project.overrides import Overrides, read_option
from tlaconform.project.settings import Settings

PROJECT_FILE = "pyproject.toml"

_EXAMPLE = 'add [tool.tlaconform.suites.NAME] with spec = "..." and impl = "..."'
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Suite:
    """A model, the code to compare with it, and how the two are compared."""

    name: str
    settings: Settings | None
    """None where there is only a recorded trace."""
    impl: str
    code: object = None
    """The class or module itself, if it needs no importing."""
    root: Path = Path()
    """The folder that the paths and imports of `impl` start from."""
    trace: Path | None = None
    ignore: tuple[str, ...] = ()
    none: str | None = None
    returns: tuple[str, ...] = ()
    """Each has the form `ACTION=EXPRESSION`."""
    internal: tuple[str, ...] = ()
    """Each has the form `ACTION` or `ACTION=CONDITION`."""
    never: tuple[str, ...] = ()
    """The same forms, for the steps that the code never takes, and operators that it lacks."""
    max_internal: int = 100
    project: Path | None = None
    """The `pyproject.toml` that describes it, if one does."""
    walks: int | None = None
    seed: int = 0
    """That of the walks."""
    budget: float | None = None
    """The seconds after which the run ends. With it, TLC follows the code through the model."""
    concurrent: int | None = None
    """The most threads or tasks that make calls side by side, after the ordinary check."""
    schedules: int | None = None
    """How many runs of such calls to try."""
    invariants_only: bool = False
    """What nodes show is judged by the config's invariants and properties, and by no step."""
    strict: bool = False
    """A run that is not exhaustive is an error."""
    logs: tuple[Path, ...] = ()
    """The files, or patterns for them, that take the place of `impl` in a suite of logs."""
    convert: str | Callable[..., object] | None = None
    skew: float = 0.0
    invariants: bool = True
    each: bool = False
    """Each of the logs, or of their folders, is a run of its own."""

    @property
    def lists_its_model(self) -> bool:
        """That of logs, or of invariants alone, may be infinite."""
        return not (self.logs or self.invariants_only)


def find_project(start: Path = Path()) -> Path | None:
    """The nearest `pyproject.toml` in this folder or above it."""
    folder = start.absolute()
    found = (each / PROJECT_FILE for each in (folder, *folder.parents))
    return next((nearby(file) for file in found if file.is_file()), None)


def nearby(path: Path) -> Path:
    """The path as seen from the current folder, which is how messages name files."""
    try:
        return Path(os.path.relpath(path))
    except ValueError:  # on another drive
        return path


def load_suites(names: Sequence[str] = (), project: Path | None = None) -> list[Suite]:
    """The named suites of a `pyproject.toml`, or all of them. There is at least one."""
    project = project or find_project()
    if project is None:
        raise TlaconformError(
            f"there is no {PROJECT_FILE} here or above, so there are no suites",
            fix="name a spec, as in `tlaconform check SPEC.tla --impl TARGET`,"
            " or write a suite with `tlaconform init SPEC.tla`",
        )
    suites = {suite.name: suite for suite in read_suites(project)}
    if not suites:
        raise TlaconformError("there are no suites", location=Location(str(project)), fix=_EXAMPLE)
    for name in names:
        if name not in suites:
            fix = suggestion(name, suites) or f"choose from {', '.join(suites)}"
            where = Location(str(project))
            raise TlaconformError(f"there is no suite {name}", location=where, fix=fix)
    return [suites[name] for name in dict.fromkeys(names or suites)]


def read_suites(project: Path) -> list[Suite]:
    """All the suites of a `pyproject.toml`, which may be none."""
    _log.debug("reading the suites of %s", project)
    return _Project(project).suites()


def locate_entry(suite: Suite, key: str, entry: str) -> Location | None:
    """Where a suite has a `NAME=TEXT` entry under a key; None if an option has added it."""
    if suite.project is None:
        return None
    project = _Project(suite.project)
    written = next((each for each in project.suites() if each.name == suite.name), None)
    owners = (written, written and written.settings)
    if all(entry not in getattr(each, KEYS[key], ()) for each in owners):
        return None
    return project.locate(suite.name, key)


class _Project:
    """A `pyproject.toml`. It keeps the text, to give each error its line."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.text = read_text(file, limit=16 * MEGABYTE)

    def suites(self) -> list[Suite]:
        document = parse_toml(self.text, self.file, "correct it there")
        ours = self._table(self._table(document, "tool"), "tlaconform")
        if others := ours.keys() - {"suites"}:
            raise self._error(f"[tool.tlaconform] has no key {min(others)}", _EXAMPLE, min(others))
        return [self._suite(name, keys) for name, keys in self._table(ours, "suites").items()]

    def _table(self, parent: dict[str, Any], key: str) -> dict[str, Any]:
        table = parent.get(key, {})
        if not isinstance(table, dict):
            raise self._error(f"{key} must be a table", _EXAMPLE, key)
        return table

    def _suite(self, name: str, keys: Any) -> Suite:
        if not isinstance(keys, dict):
            raise self._error(f"the suite {name} must be a table", _EXAMPLE, name)
        values = dict(self._option(name, key, value) for key, value in keys.items())
        if values.get("logs"):
            self._refuse_keys_about_code(name, keys)
        elif "impl" not in values:
            fix = 'add impl = "..."; or, to validate a run, logs = ["..."]'
            raise self._error(f"the suite {name} has no impl", fix, name)
        if "spec" not in values and "trace" not in values:
            raise self._error(f"the suite {name} has no spec", 'add spec = "..."', name)
        overrides = Overrides(values)
        settings = overrides.apply(Settings(spec=values["spec"])) if "spec" in values else None
        file = self.file
        suite = Suite(name=name, settings=settings, impl="", root=file.parent, project=file)
        return overrides.apply(suite)

    def _refuse_keys_about_code(self, suite: str, keys: dict[str, Any]) -> None:
        for key in keys:
            if KEYS[key] not in ("spec", "logs", *declared(ValidateOptions)):
                message = f"the suite {suite} has logs, so {key} has no meaning in it"
                fix = "leave it out; code that is to be called needs a suite of its own"
                raise self._error(message, fix, suite, key)

    def _option(self, suite: str, key: str, value: object) -> tuple[str, Any]:
        """The name of the option that a key sets, and its value."""
        if key not in KEYS:
            fix = suggestion(key, KEYS) or f"the keys are {', '.join(KEYS)}"
            raise self._error(f"the suite {suite} has an unknown key {key}", fix, suite, key)
        try:
            return KEYS[key], read_option(KEYS[key], value, label=key, root=self.file.parent)
        except TlaconformError as error:
            message = f"in the suite {suite}, {error.message}"
            raise self._error(message, error.fix, suite, key) from None

    def _error(self, message: str, fix: str, *words: str) -> TlaconformError:
        return TlaconformError(message, location=self.locate(*words), fix=fix)

    def locate(self, *words: str) -> Location:
        """The place where the words follow each other as keys, after the table's name."""
        offset = max(0, self.text.find("tool.tlaconform"))
        for word in words:
            pattern = re.compile(rf"(?<![\w-]){re.escape(word)}[\"']?\s*[]=.]")
            offset = found.start() if (found := pattern.search(self.text, offset)) else offset
        return Location(str(self.file), self.text.count("\n", 0, offset) + 1)
