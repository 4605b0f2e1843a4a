"""Random values of a type, the simplest one, and all of them where they are few."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from math import log, prod
from random import Random

from tlaconform.generation.words import Words
from tlaconform.values.model import Value, function
from tlaconform.values.types import (
    AnyOf,
    Integers,
    OneOf,
    Records,
    Sequences,
    Sets,
    Strings,
    Tables,
    ValueType,
    admits,
)

LARGEST_SIZE = 130
"""No set, sequence or table is made larger."""
_DEEPEST = 7
"""Below this depth a value is the simplest of its type, so that recursive types end."""
_RECURSIONS = (1, 2, 3, 4, 6, 9)
"""How many values of a recursive type one drawn value may hold."""
_SIZES = (0, 1, 1, 2, 2, 2, 3, 3, 4, 5)
_SMALL_NUMBERS = (0, 0, 1, 1, 2, 2, 3, 4, 5, 7)
_LARGEST_DRAWN_SIZE = 12


class Draws:
    """Draws values. Within one case it often repeats one, so that arguments share elements."""

    def __init__(self, random: Random, words: Words) -> None:
        self.random, self.words = random, words
        self._sizes = [number for number in words.numbers if 0 <= number <= _LARGEST_DRAWN_SIZE]
        self._recursions_left = 0
        self._drawn: dict[type, list[Value]] = defaultdict(list)

    def value(self, type_: ValueType) -> Value:
        self._drawn.clear()
        self._recursions_left = self.random.choice(_RECURSIONS)
        return self._shared(type_, 0)

    def size(self, depth: int = 0) -> int:
        """A small size, or one near a number of the spec."""
        random = self.random
        if self._sizes and depth < 4 and random.random() < 0.25:
            return max(0, random.choice(self._sizes) + random.randint(-1, 1))
        return random.choice(_SIZES if depth < 4 else _SIZES[:4])

    def others(self, type_: ValueType, known: Sequence[Value], count: int) -> list[Value]:
        """So many different values that are not among those known, as far as the type has them."""
        found, taken = [], set(known)
        for attempt in range(8 * count):
            value = self._fresh(type_, 1)
            if value in taken and attempt >= 2 * count:  # the usual few are used up
                is_number = isinstance(type_, Integers)
                value = self.random.randint(0, 3 * len(taken)) if is_number else self._any_name()
            if value not in taken and admits(type_, value):
                taken.add(value)
                found.append(value)
            if len(found) == count:
                break
        return found

    def _shared(self, type_: ValueType, depth: int) -> Value:
        earlier = self._drawn[type(type_)]
        if earlier and self.random.random() < 0.25:
            value = self.random.choice(earlier)
            if admits(type_, value):
                return value
        earlier.append(value := self._fresh(type_, depth))
        return value

    def _fresh(self, type_: ValueType, depth: int) -> Value:
        """Each value passes here, and a `match` would take longer than most draws."""
        if depth > _DEEPEST:
            return simplest(type_, self.words)
        if type(type_) is Strings:
            return self._string(type_)
        if type(type_) is OneOf and type_.values:
            return self.random.choice(type_.values)
        if type(type_) is Integers:
            return self._number(type_)
        if type(type_) is Sets:
            return frozenset(self._several(type_.element, self.size(depth), depth + 1))
        if type(type_) is Sequences:
            return tuple(self._several(type_.item, self.size(depth), depth + 1))
        if type(type_) is Tables:
            keys = self._keys(type_, depth + 1)
            items = self._several(type_.item, len(keys), depth + 1)
            return function(dict(zip(keys, items, strict=True)))
        if type(type_) is Records:
            return self._record(type_, depth + 1)
        return self._option(type_.options, depth) if type(type_) is AnyOf else self._name()

    def _several(self, type_: ValueType, count: int, depth: int) -> list[Value]:
        return [self._shared(type_, depth) for _ in range(count)]

    def _record(self, type_: Records, depth: int) -> Value:
        fields: Iterable[tuple[Value, ValueType]] = type_.fields.items()
        if type_.optional:
            chance, random = 0.7 if self._recursions_left > 0 else 0, self.random.random
            fields = [(k, t) for k, t in fields if k not in type_.optional or random() < chance]
        return function({key: self._shared(inner, depth) for key, inner in fields})

    def _option(self, options: Sequence[ValueType], depth: int) -> Value:
        if len(options) != 1:
            return self._fresh(self.random.choice(options), depth)
        (itself,) = options  # it stands for a type that it is a part of
        self._recursions_left -= 1
        is_last = self._recursions_left < 0 and not isinstance(itself, Records)
        return simplest(itself, self.words) if is_last else self._fresh(itself, depth)

    def _keys(self, table: Tables, depth: int) -> list[Value]:
        if table.usual_keys and (table.is_total or self.random.random() < 0.6):
            return [*table.usual_keys]
        count = max(self.size(depth) + self.random.randint(0, 2), table.is_unannotated)
        if isinstance(table.key, Integers) and admits(table.key, 0) and self.random.random() < 0.5:
            return [*range(count)]
        return [*dict.fromkeys(self._several(table.key, count, depth))]

    def _number(self, type_: Integers) -> int:
        random, chance = self.random, self.random.random()
        numbers = self.words.numbers or _SMALL_NUMBERS
        if chance < 0.3:
            number = random.choice(_SMALL_NUMBERS)
        elif chance < 0.8:
            near = type_.samples if type_.samples and chance < 0.6 else numbers
            number = random.choice(near) + random.choice((-1, 0, 0, 1))
        elif chance < 0.88:
            number = random.choice(numbers) * random.choice((*numbers, 2, 3, 5))
        else:
            number = random.randint(0, 2 * max(*numbers, 10))
        if not self.words.has_negatives and type_.low == Integers.low:
            number = abs(number)
        elif random.random() < 0.12:
            number = -number
        return number if type_.low <= number <= type_.high else self._within(type_)

    def _within(self, type_: Integers) -> int:
        low, high = max(type_.low, min(type_.high, 0) - 1000), type_.high
        return self.random.choice([low, self.random.randint(low, min(high, low + 2000))])

    def _string(self, type_: Strings) -> Value:
        random, chance = self.random, self.random.random()
        if type_.samples and chance < (0.3 if len(type_.samples) == 1 else 0.75):
            return random.choice(type_.samples)
        if type_.is_measured and chance < 0.9:
            return "".join([self._name() for _ in range(self.size())])
        return (
            random.choice(self.words.strings)
            if self.words.strings and chance > 0.96
            else self._name()
        )

    def _name(self) -> str:
        names = self.words.names or ("",)
        at = int(-2 * log(1 - self.random.random()))  # each name is rarer than the one before
        return names[at] if at < len(names) else names[-1]

    def _any_name(self) -> str:
        return self.random.choice(self.words.names or ("",))


def simplest(type_: ValueType, words: Words, around: tuple[ValueType, ...] = ()) -> Value:
    """The smallest value of a type. A record that must contain itself ends without that field."""
    around = (*around, type_)
    match type_:
        case OneOf(values) if values:
            return values[0]
        case Integers():
            return min(max(0, type_.low), type_.high)
        case Sets():
            return frozenset()
        case Sequences():
            return ()
        case Tables(key, item) if item not in around:
            keys = type_.usual_keys if type_.is_total else ()
            keys = keys or (simplest(key, words, around),) * type_.is_unannotated
            return function(dict.fromkeys(keys, simplest(item, words, around)))
        case Tables():
            return ()
        case Records(fields, optional):
            needed = (k for k, inner in fields.items() if k not in optional and inner not in around)
            return function({key: simplest(fields[key], words, around) for key in needed})
        case AnyOf(options):
            values = tuple(
                simplest(option, words, around) for option in options if option not in around
            )
            return next((value for value in values if admits(type_, value)), ())
    return (*words.names, "")[0]


def all_values(type_: ValueType, limit: int, depth: int = 0) -> list[Value] | None:
    """None if there are more than `limit`."""
    if depth > _DEEPEST:
        return None
    match type_:
        case OneOf(values) if len(values) <= limit:
            return [*values]
        case Integers() if type_.high - type_.low < limit:
            return [*range(type_.low, type_.high + 1)]
        case Sets(element) if elements := all_values(element, limit.bit_length() - 1, depth + 1):
            return [
                frozenset(e) for n in range(len(elements) + 1) for e in combinations(elements, n)
            ]
        case Tables(OneOf(keys), item, is_total=True):
            return all_values(Records(dict.fromkeys(keys, item)), limit, depth)
        case Records(fields, optional) if not optional:
            lists = _each_listed([*fields.values()], limit, depth)
            if lists is not None and prod(map(len, lists)) <= limit:
                return [function(dict(zip(fields, row, strict=True))) for row in product(*lists)]
        case AnyOf(options) if (lists := _each_listed(options, limit, depth)) is not None:
            found = [*dict.fromkeys(value for listed in lists for value in listed)]
            return found if len(found) <= limit else None
    return None


def _each_listed(types: list[ValueType], limit: int, depth: int) -> list[list[Value]] | None:
    lists = []
    for type_ in types:
        if (values := all_values(type_, limit, depth + 1)) is None:
            return None
        lists.append(values)
    return lists
