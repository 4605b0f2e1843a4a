"""What we expect a step to be like, so that TLC can go on along a path without waiting for us.

A log does not say whether a text is a string or a model value, or a list a set. Nor may its strings
reach TLC, where they could change what `CHOOSE` picks. So a guess knows a value only by its
*sketch*, a number that is the same for all those readings. `Sketches.java` has the same arithmetic.
A wrong guess costs time and nothing else, as no verdict rests on one.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_BITS = 2**32 - 1


class Guess(NamedTuple):
    sites: Sequence[int]
    """The numbers of the places in `Next` at which the call may be made, in ascending order."""
    arguments: Sequence[Sequence[int]] = ()
    """For values in its label, or parts of those: the sketches of any keys, and of the value."""
    parts: Sequence[Sequence[int]] = ()
    """For parts of the next state: a variable's position, then sketches of keys and the value."""

    def words(self) -> list[int]:
        words = [len(self.sites), *self.sites]
        for paths in self.arguments, self.parts:
            words.append(len(paths))
            for path in paths:
                words += (len(path), *path)
        return words


def sketch_of_number(number: int) -> int:
    product = (number + 1) * 0x9E3779B1 & _BITS
    return product ^ product >> 15


def sketch_of_name(name: str) -> int:
    """That of a string, a model value or a boolean, in the spec's spelling or in Python's."""
    return zlib.crc32(name.replace("_", "").lower().encode(errors="replace"))


def sketch_of_items(items: Iterable[int]) -> int:
    """That of a set or a sequence, from those of its items."""
    return sum(items) & _BITS


def sketch_of_pairs(pairs: Sequence[tuple[int, int]]) -> int:
    """That of a function. One key does not count, as a label may hold an argument under one."""
    if len(pairs) == 1:
        return pairs[0][1]
    return sketch_of_items(sketch_of_number(key + 3 * item) for key, item in pairs)
