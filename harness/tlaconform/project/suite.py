"""A suite: a model and the code to compare with it, as `pyproject.toml` describes them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.files import MEGABYTE, parse_toml, read_text
from tlaconform.project.settings import Settings

PROJECT_FILE = "pyproject.toml"

_TEXT, _TEXTS = "a string", "a list of strings"
_COUNT, _WHOLE, _SECONDS = "a whole number above 0", "a whole number from 0", "a number above 0"
_KEYS = {
    **dict.fromkeys(["spec", "impl", "config", "cases", "trace", "none", "jar"], _TEXT),
    **dict.fromkeys(["ignore", "library", "module", "actions"], _TEXTS),
    **dict.fromkeys(["simulate", "depth", "max-states"], _COUNT),
    **dict.fromkeys(["seed", "walks"], _WHOLE),
    "timeout": _SECONDS,
}
_EXAMPLE = 'add [tool.tlaconform.suites.NAME] with spec = "..." and impl = "..."'


@dataclass(frozen=True, kw_only=True)
class Suite:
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
    walks: int | None = None
    seed: int = 0
    """That of the walks."""
    budget: float | None = None
    """The seconds after which the run ends. With it, TLC follows the code through the model."""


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
    return _Project(project).suites()


class _Project:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.text = read_text(file, limit=16 * MEGABYTE)

    def suites(self) -> list[Suite]:
        table: Any = parse_toml(self.text, self.file, "correct it there")
        for key in ("tool", "tlaconform", "suites"):
            if key == "suites" and (others := [*table.keys() - {key}]):
                raise self._error(f"[tool.tlaconform] has no key {min(others)}", _EXAMPLE, *others)
            table = table.get(key, {})
            if not isinstance(table, dict):
                raise self._error(f"{key} must be a table", _EXAMPLE, key)
        return [self._suite(name, keys) for name, keys in table.items()]

    def _suite(self, name: str, keys: Any) -> Suite:
        self._validate(name, keys)
        root = self.file.parent

        def path(key: str) -> Path | None:
            return root / keys[key] if key in keys else None

        def texts(key: str) -> tuple[str, ...]:
            found = keys.get(key, ())
            return (found,) if isinstance(found, str) else tuple(found)

        settings = Settings(
            spec=root / keys.get("spec", ""),
            config=path("config"),
            cases=path("cases"),
            modules=tuple(root / each for each in texts("module")),
            libraries=tuple(root / each for each in texts("library")),
            jar=path("jar"),
            actions=texts("actions"),
            simulate=keys.get("simulate"),
            depth=keys.get("depth"),
            seed=keys.get("seed", 0),
            max_states=keys.get("max-states"),
            timeout=keys.get("timeout"),
        )
        return Suite(
            name=name,
            settings=settings if "spec" in keys else None,
            impl=keys["impl"],
            root=root,
            trace=path("trace"),
            ignore=texts("ignore"),
            none=keys.get("none"),
            walks=keys.get("walks"),
            seed=settings.seed,
        )

    def _validate(self, name: str, keys: Any) -> None:
        if not isinstance(keys, dict):
            raise self._error(f"the suite {name} must be a table", _EXAMPLE, name)
        for key, value in keys.items():
            if key not in _KEYS:
                fix = suggestion(key, _KEYS) or f"the keys are {', '.join(_KEYS)}"
                raise self._error(f"the suite {name} has an unknown key {key}", fix, name, key)
            if not _fits(value, _KEYS[key]):
                message = f"in the suite {name}, {key} cannot be {value!r}"
                raise self._error(message, f"make it {_KEYS[key]}", name, key)
        for key, present in ("impl", "impl" in keys), ("spec", "spec" in keys or "trace" in keys):
            if not present:
                raise self._error(f"the suite {name} has no {key}", f'add {key} = "..."', name)

    def _error(self, message: str, fix: str, *words: str) -> TlaconformError:
        """The error is placed where the words follow each other, after the table's name."""
        offset = max(0, self.text.find("tool.tlaconform"))
        for word in words:
            pattern = re.compile(rf"(?<![\w-]){re.escape(word)}[\"']?\s*[]=.]")
            offset = found.start() if (found := pattern.search(self.text, offset)) else offset
        where = Location(str(self.file), self.text.count("\n", 0, offset) + 1)
        return TlaconformError(message, location=where, fix=fix)


def _fits(value: Any, kind: str) -> bool:
    if kind == _TEXTS and isinstance(value, list):
        return all(_fits(each, _TEXT) for each in value)
    if kind in (_TEXT, _TEXTS):
        return isinstance(value, str) and bool(value) and "\0" not in value
    if kind == _SECONDS:
        return type(value) in (int, float) and value > 0
    return type(value) is int and value >= (kind == _COUNT)
