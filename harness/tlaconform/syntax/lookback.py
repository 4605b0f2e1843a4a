"""Marks on tokens whose role only a later token reveals, so that one of lookahead is enough.

`f(x)` starts a definition if `==` follows and is a label if `::` does; `a` is a field before `|->`.
"""

from __future__ import annotations

from collections.abc import Iterable

from tlaconform.syntax.limits import MAX_DEPTH, too_deep
from tlaconform.syntax.source import Span
from tlaconform.syntax.tokens import Token

_OPENERS = {"LPAREN", "LBRACKET"}
_CLOSERS = {"RPAREN", "RBRACKET", "RBRACKET_SUB"}
_INFIXES = {"INFIX", "JUNCTION", "MEMBER", "EQUALS", "MINUS"}
_PREFIXES = {"PREFIX", "BOX", "NEGATIVE"}
_BEFORE_A_NAME = {"DOT", "HEADER", "EXTENDS", "INSTANCE"}
_ENDS = {"HEADER", "FOOTER", "FAULT"}
_SIGNIFICANT = _OPENERS | _CLOSERS | _ENDS | {"IS", "COLONS", "MAPS_TO", "COMMA"}
_LOOKBACK = 4


def with_roles(tokens: Iterable[Token], text: str) -> list[Token]:
    """The tokens up to the end of the module, or the first fault, with their roles marked."""
    previous = Token("", "", Span(0, 0))
    seen = [previous] * _LOOKBACK
    opened: list[int] = []
    last_group = modules = 0
    for token in tokens:
        kind = token.type
        if kind not in _SIGNIFICANT:
            if previous.type in _BEFORE_A_NAME:
                _read_as(token, "NAME", text)
        elif kind in _OPENERS:
            opened.append(len(seen))
            if len(opened) > MAX_DEPTH:
                seen.append(Token("FAULT", str(too_deep(token.span.start)), token.span))
                break
        elif kind in _CLOSERS or kind == "COMMA":
            if previous.type == "JUNCTION":  # an operator given as an argument
                previous.type = "INFIX"
            if kind != "COMMA" and opened:
                last_group = opened.pop()
        elif kind == "IS":
            last_group = 0 if _mark_definition(seen, last_group, text) else last_group
        elif kind == "COLONS":
            _mark_label(seen[last_group - 1] if previous.type == "RPAREN" else previous)
        elif kind == "MAPS_TO":
            _mark_field(seen[-2], previous, text)
        else:
            modules += 1 if kind == "HEADER" else -1
            if modules <= 0 or kind == "FAULT":
                seen.append(token)
                break
        seen.append(token)
        previous = token
    return seen[_LOOKBACK:]


def _mark_definition(seen: list[Token], last_group: int, text: str) -> bool:
    """Put a `DEFINITION` token before the left side of a `==`, if it has one."""
    start = _definition_start(seen, last_group, text)
    if start >= _LOOKBACK:
        seen.insert(start, Token("DEFINITION", seen[start].text, seen[start].span))
    return start >= _LOOKBACK


def _mark_label(token: Token) -> None:
    if token.type == "NAME":
        token.type = "LABEL"


def _mark_field(before: Token, token: Token, text: str) -> None:
    if before.type == "LBRACKET" or (before.type, token.type) == ("COMMA", "NAME"):
        _read_as(token, "FIELD", text)


def _read_as(token: Token, kind: str, text: str) -> None:
    """Fields and modules may be named like keywords."""
    word = text[token.span.start : token.span.end]
    if word[0].isalpha() or token.type == "NAME":
        token.type, token.text = kind, word if word.isascii() else token.text


def _definition_start(seen: list[Token], last_group: int, text: str) -> int:
    """The index of the first token of the left side of the `==` that comes next."""
    before, left, middle, last = seen[-_LOOKBACK:]
    if last.type in ("RPAREN", "RBRACKET"):
        return last_group - 1
    if last.type == "POSTFIX":
        return len(seen) - 2
    if middle.type in _PREFIXES and left.type != "GETS":
        return len(seen) - 2
    if middle.type in _INFIXES and left.type == "NAME":
        # `... a +` at the end of a line, with `b ==` under it, is an unfinished expression.
        broken = "\n" in text[middle.span.end : last.span.start]
        if not broken or "\n" in text[before.span.end : left.span.start]:
            return len(seen) - 3
    return len(seen) - 1
