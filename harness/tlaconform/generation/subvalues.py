"""The values inside a case, each with its type and its path, and the case with one replaced."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple, cast

from tlaconform.operators.strings import COMPOUNDS
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Fn, Value
from tlaconform.values.show import sort_key
from tlaconform.values.types import (
    Records,
    Sequences,
    Sets,
    Tables,
    ValueType,
    admits,
    option_for,
)

Path = tuple[Value, ...]
"""The position of an argument from 1, and then keys. In a set, an element is its own key."""
_REMEMBERED = 1 << 12
"""For so many values the parts are kept. A new case shares most of its values with a recent one."""


class Subvalue(NamedTuple):
    """A value at one place in a case."""

    path: Path
    type: ValueType
    """What may stand there."""
    value: Value


class Anatomy:
    """One case, taken apart as far as is asked for. Nothing here depends on the hash seed."""

    __slots__ = ("_holding", "_subvalues", "args", "whole")

    def __init__(self, type_: Records, args: Arguments) -> None:
        self.args, self.whole = args, Subvalue((), type_, args)
        self._subvalues: list[Subvalue] | None = None
        self._holding: dict[Value, list[Subvalue]] = {}

    @property
    def subvalues(self) -> list[Subvalue]:
        """Each comes before those inside it. A value that was picked from a list has none."""
        if self._subvalues is None:
            self._subvalues = below(self.whole)
        return self._subvalues

    def holding(self, value: Value) -> Sequence[Subvalue]:
        """The places that have this value."""
        if value not in self._holding:
            found = self._holding[value] = []
            around = [self.whole]
            for outer in around:
                parts = [
                    (key, item)
                    for key, item in parts_of(outer.value)
                    if item == value or (type(item) in COMPOUNDS and value in _contents(item))
                ]
                for inner in inner_values(outer, parts) if parts else ():
                    (found if inner.value == value else around).append(inner)
        return self._holding[value]

    def replaced(self, old: Subvalue, new: Value | None) -> Arguments | None:
        """The case with another value at one place; None if that value may not stand there."""
        if new is None or new == old.value or not admits(old.type, new):
            return None
        return cast("Arguments", with_value(self.args, old.path, new))


def below(outer: Subvalue) -> list[Subvalue]:
    found = []
    for inner in inner_values(outer, parts_of(outer.value)):
        found.append(inner)
        if type(inner.value) in COMPOUNDS:
            found += below(inner)
    return found


def somewhere_in(outer: Subvalue, random: Random) -> Subvalue:
    """A random place in a value, or the value itself. The larger a part, the likelier it is."""
    path, type_, value = outer
    while type(value) in COMPOUNDS and (parts := parts_of(value)):
        if path and random.random() < 1.5 / (2 + len(parts)):
            break
        weights = _weights(value)
        key, item = parts[bisect(weights, random.random() * weights[-1], 0, len(parts) - 1)]
        if (inner := _type_at(option_for(type_, value), key)) is None:
            break
        path, type_, value = (*path, key), inner, item
    return Subvalue(path, type_, value)


def inner_values(outer: Subvalue, parts: Sequence[tuple[Value, Value]]) -> list[Subvalue]:
    """The subvalues for some of the keys and items of a value."""
    path, type_, value = outer
    type_, found = option_for(type_, value), []
    for key, item in parts:
        if (inner := _type_at(type_, key)) is not None:
            found.append(Subvalue((*path, key), inner, item))
    return found


def _type_at(type_: ValueType, key: Value) -> ValueType | None:
    if type(type_) is Records:
        return type_.fields.get(key)
    if type(type_) is Sequences or type(type_) is Tables:
        return type_.item
    return type_.element if type(type_) is Sets else None


@lru_cache(maxsize=_REMEMBERED)
def _weights(value: Value) -> list[float]:
    items = table_of(value).values()
    return [*accumulate([len(_contents(e)) ** 0.5 if type(e) in COMPOUNDS else 1 for e in items])]


@lru_cache(maxsize=_REMEMBERED)
def _contents(value: Value) -> set[Value]:
    """The value and all those inside it."""
    items = table_of(value).values()
    found = {value, *items}
    for item in items:
        if type(item) in COMPOUNDS:
            found |= _contents(item)
    return found


@lru_cache(maxsize=_REMEMBERED)
def table_of(value: Value) -> Mapping[Value, Value]:
    """The item at each key of a value, in a fixed order."""
    if isinstance(value, Fn):
        table = dict(value.items())
        return {key: table[key] for key in _in_order(table)}
    if isinstance(value, frozenset):
        return {element: element for element in _in_order(value)}
    return dict(enumerate(value, 1)) if isinstance(value, tuple) else {}


def _in_order(values: Collection[Any]) -> list[Value]:
    """Strings alone, or numbers alone, are in the order of `sort_key` without its cost."""
    is_plain = set(map(type, values)) in ({str}, {int})
    return sorted(values) if is_plain else sorted(values, key=sort_key)


@lru_cache(maxsize=_REMEMBERED)
def parts_of(value: Value) -> Sequence[tuple[Value, Value]]:
    """The keys and the items of a value, in a fixed order."""
    return [*table_of(value).items()]


def items_of(value: Value) -> list[Value]:
    return [*table_of(value).values()]


def with_value(whole: Value, path: Path, new: Value) -> Value:
    """A value with another at the end of a path. If the path leads nowhere, it stays as it is."""
    if not path:
        return new
    key = path[0]
    if (old := table_of(whole).get(key)) is None:
        return whole
    item = with_value(old, path[1:], new) if len(path) > 1 else new
    if isinstance(whole, tuple) and isinstance(key, int):
        return (*whole[: key - 1], item, *whole[key:])
    if isinstance(whole, Fn):
        return Fn(whole - {(key, old)} | {(key, item)})
    return cast("frozenset[Value]", whole) - {old} | {item}


def forget_parts() -> None:
    """Let go of the values whose parts are remembered, some of which are very large."""
    for remembered in table_of, parts_of, _contents, _weights:
        remembered.cache_clear()
