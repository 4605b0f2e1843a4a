"""The rule that a mismatch breaks, in a few lines of text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import islice

from tlaconform.errors import Location
from tlaconform.report.text import counted
from tlaconform.values.show import show
from tlaconform.why.reasons import Reason, Why

_TEXT_LINES, _VALUES, _DEFINITIONS = 6, 6, 8
"""The most that is shown of each."""
_VALUE_WIDTH, _LINE_WIDTH = 120, 96


def why_lines(why: Why) -> Iterator[str]:
    """The part that decides, with its values. The JSON and the HTML page have the way there."""
    if not why.reasons:
        return
    *above, last = why.reasons
    yield f"why: {place(last)}: {headline(last)}"
    lines = aligned_text(last).split("\n")
    yield from (f"  | {line}" for line in lines[:_TEXT_LINES])
    if len(lines) > _TEXT_LINES:
        yield "  | ..."
    values = [*islice(_values(last), _VALUES)]
    is_short = sum(map(len, values)) + 2 * len(values) <= _LINE_WIDTH
    yield from (f"  {line}" for line in (["; ".join(values)] if is_short else values) if line)
    for branch in [reason for reason in above if reason.has_condition and reason.values][-1:]:
        condition, value = branch.values[0]
        yield f"  in the branch where {condition} is {show(value, _VALUE_WIDTH)}"
    for cause in (reason for reason in above if reason.is_aside):
        text = textwrap.shorten(cause.text, _VALUE_WIDTH, placeholder=" ...")
        yield f"  since {place(cause)} {cause.role}: {text}"
    names = [*dict.fromkeys(reason.definition for reason in above if reason.definition)]
    if len(names) > _DEFINITIONS:
        names[1 : 1 - _DEFINITIONS] = ["..."]
    if names[1:]:
        yield f"  through {' > '.join(names)}"
    if others := other_branches(why):
        yield f"  {others}"


def _values(reason: Reason) -> Iterator[str]:
    """The right side of an equation is left out if the left side has just shown its value."""
    text, previous = " ".join(reason.text.split()), None
    for name, value in reason.values:
        if not (value == previous and text.endswith(f"= {name}")):
            yield f"{'it' if name == text else name} is {show(value, _VALUE_WIDTH)}"
        previous = value


def place(reason: Reason) -> str:
    """The file and the line. An option has no line."""
    return str(Location(reason.location.file, reason.location.line))


def headline(reason: Reason) -> str:
    return f"this {reason.role}" if reason.role else "this is the rule"


def other_branches(why: Why) -> str:
    """A sentence that counts the branches which are not shown; empty if there are none."""
    count = why.other_branches
    return f"That is the nearest of {counted(count + 1, 'branch')}." if count else ""


def aligned_text(reason: Reason) -> str:
    """The text with its lines as they stand above each other in the spec."""
    indent = reason.location.excerpt[: max(0, reason.location.column - 1)].expandtabs()
    return textwrap.dedent((" " * len(indent) + reason.text).expandtabs())
