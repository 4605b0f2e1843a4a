"""The values that a run shows, which stand for each set that TLC cannot list."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from math import prod

from tlaconform.project.model import Model
from tlaconform.values.loose import Items, Loose, OneOf, Pairs, parts
from tlaconform.values.model import ModelValue, Value, function, leaves
from tlaconform.values.parts import fits_tlc
from tlaconform.values.show import sort_key

_MOST_READINGS = 64
_REMEMBERED = 20_000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_Position = tuple[object, ...]
"""The way to a part of a value. Parts with the same are read in the same way."""


class Readings:
    """The values that TLC is given for a value in a log.

    JSON leaves open whether a list is a set, and whether a text is a model value. Where that gives
    too many readings, the items of a list are taken to be alike, and so are a function's values.
    """

    def __init__(self, model: Model) -> None:
        entries = " ".join(entry.text for entry in model.config.constants)
        self._names = set(re.findall(r"\w+", _STRING.sub(" ", entries)))
        """Among these are the names of all model values."""
        self._of_text = lru_cache(_REMEMBERED)(self._readings_of_text)

    def of(self, loose: Loose) -> list[Value]:
        if isinstance(loose, Items | Pairs):
            are_alike = not self._are_few(loose)
            counts = dict(self._open_parts(loose, (), are_alike))
            ways = islice(product(*map(range, counts.values())), _MOST_READINGS)
            found = [
                self._read(loose, (), are_alike, dict(zip(counts, way, strict=True)))
                for way in ways
            ]
        else:
            found = [*loose.readings] if isinstance(loose, OneOf) else [loose]
        return [value for value in dict.fromkeys(found) if self._can_be_sent(value)]

    def are_all(self, loose: Loose) -> bool:
        """Whether no value of the spec but those that `of` gives can fit."""
        queue = [loose]
        for part in queue:
            if isinstance(part, Pairs) and part.kind != "function":
                return False  # the spec may spell its fields in another way
            queue += parts(part) if isinstance(part, Items | Pairs) else ()
        exact = (part for part in queue if not isinstance(part, Items | Pairs | OneOf))
        return self._are_few(loose) and all(map(fits_tlc, exact))

    def with_parts(self, values: Iterable[Loose]) -> list[Value]:
        """Those of some values and of all their parts, sorted."""
        shown = dict.fromkeys(values)
        queue = [*shown]
        for loose in queue:
            for part in () if isinstance(loose, OneOf) else parts(loose):
                if part not in shown:
                    shown[part] = None
                    queue.append(part)
        return sorted({value for loose in queue for value in self.of(loose)}, key=sort_key)

    def _are_few(self, loose: Loose) -> bool:
        counts = (count for _, count in self._open_parts(loose, (), False))
        return prod(islice(counts, _MOST_READINGS)) <= _MOST_READINGS

    def _open_parts(
        self, loose: Loose, at: _Position, are_alike: bool
    ) -> Iterator[tuple[_Position, int]]:
        """The position of each part that has several readings, with their number."""
        if isinstance(loose, OneOf) and (count := len(self._of_text(loose))) > 1:
            yield at, count
        if isinstance(loose, Items) and loose.kind == "either":
            yield at, 2
        for step, part in self._steps(loose, are_alike):
            yield from self._open_parts(part, (*at, step), are_alike)

    def _steps(self, loose: Loose, are_alike: bool) -> Iterator[tuple[object, Loose]]:
        """Its items, or its keys and values by turns, each with its step in a position."""
        if isinstance(loose, Items | Pairs) and not are_alike:
            yield from enumerate(parts(loose))
        elif isinstance(loose, Items):
            yield from (("item", item) for item in loose.items)
        elif isinstance(loose, Pairs):
            for key, item in loose.pairs:
                is_field = isinstance(key, OneOf) and len(self._of_text(key)) == 1
                yield "key", key
                yield (key if is_field else "value"), item

    def _read(
        self, loose: Loose, at: _Position, are_alike: bool, way: Mapping[_Position, int]
    ) -> Value:
        if isinstance(loose, OneOf):
            readings = self._of_text(loose)
            return readings[min(way.get(at, 0), len(readings) - 1)]
        if not isinstance(loose, Items | Pairs):
            return loose
        steps = self._steps(loose, are_alike)
        own = [self._read(part, (*at, step), are_alike, way) for step, part in steps]
        if isinstance(loose, Pairs):
            return function(dict(zip(own[::2], own[1::2], strict=True)))
        is_set = loose.kind == "set" or (loose.kind == "either" and way[at])
        return frozenset(own) if is_set else tuple(own)

    def _readings_of_text(self, text: OneOf) -> list[Value]:
        return [value for value in text.readings if self._can_be_sent(value)] or [text.readings[0]]

    def _can_be_sent(self, value: Value) -> bool:
        named = (leaf.name for leaf in leaves([value], set()) if isinstance(leaf, ModelValue))
        return fits_tlc(value) and self._names.issuperset(named)
