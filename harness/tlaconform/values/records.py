"""Python classes that stand for records: dataclasses, attrs, pydantic models, named tuples.

They are recognised by their attributes, so neither library is imported.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from tlaconform.values.names import python_name, snake_case


class Field(NamedTuple):
    """One field of a class."""

    name: str
    """The attribute that holds it."""
    parameter: str | None
    """Its keyword in the constructor, if the constructor takes it."""


@lru_cache(maxsize=1024)
def fields_of(cls: Any) -> tuple[Field, ...] | None:
    """The fields of a record class, or None for any other class."""
    if dataclasses.is_dataclass(cls):
        return tuple(Field(f.name, f.name if f.init else None) for f in dataclasses.fields(cls))
    if hasattr(cls, "__attrs_attrs__"):
        return tuple(
            Field(f.name, getattr(f, "alias", f.name.lstrip("_")) if f.init else None)
            for f in cls.__attrs_attrs__
        )
    if is_pydantic(cls):
        return tuple(
            Field(name, f.validation_alias if isinstance(f.validation_alias, str) else name)
            for name, f in cls.model_fields.items()
        )
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return tuple(Field(name, name) for name in cls._fields)
    return None


def is_pydantic(cls: type) -> bool:
    """Whether this is a pydantic model."""
    return hasattr(cls, "__pydantic_validator__") and hasattr(cls, "model_fields")


def is_root_model(cls: type) -> bool:
    """Whether this is a pydantic `RootModel`, which stands for its one field, not a record."""
    return bool(getattr(cls, "__pydantic_root_model__", False))


def pair_fields(fields: Iterable[Field], names: Collection[str]) -> dict[Field, str]:
    """The spec's name for each field that has one: the same name, else the same in snake_case.

    No name is given twice, and a field that two names fit equally gets neither.
    """
    paired: dict[Field, str] = {}
    fields = list(fields)
    for spell in (str, snake_case, "{}_".format, python_name):
        free = [name for name in names if name not in paired.values()]
        spellings = [spell(name) for name in free]
        for field in fields:
            for own in field:
                if own and field not in paired and spellings.count(own) == 1:
                    name = free[spellings.index(own)]
                    if name not in paired.values():
                        paired[field] = name
    return paired
