"""The types of TLA+ values, as annotations and specs describe them. A type may contain itself."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import cast

from tlaconform.values.model import Fn, ModelValue, Value, entries

_TEXTS = frozenset([str, ModelValue])


@dataclass(eq=False)
class Anything:
    """Nothing is known of the values."""


@dataclass(eq=False)
class OneOf:
    """The values are listed."""

    values: tuple[Value, ...]
    outsider: Value | None = None
    """A value that is admitted too, though it serves only to fail a test of membership."""

    @cached_property
    def members(self) -> frozenset[Value | None]:
        return frozenset([*self.values, self.outsider])


@dataclass(eq=False)
class Integers:
    """The integers from `low` to `high`, which by default are all that TLC has."""

    samples: tuple[int, ...] = ()
    """The numbers that the spec compares these with."""
    low: int = -(2**31)
    high: int = 2**31 - 1


@dataclass(eq=False)
class Strings:
    """Strings and model values."""

    samples: tuple[Value, ...] = ()
    """Those that the spec compares these with."""
    is_measured: bool = False
    """The spec takes them for sequences of characters."""


@dataclass(eq=False)
class Sets:
    """Finite sets."""

    element: ValueType


@dataclass(eq=False)
class Sequences:
    """Sequences of any length."""

    item: ValueType


@dataclass(eq=False)
class Tables:
    """Functions whose keys are data."""

    key: ValueType
    item: ValueType
    usual_keys: tuple[Value, ...] = ()
    is_total: bool = False
    """Each table has all the usual keys."""
    is_unannotated: bool = False
    """Python would get an empty table, or one on `1..n`, as a tuple. So there is no such table."""


@dataclass(eq=False)
class Records:
    """Functions with fixed keys, each with a type of its own. Tuples are such functions too."""

    fields: dict[Value, ValueType]
    optional: frozenset[Value] = frozenset()


@dataclass(eq=False)
class AnyOf:
    """A union. With one option, it is the way by which a type refers to itself."""

    options: list[ValueType] = field(default_factory=list)


ValueType = Anything | OneOf | Integers | Strings | Sets | Sequences | Tables | Records | AnyOf


def tuples_of(items: Iterable[ValueType]) -> Records:
    return Records(dict(enumerate(items, 1)))


def admits(type_: ValueType, value: Value) -> bool:
    """Whether the value is of the type. A `match` would take three times as long."""
    if type(type_) is Strings:
        return type(value) is str or type(value) is ModelValue
    if type(type_) is OneOf:
        return value in type_.members
    if type(type_) is Integers:
        return type(value) is int and type_.low <= value <= type_.high
    if type(type_) is Sets:
        return type(value) is frozenset and _admits_all(type_.element, value)
    if type(type_) is Sequences:
        return type(value) is tuple and _admits_all(type_.item, value)
    if type(type_) is AnyOf:
        return any(map(admits, type_.options, repeat(value)))
    if type(type_) is Tables and isinstance(value, Fn if type_.is_unannotated else (Fn, tuple)):
        table = dict(entries(cast("Fn", value)))
        if type_.is_total and not all(map(table.__contains__, type_.usual_keys)):
            return False
        return _admits_all(type_.key, table) and _admits_all(type_.item, table.values())
    if type(type_) is Records and isinstance(value, (Fn, tuple)):
        record, fields = dict(entries(value)), type_.fields
        if record.keys() != fields.keys() and not (
            fields.keys() - type_.optional <= record.keys() <= fields.keys()
        ):
            return False
        return all(map(admits, map(fields.__getitem__, record), record.values()))
    return type(type_) is Anything


def _admits_all(type_: ValueType, values: Iterable[Value]) -> bool:
    if type(type_) is Strings:
        return _TEXTS.issuperset(map(type, values))
    return all(map(admits, repeat(type_), values))


def option_for(type_: ValueType, value: Value) -> ValueType:
    """The option of a union that the value is of, or else the type itself."""
    if not isinstance(type_, AnyOf):
        return type_
    fitting = (
        option for option in type_.options if len(type_.options) == 1 or admits(option, value)
    )
    return option_for(next(fitting, Anything()), value)
