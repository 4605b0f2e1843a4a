"""What the file of a suite's code defines, read without running it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tlaconform.drivers.target import split_target
from tlaconform.errors import TlaconformError
from tlaconform.files import read_text
from tlaconform.project.suite import Suite
from tlaconform.syntax.source import MAX_SOURCE_BYTES


class PythonFile(NamedTuple):
    """The parsed Python file that a suite names as its implementation."""

    file: str
    lines: list[str]
    top: list[ast.stmt]
    """The statements of the module; none if the target names a class."""
    members: list[ast.stmt]
    """The statements of that class, or else of every class."""


def read_python_file(suite: Suite) -> PythonFile:
    """The suite's file; an empty one if it is not in the project, or is not valid Python."""
    place, name = split_target(suite.impl)
    for file in _files(place, suite.root):
        with suppress(TlaconformError, SyntaxError, ValueError, RecursionError):
            text = read_text(file, limit=MAX_SOURCE_BYTES)
            members = body = ast.parse(text).body
            for part in name.split("."):
                classes = (each for each in members if isinstance(each, ast.ClassDef))
                members = [each for cls in classes if part in ("", cls.name) for each in cls.body]
            return PythonFile(str(file), text.split("\n"), [] if name else body, members)
    return PythonFile("", [], [], [])


def _files(place: str, root: Path) -> Iterator[Path]:
    """The files that could hold the module, in the order in which an import would try them."""
    if place.endswith(".py"):
        yield root / place
    elif place:
        path = place.replace(".", "/")
        for folder in root, root / "src":
            yield from (folder / path / "__init__.py", folder / f"{path}.py")
