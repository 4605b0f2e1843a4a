"""Find the places where two values differ."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from tlaconform.values.model import Fn, Value, entries
from tlaconform.values.show import is_field, show_step, size, sort_key

_READABLE_SIZE = 30
"""Sequences are shown whole up to this size."""
_MOST_PAIRS = 16
"""How many pairs of the elements in which two sets differ are compared."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One place that differs. `None` means that the side has nothing there."""

    path: str
    """Such as `deck.SideA[3]`; sequences count from 1."""
    pattern: str
    """The path with `[*]` for each key that is not a field, to group like differences."""
    expected: Value | None
    actual: Value | None
    name: str = field(default="", compare=False)
    """The variable, or whatever else the two whole values are of."""
    keys: tuple[Value, ...] = field(default=(), compare=False)
    """The keys that lead from there to this place."""
    sequence: Difference | None = field(default=None, compare=False)
    """The short sequence that this place is in. A reader takes that in best as a whole."""


def differences(
    expected: Value | None,
    actual: Value,
    root: str = "",
    name: str = "",
    keys: tuple[Value, ...] = (),
) -> list[Difference]:
    """The innermost places that differ, in the order of their keys; none if the two are equal.

    Sets, and values of different kinds, differ as a whole. So do short sequences of different
    lengths, since one missing element shifts all the rest; long ones differ where they first part.
    If the two are only parts of what is called `name`, the `keys` lead to them.
    """
    return list(_walk(Difference(root, root, expected, actual, name or root, keys)))


class Distance(NamedTuple):
    """How unlike two values are. Each measure only breaks the ties of those before it."""

    places: int
    elements: int
    """How many elements only one of two sets has."""
    within: int
    """In how many places the most similar two of those differ."""
    gap: int
    """How far the numbers are apart."""


def distance(found: Sequence[Difference]) -> Distance:
    elements = within = gap = 0
    for place in found:
        one, other = place.expected, place.actual
        if isinstance(one, int) and isinstance(other, int):
            gap += abs(one - other)
        elif isinstance(one, frozenset) and isinstance(other, frozenset):
            lacking, extra = one - other, other - one
            elements += len(lacking) + len(extra)
            if 0 < len(lacking) * len(extra) <= _MOST_PAIRS:
                nearest = min(distance(differences(*pair)) for pair in product(lacking, extra))
                within, gap = within + nearest.places, gap + nearest.gap
    return Distance(len(found), elements, within, gap)


def for_reading(found: Iterable[Difference]) -> list[Difference]:
    """The same differences, with each short sequence once in place of its elements."""
    return [*dict.fromkeys(difference.sequence or difference for difference in found)]


def value_at(value: Value | None, keys: Iterable[Value | None]) -> Value | None:
    """The part of a value that some keys lead to; None if there is none."""
    for key in keys:
        table: dict[object, Value] = dict(entries(value)) if isinstance(value, Fn | tuple) else {}
        value = table.get(key)
    return value


def _walk(place: Difference) -> Iterator[Difference]:
    expected, actual = place.expected, place.actual
    if expected == actual:
        return
    if not (isinstance(expected, tuple | Fn) and isinstance(actual, tuple | Fn)):
        yield place
        return
    left, right = dict(entries(expected)), dict(entries(actual))
    keys = [key for key in left.keys() | right.keys() if left.get(key) != right.get(key)]
    keys.sort(key=sort_key)
    are_sequences = isinstance(expected, tuple) and isinstance(actual, tuple)
    is_short = are_sequences and max(size(expected), size(actual)) <= _READABLE_SIZE
    sequence = place.sequence or (place if is_short else None)

    def inside(key: Value, step: str, general: str) -> Difference:
        path, pattern, values = (
            place.path + step,
            place.pattern + general,
            (left.get(key), right.get(key)),
        )
        return Difference(path, pattern, *values, place.name, (*place.keys, key), sequence)

    if are_sequences and len(left) != len(right):
        yield place if is_short else inside(keys[0], show_step(keys[0]), "")
    elif type(expected) is not type(actual) and left and right and left.keys().isdisjoint(right):
        yield place
    else:
        for key in keys:
            step = show_step(key) if place.path else show_step(key).removeprefix(".")
            yield from _walk(inside(key, step, step if is_field(key) else "[*]"))
