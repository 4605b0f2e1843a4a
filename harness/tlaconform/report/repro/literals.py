"""Values and calls as the Python source of a repro test."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tlaconform.values.model import Boolean, Fn, Value
from tlaconform.values.python_source import Snippet, quoted
from tlaconform.values.show import show, sort_key, sorted_items


def call(function: str, /, *args: Snippet, **keywords: Snippet | None) -> Snippet:
    """A keyword whose value is None is left out."""
    named = (value.after(f"{name}=") for name, value in keywords.items() if value)
    return Snippet(f"{function}(", (*args, *named), ")")


def listed(parts: Iterable[Snippet]) -> Snippet:
    return Snippet("[", tuple(parts), "]")


def named_values(state: Mapping[str, Value]) -> Snippet:
    return _mapping(state.items())


def literal(value: Value | None) -> Snippet:
    """A Python literal, with `tla("...")` for a part that has none."""
    if isinstance(value, Fn):
        return _mapping(sorted_items(value))
    if isinstance(value, tuple):
        return listed(map(literal, value))
    if isinstance(value, frozenset):
        elements = tuple(Snippet(_key(element)) for element in sorted(value, key=sort_key))
        return Snippet("{", elements, "}") if value else Snippet("set()")
    return Snippet(repr(bool(value)) if isinstance(value, Boolean) else _key(value))


def _mapping(pairs: Iterable[tuple[Value, Value]]) -> Snippet:
    return Snippet("{", tuple(literal(item).after(f"{_key(key)}: ") for key, item in pairs), "}")


def _key(value: Value | None) -> str:
    """Source for a set's element or a key. Python's `True` equals 1, so a boolean uses `tla()`."""
    if isinstance(value, str):
        return quoted(value)
    if value is None or isinstance(value, int):
        return repr(value)
    return f"tla({quoted(show(value))})"
