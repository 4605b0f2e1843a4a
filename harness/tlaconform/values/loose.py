"""Values as JSON holds them, which may leave open what kind of TLA+ value is meant."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias

from tlaconform.values.model import Fn, Value, function


@dataclass(frozen=True, eq=False, slots=True)
class OneOf:
    """The values that a text can stand for, the likeliest first."""

    readings: tuple[Value, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Items:
    """A set or a sequence."""

    items: tuple[Loose, ...]
    kind: Literal["set", "sequence", "either"]


@dataclass(frozen=True, eq=False, slots=True)
class Pairs:
    """A record or a function."""

    pairs: tuple[tuple[Loose, Loose], ...]
    kind: Literal["function", "object", "named tuple"]
    """An object's fields may be in snake_case. A named tuple's too, or it is a sequence."""


Loose: TypeAlias = "Value | OneOf | Items | Pairs"
"""Inside `Items` and `Pairs`, a `Value` stands only as `exactly` gives it."""


def exactly(value: Value) -> Loose:
    """The value as a part of a loose one. A bare string or container would be read as Python's."""
    return OneOf((value,)) if isinstance(value, str | tuple | frozenset) else value


def with_open_lists(value: Value) -> Loose:
    """A value from a file that writes sets as sequences, in which each sequence may be either."""
    if isinstance(value, tuple):
        return Items(tuple(map(with_open_lists, value)), "either")
    if isinstance(value, Fn):
        pairs = ((exactly(key), with_open_lists(item)) for key, item in value.items())
        return Pairs(tuple(pairs), "function")
    return exactly(value)


def likeliest(loose: Loose) -> Value:
    """The value, with a string for a text and a sequence for a list."""
    if isinstance(loose, OneOf):
        return loose.readings[0]
    if isinstance(loose, Items):
        items = map(likeliest, loose.items)
        return frozenset(items) if loose.kind == "set" else tuple(items)
    if isinstance(loose, Pairs):
        return function({likeliest(key): likeliest(item) for key, item in loose.pairs})
    return loose


def parts(loose: Loose) -> Iterable[Loose]:
    """What it is made of: items, keys and values, or readings."""
    if isinstance(loose, Pairs | Fn):
        return chain.from_iterable(loose.pairs if isinstance(loose, Pairs) else loose.items())
    if isinstance(loose, Items | OneOf):
        return loose.items if isinstance(loose, Items) else loose.readings
    return loose if isinstance(loose, tuple | frozenset) else ()
