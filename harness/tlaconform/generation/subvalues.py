"""The values inside a case, each with its type and its path, and the case with one replaced."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from random import Random
from typing import NamedTuple, cast

from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Fn, Value, function
from tlaconform.values.show import sort_key, sorted_items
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


class Subvalue(NamedTuple):
    """A value at one place in a case."""

    path: Path
    type: ValueType
    """What may stand there."""
    value: Value


class Anatomy:
    """One case, taken apart as far as is asked for. Nothing here depends on the hash seed."""

    def __init__(self, type_: Records, args: Arguments) -> None:
        self.args, self.whole = args, Subvalue((), type_, args)

    @cached_property
    def subvalues(self) -> list[Subvalue]:
        """Each comes before those inside it. A value that was picked from a list has none."""
        return [*below(self.whole)]

    def holding(self, value: Value) -> list[Subvalue]:
        """The places that have this value."""
        found: list[Subvalue] = []
        around = [self.whole]
        for outer in around:
            parts = [part for part in parts_of(outer.value) if value in _contents(part[1])]
            for inner in inner_values(outer, parts):
                (found if inner.value == value else around).append(inner)
        return found

    def replaced(self, old: Subvalue, new: Value | None) -> Arguments | None:
        """The case with another value at one place; None if that value may not stand there."""
        if new is None or new == old.value or not admits(old.type, new):
            return None
        return cast("Arguments", with_value(self.args, old.path, new))


def below(outer: Subvalue) -> Iterator[Subvalue]:
    for inner in inner_values(outer, parts_of(outer.value)):
        yield inner
        if isinstance(inner.value, tuple | frozenset):
            yield from below(inner)


def somewhere_in(outer: Subvalue, random: Random) -> Subvalue:
    """A random place in a value, or the value itself. The larger a part, the likelier it is."""
    while parts := parts_of(outer.value):
        if outer.path and random.random() < 1.5 / (2 + len(parts)):
            break
        part = random.choices(parts, cum_weights=_weights(outer.value))
        if not (inner := inner_values(outer, part)):
            break
        outer = inner[0]
    return outer


def inner_values(outer: Subvalue, parts: Sequence[tuple[Value, Value]]) -> list[Subvalue]:
    """The subvalues for some of the keys and items of a value."""
    path = outer.path
    match option_for(outer.type, outer.value):
        case Records(fields):
            return [Subvalue((*path, k), fields[k], item) for k, item in parts if k in fields]
        case Sets(inner) | Sequences(inner) | Tables(_, inner):
            return [Subvalue((*path, key), inner, item) for key, item in parts]
    return []


@lru_cache(maxsize=1 << 15)
def _weights(value: Value) -> list[float]:
    return [*accumulate(len(_contents(item)) ** 0.5 for _, item in parts_of(value))]


@lru_cache(maxsize=1 << 15)
def _contents(value: Value) -> frozenset[Value]:
    """The value and all those inside it."""
    return frozenset([value]).union(*[_contents(item) for _, item in parts_of(value)])


@lru_cache(maxsize=1 << 15)
def parts_of(value: Value) -> Sequence[tuple[Value, Value]]:
    """The keys and the items of a value, in a fixed order."""
    if isinstance(value, Fn):
        return sorted_items(value)
    if isinstance(value, frozenset):
        return [(element, element) for element in sorted(value, key=sort_key)]
    return [*enumerate(value, 1)] if isinstance(value, tuple) else []


def items_of(value: Value) -> list[Value]:
    return [item for _, item in parts_of(value)]


def with_value(whole: Value, path: Path, new: Value) -> Value:
    """A value with another at the end of a path. If the path leads nowhere, it stays as it is."""
    if not path:
        return new
    key, table = path[0], dict(parts_of(whole))
    if key not in table:
        return whole
    table[key] = with_value(table[key], path[1:], new)
    return frozenset(table.values()) if type(whole) is frozenset else function(table)
