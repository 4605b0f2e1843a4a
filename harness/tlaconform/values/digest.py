"""A number for a value, the same for everything that a loose value can stand for.

It finds the few values that a loose one may fit among many. Equal numbers prove nothing: `Matcher`
decides.
"""

from __future__ import annotations

from collections.abc import Iterable

from tlaconform.values.loose import Items, Loose, OneOf, Pairs
from tlaconform.values.model import Fn, Opaque


def _plain_name(text: str) -> str:
    """What all spellings of a name have in common."""
    return text.lower().replace("_", "").removeprefix("modelvalue")


class Digests:
    def __init__(self) -> None:
        self._digests: dict[Loose, int] = {}

    def of(self, loose: Loose) -> int:
        """It ignores order and keys, since a list may be a set and a named tuple a sequence."""
        digest = self._digests.get(loose)
        if digest is None:
            digest = self._digests[loose] = self._digest(loose)
        return digest

    def _digest(self, loose: Loose) -> int:
        if isinstance(loose, int):
            return hash(loose)
        if isinstance(loose, OneOf):
            return self.of(loose.readings[0])
        if isinstance(loose, (Items, Pairs, tuple, frozenset)):
            return hash(tuple(sorted(map(self.of, _contents(loose)))))
        return hash(_plain_name(loose.text if isinstance(loose, Opaque) else str(loose)))


def _contents(loose: Loose) -> Iterable[Loose]:
    if isinstance(loose, Pairs | Fn):
        return [item for _, item in (loose.pairs if isinstance(loose, Pairs) else loose.items())]
    if isinstance(loose, Items):
        return loose.items
    return loose if isinstance(loose, tuple | frozenset) else ()
