"""Turn what Python code returned into a TLA+ value."""

from __future__ import annotations

import marshal
import reprlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from enum import Enum
from numbers import Integral
from typing import Any

from tlaconform.errors import TlaconformError
from tlaconform.values import symbolic
from tlaconform.values.ignore import Ignore
from tlaconform.values.model import (
    FALSE,
    MAX_DEPTH,
    TRUE,
    Boolean,
    Fn,
    ModelValue,
    Opaque,
    Value,
    function,
)
from tlaconform.values.place import Place
from tlaconform.values.records import Field, fields_of, is_root_model
from tlaconform.values.show import show, show_step, size
from tlaconform.values.snapshot import PLAIN_DATA_TAKERS, TAKERS

_MEMO_BYTES = 8_000_000
"""Roughly the most that one `PythonReader` remembers; then it starts afresh."""
_MOST_SAMPLES = 500
_BYTES_PER_ENTRY = 200
_BYTES_PER_PART = 24


class NoMeaning(TlaconformError):
    """The code returned something that is no TLA+ value."""

    def __init__(self, message: str, path: str = "", fix: str = "") -> None:
        super().__init__(message, fix=fix)
        self.path = path
        """Where it is in what was returned, such as `.a[3]`; empty for the whole."""


class PythonReader:
    """Reads Python objects as values of one variable, or as results of one operator.

    Python has no model values, and spells fields in its own way. The `samples` are values of the
    spec that show what is meant. `none` is the value that `None` stands for, and the parts in
    `ignore` are left out without being looked at.
    """

    def __init__(
        self, samples: Iterable[Value], none: Value | None = None, ignore: Ignore | None = None
    ) -> None:
        self._shared = {sample: sample for sample in samples}
        """One object for each value of the spec, so that equal values are seen to be at once."""
        self._samples = [*self._shared]
        self._place = Place(self._samples)
        self._none = none
        self._ignore = ignore
        self._takers = PLAIN_DATA_TAKERS
        self._memo: dict[Hashable, Value] = {}
        """The value of each snapshot seen."""
        self._memo_bytes = 0

    def matches(self, obj: object, expected: Value) -> bool:
        """Whether `read(obj) == expected`."""
        value = self.read(obj)
        return value is expected or value == expected

    def read(self, obj: object) -> Value:
        """The value that the object stands for now. Raises `NoMeaning` if there is none."""
        if self._ignore is not None:
            return () if self._ignore.whole else self._read_afresh(obj)
        cls = type(obj)
        if cls is int:
            return obj  # type: ignore[return-value]
        try:
            key = obj if cls is str else self._takers[cls](obj)
        except Exception:  # an unusual type, a cycle, a missing attribute: the long way says which
            self._takers = TAKERS
            return self._read_afresh(obj)
        value = self._memo.get(key)
        return self._learn(obj, key) if value is None else value

    def read_as(self, obj: object, expected: Collection[Value]) -> Value:
        """The same, against only the values that are expected now.

        If the object stands for one of them, that becomes a sample, so that `read` knows the next
        object of its shape.
        """
        value = _Walk(self._none).read(obj, Place(expected), self._ignore)
        if value in expected:
            self._samples = [*self._samples[-_MOST_SAMPLES:], value]
            self._place = Place(self._samples)
            self._memo, self._memo_bytes = {}, 0
        return value

    def shared(self, value: Value) -> Value:
        """The object that `read` will give for this value."""
        return self._shared.setdefault(value, value)

    def _learn(self, obj: object, key: Hashable) -> Value:
        if isinstance(key, bytes):
            # `marshal` writes any buffer as bytes, so only what it reads back may be remembered.
            try:
                value = self._read_afresh(marshal.loads(key))
            except NoMeaning:
                self._takers = TAKERS
                return self._read_afresh(obj)
            self._memo_bytes += _BYTES_PER_ENTRY + len(key)
        else:
            value = self._read_afresh(obj)
            self._memo_bytes += _BYTES_PER_ENTRY + _BYTES_PER_PART * size(value)
        if self._memo_bytes > _MEMO_BYTES:
            self._memo, self._memo_bytes = {}, 0
        self._memo[key] = value
        return value

    def _read_afresh(self, obj: object) -> Value:
        value = _Walk(self._none).read(obj, self._place, self._ignore)
        return self._shared.get(value, value)


