"""Python objects as the JSON of a log, with tags that keep the kinds of values apart."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from tlaconform.errors import TlaconformError
from tlaconform.values.kinds import Kind, kind_of
from tlaconform.values.model import MAX_DEPTH, ModelValue, Opaque
from tlaconform.values.records import fields_of

_MEANINGS = "give integers, booleans, strings, sets, sequences, mappings or dataclasses of them"


def tagged_json(obj: Any, path: str, depth: int = 0, *, keeps_json: bool = False) -> Any:
    """The JSON data for an object, which an error calls `path`.

    With `keeps_json`, what is JSON data already stays as it is, so a list may stand for a set.
    """
    cls: Any = type(obj)
    kind = kind_of(cls)
    if kind == "enum":
        return tagged_json(obj.value, path, depth, keeps_json=keeps_json)
    if obj is None or cls is bool or kind == "string" or (keeps_json and isinstance(obj, float)):
        return obj
    if kind == "integer":
        return int(obj)
    if isinstance(obj, ModelValue | Opaque):
        return (
            {"#model": obj.name} if isinstance(obj, ModelValue) else {"#unserializable": obj.text}
        )
    if depth >= MAX_DEPTH:
        message = f"{path[:60]} contains itself, or is nested more than {MAX_DEPTH} deep"
        raise TlaconformError(message, fix=_MEANINGS)
    return _compound(obj, kind, path, depth + 1, keeps_json)


def attributes_of(obj: Any) -> list[tuple[str, Any]] | None:
    """The names and values of a dataclass or the like; None for any other object."""
    cls: Any = type(obj)
    fields = fields_of(cls)
    if fields is None:
        return None
    extra = getattr(obj, "__pydantic_extra__", None) or {}
    return [*((field.name, getattr(obj, field.name)) for field in fields), *extra.items()]


def _compound(obj: Any, kind: Kind | None, path: str, depth: int, keeps_json: bool) -> Any:
    def inner(item: object, place: str) -> Any:
        return tagged_json(item, place, depth, keeps_json=keeps_json)

    def fields(pairs: Iterable[tuple[str, object]]) -> dict[str, Any]:
        return {name: inner(item, f"{path}.{name}") for name, item in pairs}

    match kind:
        case "mapping":
            if all(type(key) is str and (keeps_json or key.isidentifier()) for key in obj):
                return fields(obj.items())
            pairs = [(inner(key, f"a key of {path}"), item) for key, item in obj.items()]
            return {"#map": [[key, inner(item, f"{path}[{key}]")] for key, item in pairs]}
        case "set":  # sorted, so that the same run gives the same log
            return {"#set": sorted((inner(item, f"{path}[*]") for item in obj), key=json.dumps)}
        case "root model":
            return inner(obj.root, path)
        case "record":
            tag = "#namedtuple" if isinstance(obj, tuple) else "#object"
            return {tag: fields(attributes_of(obj) or ())}
        case "sequence":
            items = [inner(item, f"{path}[{n}]") for n, item in enumerate(obj, 1)]
            return items if keeps_json and isinstance(obj, list) else {"#tup": items}
    raise TlaconformError(
        f"{path} is a {type(obj).__name__}, which has no TLA+ meaning", fix=_MEANINGS
    )
