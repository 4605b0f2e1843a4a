"""The types of TLA+ values, as annotations and specs describe them. A type may contain itself."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from tlaconform.values.model import Fn, ModelValue, Value, entries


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
    """Whether the value is of the type."""
    match type_:
        case OneOf():
            return value in type_.members
        case Strings():
            return isinstance(value, str | ModelValue)
        case Integers():
            return isinstance(value, int) and type_.low <= value <= type_.high
        case AnyOf():
            return any(admits(option, value) for option in type_.options)
        case Sets() if type(value) is frozenset:
            return all(admits(type_.element, element) for element in value)
        case Sequences() if isinstance(value, tuple):
            return all(admits(type_.item, item) for item in value)
        case Tables() if isinstance(value, Fn) or (
            type(value) is tuple and not type_.is_unannotated
        ):
            table = dict(entries(value))
            if type_.is_total and not all(key in table for key in type_.usual_keys):
                return False
            return all(admits(type_.key, k) and admits(type_.item, v) for k, v in table.items())
        case Records() if isinstance(value, Fn | tuple):
            record, fields = dict(entries(value)), type_.fields
            if not fields.keys() - type_.optional <= record.keys() <= fields.keys():
                return False
            return all(admits(fields[key], item) for key, item in record.items())
    return isinstance(type_, Anything)


def option_for(type_: ValueType, value: Value) -> ValueType:
    """The option of a union that the value is of, or else the type itself."""
    if not isinstance(type_, AnyOf):
        return type_
    fitting = (
        option for option in type_.options if len(type_.options) == 1 or admits(option, value)
    )
    return option_for(next(fitting, Anything()), value)
