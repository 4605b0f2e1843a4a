"""Generated Python, for stubs and repro tests, broken into lines at its brackets."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

WIDTH = 100
INDENT = "    "
_FEWEST_FILLED = 9
"""So many plain parts share lines, where a line for each would hide the code around them."""


class Snippet(NamedTuple):
    """An expression or a statement, whose parts stand between `opener` and `closer`."""

    opener: str
    parts: tuple[Snippet, ...] = ()
    closer: str = ""
    is_union: bool = False
    """The parts are joined by `|`, and not by commas."""

    def __str__(self) -> str:
        separator = " | " if self.is_union else ", "
        return self.opener + separator.join(map(str, self.parts)) + self.closer

    def after(self, prefix: str) -> Snippet:
        return self._replace(opener=prefix + self.opener)

    def before(self, suffix: str) -> Snippet:
        return self._replace(closer=self.closer + suffix)

    def lines(self, depth: int = 0, *, width: int = WIDTH, fills: bool = True) -> list[str]:
        """One indented line if it fits, and else a line for each part.

        With `fills`, many parts that have no parts of their own share lines.
        """
        margin = INDENT * depth
        if len(line := f"{margin}{self}") <= width or not self.parts:
            return [line]
        opener, parts, closer = self._broken(width - len(margin + INDENT))
        inner = [line for part in parts for line in part.lines(depth + 1, width=width, fills=fills)]
        if fills and len(parts) >= _FEWEST_FILLED and not any(part.parts for part in parts):
            inner = _filled(inner, width)
        return [margin + opener, *inner, margin + closer]

    def _broken(self, room: int) -> tuple[str, list[Snippet], str]:
        """The first line, the parts as they stand on lines of their own, and the last line."""
        first, *others = parts = [*self.parts]
        if self.is_union:
            bare = union(parts)
            parts = [bare] if len(str(bare)) <= room else [first, *(p.after("| ") for p in others)]
            return f"{self.opener}(", parts, f"){self.closer}"
        if others or not re.search(r"\w\[$", self.opener):  # `frozenset[int,]` holds a tuple
            parts = [part.before(",") for part in parts]
        return self.opener, parts, self.closer.removeprefix(",")


def brackets(opener: str, parts: Iterable[Snippet | str], closer: str) -> Snippet:
    return Snippet(opener, tuple(Snippet(p) if isinstance(p, str) else p for p in parts), closer)


def union(options: Iterable[Snippet]) -> Snippet:
    """`a | b | c`, or the only option."""
    parts = tuple(options)
    return parts[0] if len(parts) == 1 else Snippet("", parts, is_union=True)


def quoted(text: str) -> str:
    """A string literal, in double quotes where that needs no escapes."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def _filled(lines: list[str], width: int) -> list[str]:
    filled = lines[:1]
    for line in lines[1:]:
        if len(longer := f"{filled[-1]} {line.lstrip()}") <= width:
            filled[-1] = longer
        else:
            filled.append(line)
    return filled
