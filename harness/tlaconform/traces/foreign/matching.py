"""Whether a loose value can stand for a given value of the spec."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache

from tlaconform.traces.foreign.digest import Digests
from tlaconform.traces.foreign.loose import Items, Loose, OneOf, Pairs, likeliest
from tlaconform.values.compare import Difference, differences
from tlaconform.values.model import Fn, ModelValue, Value, entries, function
from tlaconform.values.records import Field, pair_fields
from tlaconform.values.show import sort_key


class Matcher:
    def __init__(self) -> None:
        self.digests = Digests()
        self._readings: dict[tuple[Loose, Value], Value] = {}

    def fits(self, loose: Loose, value: Value) -> bool:
        if not isinstance(loose, Items | Pairs):
            return value in loose.readings if isinstance(loose, OneOf) else loose == value
        same_digest = self.digests.of(loose) == self.digests.of(value)
        return same_digest and self.read(loose, value) == value

    def all_fit(self, given: Mapping[str, Loose], values: Mapping[str, Value]) -> bool:
        return all(name in values and self.fits(each, values[name]) for name, each in given.items())

    def nearest(
        self, given: Mapping[str, Loose], states: Iterable[Mapping[str, Value]]
    ) -> tuple[Difference, ...]:
        """Where the variables differ from the state that is most like them."""
        options = (
            tuple(d for k in given for d in differences(state[k], self.read(given[k], state[k]), k))
            for state in states
        )
        return min(options, key=len, default=())

    def read(self, loose: Loose, like: Value | None) -> Value:
        """The value that it stands for which is most like the other: that one, if it can."""
        if like is None or not isinstance(loose, OneOf | Items | Pairs):
            return likeliest(loose)
        if isinstance(loose, OneOf):
            alike = [each for each in loose.readings if type(each) is type(like)]
            return like if like in alike else (alike or loose.readings)[0]
        found = self._readings.get((loose, like))
        if found is None:
            found = (
                self._items(loose, like) if isinstance(loose, Items) else self._pairs(loose, like)
            )
            self._readings[loose, like] = found = like if found == like else found
        return found

    def _items(self, loose: Items, like: Value) -> Value:
        if type(like) is frozenset and loose.kind != "sequence":
            elements = self._among(loose.items, like)
            distinct = frozenset(elements)
            return distinct if len(distinct) == len(elements) else tuple(elements)
        if isinstance(like, tuple) and like and loose.kind != "set":
            last = len(like) - 1
            return tuple(
                self.read(each, like[min(at, last)]) for at, each in enumerate(loose.items)
            )
        return likeliest(loose)

    def _pairs(self, loose: Pairs, like: Value) -> Value:
        if not isinstance(like, tuple | Fn):
            return likeliest(loose)
        if loose.kind == "named tuple" and isinstance(like, tuple):
            return self._items(Items(tuple(item for _, item in loose.pairs), "sequence"), like)
        wanted = dict(entries(like))
        given = [key for key, _ in loose.pairs]
        keys = self._among(given, wanted) if loose.kind == "function" else _fields(given, wanted)
        items = [item for _, item in loose.pairs]
        read = {
            key: self.read(item, wanted.get(key)) for key, item in zip(keys, items, strict=True)
        }
        return function(read) if len(read) == len(items) else likeliest(loose)

    def _among(self, items: Iterable[Loose], values: Collection[Value]) -> list[Value]:
        """For each item, one of the values that it fits, and where it can, one not taken yet."""
        by_digest, free = defaultdict(list), set(values)
        for value in values:
            by_digest[self.digests.of(value)].append(value)
        found: list[Value] = []
        example = cache(lambda: min(values, key=sort_key, default=None))
        for item in items:
            options = item.readings if isinstance(item, OneOf) else by_digest[self.digests.of(item)]
            fit = next((each for each in options if each in free and self.fits(item, each)), None)
            found.append(self.read(item, example()) if fit is None else fit)
            free.discard(found[-1])
        return found


def _fields(given: list[Loose], keys: Iterable[Value]) -> list[Value]:
    """The spec's key for each field of a Python object."""
    named = {str(key): key for key in keys if isinstance(key, str | ModelValue)}
    fields = [Field(str(likeliest(name)), None) for name in given]
    paired = pair_fields(fields, named)
    return [named[paired[field]] if field in paired else field.name for field in fields]
