"""Which hidden steps a search leaves out, so that it can come to an end in an endless model.

Most states of such a search come from steps that nothing in the run calls for. There are two kinds:

- A step of a node that does not run, as when one that is down casts a vote.
- A step that only changes the messages, as by adding one that nobody has sent.

Such a step is taken only if it brings the state nearer to what is shown, or adds a message that
the run sends later. An action that the run has needed in any other way is not restricted.

No step is taken from a state in which a variable that only grows has passed its ceiling.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import accumulate
from operator import or_

from tlaconform.judging.facts import View
from tlaconform.judging.growth import Ceilings
from tlaconform.judging.node_search import Explanation, NodeRules, Sight
from tlaconform.statespace.space import Edge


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
        owned = rules.facts.parts_of_node
        self._frozen = [
            [part for node, parts in owned.items() if node not in nodes for part in parts]
            for nodes in running
        ]
        self._ceilings = Ceilings(rules, sights, growing)
        records = (rules.facts.messages_among(sight.shown) for sight in reversed(sights))
        self._yet_to_send = [*accumulate(records, or_)][::-1]
        self._needed: set[str] = set()
        for position, hop in enumerate(so_far.hops if so_far else ()):
            self._needed |= {self._name(edge) for edge in hop if self._is_idle(position, edge)}

    def allows(self, position: int, edge: Edge) -> bool:
        """Whether a step may be taken on the way to the sight at a position."""
        if self._ceilings.is_passed(position, edge.source):
            return False
        return not self._is_idle(position, edge) or self._name(edge) in self._needed

    def _is_idle(self, position: int, edge: Edge) -> bool:
        """Whether nothing in the run calls for a step."""
        facts, states = self._facts, (edge.source, edge.target)
        frozen, views = (
            self._frozen[position],
            (self._sights[position].shown, self._yet_to_send[position]),
        )
        is_uncalled = facts.changes_only_messages(*states) or facts.changes_any(frozen, *states)
        return is_uncalled and not any(self._helps(edge, view) for view in views)

    def _helps(self, edge: Edge, view: View) -> bool:
        return self._facts.misfits(view, edge.target) < self._facts.misfits(view, edge.source)

    def _name(self, edge: Edge) -> str:
        return self._graph.calls[edge.call].action.name
