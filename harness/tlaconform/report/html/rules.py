"""The spec's source, with the part marked that decides a mismatch."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.report.document import Segment
from tlaconform.report.why import aligned_text
from tlaconform.why.reasons import Reason

_LINES_AROUND = 6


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
