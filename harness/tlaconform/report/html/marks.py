"""Values and texts with the parts marked in which they differ from another."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from tlaconform.report.document import Segment
from tlaconform.values.model import Fn, Value
from tlaconform.values.show import is_field, show, sort_key, sorted_items

_ALIGNED = 2000
"""Longer sequences are compared by position, since aligning them takes quadratic time."""
_LEFT_OUT = "…"


shown = lru_cache(maxsize=4096)(show)
"""Showing a large set means sorting it, and most values stay as they are from step to step."""


def marked(value: Value, other: Value | None, limit: int) -> list[Segment]:
    """A value with its differences marked. If it is too long, equal parts are left out first."""
    segments = _within(_Marker(limit, brief=False).segments(value, other), limit)
    if segments[-1].text == _LEFT_OUT:
        segments = _within(_Marker(limit, brief=True).segments(value, other), limit)
    return _joined(segments)


def marked_text(text: str, other: str) -> list[Segment]:
    """A text with the words marked that the other text lacks."""
    words, others = (re.findall(r"\w+|\s+|.", own) for own in (text, other))
    kept = _common(words, others)
    return _joined(Segment(w, at not in kept and not w.isspace()) for at, w in enumerate(words))


class _Item(NamedTuple):
    label: str
    value: Value
    other: Value | None


class _Marker(NamedTuple):
    limit: int
    brief: bool

    def segments(self, value: Value, other: Value | None) -> Iterator[Segment]:
        if value == other or type(value) is not type(other) or not _has_parts(value):
            yield Segment(shown(value, self.limit), value != other)
            return
        (opener, between, closer), parts = _parts(value, other)
        yield Segment(opener)
        started = False
        for same, run in groupby(parts, lambda part: self.brief and part.value == part.other):
            for part in [next(run)] if same else run:
                yield Segment(between * started)
                started = True
                if same:
                    yield Segment("...")
                else:
                    yield Segment(part.label, part.other is None)
                    yield from self.segments(part.value, part.other)
        yield Segment(closer)


def _has_parts(value: Value) -> bool:
    return isinstance(value, tuple | frozenset) and bool(value)


def _parts(value: Value, other: Value | None) -> tuple[Sequence[str], Iterable[_Item]]:
    """The punctuation, and each part with its counterpart."""
    if isinstance(value, Fn) and isinstance(other, Fn):
        pairs, others = sorted_items(value), dict(other.items())
        if all(is_field(key) for key, _ in pairs):
            return ("[", ", ", "]"), (_Item(f"{k} |-> ", v, others.get(k)) for k, v in pairs)
        return ("(", " @@ ", ")"), (_Item(f"{show(k, 80)} :> ", v, others.get(k)) for k, v in pairs)
    if isinstance(value, tuple) and isinstance(other, tuple):
        if len(value) == len(other):
            return ("<<", ", ", ">>"), (_Item("", *pair) for pair in zip(value, other, strict=True))
        kept = _common(value, other)
        parts = (_Item("", item, item if at in kept else None) for at, item in enumerate(value))
        return ("<<", ", ", ">>"), parts
    assert isinstance(value, frozenset) and isinstance(other, frozenset)
    elements = sorted(value, key=sort_key)
    return ("{", ", ", "}"), (_Item("", e, e if e in other else None) for e in elements)


def _common(own: Sequence[Hashable], other: Sequence[Hashable]) -> set[int]:
    """The positions in `own` of what both have."""
    if max(len(own), len(other)) > _ALIGNED:
        return {at for at, (one, two) in enumerate(zip(own, other, strict=False)) if one == two}
    blocks = SequenceMatcher(None, own, other).get_matching_blocks()
    return {at for block in blocks for at in range(block.a, block.a + block.size)}


def _within(segments: Iterable[Segment], limit: int) -> list[Segment]:
    kept: list[Segment] = []
    length = 0
    for segment in segments:
        if length > limit:
            return [*kept, Segment(_LEFT_OUT)]
        kept.append(segment)
        length += len(segment.text)
    return kept


def _joined(segments: Iterable[Segment]) -> list[Segment]:
    runs = groupby(
        (segment for segment in segments if segment.text), lambda segment: segment.marked
    )
    return [Segment("".join(segment.text for segment in run), mark) for mark, run in runs]
