"""Text to tokens: the longest symbol wins, comments nest, and positions are kept."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tlaconform.syntax.limits import MAX_TOKENS
from tlaconform.syntax.source import Source, Span
from tlaconform.syntax.tokens import ESCAPES, FIXED, Token

_SYMBOLS = sorted((s for s in FIXED if not (s.isascii() and s.isidentifier())), key=len)[::-1]
_HEADER = r"-{4,}+ *+MODULE"
_MODULE_START = re.compile(rf"(?<!-){_HEADER}")
_COMMENT_EDGE = re.compile(r"\(\*|\*\)")
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?P<word>[WS]F_|[0-9_]{{0,200}}+[A-Za-z]\w*+|[,)}}{{'])
    | (?P<line_comment>\\\*.*)
    | (?P<comment>\(\*)
    | (?P<DECIMAL>\d++\.\d+)
    | (?P<NUMBER>\d+|\\[bB][01]+|\\[oO][0-7]+|\\[hH][0-9a-fA-F]+)
    | (?P<STRING>"(?:[^"\\\n]|\\.)*+")
    | (?P<STEP><(?:\d++|[+*])>(?:\w+|[*-])?\.*)
    | (?P<HEADER>{_HEADER.replace(" ", "[ ]")})
    | (?P<DASHES>-{{4,}})
    | (?P<FOOTER>={{4,}})
    | (?P<symbol>{"|".join(re.escape(s) for s in _SYMBOLS if s.isascii() or len(s) > 1)}|\S)
    | (?P<end>\Z)
    )""",
    re.VERBOSE | re.ASCII,
)


def find_module(text: str, start: int = 0) -> int | None:
    """Where the next `---- MODULE` begins. What stands before it is not TLA+."""
    found = _MODULE_START.search(text, start)
    return found.start() if found else None


def scan(text: str, start: int, end: int) -> Iterator[Token]:
    """The tokens between two offsets. Text that makes no token is a `FAULT`."""
    fixed, match, new = FIXED.get, _TOKEN.match, tuple.__new__
    for _ in range(MAX_TOKENS):
        if not (found := match(text, start, end)):
            return
        group = found.lastgroup or "end"
        span = new(Span, found.span(group))  # half the cost of Span(...), once for each token
        word = found[group]
        start = span[1]
        if known := fixed(word):
            yield Token(known[0], known[1], span)
        elif group == "word":
            yield Token("NAME", word, span)
        elif group == "comment":
            if (after := comment_end(text, span.start, end)) is None:
                yield Token("FAULT", "this comment is never closed with `*)`", Span(span[0], end))
                return
            start = after
        elif group == "STRING":
            yield _string(word, span)
        elif group == "symbol":
            yield Token("FAULT", _describe_stray(word), span)
        elif group == "end":
            return
        elif group != "line_comment":
            yield Token(group, word, span)
    too_long = f"the text goes on past the limit of {MAX_TOKENS:,} words, symbols and comments"
    yield Token("FAULT", too_long, Span(start, end))


def comment_end(text: str, start: int, end: int) -> int | None:
    """The offset after the `*)` that closes the comment opened at `start`."""
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start, end):
        depth += 1 if edge[0] == "(*" else -1
        if not depth:
            return edge.end()
    return None


def words(source: Source, span: Span) -> list[str]:
    """The identifiers and the values of the strings in the span, in order."""
    return [token.text for token in scan(source.text, *span) if token.type in ("NAME", "STRING")]


def _string(literal: str, span: Span) -> Token:
    value = literal[1:-1]
    if "\\" in value:
        for escape in re.finditer(r"\\(.)", value):
            if escape[1] not in ESCAPES:
                message = f"`{escape[0]}` is not an escape; a backslash in a string is `\\\\`"
                return Token("FAULT", message, Span(span.start + 1 + escape.start(), span.end))
        value = re.sub(r"\\(.)", lambda escape: ESCAPES[escape[1]], value)
    return Token("STRING", value, span)


def _describe_stray(character: str) -> str:
    if character == '"':
        return "this string is not closed on its line"
    code = f"U+{ord(character):04X}"
    shown = f"`{character}` ({code})" if character.isprintable() else code
    return f"the character {shown} has no meaning in TLA+"
