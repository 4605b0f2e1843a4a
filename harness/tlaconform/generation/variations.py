"""Small random changes to a case, each of which spoils one thing."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.generation.draws import LARGEST_SIZE, Draws
from tlaconform.generation.subvalues import (
    Anatomy,
    Subvalue,
    items_of,
    parts_of,
    somewhere_in,
    table_of,
)
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Value, function
from tlaconform.values.types import (
    Integers,
    Records,
    Sequences,
    Sets,
    Strings,
    Tables,
    ValueType,
    admits,
    option_for,
)

_ATTEMPTS = 6


class Variations:
    """Changes values within their types."""

    def __init__(self, draws: Draws) -> None:
        self._draws, self.random = draws, draws.random

    def within(self, case: Anatomy, outer: Subvalue) -> Arguments | None:
        """The case with a change somewhere in a subvalue; None if none was found."""
        for _ in range(_ATTEMPTS):
            if changed := self.at(case, somewhere_in(outer, self.random)):
                return changed
        return None

    def at(self, case: Anatomy, old: Subvalue) -> Arguments | None:
        """The same for the subvalue itself."""
        return case.replaced(old, self._changed(case, old))

    def resized(self, old: Subvalue, size: int) -> Value | None:
        """A set, sequence, table or string with as many of its elements as possible kept."""
        if not 0 <= size <= LARGEST_SIZE:
            return None
        kept = [*parts_of(old.value)]
        while len(kept) > size:
            del kept[self.random.randrange(len(kept))]
        keys, items = [key for key, _ in kept], [item for _, item in kept]
        match option_for(old.type, old.value):
            case Sets(element):
                return frozenset([*items, *self._draws.others(element, items, size - len(items))])
            case Sequences(item):
                items += self._draws.others(item, items, size - len(items))
                return (*items, *(self._draws.value(item) for _ in range(size - len(items))))
            case Tables(key):
                return self.with_keys(
                    old, [*keys, *self._draws.others(key, keys, size - len(keys))]
                )
            case Strings() if isinstance(old.value, str):
                return old.value[:size].ljust(size, "a")
        return None

    def with_keys(self, old: Subvalue, keys: Sequence[Value]) -> Value | None:
        """A function on these keys. A new key often gets the same item as another has."""
        table, type_ = {**table_of(old.value)}, option_for(old.type, old.value)
        for key in (key for key in keys if key not in table):
            match type_:
                case Records(fields) if key in fields:
                    table[key] = self._draws.value(fields[key])
                case Tables(_, item) | Sequences(item):
                    table[key] = self._like_one_of(item, [*table.values()])
                case _:
                    return None
        return function({key: table[key] for key in keys})

    def natural(self, number: int) -> int | None:
        """The number, unless it is negative and the spec knows no such numbers."""
        return number if number >= 0 or self._draws.words.has_negatives else None

    def shuffled(self, value: Value, type_: ValueType) -> Value | None:
        """The elements of a set or a sequence, in the form that the type has."""
        items = items_of(value)
        self.random.shuffle(items)
        forms: list[Value] = [tuple(items), frozenset(items)]
        return next((form for form in forms if admits(type_, form)), None)

    def _changed(self, case: Anatomy, old: Subvalue) -> Value | None:
        random, chance = self.random, self.random.random()
        type_ = option_for(old.type, old.value)
        if chance < 0.2:
            for _ in range(_ATTEMPTS):
                other = somewhere_in(case.whole, random).value
                if other != old.value and admits(old.type, other):
                    return other
        if chance > 0.4:
            if type(type_) is Integers and isinstance(old.value, int):
                return self.natural(old.value + random.choice((-1, 1)))
            if type(type_) is Sequences and chance > 0.7 and old.value:
                return self._reordered(items_of(old.value))
            if type(type_) in (Sets, Sequences, Tables):
                size = len(parts_of(old.value)) + random.choice((-1, 1))
                return self.resized(old, self._draws.size() if chance < 0.48 else size)
            if type(type_) is Records:
                return self._with_field_toggled(old, type_) if type_.optional else None
        return self._draws.value(old.type)

    def _with_field_toggled(self, old: Subvalue, type_: Records) -> Value | None:
        toggled = self.random.choice([name for name in type_.fields if name in type_.optional])
        present = table_of(old.value)
        return self.with_keys(old, [k for k in type_.fields if (k in present) != (k == toggled)])

    def _reordered(self, items: list[Value]) -> Value:
        """A sequence in another order, or with one item doubled or in the place of another."""
        random, chance = self.random, self.random.random()
        one, other = random.randrange(len(items)), random.randrange(len(items))
        if chance < 0.25:
            items.insert(one, items[other])
        elif chance < 0.5:
            items[one] = items[other]
        elif chance < 0.75:
            items[one], items[other] = items[other], items[one]
        else:
            random.shuffle(items)
        return tuple(items)

    def _like_one_of(self, type_: ValueType, others: list[Value]) -> Value:
        is_copy = others and self.random.random() < 0.5
        return self.random.choice(others) if is_copy else self._draws.value(type_)
