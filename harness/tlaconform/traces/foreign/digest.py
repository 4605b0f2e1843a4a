"""A number for a value, the same for everything that a loose value can stand for.

TLC works out the same numbers (`explore/templates/guided.tla.j2`), and leaves aside the states
that have others. Equal numbers prove nothing: `Matcher` decides.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence

from tlaconform.traces.foreign.loose import Items, Loose, OneOf, Pairs
from tlaconform.values.model import Fn, Opaque

MODULUS = 2**30 - 35
"""Two numbers below it add up within TLC's integers."""


def mix(number: int) -> int:
    low, high = number % 32768, number // 32768
    first = (low * 12347 + 101) % 32749
    second = (first * first + high * 7919) % 32749
    return second * 32768 + (second * low + high) % 32749


def plain_name(text: str) -> str:
    """What all spellings of a name have in common."""
    return text.lower().replace("_", "").removeprefix("modelvalue")


class Digests:
    def __init__(self) -> None:
        self._digests: dict[Loose, int] = {}
        self._arrangements: dict[Loose, set[int]] = {}

    def of(self, loose: Loose) -> int:
        """It ignores order and keys, since a list may be a set and a named tuple a sequence."""
        digest = self._digests.get(loose)
        if digest is None:
            digest = self._digests[loose] = self._digest(loose)
        return digest

    def arrangements(self, loose: Loose) -> set[int]:
        """For each function that it can stand for, a number for which key has which value."""
        found = self._arrangements.get(loose)
        if found is None:
            values = [*map(self.of, _contents(loose))]
            found = self._arrangements[loose] = {
                self._arrangement(keys, values) for keys in _domains(loose)
            }
        return found

    def _digest(self, loose: Loose) -> int:
        if isinstance(loose, int):
            return mix(loose % MODULUS)
        if isinstance(loose, OneOf):
            return self.of(loose.readings[0])
        if isinstance(loose, Items | Pairs | tuple | frozenset):
            return mix((sum(map(self.of, _contents(loose))) + 1) % MODULUS)
        text = plain_name(loose.text if isinstance(loose, Opaque) else str(loose))
        return zlib.crc32(text.encode(errors="replace")) % MODULUS

    def _arrangement(self, keys: Iterable[Loose], values: list[int]) -> int:
        pairs = zip(map(self.of, keys), values, strict=True)
        return sum(mix((mix(key) + value) % MODULUS) for key, value in pairs) % MODULUS


def _contents(loose: Loose) -> Iterable[Loose]:
    if isinstance(loose, Pairs | Fn):
        return [item for _, item in (loose.pairs if isinstance(loose, Pairs) else loose.items())]
    if isinstance(loose, Items):
        return loose.items
    return loose if isinstance(loose, tuple | frozenset) else ()


def _domains(loose: Loose) -> list[Sequence[Loose]]:
    if isinstance(loose, Fn):
        return [[key for key, _ in loose.items()]]
    if isinstance(loose, tuple):
        return [range(1, len(loose) + 1)]
    if isinstance(loose, Items) and loose.kind != "set":
        return [range(1, len(loose.items) + 1)]
    if not isinstance(loose, Pairs):
        return []
    keys = [key for key, _ in loose.pairs]
    others = [key.readings[-1] if isinstance(key, OneOf) else key for key in keys]
    return [keys, others, *([range(1, len(keys) + 1)] if loose.kind == "named tuple" else [])]
