"""Copies of the code's objects that another process can unpickle, and that read the same there."""

from __future__ import annotations

import marshal
import pickle
from collections import namedtuple
from dataclasses import make_dataclass
from functools import cache
from typing import Any

from tlaconform.values.frozen import FrozenMap
from tlaconform.values.kinds import kind_of
from tlaconform.values.model import MAX_DEPTH, Boolean, ModelValue, Opaque
from tlaconform.values.records import fields_of

_KEPT = (bool, int, str, type(None), float, complex, bytes, range, Boolean, ModelValue, Opaque)
_WITHOUT_REFERENCES = 2
"""The version of `marshal` in which equal data gives equal bytes."""


def portable(obj: Any) -> Any:
    """A copy that cannot change. A part without a meaning keeps only the name of its class."""
    return _copy(obj, ())


def packed(obj: Any) -> bytes:
    """Such a copy as bytes, which are quick to compare. Plain data needs no copying first."""
    try:
        return marshal.dumps((obj, None), _WITHOUT_REFERENCES)
    except ValueError:
        return marshal.dumps((None, pickle.dumps(portable(obj))), _WITHOUT_REFERENCES)


def unpacked(data: bytes) -> Any:
    plain, pickled = marshal.loads(data)
    return plain if pickled is None else pickle.loads(pickled)


def _copy(obj: Any, outer: tuple[int, ...]) -> Any:
    cls: Any = type(obj)
    if cls in _KEPT:
        return obj
    if id(obj) in outer or len(outer) > MAX_DEPTH:
        return _meaningless(f"{cls.__name__} without an end")
    outer = *outer, id(obj)
    match kind_of(cls):
        case "sequence":
            return tuple([_copy(item, outer) for item in obj])
        case "mapping":
            return FrozenMap({_copy(key, outer): _copy(item, outer) for key, item in obj.items()})
        case "set":
            return frozenset([_copy(element, outer) for element in obj])
        case "record":
            names = [field.name for field in fields_of(cls) or () if hasattr(obj, field.name)]
            items = {name: getattr(obj, name) for name in names}
            items |= getattr(obj, "__pydantic_extra__", None) or {}
            copies = tuple([_copy(item, outer) for item in items.values()])
            return _record(tuple(items), isinstance(obj, tuple), copies)
        case "enum":
            return _copy(obj._value_, outer)
        case "root model":
            return _copy(obj.root, outer)
        case "string":
            return str.__str__(obj)
        case "integer":
            return int(obj)
    return _meaningless(cls.__name__)


def _record(names: tuple[str, ...], is_tuple: bool, items: tuple[Any, ...]) -> Any:
    return _record_class(names, is_tuple)(*items)


@cache
def _record_class(names: tuple[str, ...], is_tuple: bool) -> Any:
    cls: Any = (
        namedtuple("record", names, rename=True)
        if is_tuple
        else make_dataclass("record", names, frozen=True)
    )

    def reduce(record: Any) -> tuple[Any, ...]:
        items = record if is_tuple else vars(record).values()
        return _record, (names, is_tuple, tuple(items))

    cls.__reduce__ = reduce
    return cls


@cache
def _meaningless(name: str) -> object:
    return type(name, (), {"__reduce__": lambda _: (_meaningless, (name,))})()
