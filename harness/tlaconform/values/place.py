"""What the spec holds at one place in a variable, learnt from samples when first asked.

Python has no model values, and spells fields in its own way. The samples say what is meant.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache

from tlaconform.values.model import Fn, ModelValue, Opaque, Value, entries
from tlaconform.values.records import Field, pair_fields

Samples = tuple[Value, ...] | frozenset[Value]
_pair_fields = lru_cache(maxsize=1024)(pair_fields)


class Place:
    """All the values seen at one path, and the places below it."""

    def __init__(self, samples: Samples, root: Place | None = None) -> None:
        self.samples = samples
        self._root = root
        self._parts: dict[Value, Place] = {}
        self._names: dict[tuple[Field, ...], dict[Field, str]] = {}

    def meaning(self, text: str) -> Value:
        """What a Python string means here: itself, or the model value of that name."""
        known = self._texts.get(text)
        if known is not None:
            return known
        # The spec never has this text here. It will be reported, so read it as it was meant.
        return text if self._has_strings else (self._root or self)._texts_below.get(text, text)

    def choice(self, readings: Sequence[Value]) -> Value:
        """The first reading that the spec has here, or else the first of a kind that it has."""
        for reading in readings:
            if reading in self.samples:
                return reading
        kinds = set(map(type, self.samples))
        return next((reading for reading in readings if type(reading) in kinds), readings[0])

    def own(self, value: Value) -> Value:
        """The only sample, if it equals the value. One object is quick to compare, and small."""
        if len(self.samples) == 1 and value in self.samples:
            (value,) = self.samples
        return value

    def at(self, key: Value) -> Place:
        """The place under one key of the functions here."""
        place = self._parts.get(key)
        if place is None:
            if key not in self.by_key:
                return self._any_key
            place = self._parts[key] = Place(self.by_key[key], self._root or self)
        return place

    @cached_property
    def keys(self) -> Place:
        """The keys of the functions here."""
        return Place(tuple(self.by_key), self._root or self)

    @cached_property
    def elements(self) -> Place:
        """The elements of the sets here."""
        sets = [sample for sample in self.samples if type(sample) is frozenset]
        return Place(sets[0] if len(sets) == 1 else frozenset().union(*sets), self._root or self)

    @property
    def has_sets(self) -> bool:
        return frozenset in map(type, self.samples)

    @cached_property
    def has_sequences(self) -> bool:
        """Whether some function here has an integer key."""
        return any(isinstance(key, int) for key in self.by_key)

    def field_names(self, fields: tuple[Field, ...], ignored: Iterable[Value]) -> dict[Field, str]:
        """The spec's name for those fields of a class that it has here, or that are ignored."""
        if fields not in self._names:
            names = {*self.keys._texts, *(key for key in ignored if isinstance(key, str))}
            self._names[fields] = _pair_fields(fields, frozenset(names))
        return self._names[fields]

    @cached_property
    def by_key(self) -> dict[Value, Samples]:
        """The samples under each key of the functions here."""
        if len(self.samples) == 1:  # as for every line of a log
            (only,) = self.samples
            if isinstance(only, (tuple, Fn)):
                return {key: (item,) for key, item in entries(only)}
        pairs: set[tuple[Value, Value]] = set()
        for sample in self.samples:
            if isinstance(sample, tuple | Fn):
                pairs.update(entries(sample))
        by_key = defaultdict(set)
        for key, item in pairs:
            by_key[key].add(item)
        return {key: frozenset(items) for key, items in by_key.items()}

    @cached_property
    def _any_key(self) -> Place:
        return Place(frozenset().union(*self.by_key.values()), self._root or self)

    @cached_property
    def _texts(self) -> dict[str, Value]:
        return _by_text(self.samples)

    @cached_property
    def _has_strings(self) -> bool:
        return any(isinstance(value, str) for value in self._texts.values())

    @cached_property
    def _texts_below(self) -> dict[str, Value]:
        seen: set[Value] = set()
        level = set(self.samples)
        while level:
            seen |= level
            parts = [filter(_is_value, v) for v in level if isinstance(v, tuple | frozenset)]
            level = set().union(*parts) - seen
        return _by_text(seen)


def _is_value(part: object) -> bool:
    """False for the marker in an `Fn`; its pairs are walked like sequences."""
    return part is not None


def _by_text(values: Collection[Value]) -> dict[str, Value]:
    """The values that a Python string can stand for. An equal string wins over a name."""
    return {
        **{value.text: value for value in values if isinstance(value, Opaque)},
        **{value.name: value for value in values if isinstance(value, ModelValue)},
        **{value: value for value in values if isinstance(value, str)},
    }
