"""The spec's source with parts marked: what decides a mismatch, or what no case decided."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.report.html.marks import Segment
from tlaconform.report.sources import spec_file
from tlaconform.report.why import aligned_text
from tlaconform.statespace.calls import locate
from tlaconform.traces.evaluation import Undecided
from tlaconform.why.reasons import Reason

_LINES_AROUND = 6


class MarkedExcerpt(NamedTuple):
    file: str
    line: int
    segments: list[Segment]


def marked_parts(result: SuiteResult, parts: Sequence[Undecided]) -> Iterator[MarkedExcerpt]:
    """The lines around some conjuncts and branches, for each module that can still be read."""
    from tlaconform.project.inputs import read_module

    known = (each for each in parts if each.text)  # a trace may be of another text
    for module, group in groupby(sorted(known, key=lambda e: e[1:]), lambda each: each.module):
        own = [*group]
        place = locate(module, own[0].line, result.files)
        with suppress(TlaconformError):
            if place and (file := spec_file(result, place)):
                lines = read_module(file).text.split("\n")
                first = max(1, own[0].line - _LINES_AROUND)
                last = min(len(lines), max(each.last_line for each in own) + 2)
                marked = (_marked_line(lines[at - 1], at, own) for at in range(first, last + 1))
                yield MarkedExcerpt(place.file, first, [e for line in marked for e in line])


def _marked_line(text: str, line: int, parts: Sequence[Undecided]) -> Iterator[Segment]:
    def is_marked(column: int) -> bool:
        places = (((e.line, e.column), (e.last_line, e.last_column)) for e in parts)
        return any(first <= (line, column) <= last for first, last in places)

    yield Segment(f"{line:4}  ")
    indent = len(text) - len(text.lstrip())
    for marked, run in groupby(enumerate(text, 1), lambda e: e[0] > indent and is_marked(e[0])):
        yield Segment("".join(character for _, character in run), marked)
    yield Segment("\n")


def marked_source(reason: Reason) -> list[Segment]:
    """If the file cannot be read, or says something else by now, it is the part alone."""
    from tlaconform.project.inputs import read_module

    where = reason.location
    with suppress(TlaconformError):
        source = read_module(Path(where.file))
        if 0 < where.line <= len(source.line_starts):
            start = source.text.find(
                reason.text, source.line_starts[where.line - 1] + max(0, where.column - 1)
            )
            if start >= 0 and source.line_of(start) == where.line:
                before = source.text[:start].split("\n")[-1 - _LINES_AROUND :]
                after = source.text[start + len(reason.text) :].split("\n")[: 1 + _LINES_AROUND]
                texts = "\n".join(before), reason.text, "\n".join(after).rstrip()
                return [*map(Segment, texts, (False, True, False))]
    return [Segment(aligned_text(reason), True)]
