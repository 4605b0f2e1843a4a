"""Which hidden steps a search leaves out, so that it can come to an end in an endless model.

Most states of such a search come from steps that nothing in the run calls for. There are two kinds:

- A step of a node that does not run, as when one that is down casts a vote.
- A step that only changes the messages, as by adding one that nobody has sent.

Such a step is *called for* only if it brings the state nearer to what is shown. It is *early* if it
adds a message that the run sends later, and *idle* otherwise. Code may put a message together well
before it sends it, so an early step is taken at its last chance. An action that the run has needed
as an early or an idle step may be taken so at any time.

No step is taken from a state in which a variable that only grows has passed its ceiling.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import accumulate
from operator import or_
from typing import Literal

from tlaconform.judging.facts import View
from tlaconform.judging.growth import Ceilings
from tlaconform.judging.node_search import Explanation, NodeRules, Sight
from tlaconform.statespace.space import Edge

_Need = Literal["called for", "early", "idle"]


class Restriction:
    """`running` has, for each sight, the nodes whose events it stands for."""

    def __init__(
        self,
        rules: NodeRules,
        sights: Sequence[Sight],
        running: Sequence[Collection[int | None]],
        so_far: Explanation | None,
        growing: frozenset[str],
    ) -> None:
        self._graph, self._facts, self._sights = rules.graph, rules.facts, sights
        self._edges_of = rules.internal.edges_of
        owned = rules.facts.parts_of_node
        self._frozen = [
            [part for node, parts in owned.items() if node not in nodes for part in parts]
            for nodes in running
        ]
        self._ceilings = Ceilings(rules, sights, growing)
        records = (rules.facts.messages_among(sight.shown) for sight in reversed(sights))
        self._yet_to_send = [*accumulate(records, or_)][::-1]
        self._needed = {
            (self._name(edge), self._need(position, edge))
            for position, hop in enumerate(so_far.hops if so_far else ())
            for edge in hop
        }

    def edges(self, position: int, state: int) -> list[Edge]:
        """The steps that may be taken from a state, on the way to the sight at a position."""
        if self._ceilings.is_passed(position, state):
            return []
        taken, early = [], []
        for edge in self._edges_of(state):
            name, need = self._name(edge), self._need(position, edge)
            if need == "called for" or {(name, need), (name, "idle")} & self._needed:
                taken.append(edge)
            elif need == "early":
                early.append(edge)
        return taken + [edge for edge in early if self._is_last_chance(position, edge, taken)]

    def _need(self, position: int, edge: Edge) -> _Need:
        facts, states = self._facts, (edge.source, edge.target)
        is_uncalled = facts.changes_only_messages(*states) or facts.changes_any(
            self._frozen[position], *states
        )
        if not is_uncalled or self._helps(edge, self._sights[position].shown):
            return "called for"
        return "early" if self._helps(edge, self._yet_to_send[position]) else "idle"

    def _is_last_chance(self, position: int, early: Edge, others: Sequence[Edge]) -> bool:
        """Whether a crash comes next, or after one of the other steps none adds the same."""
        facts, records = self._facts, self._yet_to_send[position]
        added = facts.false_among(records, early.source) - facts.false_among(records, early.target)

        def can_add(state: int) -> bool:
            targets = (edge.target for edge in self._edges_of(state))
            return any(not facts.misfits(added, each) for each in (state, *targets))

        def leads_on(state: int) -> bool:
            is_passed = self._ceilings.is_passed(position, state)
            return not (is_passed or facts.misfits(self._sights[position].held, state))

        is_before_crash = any(each.is_crash for each in self._sights[position + 1 : position + 2])
        return is_before_crash or not all(can_add(e.target) for e in others if leads_on(e.target))

    def _helps(self, edge: Edge, view: View) -> bool:
        return self._facts.misfits(view, edge.target) < self._facts.misfits(view, edge.source)

    def _name(self, edge: Edge) -> str:
        return self._graph.calls[edge.call].action.name
