"""Cheap, hashable copies of Python objects, to recognise one that was seen before.

Equal snapshots mean the same TLA+ value. A snapshot shares nothing mutable with its object, keeps
`True` apart from `1` and a list apart from a set, and holds nothing with an `__eq__` of the user's.
"""

from __future__ import annotations

import marshal
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Hashable
from enum import Enum
from itertools import chain
from operator import attrgetter
from typing import Any

from tlaconform.values.frozen import FrozenMap
from tlaconform.values.model import FALSE, TRUE, ModelValue
from tlaconform.values.records import fields_of, is_pydantic


class Unsupported(Exception):
    """The object holds something of which no snapshot is taken."""


PLAIN: frozenset[type] = frozenset([int, str, ModelValue, type(None)])
"""The types whose own `==` can be trusted. Subclasses of them cannot."""
SEQUENCES = (list, tuple, deque)
SETS: tuple[type, ...] = (set, frozenset, type({}.keys()))
MAPPINGS = (dict, FrozenMap, defaultdict, OrderedDict, Counter)
_all_plain = PLAIN.issuperset
_FROZEN = (FrozenMap, frozenset, tuple)
_GETTERS: dict[type, Callable[[Any], tuple[Any, ...]]] = {}
"""For each record class met so far, what reads its fields."""
_TUPLE_CLASSES: set[type] = {tuple}
"""The named tuples met so far that compare as plain tuples do, and whose fields are their items."""
_all_tuples = _TUPLE_CLASSES.issuperset
_flatten = chain.from_iterable


class _Token:
    """Stands for one object that cannot change, and keeps it alive so that its id stays its own."""

    __slots__ = ("kept",)

    def __init__(self, kept: object) -> None:
        self.kept = kept


_TOKENS: dict[int, _Token] = {}
"""By id, values that the code was given: it mostly hands the very same objects back."""
_MAX_TOKENS = 50_000
_token_of = _TOKENS.get


def _parts(parts: tuple[Any, ...]) -> Hashable:
    if _all_plain(map(type, parts)):
        return parts
    return tuple(
        [
            part if type(part) in PLAIN else _token_of(id(part)) or TAKERS[type(part)](part)
            for part in parts
        ]
    )


def _mapping(obj: dict[Any, Any]) -> Hashable:
    parts = (*obj, *obj.values())
    return dict, parts if _all_plain(map(type, parts)) else _parts(parts)


def recognise(obj: object) -> Hashable:
    """From now on, know this object by its identity. None if some part of it can change."""
    if type(obj) not in _FROZEN or not _is_frozen(obj):
        return None
    if len(_TOKENS) > _MAX_TOKENS:
        _TOKENS.clear()
    return _TOKENS.setdefault(id(obj), _Token(obj))


def _frozen_map(obj: FrozenMap) -> Hashable:
    return _token_of(id(obj)) or recognise(obj) or _mapping(obj)


def _unless_known(take: Callable[[Any], Hashable]) -> Callable[[Any], Hashable]:
    return lambda obj: _token_of(id(obj)) or take(obj)


def _is_frozen(obj: Any) -> bool:
    if type(obj) is FrozenMap:
        return all(map(_is_frozen, (*obj, *obj.values())))
    if type(obj) in (tuple, frozenset):
        return all(map(_is_frozen, obj))
    return type(obj) in PLAIN or type(obj) is bool


def _collection(tag: type) -> Callable[[Any], Hashable]:
    """Takes sets or sequences; those of flat tuples or flat records without a loop in Python."""

    def take(obj: Any) -> Hashable:
        parts = tuple(obj)
        if not parts:
            return tag
        first = type(parts[0])
        if first in _TUPLE_CLASSES:
            classes = tuple(map(type, parts))
            if _all_tuples(classes) and _all_plain(map(type, _flatten(parts))):
                return tag, classes, parts
        elif first in PLAIN:
            if _all_plain(map(type, parts)):
                return tag, parts
        elif first is FrozenMap:
            if all(tokens := tuple(map(_token_of, map(id, parts)))):
                return tag, tokens
        elif (rows := _flat_rows(first, parts)) is not None:
            return tag, first, rows
        return tag, _parts(parts)

    return take


def _flat_rows(cls: type, parts: tuple[Any, ...]) -> Hashable:
    """The contents of dicts or records of one class that hold only plain values; else None."""
    if {*map(type, parts)} != {cls}:
        return None
    if cls is dict:
        flat = (*_flatten(parts), *_flatten(map(dict.values, parts)))
        return ((*map(len, parts),), flat) if _all_plain(map(type, flat)) else None
    if cls in _GETTERS:
        rows = (*map(_GETTERS[cls], parts),)
        return rows if _all_plain(map(type, _flatten(rows))) else None
    return None


def _record(cls: type, names: list[str]) -> Callable[[Any], Hashable]:
    get = attrgetter(*(names * 2 if len(names) == 1 else names))  # one name would give no tuple
    _GETTERS[cls] = get
    return lambda obj: (cls, _parts(get(obj)))


def _unsupported(obj: object) -> Hashable:
    raise Unsupported


class _Takers(dict[type, Callable[[Any], Hashable]]):
    def __missing__(self, cls: type) -> Callable[[Any], Hashable]:
        taker: Callable[[Any], Hashable] = _unsupported
        if issubclass(cls, Enum):
            taker = _member
        elif names := whole_fields(cls):
            taker = _record(cls, names)
            if is_plain_named_tuple(cls):
                _TUPLE_CLASSES.add(cls)
        self[cls] = taker
        return taker


def _member(obj: Enum) -> Hashable:
    value = obj._value_
    return value if type(value) in PLAIN else TAKERS[type(value)](value)


def is_plain_named_tuple(cls: Any) -> bool:
    """Whether it compares and iterates as a plain tuple does."""
    inherited = ("__eq__", "__hash__", "__iter__", "__getattribute__")
    return cls.__bases__ == (tuple,) and not any(name in vars(cls) for name in inherited)


def whole_fields(cls: type) -> list[str]:
    """The names of a record class's fields, if those are all that its objects mean."""
    fields = fields_of(cls)
    return [field.name for field in fields] if fields and not _has_more_than_fields(cls) else []


def _has_more_than_fields(cls: Any) -> bool:
    if is_pydantic(cls):
        return bool(cls.model_config.get("extra") == "allow")
    return not issubclass(cls, tuple) and (hasattr(cls, "__iter__") or issubclass(cls, int))


TAKERS = _Takers({bool: lambda obj: TRUE if obj else FALSE})
"""The function that takes the snapshot, by the exact type of the object."""
TAKERS.update(dict.fromkeys(PLAIN, lambda obj: obj))
TAKERS.update(dict.fromkeys(MAPPINGS, _mapping))
TAKERS[FrozenMap] = _frozen_map
TAKERS.update(dict.fromkeys(SETS, _collection(set)))
TAKERS.update(dict.fromkeys(SEQUENCES, _collection(list)))
TAKERS.update({cls: _unless_known(TAKERS[cls]) for cls in (frozenset, tuple)})

PLAIN_DATA_TAKERS = _Takers(TAKERS)
"""Faster at any depth, but `marshal` raises on every type that is not exactly a built-in one.

It sorts the elements of a set, which makes it the slower way for a set alone.
"""
PLAIN_DATA_TAKERS.update(dict.fromkeys([dict, list], marshal.dumps))
PLAIN_DATA_TAKERS[tuple] = _unless_known(marshal.dumps)
