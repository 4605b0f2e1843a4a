"""What the spec holds at one place in a variable, learnt from samples when first asked.

Python has no model values, and spells fields in its own way. The samples say what is meant.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from tlaconform.values.model import Fn, ModelValue, Opaque, Value, entries
from tlaconform.values.records import Field, pair_fields


class Place:
    """All the values seen at one path, and the places below it."""

    def __init__(self, samples: Collection[Value], root: Place | None = None) -> None:
        self._samples = samples
        self._root = root or self
        self._parts: dict[Value, Place] = {}
        self._names: dict[tuple[Field, ...], dict[Field, str]] = {}

    def meaning(self, text: str) -> Value:
        """What a Python string means here: itself, or the model value of that name."""
        known = self._texts.get(text)
        if known is not None:
            return known
        # The spec never has this text here. It will be reported, so read it as it was meant.
        return text if self._has_strings else self._root._texts_below.get(text, text)

    def at(self, key: Value) -> Place:
        """The place under one key of the functions here."""
        place = self._parts.get(key)
        if place is None:
            if key not in self._by_key:
                return self._any_key
            place = self._parts[key] = Place(self._by_key[key], self._root)
        return place

    @cached_property
    def keys(self) -> Place:
        """The keys of the functions here."""
        return Place(self._by_key.keys(), self._root)

    @cached_property
    def elements(self) -> Place:
        """The elements of the sets here."""
        sets = (sample for sample in self._samples if type(sample) is frozenset)
        return Place(set().union(*sets), self._root)

    @cached_property
    def has_sequences(self) -> bool:
        """Whether some function here has an integer key."""
        return any(isinstance(key, int) for key in self._by_key)

    def field_names(self, fields: tuple[Field, ...], ignored: Iterable[Value]) -> dict[Field, str]:
        """The spec's name for those fields of a class that it has here, or that are ignored."""
        if fields not in self._names:
            names = {*self.keys._texts, *(key for key in ignored if isinstance(key, str))}
            self._names[fields] = pair_fields(fields, names)
        return self._names[fields]

    @cached_property
    def _by_key(self) -> dict[Value, set[Value]]:
        pairs: set[tuple[Value, Value]] = set()
        for sample in self._samples:
            if isinstance(sample, tuple | Fn):
                pairs.update(entries(sample))
        by_key = defaultdict(set)
        for key, item in pairs:
            by_key[key].add(item)
        return dict(by_key)

    @cached_property
    def _any_key(self) -> Place:
        return Place(set().union(*self._by_key.values()), self._root)

    @cached_property
    def _texts(self) -> dict[str, Value]:
        return _by_text(self._samples)

    @cached_property
    def _has_strings(self) -> bool:
        return any(isinstance(value, str) for value in self._texts.values())

    @cached_property
    def _texts_below(self) -> dict[str, Value]:
        seen: set[Value] = set()
        level = set(self._samples)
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
