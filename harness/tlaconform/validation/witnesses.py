"""The values that a run shows, which stand for each set that TLC cannot list."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice, product

from tlaconform.project.model import Model
from tlaconform.values.loose import Items, Loose, OneOf, Pairs, parts
from tlaconform.values.model import ModelValue, Value, function, leaves
from tlaconform.values.parts import fits_tlc
from tlaconform.values.show import sort_key

_MOST_READINGS = 16
_LEVELS = 3
"""The lists at each of so many depths of a value are read as sets and as sequences."""


class Readings:
    """The values that TLC is given for a value in a log, which leaves open what is a set."""

    def __init__(self, model: Model) -> None:
        self._names = set(re.findall(r"\w+", model.config.source.text))
        """Among these are the names of all model values."""

    def of(self, loose: Loose) -> list[Value]:
        if isinstance(loose, Items | Pairs):
            ways = product((True, False), *[(False, True)] * _LEVELS)
            found = [
                self._read(loose, as_model, as_sets)
                for as_model, *as_sets in islice(ways, _MOST_READINGS)
            ]
        else:
            found = [*loose.readings] if isinstance(loose, OneOf) else [loose]
        return [value for value in dict.fromkeys(found) if self._can_be_sent(value)]

    def with_parts(self, values: Iterable[Loose]) -> list[Value]:
        """Those of some values and of all their parts, sorted."""
        shown = dict.fromkeys(values)
        queue = [*shown]
        for loose in queue:
            for part in () if isinstance(loose, OneOf) else parts(loose):
                if part not in shown:
                    shown[part] = None
                    queue.append(part)
        return sorted({value for loose in queue for value in self.of(loose)}, key=sort_key)

    def _read(self, loose: Loose, as_model: bool, as_sets: list[bool]) -> Value:
        if isinstance(loose, OneOf):
            known = [value for value in loose.readings if self._can_be_sent(value)]
            return known[-1 if as_model else 0] if known else loose.readings[0]
        if isinstance(loose, Items):
            is_set = loose.kind == "set" or (loose.kind == "either" and as_sets[0])
            items = (self._read(item, as_model, as_sets[1:] or as_sets) for item in loose.items)
            return frozenset(items) if is_set else tuple(items)
        if isinstance(loose, Pairs):
            return function(
                {
                    self._read(k, as_model, as_sets): self._read(v, as_model, as_sets)
                    for k, v in loose.pairs
                }
            )
        return loose

    def _can_be_sent(self, value: Value) -> bool:
        named = (leaf.name for leaf in leaves([value], set()) if isinstance(leaf, ModelValue))
        return fits_tlc(value) and self._names.issuperset(named)
