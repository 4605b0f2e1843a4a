"""The values inside a value."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain, compress
from operator import ne

from tlaconform.values.model import Fn, Opaque, Value, entries, leaves


def all_parts(values: Iterable[Value]) -> set[Value]:
    """The values, and their elements, keys and items at any depth. An index is a key too."""
    found, queue = set[Value](), [*values]
    for value in queue:
        if value not in found:
            found.add(value)
            if isinstance(value, Fn | tuple):
                queue += chain.from_iterable(entries(value))
            elif isinstance(value, frozenset):
                queue += value
    return found


def differing_entries(
    old: Value | None, new: Value | None
) -> tuple[dict[Value, Value], dict[Value, Value]]:
    """The keys and items that only the first function has, and those that only the second has."""
    if isinstance(old, Fn) and isinstance(new, Fn):
        return dict(old - new), dict(new - old)
    if isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new):
        changed = [*compress(range(len(old)), map(ne, old, new))]
        return {at + 1: old[at] for at in changed}, {at + 1: new[at] for at in changed}
    one, other = ({*entries(v)} if isinstance(v, Fn | tuple) else set() for v in (old, new))
    return dict(one - other), dict(other - one)


def fits_tlc(value: Value) -> bool:
    """Whether TLC can be given the value: it is finite, and its numbers have 32 bits."""
    return not any(
        isinstance(leaf, Opaque) or (isinstance(leaf, int) and not -(2**31) <= leaf < 2**31)
        for leaf in leaves([value], set())
    )
