"""Finding the text behind a result: the spec's definition and the code's function."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.revisions.python_file import read_python_file


class Excerpt(NamedTuple):
    file: str
    line: int
    text: str


def spec_file(result: SuiteResult, location: Location) -> Path | None:
    """A trace names only modules, so their files are looked for where the suite's spec is."""
    places = [Path()]
    if location.file not in result.files.values() and (settings := result.suite.settings):
        places = [*settings.folders, *places]
    return next(filter(Path.is_file, (place / location.file for place in places)), None)


class Sources:
    """Finds the source text that a report quotes. What cannot be found or read is None."""

    def __init__(self, result: SuiteResult) -> None:
        self._result = result
        self._units: dict[Path, list[tuple[str, Excerpt]]] = {}

    def definition(self, name: str, location: Location | None) -> Excerpt | None:
        """The TLA+ definition at a location, or else the one of that name in any of the modules."""
        places = [location] if location else map(Location, self._result.files.values())
        for place in places:
            if (file := spec_file(self._result, place)) is None:
                continue
            if file not in self._units:
                self._units[file] = [*_definitions(file)]
            units = self._units[file]
            named = (each for own, each in units if own == name.rpartition("!")[2])
            around = (e for _, e in units if 0 <= place.line - e.line <= e.text.count("\n"))
            if found := next(named, None) or next(around, None):
                return found
        return None

    def function(self, name: str) -> Excerpt | None:
        """The one definition of that name in the suite's module, read without running it."""
        found = self._functions.get(name, [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _functions(self) -> dict[str, list[Excerpt]]:
        code = read_python_file(self._result.suite)
        found: dict[str, list[Excerpt]] = {}
        for each in *code.top, *code.members:
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef):
                own = textwrap.dedent("\n".join(code.lines[each.lineno - 1 : each.end_lineno]))
                found.setdefault(each.name, []).append(Excerpt(code.file, each.lineno, own))
        return found


def _definitions(file: Path) -> Iterator[tuple[str, Excerpt]]:
    from tlaconform.project.inputs import read_module
    from tlaconform.syntax.parser import parse_modules
    from tlaconform.syntax.tree import FunctionDef, OperatorDef

    with suppress(TlaconformError):
        source = read_module(file)
        for unit in (unit for module in parse_modules(source) for unit in module.units):
            if isinstance(unit, OperatorDef | FunctionDef):
                line = source.line_of(unit.span.start)
                text = source.text[source.line_starts[line - 1] : unit.span.end]
                yield unit.name, Excerpt(str(file), line, text)
