"""Values as text, as JSON data, and in order. Nothing here depends on the hash seed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from tlaconform.values.model import Boolean, Fn, ModelValue, Opaque, Value

_NAME = re.compile(r"(?![WS]F_)[0-9_]*[A-Za-z]\w*", re.ASCII)
_RESERVED = re.compile(
    "ACTION|ASSUME|ASSUMPTION|AXIOM|BOOLEAN|BY|CASE|CHOOSE|CONSTANTS?|COROLLARY|DEFS?|DEFINE"
    "|DOMAIN|ELSE|ENABLED|EXCEPT|EXTENDS|FALSE|HAVE|HIDE|IF|IN|INSTANCE|LAMBDA|LEMMA|LET|LOCAL"
    "|MODULE|NEW|OBVIOUS|OMITTED|ONLY|OTHER|PICK|PROOF|PROPOSITION|PROVE|QED|RECURSIVE|STATE"
    "|STRING|SUBSET|SUFFICES|TAKE|TEMPORAL|THEN|THEOREM|TRUE|UNCHANGED|UNION|USE|VARIABLES?"
    "|WITH|WITNESS"
)
ESCAPES = {"\\": "\\\\", '"': '\\"', "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r"}
_ESCAPE = str.maketrans(ESCAPES)


def show(value: Value, limit: int | None = None) -> str:
    """TLA+ text that reads back as `value`, or its first `limit` characters or so."""
    if limit is None:
        return "".join(_pieces(value))
    text = ""
    closers: list[str] = []
    pieces = _pieces(value)
    for piece in pieces:
        if len(text) + len(piece) > limit:
            kept = piece[: limit - len(text)] if len(piece) > _LONG_PIECE else ""
            cut = text + kept + "..." + "".join(reversed(closers))
            text += piece
            while len(text) <= len(cut) and (piece := next(pieces, "")):
                text += piece
            return cut if len(cut) < len(text) else text
        text += piece
        if piece in _CLOSERS:
            closers.append(_CLOSERS[piece])
        elif closers and piece == closers[-1]:
            closers.pop()
    return text


_CLOSERS = {"<<": ">>", "{": "}", "[": "]", "(": ")"}
_LONG_PIECE = 12
"""A number or a short name is left out rather than cut, which would show another value."""


def _pieces(value: Value) -> Iterator[str]:
    if isinstance(value, Fn):
        pairs = sorted_items(value)
        record = all(is_field(key) for key, _ in pairs)
        yield "[" if record else "("
        for index, (key, item) in enumerate(pairs):
            if index:
                yield ", " if record else " @@ "
            yield from [f"{key} |-> "] if record else [*_pieces(key), " :> "]
            yield from _pieces(item)
        yield "]" if record else ")"
    elif isinstance(value, tuple | frozenset):
        opener = "<<" if isinstance(value, tuple) else "{"
        yield opener
        for index, item in enumerate(value if opener == "<<" else sorted(value, key=sort_key)):
            if index:
                yield ", "
            yield from _pieces(item)
        yield _CLOSERS[opener]
    elif isinstance(value, str):
        yield f'"{value.translate(_ESCAPE)}"'
    elif _is_huge(value):
        yield "<a number of thousands of digits>"
    else:
        yield value.text if isinstance(value, Opaque) else str(value)


def _is_huge(value: Value) -> bool:
    """Python refuses to write such a number."""
    return isinstance(value, int) and value.bit_length() > 10_000


def is_field(key: Value) -> bool:
    """Whether TLA+ can write this key as a record's field, as in `r.key`."""
    return isinstance(key, str) and bool(_NAME.fullmatch(key)) and not _RESERVED.fullmatch(key)


def show_step(key: Value) -> str:
    """The piece of a path that selects `key`: `.name`, `[3]` or `["my id"]`."""
    return f".{key}" if is_field(key) else f"[{show(key)}]"


def sort_key(value: Value) -> tuple[int, Any]:
    """A key that orders all values: by kind, then by content."""
    if isinstance(value, str):
        return 2, value
    if isinstance(value, int):
        return 1, value
    if isinstance(value, ModelValue):
        return 3, value.name
    if isinstance(value, tuple):
        return 4, tuple(map(sort_key, value))
    if isinstance(value, Fn):
        return 5, tuple(sorted([(sort_key(key), sort_key(item)) for key, item in value.items()]))
    if isinstance(value, frozenset):
        return 6, tuple(sorted(map(sort_key, value)))
    return (7, value.text) if isinstance(value, Opaque) else (0, bool(value))


def sorted_items(value: Fn) -> list[tuple[Value, Value]]:
    """The (key, value) pairs of a function, in the order of their keys."""
    return sorted(value.items(), key=lambda pair: sort_key(pair[0]))


def size(value: Value) -> int:
    """How many values this one is made of, itself included."""
    count, level = 0, [value]
    while level:
        count += len(level)
        compounds, level = [e for e in level if isinstance(e, (tuple, frozenset))], []
        for compound in compounds:
            level += chain.from_iterable(compound.items()) if type(compound) is Fn else compound
    return count


def to_plain(value: Value) -> Any:
    """JSON data for a reader. It is not reversible: a set and a sequence are both lists.

    A function is an object. Unless all its keys are strings, they appear as TLA+ text.
    """
    if isinstance(value, Fn):
        pairs = sorted_items(value)
        record = all(isinstance(key, str) for key, _ in pairs)
        return {key if record else show(key): to_plain(item) for key, item in pairs}
    if isinstance(value, frozenset):
        return [to_plain(item) for item in sorted(value, key=sort_key)]
    if isinstance(value, tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, Boolean):
        return bool(value)
    return value if isinstance(value, int | str) and not _is_huge(value) else show(value)
