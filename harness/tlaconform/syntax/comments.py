"""Which comment describes a definition, by the ways in which people lay specs out."""

from __future__ import annotations

import re
import textwrap

from tlaconform.syntax.scanner import comment_end, scan
from tlaconform.syntax.source import Source, Span
from tlaconform.syntax.tree import Declaration, Module, Unit

_OPENER = re.compile(r"\s*+(?:(\\\*.*)|(\(\*))")
_FOR_TOOLS = re.compile(r"--(fair\s+)?algorithm\b|\b(BEGIN|END) TRANSLATION\b")
_FRAME = re.compile(r"^[ \t]*+\(\*++|^[ \t]*+\\\*++|(?<!\*)\*++\)[ \t]*+$", re.MULTILINE)


def comment_of(source: Source, module: Module, unit: Unit) -> str:
    """The text of the comment on one of the module's units, without its frame; or nothing.

    That is the first there is of: the comment right above it, the one after its `==`, the one
    that ends its last line or is indented under it, and one above it across a blank line.
    """
    index = next((n for n, other in enumerate(module.units) if other.span == unit.span), None)
    if index is None:
        return ""
    above = _above(source, module, index)
    before = module.units[index - 1] if index else None
    if not above and isinstance(before, Declaration) and before.kind == "RECURSIVE":
        unit_start, above = before.span.start, _above(source, module, index - 1)
    else:
        unit_start = unit.span.start
    distance = source.line_of(unit_start) - source.line_of(above[-1].end) if above else 0
    candidates = (
        above if distance <= 1 else [],
        _after_the_sign(source, unit),
        _trailing(source, unit),
        above if distance == 2 else [],
    )
    return next(filter(None, (_plain(source, spans) for spans in candidates)), "")


def comments_from(source: Source, offset: int) -> list[Span]:
    """The comments between this offset and the next token."""
    text, spans = source.text, []
    while found := _OPENER.match(text, offset):
        start = found.start(found.lastindex or 0)
        offset = found.end() if found[1] else comment_end(text, start, len(text)) or len(text)
        spans.append(Span(start, offset))
    return spans


def _above(source: Source, module: Module, index: int) -> list[Span]:
    """The last run of comments before the unit that does not belong to what precedes it."""
    before = module.units[index - 1] if index else None
    start = before.span.end if before else module.span.start
    for token in scan(source.text, start, module.units[index].span.start):
        start = token.span.end
    taken = _trailing(source, before) if before else []
    run: list[Span] = []
    for span in comments_from(source, start):
        if span in taken or source.line_of(span.start) == source.line_of(start):
            continue
        if run and _lines_apart(source, run[-1].end, span.start) > 1:
            run = []
        run.append(span)
    return run


def _after_the_sign(source: Source, unit: Unit) -> list[Span]:
    for token in scan(source.text, *unit.span):
        if token.type == "IS":
            return comments_from(source, token.span.end)
    return []


def _trailing(source: Source, unit: Unit) -> list[Span]:
    """A comment at the end of a longer unit's last line is about that line alone."""
    margin = source.locate(unit.span.start).column
    run: list[Span] = []
    end = unit.span.end
    for span in comments_from(source, end):
        if _lines_apart(source, end, span.start) > 1 or source.locate(span.start).column <= margin:
            break
        run.append(span)
        end = span.end
    if run and not _lines_apart(source, unit.span.end, run[0].start):
        return [] if _lines_apart(source, *unit.span) else run
    return run


def _lines_apart(source: Source, first: int, second: int) -> int:
    return source.line_of(second) - source.line_of(first)


def _plain(source: Source, spans: list[Span]) -> str:
    """The comments' words: no brackets, rows of stars, margin of stars or shared indentation."""
    lines: list[str] = []
    for span in spans:
        if not _FOR_TOOLS.search(source[span]):
            first, *rest = _FRAME.sub("", source[span]).split("\n")
            if all(line.lstrip()[:1] in ("*", "") for line in rest):
                rest = [line.lstrip().lstrip("*") for line in rest]
            lines += [first.lstrip() if rest else first]
            lines += textwrap.dedent("\n".join(rest)).split("\n") if rest else []
    lines = [line.rstrip() if line.strip(" \t*-=)") else "" for line in lines]
    return textwrap.dedent("\n".join(lines)).strip()
