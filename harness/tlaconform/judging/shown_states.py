"""From the facts that nodes show to whole values of the variables, with no state to go by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from tlaconform.judging.facts import Facts, View
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Fn, ModelValue, Value, entries, function
from tlaconform.values.parts import all_parts
from tlaconform.values.paths import part_at
from tlaconform.values.place import Place

_REMEMBERED = 50_000
_Piece = tuple[tuple[Value, ...], Value]
"""The keys that lead to a part of a variable, and its value."""


class ShownStates:
    """The initial state says which parts a variable has. The constants say what a name means."""

    def __init__(self, facts: Facts, graph: Graph, none: Value | None) -> None:
        self._facts, self._matcher = facts, Matcher(none)
        self._initial = graph.valuation(graph.initial[0])
        known = all_parts([*graph.constants.values(), *self._initial.values()])
        self._model_values = {
            each.name: each
            for each in known
            if isinstance(each, ModelValue) and each.name not in known
        }
        self._piece = lru_cache(_REMEMBERED)(self._read)
        self._whole = lru_cache(_REMEMBERED)(self._put_together)

    def valuation(self, view: View) -> Valuation:
        """The variables of which every part is shown."""
        by_variable: defaultdict[str, list[int]] = defaultdict(list)
        for fact in view:
            by_variable[self._piece(fact)[0]].append(fact)
        values = {name: self._whole(name, frozenset(own)) for name, own in by_variable.items()}
        return {name: value for name, value in values.items() if value is not None}

    def _read(self, fact: int) -> tuple[str, _Piece]:
        ((variable, keys, shown),) = self._facts.places(frozenset([fact]))
        keys, sample = part_at(self._initial[variable], keys)
        value = self._matcher.read_at(shown, Place(() if sample is None else (sample,)))
        return variable, (tuple(map(self._with_model_values, keys)), self._with_model_values(value))

    def _put_together(self, variable: str, facts: View) -> Value | None:
        return _covering(self._initial[variable], [self._piece(fact)[1] for fact in facts])

    def _with_model_values(self, value: Value) -> Value:
        inner = self._with_model_values
        if isinstance(value, str):
            return self._model_values.get(value, value)
        if isinstance(value, Fn | tuple):
            return function({inner(key): inner(item) for key, item in entries(value)})
        return frozenset(map(inner, value)) if isinstance(value, frozenset) else value


def _covering(initial: Value | None, pieces: Sequence[_Piece]) -> Value | None:
    """None if a part that the initial value has is not among the pieces, or is there twice."""
    if not all(keys for keys, _ in pieces):
        return None if pieces[1:] else pieces[0][1]
    parts = dict(entries(initial)) if isinstance(initial, Fn | tuple) else {}
    by_key: defaultdict[Value, list[_Piece]] = defaultdict(list)
    for (key, *rest), value in pieces:
        by_key[key].append((tuple(rest), value))
    items = {key: _covering(parts.get(key), own) for key, own in by_key.items()}
    known = {key: item for key, item in items.items() if item is not None}
    return function(known) if known.keys() >= parts.keys() | items.keys() else None
