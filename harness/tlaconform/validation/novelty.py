"""Which internal steps to try first: those that bring about something new.

Internal steps have many orders, and may be repeated without end, so there are far too many states
a few steps away. But those states are made of few facts, such as "this message is on its way". A
step that makes some fact true for the first time is *novel*, and a path of such steps soon gets
far. This only orders the search, so it has no say in the verdict.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from tlaconform.values.model import Fn, Value

_DEEPEST = 3
"""Further down, a part of a value is one fact."""


def new_facts(before: Iterable[Value], after: Iterable[Value]) -> set[int]:
    """A number for each fact that a step makes true, given the values of the variables."""
    facts: set[int] = set()
    for at, (old, new) in enumerate(zip(before, after, strict=True)):
        if old is not new:
            facts |= _facts_of_change(at, old, new)
    return facts


@lru_cache(20_000)
def _facts_of_change(variable: int, old: Value, new: Value) -> frozenset[int]:
    return frozenset(_changes(variable, old, new, 0))


def _changes(place: int, old: Value | None, new: Value | None, depth: int) -> Iterator[int]:
    if type(old) is not type(new) or depth == _DEEPEST or not isinstance(new, frozenset | tuple):
        yield hash((place, new))
    elif isinstance(old, Fn) and isinstance(new, Fn):
        lost, gained = dict(old - new), dict(new - old)
        for key in lost.keys() | gained.keys():
            yield from _changes(hash((place, key)), lost.get(key), gained.get(key), depth + 1)
    elif isinstance(old, frozenset) and isinstance(new, frozenset):
        yield from (hash((place, element, element in new)) for element in old ^ new)
    elif isinstance(old, tuple) and len(old) == len(new):
        for at, (was, item) in enumerate(zip(old, new, strict=True)):
            if was != item:
                yield from _changes(hash((place, at)), was, item, depth + 1)
    else:
        yield hash((place, len(new), new[-1:]))  # type: ignore[index]
