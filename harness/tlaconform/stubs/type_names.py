"""Names for record types and aliases, taken from the places where they occur."""

from __future__ import annotations

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count

from tlaconform.stubs.stub import IMPORTS
from tlaconform.values.names import snake_case

# Words that give a value's role, and say nothing of what it is.
_ROLES = re.compile(r"before|after|old|new|other|next|prev|first|second|left|right|.{,2}\d*")


def pascal_case(name: str) -> str:
    return "".join(word.title() for word in re.findall(r"[a-z][a-z0-9]*", snake_case(name)))[:28]


def singular(name: str) -> str:
    """What a part of a collection of this name might be called."""
    if not name or _ROLES.fullmatch(name):
        return ""
    if re.search(r"[^su]s$", name):
        return re.sub(r"(?:(?<=ss)|(?<=[cs]h)|(?<=x))es$|s$", "", re.sub("ies$", "ys", name))
    return name if name.endswith("Item") else f"{name}Item"


def usable_names(hints: Counter[str]) -> list[str]:
    """The hints that would do as names, the most frequent first."""
    names = (pascal_case(hint) for hint, _ in hints.most_common() if not _ROLES.fullmatch(hint))
    return sorted(filter(None, names), key=lambda name: name.endswith("Item"))


class TypeNames:
    """Hands out names that nothing else in the file has."""

    def __init__(self, taken: Iterable[str]) -> None:
        # `Path` is a good name for a spec's type, so only a file that imports it takes it.
        imported = IMPORTS.keys() - {"Path"}
        self._taken = {*taken, *imported, *dir(builtins), *keyword.kwlist}

    def take(self, *candidates: str) -> str:
        numbered = (f"{candidates[0]}{number}" for number in count(2))
        name = next(
            candidate for candidate in chain(candidates, numbered) if candidate not in self._taken
        )
        self._taken.add(name)
        return name
