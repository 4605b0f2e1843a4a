"""Finding the text behind a result: the spec's definition and the code's function."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.report.document import Segment, Source, Span
from tlaconform.revisions.python_file import read_python_file
from tlaconform.statespace.calls import locate
from tlaconform.traces.evaluation import Undecided

_LINES_BEFORE, _LINES_AFTER = 6, 2


class Excerpt(NamedTuple):
    file: str
    line: int
    text: str

    def as_source(self, label: str) -> Source:
        place = Span(f"{self.file}:{self.line}", tone="quiet")
        return Source([f"{label} ", place], [Segment(self.text)])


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
            named = (unit for own, unit in units if own == name.rpartition("!")[2])
            around = (
                unit for _, unit in units if 0 <= place.line - unit.line <= unit.text.count("\n")
            )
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
        for node in *code.top, *code.members:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                own = textwrap.dedent("\n".join(code.lines[node.lineno - 1 : node.end_lineno]))
                found.setdefault(node.name, []).append(Excerpt(code.file, node.lineno, own))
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


def marked_parts(result: SuiteResult, parts: Sequence[Undecided]) -> Iterator[Source]:
    """The lines around some conjuncts and branches, for each module that can still be read."""
    from tlaconform.project.inputs import read_module

    known = (part for part in parts if part.text)  # a trace may be of another text
    in_order = sorted(known, key=lambda part: (part.module, part.line, part.column))
    for module, group in groupby(in_order, lambda part: part.module):
        own = [*group]
        place = locate(module, own[0].line, result.files)
        with suppress(TlaconformError):
            if place and (file := spec_file(result, place)):
                lines = read_module(file).text.split("\n")
                first = max(1, own[0].line - _LINES_BEFORE)
                last = min(len(lines), max(part.last_line for part in own) + _LINES_AFTER)
                segments = [
                    segment
                    for number in range(first, last + 1)
                    for segment in _marked_line(lines[number - 1], number, own)
                ]
                yield Source([Span(place.file, tone="quiet")], segments)


def _marked_line(text: str, line: int, parts: Sequence[Undecided]) -> Iterator[Segment]:
    indent = len(text) - len(text.lstrip())
    spans = [((part.line, part.column), (part.last_line, part.last_column)) for part in parts]

    def is_marked(column: int) -> bool:
        return column > indent and any(first <= (line, column) <= last for first, last in spans)

    yield Segment(f"{line:4}  ")
    for marked, run in groupby(enumerate(text, 1), lambda pair: is_marked(pair[0])):
        yield Segment("".join(character for _, character in run), marked)
    yield Segment("\n")
