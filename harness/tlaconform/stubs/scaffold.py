"""Adding files and suites to a project, without touching what it has."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from tlaconform.files import write_atomically
from tlaconform.project.editing import with_suites
from tlaconform.project.suite import PROJECT_FILE, Suite, read_suites
from tlaconform.stubs.stub import render
from tlaconform.values.names import python_name
from tlaconform.values.python_source import quoted


class Scaffold:
    """Collects all that is to be written, so that bad input leaves nothing behind."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.project = root / PROJECT_FILE
        self.suites: list[Suite] = read_suites(self.project) if self.project.exists() else []
        self.files: dict[Path, bytes] = {}
        self.kept: list[Path] = []
        """Files that we would have written, had they not been there."""
        self.added_suites: dict[str, Mapping[str, object]] = {}
        """The keys of each."""
        self.notices: list[str] = []
        self.next_steps: list[str] = []

    def add_file(self, path: Path, content: str | bytes) -> None:
        if os.path.lexists(path):
            self.kept.append(path)
        else:
            self.files[path] = content.encode() if isinstance(content, str) else content

    def add_suite(self, name: str, keys: Mapping[str, object]) -> None:
        self.added_suites[name] = keys

    def add_tests(self, name: str, suites: Iterable[str]) -> None:
        folder = self.root / "tests" if (self.root / "tests").is_dir() else self.root
        tests = [(_identifier(suite), quoted(suite)) for suite in suites]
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
        project = with_suites(self.project, self.added_suites) if self.added_suites else None
        for path, content in self.files.items():
            write_atomically(path, content)
        if project:
            write_atomically(self.project, project)


def _identifier(name: str) -> str:
    return python_name(name.replace("-", "_")).strip("_")
