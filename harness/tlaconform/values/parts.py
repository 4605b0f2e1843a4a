"""All the values inside a value, any of which may be what a quantifier has chosen."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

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


def fits_tlc(value: Value) -> bool:
    """Whether TLC can be given the value: it is finite, and its numbers have 32 bits."""
    return not any(
        isinstance(leaf, Opaque) or (isinstance(leaf, int) and not -(2**31) <= leaf < 2**31)
        for leaf in leaves([value], set())
    )
