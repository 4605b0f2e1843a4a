"""A file's text, and the way from an offset in it to a line and column."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.files import MEGABYTE, read_text

MAX_SOURCE_BYTES = 8 * MEGABYTE


class Span(NamedTuple):
    """Character offsets into `Source.text`; `end` is exclusive."""

    start: int
    end: int


@dataclass(frozen=True)
class Source:
    """Decoded text with `\\n` line ends, and the name that messages give it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> Source:
        return cls(str(path), read_text(path, limit=MAX_SOURCE_BYTES))

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_text(self, line: int) -> str:
        starts = self.line_starts
        if not 1 <= line <= len(starts):
            return ""
        return self.text[starts[line - 1] : starts[line] - 1 if line < len(starts) else None]

    def locate(self, offset: int) -> Location:
        line = self.line_of(offset)
        column = offset - self.line_starts[line - 1] + 1
        return Location(self.name, line, column, self.line_text(line))

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]
