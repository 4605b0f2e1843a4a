"""A log that is saved as one JSON array, whose elements stand for its lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.traces.foreign.json_values import DECODER, TOO_MUCH, Malformed

_OPENING = re.compile(r"\s*\[\s*")
_SEPARATOR = re.compile(r"\s*(,?)\s*")


class Array(NamedTuple):
    elements: list[Any]
    lines: list[int] | None
    """The line on which each element begins; None if some share one."""


def read_array(text: str, file: str, *, may_have_lists: bool) -> Array | None:
    """None if the text, which has no space at its end, is in JSON Lines.

    With `may_have_lists` a line may be an array too, as for a converter. Then an array that has
    the only line to itself is the whole log only if it holds nothing but objects and arrays.
    """
    if not (opening := _OPENING.match(text)):
        return None
    line_end = text.find("\n", text.index("["))
    starts_at_once = not 0 <= line_end < opening.end()
    if starts_at_once and text[opening.end() : opening.end() + 1] not in ("{", "[", "]", ""):
        return None  # such as `["put", 1]`, or `[INFO] started`
    starts, elements, end = _elements(text, opening.end(), file)
    if end < len(text):
        if end <= line_end and not text[end:line_end].strip():
            return None
        where = Location(file, text.count("\n", 0, len(text) - len(text[end:].lstrip())) + 1)
        fix = "write one array, or one object a line"
        raise TlaconformError("the log goes on after its array has ended", location=where, fix=fix)
    if may_have_lists and line_end < 0 and not all(isinstance(e, dict | list) for e in elements):
        return None
    lines = [*_lines_at(text, starts)]
    return Array(elements, lines if len(set(lines)) == len(lines) else None)


def _elements(text: str, at: int, file: str) -> tuple[list[int], list[Any], int]:
    """Where each element begins, the elements, and where the array ends."""
    starts: list[int] = []
    elements: list[Any] = []
    has_more = not text.startswith("]", at)
    try:
        while has_more:
            starts.append(at)
            element, at = DECODER.raw_decode(text, at)
            elements.append(element)
            separator: Any = _SEPARATOR.match(text, at)
            has_more, at = bool(separator[1]), separator.end()
        if not text.startswith("]", at):
            raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
    except json.JSONDecodeError as error:
        raise _not_json(error, len(starts), file) from None
    except (Malformed, RecursionError, ValueError) as error:
        cause = error if isinstance(error, Malformed) else TOO_MUCH
        message = f"cannot read element {len(starts)} of the array: {cause}"
        where = Location(file, text.count("\n", 0, at) + 1)
        raise TlaconformError(message, location=where, fix="correct that element") from None
    return starts, elements, at + 1


def _lines_at(text: str, offsets: list[int]) -> Iterator[int]:
    line, previous = 1, 0
    for offset in offsets:
        line, previous = line + text.count("\n", previous, offset), offset
        yield line


def _not_json(error: json.JSONDecodeError, number: int, file: str) -> TlaconformError:
    rest, where = error.doc[error.pos :], Location(file, error.lineno, error.colno)
    if error.msg.startswith("Unterminated") or not re.search(r"[]},\n]", rest):
        return TlaconformError(
            f"the log's array is cut short, at element {number}",
            location=where,
            fix="wait until the log is whole; or, if its writer was killed, remove what is cut off"
            " and close the array with `]`",
        )
    message = f"the log's array is not JSON at element {number} ({error.msg})"
    return TlaconformError(message, location=where, fix="correct it there")
