"""The referee of one run of nodes, which has each sight explained by the spec's steps."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.judging.judge import Candidates
from tlaconform.judging.node_runs import Effort, Refusal, RunExplainer, Showing
from tlaconform.judging.node_search import Explanation
from tlaconform.judging.shown_values import ShownValues
from tlaconform.values.model import Value


class NodesReferee(Watcher):
    """The run ends at the first sight that nothing explains, or where it leaves the model."""

    explanation: Explanation | None = None
    refusal: Refusal | None = None

    def __init__(
        self,
        explainer: RunExplainer,
        ids: Sequence[Value],
        starts: Candidates,
        effort: Effort,
        *,
        has_crash_step: bool,
    ) -> None:
        rules = explainer.rules
        super().__init__(rules.facts, ids, starts, has_crash_step=has_crash_step)
        self._explainer, self._effort = explainer, effort
        values = ShownValues(rules.facts, rules.graph)
        self._showing = Showing(starts, self.sights, values, self._running)

    @property
    def symptom(self) -> Hashable:
        """A run that little effort has not explained counts as failed, until more is made."""
        if self.refusal is None or self.is_undecided:
            return super().symptom
        return "state" if self.explanation else "init"

    @property
    def is_undecided(self) -> bool:
        return self.refusal is not None and bool(self.refusal.doubt) and not self.is_suspect

    @property
    def is_suspect(self) -> bool:
        is_hasty = self._explainer.is_growing and self._effort != "the utmost"
        return is_hasty and self.refusal is not None

    @property
    def is_unproved(self) -> bool:
        return self.refusal is not None and self.refusal.doubt == "bound"

    @property
    def is_at_an_end(self) -> bool:
        return not (
            self._explainer.is_growing
            or self._explainer.rules.internal.edges_of(self.candidates[0])
        )

    def may_crash(self, node: int) -> bool:
        if not (self._has_crash_step and self.explanation):
            return True
        return self._explainer.may_crash(self.explanation, self.sights[-1], self._names[node])

    def _judge_last_sight(self) -> bool:
        self._showing.values.add(self.sights[-1].shown)
        found = self._explainer.extended(self.explanation, self._showing, self._effort)
        if isinstance(found, Refusal):
            self.refusal = found
            return False
        self.explanation, self.candidates, self.state = found, (found.end,), found.end
        return self._explainer.rules.is_inside(found.end)

    def _has_agreed(self) -> bool:
        return self.refusal is None
