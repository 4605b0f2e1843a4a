"""Markers: the `# tla: Label` comments that say where the code of a PlusCal label begins."""

from __future__ import annotations

import ast
import io
import linecache
import re
import tokenize
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import FrameType
from typing import NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.scheduling.processes import LineHook, Pause

_MARKER = re.compile(r"#\s*tla\s*:\s*([^\s#]*)")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Marker(NamedTuple):
    """A label with the statement before which a process pauses."""

    label: str
    location: Location
    """Where the user wrote it."""
    lines: range
    """Those of the whole statement."""
    header: range
    """Those before its body, or all of them if it has none."""
    is_loop: bool


class PythonFile:
    """The source of one module."""

    def __init__(self, file: str) -> None:
        linecache.checkcache(file)
        self.file, self.lines = file, linecache.getlines(file)

    @cached_property
    def comments(self) -> list[tuple[str, Location]]:
        """The label and the place of each marker."""
        text = "".join(self.lines)
        tokens = (
            tokenize.generate_tokens(io.StringIO(text).readline) if _MARKER.search(text) else ()
        )
        comments = (each for each in tokens if each.type == tokenize.COMMENT)
        return [
            (found[1], Location(self.file, each.start[0], each.start[1] + 1, each.line.rstrip()))
            for each in comments
            if (found := _MARKER.search(each.string))
        ]

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse("".join(self.lines))

    def definition_at(self, line: int) -> str:
        """The top-level function or class that a comment stands in; empty if there is none."""
        before = [each for each in self.tree.body if each.lineno <= line]
        is_indented = self.lines[line - 1][:1].isspace()
        return getattr(before[-1], "name", "") if before and is_indented else ""

    def marker(self, label: str, location: Location, line: int) -> Marker:
        """The marker for the statement on a line, or for the next one if the line is a comment."""
        is_alone = self.lines[line - 1].lstrip().startswith("#")
        around = [e for e in ast.walk(self.tree) if isinstance(e, _FUNCTIONS) and _has(e, line)]
        function = max(around, key=lambda each: each.lineno, default=None)
        statements = sorted(_statements(function.body if function else []), key=_position)
        here = [] if is_alone else [each for each in statements if line in _header(each)]
        later = [each for each in statements if each.lineno > line]
        if not (statement := next(iter(here or later), None)):
            raise TlaconformError(
                f"the marker of {label} stands before no statement of a function",
                location=location,
                fix="put it inside the function, on or above the first line of the label's code",
            )
        lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
        is_loop = isinstance(statement, ast.While | ast.For | ast.AsyncFor)
        return Marker(label, location, lines, _header(statement), is_loop)


class FrameWatcher:
    """Tells, from the lines that one frame runs, when it comes to a marked statement.

    Python also reports the first line of a statement on the way out of a `with`, and between the
    parts of a long expression. Those are no arrivals.
    """

    def __init__(self, markers: Iterable[Marker], frame: FrameType, pause: Pause) -> None:
        self._markers, self._pause = markers, pause
        self._line, self._offset = frame.f_lineno, frame.f_lasti
        self._entries: dict[range, int] = {}
        """For a statement that the frame has come to, the offset of its first instruction."""

    def on_line(self, frame: FrameType) -> None:
        line, offset = frame.f_lineno, frame.f_lasti
        arrivals = [e for e in self._markers if line in e.header and self._arrives(e, offset)]
        self._line, self._offset = line, offset
        for marker in arrivals:
            self._entries.setdefault(marker.lines, offset)
            self._pause(marker.label, frame)

    def _arrives(self, marker: Marker, offset: int) -> bool:
        if self._line not in marker.lines:
            return True
        if marker.is_loop and marker.header != marker.lines:
            return self._line not in marker.header
        is_at_entry = marker.is_loop or offset == self._entries.get(marker.lines)
        return is_at_entry and offset <= self._offset


def line_hook(markers: Iterable[Marker], frame: FrameType, pause: Pause) -> LineHook | None:
    """What to call at each line of a frame, if any of the markers of its file concern it."""
    if frame.f_code.co_name.startswith("<"):  # a lambda or a comprehension shares its lines
        return None
    lines = {line for _, _, line in frame.f_code.co_lines()}
    own = [each for each in markers if not lines.isdisjoint(each.header)]
    return FrameWatcher(own, frame, pause).on_line if own else None


def _has(function: ast.stmt, line: int) -> bool:
    return function.lineno <= line <= (function.end_lineno or 0)


def _position(statement: ast.stmt) -> tuple[int, int]:
    return statement.lineno, statement.col_offset


def _statements(nodes: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """The statements that run some code, without those of inner functions and classes."""
    for node in nodes:
        match node:
            case ast.Expr(ast.Constant(str())) | ast.Global() | ast.Nonlocal():
                continue
            case ast.AnnAssign(value=None):
                continue
            case ast.stmt():
                yield node
        if not isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.expr)):
            yield from _statements(ast.iter_child_nodes(node))


def _header(statement: ast.stmt) -> range:
    end = (statement.end_lineno or 0) + 1
    if isinstance(statement, ast.Match):
        end = statement.cases[0].pattern.lineno
    elif body := getattr(statement, "body", None):
        end = max(body[0].lineno, statement.lineno + 1)
    return range(statement.lineno, end)
