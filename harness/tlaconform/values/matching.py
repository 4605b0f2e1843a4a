"""Reading what the code showed as a value of the spec: a Python object, or the JSON of a log.

Neither says all that TLA+ does. A string may be a model value, a field may be spelled in Python's
way, and a list in JSON may be a set. `Matcher` walks what is given beside a `Place`, which holds
what the spec has there, and lets the spec decide what is open. The result is an exact value, which
is then compared with `==`.
"""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from tlaconform.errors import TlaconformError
from tlaconform.values import symbolic
from tlaconform.values.compare import Difference, differences
from tlaconform.values.digest import Digests
from tlaconform.values.ignore import Ignore
from tlaconform.values.kinds import kind_of
from tlaconform.values.loose import Items, Loose, OneOf, Pairs, likeliest, with_open_lists
from tlaconform.values.model import (
    FALSE,
    MAX_DEPTH,
    TRUE,
    Boolean,
    ModelValue,
    Opaque,
    Value,
    function,
)
from tlaconform.values.place import Place, Samples
from tlaconform.values.records import Field, fields_of
from tlaconform.values.show import show, show_step

_EXACT = frozenset([int, ModelValue, Opaque, Boolean])
_LOOSE = frozenset([OneOf, Items, Pairs])
_COMPOUND = Items, Pairs


class NoMeaning(TlaconformError):
    """The code returned something that is no TLA+ value."""

    def __init__(self, message: str, path: str = "", fix: str = "") -> None:
        super().__init__(message, fix=fix)
        self.path = path
        """Where it is in what was returned, such as `.a[3]`; empty for the whole."""