class _Walk:
    """One pass over an object, which knows the path to where it is."""

    def __init__(self, none: Value | None) -> None:
        self._none = none
        self._open: set[int] = set()
        """The ids of the containers on the way here."""

    def read(self, obj: Any, place: Place, ignore: Ignore | None) -> Value:
        cls = type(obj)
        if cls is str:
            return place.meaning(obj)
        if cls is int or cls is ModelValue or cls is Opaque or cls is Boolean:
            return obj  # type: ignore[no-any-return]
        if cls is bool:
            return TRUE if obj else FALSE
        if obj is None and self._none is not None:
            return ignore.mask(self._none) if ignore else self._none
        if id(obj) in self._open:
            raise NoMeaning(f"a {cls.__name__} that contains itself has no TLA+ meaning")
        if len(self._open) > MAX_DEPTH:
            raise NoMeaning(f"a value nested more than {MAX_DEPTH} deep cannot be compared")
        self._open.add(id(obj))
        value = self._compound(obj, place, ignore)
        self._open.remove(id(obj))
        return value

    def _compound(self, obj: Any, place: Place, ignore: Ignore | None) -> Value:
        cls: Any = type(obj)
        if cls is list or cls is tuple:
            return self._function(enumerate(obj, 1), place, ignore)
        if cls is set or cls is frozenset:
            return self._set(obj, place, ignore)
        if issubclass(cls, Enum):
            return self.read(obj._value_, place, ignore)
        if issubclass(cls, dict | Fn | Mapping):
            return self._function(self._keyed(obj.items(), place), place, ignore)
        # A subclass may redefine `==`, so only its content is taken.
        if issubclass(cls, str):
            return place.meaning(str.__str__(obj))
        if issubclass(cls, Integral):
            return int.__int__(obj) if issubclass(cls, int) else int(obj)
        if cls is range and obj.step == 1 and not ignore:
            return symbolic.interval(obj.start, obj.stop - 1)
        if issubclass(cls, Set | range):
            return self._set(obj, place, ignore)
        if is_root_model(cls):
            return self.read(obj.root, place, ignore)
        if (fields := fields_of(cls)) is not None:
            return self._function(self._fields(obj, fields, place, ignore), place, ignore)
        if issubclass(cls, Sequence) and not issubclass(cls, bytes | bytearray | memoryview):
            return self._function(enumerate(obj, 1), place, ignore)
        raise _meaningless(obj)

    def _set(self, obj: Iterable[object], place: Place, ignore: Ignore | None) -> Value:
        part = ignore.elements if ignore else None
        if part and part.whole:
            return frozenset()
        try:
            return frozenset([self.read(element, place.elements, part) for element in obj])
        except NoMeaning as error:
            error.path = "[*]" + error.path
            raise

    def _function(
        self, pairs: Iterable[tuple[Value, object]], place: Place, ignore: Ignore | None
    ) -> Value:
        items: dict[Value, Value] = {}
        for key, item in pairs:
            part = ignore.at(key) if ignore else None
            if part and part.whole:
                continue
            if key in items:
                raise NoMeaning(f"two keys both stand for {show(key, 60)}")
            try:
                items[key] = self.read(item, place.at(key), part)
            except NoMeaning as error:
                error.path = show_step(key) + error.path
                raise
        return function(items)

    def _keyed(
        self, pairs: Iterable[tuple[object, object]], place: Place
    ) -> list[tuple[Value, object]]:
        try:
            return [(self.read(key, place.keys, None), item) for key, item in pairs]
        except NoMeaning as error:
            raise NoMeaning(f"in a key, {error.message}", fix=error.fix) from None

    def _fields(
        self, obj: Any, fields: tuple[Field, ...], place: Place, ignore: Ignore | None
    ) -> Iterable[tuple[Value, object]]:
        names = place.field_names(fields, ignore.keys if ignore else ())
        if isinstance(obj, tuple) and not names and place.has_sequences:
            return enumerate(obj, 1)
        pairs: list[tuple[Value, object]] = []
        for field in fields:
            key = place.keys.meaning(names[field]) if field in names else field.name
            part = ignore.at(key) if ignore else None
            if not (part and part.whole):
                try:
                    pairs.append((key, getattr(obj, field.name)))
                except AttributeError:
                    raise NoMeaning(f"the field {field.name} is not set", show_step(key)) from None
        extra = getattr(obj, "__pydantic_extra__", None)
        return pairs + self._keyed(extra.items(), place) if type(extra) is dict else pairs


def _meaningless(obj: object) -> NoMeaning:
    if obj is None:
        return NoMeaning(
            "None has no TLA+ meaning",
            fix="name the value that it stands for with --none; or give the suite the key `none`",
        )
    name = type(obj).__name__
    plain = isinstance(obj, float | complex | bytes | bytearray)
    return NoMeaning(
        f"{f'the {name} {reprlib.repr(obj)}' if plain else f'an object of type {name}'} "
        "has no TLA+ meaning",
        fix="return integers, booleans, strings, sets, sequences, mappings or dataclasses of them",
    )
