"""Making a value of a case larger, in ways that keep what the case shows."""

from __future__ import annotations

import sys
from functools import lru_cache
from itertools import count, cycle, islice
from typing import Literal, cast, get_args

from tlaconform.generation.draws import Draws, all_values
from tlaconform.generation.subvalues import (
    Subvalue,
    below,
    items_of,
    parts_of,
    table_of,
    with_value,
)
from tlaconform.values.model import Fn, Value, function
from tlaconform.values.types import (
    Integers,
    Sequences,
    Sets,
    Strings,
    Tables,
    ValueType,
    admits,
    option_for,
)

Manner = Literal["before", "after", "repeated"]
"""New items come before the old ones or after them, or else the old ones are repeated."""
MANNERS: tuple[Manner, ...] = get_args(Manner)
_MOST_DRAWN = 20


def grown(old: Subvalue, size: int, manner: Manner, draws: Draws) -> Value | None:
    """A set, sequence, table or string of this size; None if its type has no such value."""
    parts = {**table_of(old.value)}
    keys, items = [*parts], [*parts.values()]
    missing = size - (len(old.value) if isinstance(old.value, str) else len(parts))
    if missing <= 0:
        return None
    match option_for(old.type, old.value):
        case Strings() if isinstance(old.value, str):
            filling = "".join(islice(cycle(draws.words.names or "a"), missing))
            return filling + old.value if manner == "before" else old.value + filling
        case Sequences(item):
            new = items if manner == "repeated" and items else _others(item, items, missing, draws)
            new = [*islice(cycle(new or items), missing)]
            return (*new, *items) if manner == "before" else (*items, *new)
        case Sets(element) if len(new := _others(element, items, missing, draws)) == missing:
            return frozenset([*items, *new])
        case Tables(key, item) if len(new := _others(key, keys, missing, draws)) == missing:
            table = function(parts | dict(zip(new, cycle(items or [draws.value(item)]))))
            return table if admits(old.type, table) else None
    return None


def shifted(whole: Subvalue, step: int) -> Value:
    """A value with the same added to each of its numbers whose type allows that."""
    value = whole.value
    for old in _numbers_in(whole):
        if admits(old.type, new := cast("int", old.value) + step):
            value = with_value(value, old.path, new)
    return value


@lru_cache(maxsize=1)
def _numbers_in(whole: Subvalue) -> list[Subvalue]:
    """A ladder shifts one value again and again."""
    return [old for old in below(whole) if isinstance(old.value, int)]


def renamed(value: Value, old: Value, new: Value) -> Value:
    """A value with one number or string in the place of another, also as a key."""
    if isinstance(value, Fn):
        return function({renamed(k, old, new): renamed(v, old, new) for k, v in parts_of(value)})
    if isinstance(value, tuple | frozenset):
        return type(value)(renamed(item, old, new) for item in items_of(value))
    return new if value == old else value


def _others(type_: ValueType, known: list[Value], wanted: int, draws: Draws) -> list[Value]:
    """So many different values that are not among those known, as far as the type has them."""
    taken = set(known)
    if (listed := all_values(type_, wanted + len(known))) is not None:
        return [value for value in listed if value not in taken][:wanted]
    found = draws.others(type_, known, min(wanted, _MOST_DRAWN))
    sample = Subvalue((), type_, found[0] if found else draws.value(type_))
    for leaf in sample, *below(sample):
        match option_for(leaf.type, leaf.value):
            case Integers(_, low, high) if high - low > 2 * wanted:
                numbers = [value for value in known if isinstance(value, int)]
                start = max(low, min(max([*numbers, 0]) + 1, high - 2 * wanted))
                fresh: map[Value] = map(int, range(start, high + 1))
            case Strings():
                fresh = map(sys.intern, map("k{}".format, count()))
            case _:
                continue
        values = (with_value(sample.value, leaf.path, value) for value in fresh)
        return [*islice((value for value in values if value not in taken), wanted)]
    return found
