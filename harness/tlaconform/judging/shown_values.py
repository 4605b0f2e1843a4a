"""The values that one run of nodes has shown: the witnesses for each set that TLC cannot list."""

from __future__ import annotations

from tlaconform.judging.facts import Facts, View
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import ModelValue, Value
from tlaconform.values.parts import all_parts, fits_tlc


class ShownValues:
    """It does no work unless the graph has such a set."""

    def __init__(self, facts: Facts, graph: Graph) -> None:
        self._facts, self._graph = facts, graph
        self._seen, self._unread = set[int](), set[int]()
        self._all, self._latest = frozenset[Value](), frozenset[int]()

    def add(self, view: View) -> None:
        self._unread |= view - self._seen
        self._latest = view

    def all(self) -> frozenset[Value]:
        if self._unread and self._graph.unlisted:
            shown = all_parts(self._facts.values(frozenset(self._unread))) - self._all
            named = {ModelValue(part) for part in shown if isinstance(part, str)}
            known = named and named & all_parts(self._graph.constants.values())
            self._all |= frozenset(filter(fits_tlc, shown | known))
            self._seen, self._unread = self._seen | self._unread, set()
        return self._all

    def likely(self) -> frozenset[Value]:
        """The numbers in the last sight. Each further witness makes every state dearer."""
        return self._facts.numbers_in(self._latest) if self._graph.unlisted else frozenset()
