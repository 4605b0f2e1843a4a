"""The comments that we put above a definition for the user to settle, and how we know them."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Sequence
from contextlib import suppress

REMOVED = "removed from the spec; delete it, or its docstring's last line to keep it"
PARAMETERS = "the parameters changed in the spec; the signature is now"
TYPES = "the types changed in the spec; the signature is now"
VALUE = "you edited this, and it changed in the spec; it is now"
NO_VALUE = "TLC no longer gives one value for this; as a function it is"
NEEDS_CLASS = "its new value does not fit a class as you have it; once that is settled, it is"
STILL_BUILT = "code that runs on import builds this with the old fields; it is now"

_START, _MORE = "# TODO(tlaconform): ", "# | "
_WITH_CODE = (PARAMETERS, TYPES, VALUE, NO_VALUE, NEEDS_CLASS, STILL_BUILT)
_CUT = "..."
_LONGEST_EXCERPT = 40


def comments_of(mark: str, code: str = "") -> list[str]:
    """The lines of a mark, which shows the beginning of this code."""
    lines = code.splitlines()
    shown = [*lines[:_LONGEST_EXCERPT], _CUT] if len(lines) > _LONGEST_EXCERPT else lines
    return [_START + mark, *(_MORE + part for line in shown for part in textwrap.wrap(line, 90))]


def mark_in(comment: str) -> str:
    """What the comment says, if it is word for word the first line of a mark."""
    return next((mark for mark in (REMOVED, *_WITH_CODE) if comment.rstrip() == _START + mark), "")


def without_marks(comments: Sequence[str]) -> list[int]:
    """The positions of the comments that are the user's, however much they look like ours."""
    kept, position = [], 0
    while position < len(comments):
        mark = mark_in(comments[position])
        if not mark:
            kept.append(position)
        position += 1
        if mark in _WITH_CODE:
            position += _excerpt_length(comments[position:])
    return kept


def _excerpt_length(comments: Sequence[str]) -> int:
    """How many of these comments show one definition. Any that follow are not ours."""
    count = next((n for n, comment in enumerate(comments) if not comment.startswith(_MORE)), None)
    lines = [comment.removeprefix(_MORE) for comment in comments[:count]]
    if _CUT in lines[_LONGEST_EXCERPT:]:
        return lines.index(_CUT, _LONGEST_EXCERPT) + 1
    lengths = range(len(lines), 0, -1)
    # A string that was too long for one line leaves no beginning that parses.
    return next((n for n in lengths if _is_one_statement("\n".join(lines[:n]))), len(lines))


def _is_one_statement(code: str) -> bool:
    with suppress(SyntaxError, ValueError):
        is_head = code.endswith(":")
        statements = ast.parse(code + " pass" * is_head).body
        return len(statements) == 1 and not code.rpartition("\n")[2].lstrip().startswith("#")
    return False
