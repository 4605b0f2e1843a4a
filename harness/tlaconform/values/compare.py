"""Find the places where two values differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tlaconform.values.model import Fn, Value, entries
from tlaconform.values.show import is_field, show_step, size, sort_key

_READABLE_SIZE = 30
"""Sequences of different lengths are shown whole up to this size."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One place that differs. `None` means that the side has nothing there."""

    path: str
    """Such as `deck.SideA[3]`; sequences count from 1."""
    pattern: str
    """The path with `[*]` for each key that is not a field, to group like differences."""
    expected: Value | None
    actual: Value | None


def differences(expected: Value, actual: Value, root: str = "") -> list[Difference]:
    """The innermost places that differ, in the order of their keys; none if the two are equal.

    Sets, and values of different kinds, differ as a whole. So do short sequences of different
    lengths, since one missing element shifts all the rest; long ones differ where they first part.
    """
    return list(_walk(expected, actual, root, root))


def resembles(written: Value, actual: Value) -> bool:
    """Whether the two are equal if any sequence in `written` may stand for a set."""
    if isinstance(written, tuple) and type(actual) is frozenset:
        found = (any(resembles(each, element) for element in actual) for each in written)
        return len(set(written)) == len(written) == len(actual) and all(found)
    if isinstance(written, tuple | Fn) and isinstance(actual, tuple | Fn):
        left, right = dict(entries(written)), dict(entries(actual))
        return left.keys() == right.keys() and all(resembles(left[k], right[k]) for k in left)
    return written == actual


def _walk(
    expected: Value | None, actual: Value | None, path: str, pattern: str
) -> Iterator[Difference]:
    if expected == actual:
        return
    if not (isinstance(expected, tuple | Fn) and isinstance(actual, tuple | Fn)):
        yield Difference(path, pattern, expected, actual)
        return
    left, right = dict(entries(expected)), dict(entries(actual))
    keys = [key for key in left.keys() | right.keys() if left.get(key) != right.get(key)]
    keys.sort(key=sort_key)
    if isinstance(expected, tuple) and isinstance(actual, tuple) and len(left) != len(right):
        if max(size(expected), size(actual)) <= _READABLE_SIZE:
            yield Difference(path, pattern, expected, actual)
        else:
            first = keys[0]
            yield Difference(path + show_step(first), pattern, left.get(first), right.get(first))
    elif type(expected) is not type(actual) and left and right and left.keys().isdisjoint(right):
        yield Difference(path, pattern, expected, actual)
    else:
        for key in keys:
            step = show_step(key) if path else show_step(key).removeprefix(".")
            general = step if is_field(key) else "[*]"
            yield from _walk(left.get(key), right.get(key), path + step, pattern + general)
