"""Which hidden steps a search leaves out, so that it can come to an end in an endless model.

Most states of such a search come from steps that nothing in the run calls for. There are two kinds:

- A step of a node that does not run, as when one that is down casts a vote.
- A step that only changes the messages, as by adding one that nobody has sent.

Such a step is taken only if it brings the state nearer to what is shown, or nearer to the sight
that is in question. An action that the run has needed in this way before is not restricted.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tlaconform.judging.facts import View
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
    ) -> None:
        self._graph, self._facts, self._sights = rules.graph, rules.facts, sights
        owned = rules.facts.parts_of_node
        self._frozen = [
            [part for node, parts in owned.items() if node not in nodes for part in parts]
            for nodes in running
        ]
        self._in_question = rules.facts.messages_among(sights[-1].shown)
        self._needed: set[str] = set()
        for position, hop in enumerate(so_far.hops if so_far else ()):
            self._needed |= {self._name(edge) for edge in hop if not self.allows(position, edge)}

    def allows(self, position: int, edge: Edge) -> bool:
        """Whether a step may be taken on the way to the sight at a position."""
        facts = self._facts
        is_idle = facts.changes_only_messages(edge.source, edge.target) or facts.changes_any(
            self._frozen[position], edge.source, edge.target
        )
        return (
            not is_idle
            or self._name(edge) in self._needed
            or self._helps(edge, self._sights[position].shown)
            or self._helps(edge, self._in_question)
        )

    def _helps(self, edge: Edge, view: View) -> bool:
        return self._facts.misfits(view, edge.target) < self._facts.misfits(view, edge.source)

    def _name(self, edge: Edge) -> str:
        return self._graph.calls[edge.call].action.name
