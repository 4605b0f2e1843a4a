"""Recognising common slips, mostly habits from other languages, from the text around an error."""

from __future__ import annotations

import re
from difflib import get_close_matches

from tlaconform.syntax.tokens import FIXED, Token

_NEARBY = 200
_OPERATOR_WORDS = {"and": "/\\", "or": "\\/", "not": "~"}

# What ends where the unexpected token starts, what starts there, and the advice.
_SLIPS = [
    (r"!=\s*$", "", "inequality is written `#` or `/=`"),
    ("", "!=", "inequality is written `#` or `/=`"),
    ("", r"(?:\S*\s*\n)?===(?!=)", "the module's closing line needs at least four `=`"),
    ("", "<{7} |>{7} ", "resolve the merge conflict"),
    (r"(?:^|\n)\s*$", "#|//|/\\*", "a comment starts with `\\*`, or stands between `(*` and `*)`"),
    ("", r"'.*'|[“”‘’]", 'a string stands between two plain `"`'),
    ("", "[\xa0\u2000-\u200b\u202f\u3000\ufeff]", "write a plain space in its place"),
    ("", r"\*\)", "no comment is open here"),
    ("", r"EXTENDS\b", "a module has one `EXTENDS`, right after its first line"),
]


def slip(token: Token, text: str) -> str:
    """Advice for a slip that would make this token unexpected, or nothing."""
    start = token.span.start
    before, rest = text[max(0, start - _NEARBY) : start], text[start : start + _NEARBY]
    for ends_with, starts_with, advice in _SLIPS:
        if re.search(ends_with, before) and re.match(starts_with, rest):
            return advice
    previous = re.search(r"(\\?\w+) *$", before)
    words = [text[start : token.span.end], previous[1] if previous else ""]
    return next(filter(None, (_misspelled(word[:_NEARBY]) for word in words)), "")


def _misspelled(word: str) -> str:
    if word in FIXED:
        return ""
    if word in _OPERATOR_WORDS:
        return f"`{word}` is written `{_OPERATOR_WORDS[word]}`"
    if word == "in":
        return "membership is written `\\in`, and the keyword after `LET` is `IN`"
    if word.isalpha() and word.upper() in FIXED:
        return f"keywords are in capitals: `{word.upper()}`"
    if word.startswith("\\") and (close := get_close_matches(word.lower(), FIXED, 1, 0.75)):
        return f"`{word}` is not an operator; did you mean `{close[0]}`?"
    return ""
