"""TLA+ values in one canonical form, so that `==` and `hash` are TLA+ equality.

| TLA+ | Here |
|---|---|
| integer, string | `int` (never `bool`), `str` |
| boolean | `TRUE`, `FALSE` |
| model value | `ModelValue` |
| set | `frozenset` |
| sequence, function on `1..n`, the empty function | `tuple` |
| record, any other function | `Fn`, built by `function` |
| what has no finite form | `Opaque` |

`Fn` is a kind of `frozenset`, so test for it first, or use `type(value) is frozenset`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import total_ordering
from typing import Any, ClassVar, Final, TypeAlias, final

MAX_DEPTH: Final = 150
"""How deep values may nest. Checked where values come in, so the rest can recurse freely."""


@final
class Boolean:
    """`TRUE` or `FALSE`. Python's own booleans would equal 1 and 0."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self is TRUE

    def __repr__(self) -> str:
        return "TRUE" if self is TRUE else "FALSE"

    def __reduce__(self) -> str:
        return repr(self)


TRUE: Final = Boolean()
FALSE: Final = Boolean()


@final
@total_ordering
class ModelValue:
    """A constant that equals only itself. There is one object for each name."""

    __slots__ = ("name",)
    _interned: ClassVar[dict[str, ModelValue]] = {}
    name: str

    def __new__(cls, name: str) -> ModelValue:
        if name in cls._interned:
            return cls._interned[name]
        if not isinstance(name, str):
            raise TypeError(f"the name of a model value is a string, not {name!r}")
        value = super().__new__(cls)
        object.__setattr__(value, "name", name)
        return cls._interned.setdefault(name, value)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model value cannot be changed")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a model value cannot be changed")

    def __lt__(self, other: ModelValue) -> bool:
        return self.name < other.name if isinstance(other, ModelValue) else NotImplemented

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"ModelValue({self.name!r})"

    def __reduce__(self) -> tuple[type[ModelValue], tuple[str]]:
        return ModelValue, (self.name,)


@final
@dataclass(frozen=True, slots=True)
class Opaque:
    """A value known only by TLC's text for it, such as `Nat` or `Seq({1})`."""

    text: str


@final
class Fn(frozenset[Any]):
    """A record, or a function whose domain is not `1..n`. Build it with `function`.

    It holds its (key, value) pairs and `None`. No set holds `None`, so a function never equals
    the set of its pairs, and equality and the cached hash are those of `frozenset`.
    """

    __slots__ = ()

    def items(self) -> Iterator[tuple[Value, Value]]:
        """The (key, value) pairs, in no particular order."""
        return filter(None, self)

    def __repr__(self) -> str:
        return f"function({dict(self.items())!r})"


Value: TypeAlias = (
    "int | str | Boolean | ModelValue | Opaque | Fn | frozenset[Value] | tuple[Value, ...]"
)


def function(mapping: Mapping[Any, Value]) -> Value:
    """The canonical form of a function: a tuple if its domain is `1..n`, else an `Fn`."""
    if not mapping or 1 in mapping:
        indices = range(1, len(mapping) + 1)
        if all(map(mapping.__contains__, indices)):
            return tuple(map(mapping.__getitem__, indices))
    return Fn([None, *mapping.items()])


def entries(value: Fn | tuple[Value, ...]) -> Iterable[tuple[Value, Value]]:
    """The (key, value) pairs of a function of either form; a sequence counts from 1."""
    return value.items() if isinstance(value, Fn) else enumerate(value, 1)


def is_finite(value: object) -> bool:
    """Whether no part of it is an `Opaque`."""
    if isinstance(value, tuple | frozenset):
        return all(map(is_finite, value))
    return not isinstance(value, Opaque)


def leaves(values: Iterable[Value | None], seen: set[Value]) -> Iterator[Value | None]:
    """The strings, numbers and the like in some values. It skips, and adds to, those `seen`."""
    for value in values:
        if not isinstance(value, tuple | frozenset):
            yield value
        elif value not in seen:
            seen.add(value)
            yield from leaves(value, seen)
