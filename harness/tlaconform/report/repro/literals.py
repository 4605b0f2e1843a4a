"""Values and calls as Python source, broken into lines where they are long."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tlaconform.stubs.layout import quoted
from tlaconform.values.model import Boolean, Fn, Value
from tlaconform.values.show import show, sort_key, sorted_items

WIDTH = 100
INDENT = "    "


class Snippet(NamedTuple):
    """An expression: its parts stand between `opener` and `closer`, with commas."""

    opener: str
    parts: tuple[Snippet, ...] = ()
    closer: str = ""

    def after(self, prefix: str) -> Snippet:
        return self._replace(opener=prefix + self.opener)

    def before(self, suffix: str) -> Snippet:
        return self._replace(closer=self.closer + suffix)

    def flat(self) -> str:
        return self.opener + ", ".join(part.flat() for part in self.parts) + self.closer

    def lines(self, depth: int = 0) -> list[str]:
        margin = INDENT * depth
        if len(line := margin + self.flat()) <= WIDTH or not self.parts:
            return [line]
        inner = [line for part in self.parts for line in part.before(",").lines(depth + 1)]
        if not any(part.parts for part in self.parts) and len(self.parts) > 8:
            inner = _filled(inner)
        return [margin + self.opener, *inner, margin + self.closer]


def _filled(lines: list[str]) -> list[str]:
    filled = lines[:1]
    for line in lines[1:]:
        if len(longer := f"{filled[-1]} {line.lstrip()}") <= WIDTH:
            filled[-1] = longer
        else:
            filled.append(line)
    return filled


def call(function: str, /, *args: Snippet, **keywords: Snippet | None) -> Snippet:
    """A keyword whose value is None is left out."""
    named = (each.after(f"{name}=") for name, each in keywords.items() if each)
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
        elements = tuple(Snippet(_key(each)) for each in sorted(value, key=sort_key))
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