class Matcher:
    """Reads Python objects and loose values. `none` is the value that `None` stands for.

    It remembers the loose values that it has read, since the lines of a log share most of their
    parts. Python objects can change, so `PythonReader` remembers those by snapshots.
    """

    def __init__(self, none: Value | None = None) -> None:
        self.digests = Digests()
        self._none = none
        self._readings: dict[tuple[object, Samples | None], Value] = {}
        """By a loose value and the samples that it was read against."""
        self._open: set[int] = set()
        """The ids of the Python containers on the way to what is being read."""

    def fits(self, loose: Loose, value: Value) -> bool:
        """Whether the loose value can stand for this value."""
        if not isinstance(loose, _COMPOUND):
            return value in loose.readings if isinstance(loose, OneOf) else loose == value
        same_digest = self.digests.of(loose) == self.digests.of(value)
        return same_digest and self._loose(loose, Place((value,))) == value

    def all_fit(self, given: Mapping[str, Loose], values: Mapping[str, Value]) -> bool:
        return all(
            name in values and self.fits(loose, values[name]) for name, loose in given.items()
        )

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
        """The reading of a loose value that is most like `like`, which is `like` if it fits."""
        if like is None or type(loose) not in _LOOSE:
            return likeliest(loose)
        return self.read_at(loose, Place((like,)))

    def read_at(self, given: Any, place: Place, ignore: Ignore | None = None) -> Value:
        """The value that is meant at this place, without the parts in `ignore`.

        Raises `NoMeaning` for a Python object that stands for none.
        """
        cls = type(given)
        if cls is str:
            return place.meaning(given)
        if cls in _EXACT:
            return given  # type: ignore[no-any-return]
        if cls in _LOOSE:
            return self._loose(given, place)
        if cls is bool:
            return TRUE if given else FALSE
        if given is None and self._none is not None:
            return ignore.mask(self._none) if ignore else self._none
        if id(given) in self._open:
            raise NoMeaning(f"a {cls.__name__} that contains itself has no TLA+ meaning")
        if len(self._open) > MAX_DEPTH:
            raise NoMeaning(f"a value nested more than {MAX_DEPTH} deep cannot be compared")
        self._open.add(id(given))
        try:
            return self._python(given, place, ignore)
        finally:
            self._open.remove(id(given))

    def _python(self, obj: Any, place: Place, ignore: Ignore | None) -> Value:
        """No method that a subclass may have redefined to compare is called."""
        cls: Any = type(obj)
        match kind_of(cls):
            case "sequence":
                return self._function(enumerate(obj, 1), place, ignore)
            case "mapping":
                return self._function(self._keyed(obj.items(), place), place, ignore)
            case "set" if cls is range and obj.step == 1 and not ignore:
                return symbolic.interval(obj.start, obj.stop - 1)
            case "set":
                return self._set(obj, place, ignore)
            case "record":
                fields = fields_of(cls) or ()
                if isinstance(obj, tuple) and _is_sequence(fields, place, ignore):
                    return self._function(enumerate(obj, 1), place, ignore)
                pairs = _named(fields, partial(getattr, obj), place, ignore)
                if type(extra := getattr(obj, "__pydantic_extra__", None)) is dict:
                    pairs += self._keyed(extra.items(), place)
                return self._function(pairs, place, ignore)
            case "enum":
                return self.read_at(obj._value_, place, ignore)
            case "root model":
                return self.read_at(obj.root, place, ignore)
            case "string":
                return place.meaning(str.__str__(obj))
            case "integer":
                return int.__int__(obj) if issubclass(cls, int) else int(obj)
        raise _meaningless(obj)

    def _loose(self, loose: OneOf | Items | Pairs, place: Place) -> Value:
        key = loose, place.samples
        value = self._readings.get(key)
        if value is None:
            if isinstance(loose, OneOf):
                value = place.choice(loose.readings)
            elif isinstance(loose, Items) and loose.kind != "sequence" and place.has_sets:
                elements = self._among(loose.items, place.elements)
                distinct = frozenset(elements)
                value = distinct if len(distinct) == len(elements) else tuple(elements)
            elif loose.kind == "set":
                value = likeliest(loose)
            else:
                try:
                    value = self._function(self._entries(loose, place), place, None)
                except NoMeaning:  # two keys stand for the same
                    value = likeliest(loose)
            self._readings[key] = value = place.own(value)
        return value

    def _entries(self, loose: Items | Pairs, place: Place) -> Iterable[tuple[Value, Loose]]:
        """The items of a loose function, each with the spec's key for it."""
        if isinstance(loose, Items):
            return enumerate(loose.items, 1)
        if loose.kind == "function":
            keys = self._among([key for key, _ in loose.pairs], place.keys)
            return zip(keys, [item for _, item in loose.pairs], strict=True)
        items = {str(likeliest(name)): item for name, item in loose.pairs}
        fields = tuple([Field(name, None) for name in items])
        if loose.kind == "named tuple" and _is_sequence(fields, place, None):
            return enumerate(items.values(), 1)
        return _named(fields, items.__getitem__, place, None)

    def _among(self, items: Iterable[Loose], place: Place) -> list[Value]:
        """For each item, a sample that it fits and that no earlier item has taken.

        JSON leaves more open than Python does, so each sample is tried alone: of two lists in a
        set, one may be a set and the other a sequence. An item that fits none is read as usual.
        """
        free = set(place.samples)
        by_digest: dict[int, list[Value]] = defaultdict(list)
        found: list[Value] = []
        for item in items:
            if isinstance(item, _COMPOUND):
                for sample in () if by_digest else place.samples:
                    by_digest[self.digests.of(sample)].append(sample)
                options: Iterable[Value] = by_digest[self.digests.of(item)]
            else:
                options = item.readings if isinstance(item, OneOf) else ()
            for value in options:
                if value in free and self.fits(item, value):
                    break
            else:
                value = self.read_at(item, place)
            found.append(value)
            free.discard(value)
        return found

    def _set(self, elements: Iterable[object], place: Place, ignore: Ignore | None) -> Value:
        part = ignore.elements if ignore else None
        if part and part.whole:
            return frozenset()
        try:
            return frozenset([self.read_at(element, place.elements, part) for element in elements])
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
            # Most parts are numbers or have been read before, and are not worth a `Place`.
            known: Value | None = item if type(item) is int else None
            if type(item) in _LOOSE:
                known = self._readings.get((item, place.by_key.get(key)))
            try:
                items[key] = self.read_at(item, place.at(key), part) if known is None else known
            except NoMeaning as error:
                error.path = show_step(key) + error.path
                raise
        return function(items)

    def _keyed(
        self, pairs: Iterable[tuple[object, object]], place: Place
    ) -> list[tuple[Value, object]]:
        try:
            return [(self.read_at(key, place.keys), item) for key, item in pairs]
        except NoMeaning as error:
            raise NoMeaning(f"in a key, {error.message}", fix=error.fix) from None


def resembles(written: Value, actual: Value) -> bool:
    """Whether the two are equal if any sequence in `written` may stand for a set."""
    return Matcher().fits(with_open_lists(written), actual)


def _is_sequence(fields: tuple[Field, ...], place: Place, ignore: Ignore | None) -> bool:
    """Whether a named tuple with these fields stands for a sequence, and not for a record."""
    return not place.field_names(fields, ignore.keys if ignore else ()) and place.has_sequences


def _named(
    fields: tuple[Field, ...], item_of: Callable[[str], Any], place: Place, ignore: Ignore | None
) -> list[tuple[Value, Any]]:
    """The items of a record under the spec's names. An ignored one is not asked for."""
    names = place.field_names(fields, ignore.keys if ignore else ())
    pairs = []
    for field in fields:
        key = place.keys.meaning(names[field]) if field in names else field.name
        part = ignore.at(key) if ignore else None
        if not (part and part.whole):
            try:
                pairs.append((key, item_of(field.name)))
            except AttributeError:
                raise NoMeaning(f"the field {field.name} is not set", show_step(key)) from None
    return pairs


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
