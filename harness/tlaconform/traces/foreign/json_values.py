"""Reading JSON, plain or with the tags of ITF, as loose values."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable
from typing import Any, Literal

from tlaconform.errors import TlaconformError
from tlaconform.values.loose import Items, Loose, OneOf, Pairs, exactly
from tlaconform.values.model import FALSE, MAX_DEPTH, TRUE, ModelValue, Opaque, Value
from tlaconform.values.read import Reader

TOO_MUCH = "it nests too deeply, or holds too long a number"
_NAME = re.compile(r"\d*+\w++")
_INTEGER = re.compile(r"-?[0-9]{1,4000}")
_APALACHE_MODEL_VALUE = "ModelValue_"
_NO_MEANING_FIX = "log an integer or a string in its place"
_ItemsKind = Literal["set", "sequence", "either"]
_PairsKind = Literal["function", "object", "named tuple"]


class Malformed(Exception):
    """The input has the wrong shape. The reader that catches this says where.

    A `fix` says how to mend a log that has this fault, where that is more than its general shape.
    """

    def __init__(self, cause: str, line: int = 0, *, fix: str | None = None) -> None:
        super().__init__(cause)
        self.line, self.fix = line, fix


def parse_json(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise Malformed(f"it is cut short or not JSON ({error.msg})", error.lineno) from None
    except (RecursionError, ValueError):
        raise Malformed(TOO_MUCH) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated = next(key for key, _ in pairs if found.pop(key, found) is found)
        raise Malformed(f"the key {brief(repeated)} is there twice")
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def unpacked(data: object) -> Any:
    """The list or the object whose JSON text this is. Anything else is given back as it is."""
    return parse_json(data) if isinstance(data, str) and data.startswith(("[", "{")) else data


def brief(data: object) -> str:
    """Enough of a piece of JSON to find it by."""
    if isinstance(data, list | dict):
        return "a list" if isinstance(data, list) else "an object"
    text = json.dumps(data, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."


def expect(data: Any, kind: type[dict[Any, Any] | list[Any] | str], what: str) -> Any:
    if not isinstance(data, kind):
        wanted = {dict: "an object", list: "a list", str: "a string"}[kind]
        raise Malformed(f"{what} must be {wanted}, not {brief(data)}")
    return data


class JsonValues:
    """Reads JSON as loose values, with one object for equal parts.

    `lists` is what a list without a tag stands for, and `none` is the TLA+ text for `null`.
    """

    def __init__(self, lists: Literal["sequence", "either"], none: str | None = None) -> None:
        self._lists = lists
        self._known: dict[Hashable, Loose] = {}
        self._reader = Reader()
        self._none: Loose | None = None
        if none is not None:
            value = self._parsed(none)
            if value is None or isinstance(value, ModelValue):
                self._none = self._text(none)
            else:
                self._none = self._exact(value)

    def read(self, data: Any, depth: int = 0) -> Loose:
        if type(data) is str:
            return self._known.get(data) or self._text(data)
        if type(data) is int:
            return data
        if type(data) is bool:
            return TRUE if data else FALSE
        if data is None and self._none is not None:
            return self._none
        if depth >= MAX_DEPTH:
            raise Malformed(f"a value is nested more than {MAX_DEPTH} deep")
        if type(data) is list:
            return self._items(data, self._lists, depth)
        if type(data) is not dict:
            fix = "name its value with --none" if data is None else _NO_MEANING_FIX
            raise Malformed(f"{brief(data)} has no TLA+ meaning", fix=fix)
        if len(data) == 1 and (tag := next(iter(data))).startswith("#"):
            return self._tagged(tag, data[tag], depth)
        return self._object(data, "function", depth)

    def _tagged(self, tag: str, content: Any, depth: int) -> Loose:
        if tag in ("#set", "#tup"):
            items = expect(content, list, tag)
            return self._items(items, "set" if tag == "#set" else "sequence", depth)
        if tag == "#map":
            return self._map(expect(content, list, tag), depth)
        if tag in ("#object", "#namedtuple"):
            fields = expect(content, dict, tag)
            return self._object(fields, "object" if tag == "#object" else "named tuple", depth)
        if tag == "#bigint":
            if not _INTEGER.fullmatch(expect(content, str, tag)):
                raise Malformed(f"#bigint must hold an integer, not {brief(content)}")
            return int(content)
        if tag == "#model":
            if not _NAME.fullmatch(expect(content, str, tag)):
                raise Malformed(f"#model must hold a name, not {brief(content)}")
            return ModelValue(content)
        if tag == "#unserializable":
            parsed = self._parsed(expect(content, str, tag))
            return Opaque(content) if parsed is None else self._exact(parsed)
        if tag == "#unknown":
            raise Malformed(expect(content, str, tag), fix=_NO_MEANING_FIX)
        raise Malformed(f"the tag {brief(tag)} is unknown")

    def _map(self, data: list[Any], depth: int) -> Loose:
        if any(type(pair) is not list or len(pair) != 2 for pair in data):
            raise Malformed("#map must be a list of [key, value] pairs")
        pairs = [(self.read(key, depth + 1), self.read(item, depth + 1)) for key, item in data]
        if len(dict(pairs)) < len(pairs):
            raise Malformed("a #map has the same key twice")
        return self._pairs(pairs, "function")

    def _items(self, data: list[Any], kind: _ItemsKind, depth: int) -> Loose:
        read = [self.read(item, depth + 1) for item in data]
        items = tuple(dict.fromkeys(read) if kind == "set" else read)
        key = kind, frozenset(items) if kind == "set" else items
        return self._known.get(key) or self._known.setdefault(key, Items(items, kind))

    def _object(self, data: dict[str, Any], kind: _PairsKind, depth: int) -> Loose:
        pairs = [(self._key(key), self.read(item, depth + 1)) for key, item in data.items()]
        return self._pairs(pairs, kind)

    def _pairs(self, pairs: list[tuple[Loose, Loose]], kind: _PairsKind) -> Loose:
        key = kind, tuple(pairs) if kind == "named tuple" else frozenset(pairs)
        return self._known.get(key) or self._known.setdefault(key, Pairs(tuple(pairs), kind))

    def _text(self, text: str) -> Loose:
        readings: list[Value] = [text]
        if _NAME.fullmatch(text):
            readings.append(ModelValue(text))
            if _NAME.fullmatch(name := text.removeprefix(_APALACHE_MODEL_VALUE)) and name != text:
                readings.insert(0, ModelValue(name))
        return self._known.setdefault(text, OneOf(tuple(readings)))

    def _key(self, text: str) -> Loose:
        """JSON's keys are strings, so any other key is written as its TLA+ text."""
        if (known := self._known.get(("key", text))) is None:
            others = [{"true": TRUE, "false": FALSE}.get(text), self._parsed(text)]
            readings = (text, *(other for other in reversed(others) if other is not None))
            known = self._known["key", text] = OneOf(readings)
        return known

    def _exact(self, value: Value) -> Loose:
        return self._known.setdefault(("exact", value), exactly(value))

    def _parsed(self, text: str) -> Value | None:
        try:
            return self._reader.read(text)
        except TlaconformError:
            return None
