"""Which kind of TLA+ value the objects of a Python class stand for.

The comparison and the recorder both ask here, so a log holds what a driver would have shown.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from enum import Enum
from functools import lru_cache
from numbers import Integral
from typing import Any, Literal

from tlaconform.values.model import Fn
from tlaconform.values.records import fields_of, is_root_model

Kind = Literal["enum", "mapping", "string", "integer", "set", "root model", "record", "sequence"]


@lru_cache(maxsize=1024)
def kind_of(cls: Any) -> Kind | None:
    """The first kind that fits, so a named tuple is a record. None if the class has no meaning."""
    if issubclass(cls, Enum):
        return "enum"
    if issubclass(cls, Fn | Mapping):
        return "mapping"
    if issubclass(cls, str):
        return "string"
    if issubclass(cls, Integral):
        return "integer"
    if issubclass(cls, Set | range):
        return "set"
    if is_root_model(cls):
        return "root model"
    if fields_of(cls) is not None:
        return "record"
    if issubclass(cls, Sequence) and not issubclass(cls, bytes | bytearray | memoryview):
        return "sequence"
    return None
