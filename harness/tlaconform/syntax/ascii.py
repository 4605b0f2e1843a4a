"""TLA+'s Unicode notation rewritten in ASCII, which is all that older TLCs read.

The ASCII symbols are wider, and bullet lists nest by column. So every token whose column
matters moves to a new column, chosen such that any two of them compare as they did before.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.syntax.columns import Columns, column_after
from tlaconform.syntax.lookback import with_roles
from tlaconform.syntax.scanner import find_module, scan
from tlaconform.syntax.source import Source
from tlaconform.syntax.tokens import FIXED, Token

_SYMBOLS = frozenset(spelling[0] for spelling in FIXED if not spelling.isascii())
_SPELT_STRING = "SPELT_STRING"


class _Anchor(NamedTuple):
    """A bullet or the first token of a line, and the ASCII text from it to the next anchor."""

    line: int
    column: int
    parts: list[str]


def to_ascii(source: Source) -> Source:
    """The same spec on the same lines. Strings, comments and prose stay as they are."""
    text = source.text
    if text.isascii() or not any(symbol in text for symbol in _SYMBOLS):
        return source
    return _rewritten(source, [*_tokens(text)])


def algorithm_to_ascii(source: Source) -> Source:
    """The same for a PlusCal algorithm. The translator takes only ASCII in strings too.

    So each other character there is spelt out, and `with_letters` reads it back.
    """
    tokens = [*scan(source.text, 0, len(source.text))]
    for token in tokens:
        if token.type == "STRING" and not token.text.isascii():
            spelt = (c if c.isascii() else f"<#{ord(c)}#>" for c in source[token.span])
            token.type, token.text = _SPELT_STRING, "".join(spelt)
    return _rewritten(source, tokens)


def with_letters(spelt: str) -> str:
    """A string as it was before `algorithm_to_ascii`."""
    return re.sub(r"<#(\d{3,6})#>", lambda code: chr(int(code[1])), spelt)


def _rewritten(source: Source, tokens: list[Token]) -> Source:
    text = source.text
    if not any(_is_unicode(token, text) for token in tokens):
        return source
    lines = text.split("\n")
    for block in _blocks(_anchors(source, tokens, lines)):
        _place(block, lines)
    return Source(source.name, "\n".join(lines))


def _tokens(text: str) -> Iterator[Token]:
    """The tokens of every module; of the whole text if it is an expression or a config."""
    start: int | None = find_module(text) or 0
    while start is not None and (tokens := with_roles(scan(text, start, len(text)), text)):
        yield from (token for token in tokens if token.type != "DEFINITION")
        start = find_module(text, tokens[-1].span.end)


def _is_unicode(token: Token, text: str) -> bool:
    is_symbol = text[token.span.start] in _SYMBOLS and token.type != "FAULT"
    return is_symbol or token.type == _SPELT_STRING


def _anchors(source: Source, tokens: list[Token], lines: list[str]) -> list[_Anchor]:
    """Cut the lines at their anchors. `lines` keeps what stands before the first of each."""
    text, columns = source.text, Columns(source.text)
    anchors: list[_Anchor] = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        start, end = token.span
        line = source.line_of(start) - 1
        if not anchors or anchors[-1].line != line:
            line_end = source.line_starts[line] + len(lines[line])
            lines[line] = text[source.line_starts[line] : start]
            anchors.append(_Anchor(line, columns.at(start), []))
        elif token.type == "JUNCTION":
            anchors.append(_Anchor(line, columns.at(start), []))
        gap = text[end : min(following.span.start, line_end) if following else line_end]
        changes = _is_unicode(token, text)
        if following and following.span.start == end and (changes or _is_unicode(following, text)):
            gap = " "  # or the two could read as one token
        anchors[-1].parts.append((token.text if changes else text[start:end]) + gap)
    return anchors


def _blocks(anchors: list[_Anchor]) -> Iterator[list[_Anchor]]:
    """Runs of anchors that no list reaches out of, so that one line does not widen all others."""
    block: list[_Anchor] = []
    for anchor in anchors:
        if anchor.column == 0 and anchor.parts[0][0].isalnum():
            yield block
            block = []
        block.append(anchor)
    yield block


def _place(block: list[_Anchor], lines: list[str]) -> None:
    by_column = defaultdict(list)
    for anchor in block:
        by_column[anchor.column].append(anchor)
    pieces = {anchor.line: [lines[anchor.line]] for anchor in block}
    widths = {line: column_after(0, lines[line]) for line in pieces}
    moved = -1
    for column, aligned in sorted(by_column.items()):
        moved = max(moved + 1, column, *(widths[anchor.line] for anchor in aligned))
        for line, _, parts in aligned:
            pieces[line] += [" " * (moved - widths[line]), *parts]
            widths[line] = column_after(moved, "".join(parts))
    for line, parts in pieces.items():
        lines[line] = "".join(parts)
