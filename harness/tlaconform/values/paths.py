"""Paths that name a part of a variable, such as `log[n1][2].term`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias

from tlaconform.errors import TlaconformError
from tlaconform.values.model import Fn, ModelValue, Value, entries
from tlaconform.values.names import python_name
from tlaconform.values.read import read_value

Keys: TypeAlias = "tuple[Value | None, ...]"
"""The keys along a path, with None for `[*]`."""

_VARIABLE = re.compile(r"\s*(\w+)")
_STEP = re.compile(r"\.(\w+)|\[\s*\*\s*\]")
_BRACKET_OR_STRING = re.compile(r'[\[\]]|"(?:[^"\\]|\\.)*"')


def parse_path(path: str) -> tuple[str, Keys]:
    """The variable and the keys. A `ValueError` says what is wrong with the text."""
    variable = _VARIABLE.match(path)
    if not variable:
        raise ValueError("it does not start with a variable")
    rest = path[variable.end() :].rstrip()
    keys: list[Value | None] = []
    while rest:
        if step := _STEP.match(rest):
            keys.append(step[1])
            end = step.end()
        else:
            end = _key_end(rest)
            if (key := _key(rest[1 : max(end - 1, 0)])) is None:
                raise ValueError(f"`{rest}` does not start with a field or a key")
            keys.append(by_name(key))
        rest = rest[end:]
    return variable[1], tuple(keys)


def by_name(key: Value) -> Value:
    """In a path, `f.k`, `f["k"]` and `f[k]` all name the string and the model value alike."""
    if isinstance(key, tuple):
        return tuple(map(by_name, key))
    return key.name if isinstance(key, ModelValue) else key


def part_at(value: Value, keys: Iterable[Value]) -> tuple[tuple[Value, ...], Value | None]:
    """The keys of a path as a value has them, and the part that they lead to, if there is one.

    A key that the value lacks may be the Python name of one that it has.
    """
    part: Value | None = value
    own_keys = []
    for key in keys:
        own_key, part = _entry(part, key)
        own_keys.append(own_key)
    return tuple(own_keys), part


def _entry(value: Value | None, key: Value) -> tuple[Value, Value | None]:
    if isinstance(value, tuple) and isinstance(key, int):
        return key, value[key - 1] if 1 <= key <= len(value) else None
    pairs = [*entries(value)] if isinstance(value, Fn) else []
    for own_key, item in pairs:
        if by_name(own_key) == key:
            return own_key, item
    spelled = [(own, item) for own, item in pairs if type(own) is str and python_name(own) == key]
    return spelled[0] if len(spelled) == 1 else (key, None)


def _key(text: str) -> Value | None:
    """The value between a pair of brackets. As in TLA+, `f[a, b]` is `f[<<a, b>>]`."""
    try:
        items = read_value(f"<<{text}>>")
    except TlaconformError:
        return None
    if not isinstance(items, tuple) or not items:
        return None
    return items[0] if len(items) == 1 else items


def _key_end(text: str) -> int:
    """Where the `[key]` that starts the text ends, or 0 if there is none."""
    level = 0
    for mark in _BRACKET_OR_STRING.finditer(text) if text.startswith("[") else ():
        level += (mark[0] == "[") - (mark[0] == "]")
        if not level:
            return mark.end()
    return 0
