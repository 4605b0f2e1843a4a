"""Logging a real run of your code, for `tlaconform validate`."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterable, Mapping, Sequence, Set
from enum import Enum
from numbers import Integral
from typing import Any, Self

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import writing
from tlaconform.values.model import MAX_DEPTH, ModelValue, Opaque
from tlaconform.values.records import fields_of, is_root_model

__all__ = ["Recorder"]

_FORMAT = 1
_MEANINGS = "give integers, booleans, strings, sets, sequences, mappings or dataclasses of them"


class Recorder:
    """Writes one run to a file, which it replaces. Each line is flushed as it is written.

        with Recorder("run.jsonl") as log:
            log.init({"items": []})
            log.step("Put", 3, state={"items": [3]})

    Threads may share one. Lines stand in the order of the calls, so record a change while you
    still hold the lock that guards it.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._where = Location(os.fspath(path))
        self._lock = threading.Lock()
        self._started = False
        with writing(self._where.file, "log"):
            self._file = open(path, "wb")  # noqa: SIM115

    def init(self, state: object) -> None:
        """Record the initial state: a mapping or a dataclass with all or some of the variables."""
        self._write(None, (), None, state)

    def step(
        self,
        action: str,
        *args: object,
        state: object = None,
        choices: Mapping[str, object] | None = None,
    ) -> None:
        """Record a step, with all of its arguments or none, and with the state after it.

        `choices` gives by name what the action picks with `\\E`.
        """
        self._write(action, args, choices, state)

    def close(self) -> None:
        with self._lock, writing(self._where.file, "log"):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(
        self, action: str | None, args: Sequence[object], choices: object, state: object
    ) -> None:
        with self._lock:
            if self._file.closed:
                raise TlaconformError("this recorder is closed", location=self._where)
            if action is None and self._started:
                message, fix = (
                    "the initial state must come first",
                    "use a new Recorder for each run",
                )
                raise TlaconformError(message, location=self._where, fix=fix)
            line: dict[str, Any] = {} if self._started else {"format": _FORMAT}
            if action is not None:
                line["action"] = action
            if args:
                line["args"] = [_encoded(arg, f"argument {n}") for n, arg in enumerate(args, 1)]
            for key, named in (("choices", choices), ("state", state)):
                if named is not None:
                    line[key] = _by_name(named, key)
            with writing(self._where.file, "log"):
                self._file.write(json.dumps(line).encode() + b"\n")
                self._file.flush()
            self._started = True


def _by_name(named: Any, what: str) -> dict[str, Any]:
    pairs = named.items() if isinstance(named, Mapping) else _attributes(named)
    if pairs is None or not all(isinstance(name, str) for name, _ in pairs):
        raise TlaconformError(f"the {what} must be a mapping from names to values, or a dataclass")
    return {name: _encoded(value, name) for name, value in pairs}


def _attributes(obj: Any) -> list[tuple[str, Any]] | None:
    cls: Any = type(obj)
    fields = fields_of(cls)
    if fields is None:
        return None
    extra = getattr(obj, "__pydantic_extra__", None) or {}
    return [*((field.name, getattr(obj, field.name)) for field in fields), *extra.items()]


def _encoded(obj: Any, path: str, depth: int = 0) -> Any:
    """JSON data, with tags that keep the kinds of values apart."""
    if isinstance(obj, Enum):
        return _encoded(obj.value, path, depth)
    if obj is None or isinstance(obj, bool | str):
        return obj
    if isinstance(obj, Integral):
        return int(obj)
    if isinstance(obj, ModelValue | Opaque):
        return (
            {"#model": obj.name} if isinstance(obj, ModelValue) else {"#unserializable": obj.text}
        )
    if depth >= MAX_DEPTH:
        message = f"{path[:60]} contains itself, or is nested more than {MAX_DEPTH} deep"
        raise TlaconformError(message, fix=_MEANINGS)
    return _compound(obj, path, depth + 1)


def _compound(obj: Any, path: str, depth: int) -> Any:
    def fields(pairs: Iterable[tuple[str, object]]) -> dict[str, Any]:
        return {name: _encoded(item, f"{path}.{name}", depth) for name, item in pairs}

    if isinstance(obj, Mapping):
        if all(type(key) is str and key.isidentifier() for key in obj):
            return fields(obj.items())
        pairs = [(_encoded(key, f"a key of {path}", depth), item) for key, item in obj.items()]
        return {"#map": [[key, _encoded(item, f"{path}[{key}]", depth)] for key, item in pairs]}
    if isinstance(obj, Set | range):  # sorted, so that the same run gives the same log
        return {"#set": sorted((_encoded(x, f"{path}[*]", depth) for x in obj), key=json.dumps)}
    if is_root_model(type(obj)):
        return _encoded(obj.root, path, depth)
    if (attributes := _attributes(obj)) is not None:
        return {"#namedtuple" if isinstance(obj, tuple) else "#object": fields(attributes)}
    if isinstance(obj, Sequence) and not isinstance(obj, bytes | bytearray | memoryview):
        return {"#tup": [_encoded(item, f"{path}[{n}]", depth) for n, item in enumerate(obj, 1)]}
    raise TlaconformError(
        f"{path} is a {type(obj).__name__}, which has no TLA+ meaning", fix=_MEANINGS
    )
