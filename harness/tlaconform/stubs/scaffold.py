"""Adding files and suites to a project, without touching what it has."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_bytes, write_atomically
from tlaconform.project.suite import PROJECT_FILE, Suite, read_suites
from tlaconform.stubs.layout import quoted
from tlaconform.stubs.stub import render
from tlaconform.values.names import python_name


class Scaffold:
    """Collects all that is to be written, so that bad input leaves nothing behind."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.project = root / PROJECT_FILE
        self.suites: list[Suite] = read_suites(self.project) if self.project.exists() else []
        self.files: dict[Path, bytes] = {}
        self.kept: list[Path] = []
        """Files that we would have written, had they not been there."""
        self.added_suites: list[str] = []
        self.notices: list[str] = []
        self.next_steps: list[str] = []
        self._tables = ""

    def add_file(self, path: Path, content: str | bytes) -> None:
        if os.path.lexists(path):
            self.kept.append(path)
        else:
            self.files[path] = content.encode() if isinstance(content, str) else content

    def add_suite(self, name: str, keys: Mapping[str, object]) -> None:
        table = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)
        lines = [f"{key} = {_toml(value)}\n" for key, value in keys.items()]
        self._tables += f"\n[tool.tlaconform.suites.{table}]\n{''.join(lines)}"
        self.added_suites.append(name)

    def add_tests(self, name: str, suites: Iterable[str]) -> None:
        folder = self.root / "tests" if (self.root / "tests").is_dir() else self.root
        tests = [(_identifier(each), quoted(each)) for each in suites]
        file = folder / f"test_{_identifier(name)}_conformance.py"
        self.add_file(file, render("test_suites.py", tests=tests))

    def relative(self, path: Path) -> str:
        """The path as a suite gives it. An absolute one outside the project stays absolute."""
        if path.is_absolute() and not path.resolve().is_relative_to(self.root.resolve()):
            return path.as_posix()
        try:
            return Path(os.path.relpath(path, self.root)).as_posix()
        except ValueError:  # on another drive
            return path.absolute().as_posix()

    def write(self) -> None:
        project = self._extended_project() if self._tables else None
        for path, content in self.files.items():
            write_atomically(path, content)
        if project:
            write_atomically(self.project, project)

    def _extended_project(self) -> bytes:
        """Every byte of the file stays, and the tables follow."""
        old = read_bytes(self.project, limit=16 * MEGABYTE) if self.project.exists() else b""
        tables = "\n" * (not old.endswith(b"\n")) + self._tables if old else self._tables.lstrip()
        try:
            new = old + tables.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
            tomllib.loads(new.decode("utf-8-sig"))
        except ValueError as error:
            raise TlaconformError(
                f"cannot add a suite at the end of this file: {error}",
                location=Location(str(self.project)),
                detail=self._tables.strip(),
                fix="save it as UTF-8 with a table of its own for each suite, and run this again",
            ) from None
        return new


def _identifier(name: str) -> str:
    return python_name(name.replace("-", "_")).strip("_")


def _toml(value: object) -> str:
    """JSON writes strings, numbers and lists as TOML does, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
