"""Reading the objects that a driver or a function gives, quickly when they were seen before."""

from __future__ import annotations

import marshal
from collections.abc import Collection, Hashable, Iterable
from typing import Any

from tlaconform.values.ignore import Ignore
from tlaconform.values.matching import Matcher, NoMeaning
from tlaconform.values.model import Value
from tlaconform.values.place import Place
from tlaconform.values.show import size
from tlaconform.values.snapshot import PLAIN_DATA_TAKERS, TAKERS

_MEMO_BYTES = 8_000_000
"""Roughly the most that one `PythonReader` remembers; then it starts afresh."""
_MOST_SAMPLES = 500
_BYTES_PER_ENTRY = 200
_BYTES_PER_PART = 24
_MOST_PARTS_BY_DEPTH = (1000, 4000, 16_000)
_MEASURED_SHARE = 8
"""Of so many values, one is measured. That takes as long as to read it from known parts."""


class _RememberingMatcher(Matcher):
    """Remembers the outer parts of objects, since a step leaves most of a large variable alone."""

    def __init__(self, none: Value | None) -> None:
        super().__init__(none)
        self._parts: list[dict[Hashable, Value]] = [{} for _ in _MOST_PARTS_BY_DEPTH]

    def _python(self, obj: Any, place: Place, ignore: Ignore | None) -> Value:
        depth = len(self._open) - 2
        if ignore or not 0 <= depth < len(self._parts):
            return super()._python(obj, place, ignore)
        try:
            key = place, TAKERS[type(obj)](obj)
        except Exception:
            key = None
        known = self._parts[depth]
        if (value := known.get(key)) is None:
            value = super()._python(obj, place, ignore)
            if len(known) > _MOST_PARTS_BY_DEPTH[depth]:
                known.clear()
            if key:
                known[key] = value
        return value


class PythonReader:
    """Reads Python objects as values of one variable, or as results of one operator.

    `Matcher` does the reading, and this class remembers each result by a snapshot of the object.
    The `samples` are values of the spec that show what is meant. `none` is the value that `None`
    stands for, and the parts in `ignore` are left out without being looked at.
    """

    def __init__(
        self, samples: Iterable[Value], none: Value | None = None, ignore: Ignore | None = None
    ) -> None:
        self._shared = {sample: sample for sample in samples}
        """One object for each value of the spec, so that equal values are seen to be at once."""
        self._samples = tuple(self._shared)
        self._place = Place(self._samples)
        self._expected = Place(())
        """That of the last `read_as`. A wrong object is read several times, with the same parts."""
        self._matcher = _RememberingMatcher(none)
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
        if (samples := tuple(expected)) != self._expected.samples:
            self._expected = Place(samples)
        value = self._matcher.read_at(obj, self._expected, self._ignore)
        if value in expected:
            self._samples = (*self._samples[-_MOST_SAMPLES:], value)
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
            if len(self._memo) % _MEASURED_SHARE == 0:
                measured = _BYTES_PER_ENTRY + _BYTES_PER_PART * size(value)
                self._memo_bytes += _MEASURED_SHARE * measured
        if self._memo_bytes > _MEMO_BYTES:
            self._memo, self._memo_bytes = {}, 0
        self._memo[key] = value
        return value

    def _read_afresh(self, obj: object) -> Value:
        value = self._matcher.read_at(obj, self._place, self._ignore)
        return self._shared.get(value, value)
