"""An excerpt: the part of the spec that a few concurrent calls can reach, in whatever order.

It holds only values of the spec, so a repro test can carry one and judge a run without TLC.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tlaconform.judging.internal import MOST_STATES, InternalSteps
from tlaconform.judging.judge import Candidates, Rules
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.space import Edge
from tlaconform.values.model import Value

INTERNAL_CALL = -1


class ExcerptStep(NamedTuple):
    """An edge, with the call that may take it and what that must then return."""

    call: int
    """Its position among the distinct calls of the threads, or `INTERNAL_CALL`."""
    edge: Edge
    result: Value | None = None


class Excerpt(Rules[int]):
    """The rules for concurrent calls. Wherever one is disabled, it is forbidden.

    Only the last observation of a run shows a state. That of the others is None.
    """

    def __init__(
        self,
        starts: Candidates,
        visible: dict[int, Valuation],
        steps: Iterable[ExcerptStep],
        blocking: Collection[int],
        labels: Collection[int],
    ) -> None:
        """`labels` has the calls that let a PlusCal process run on."""
        self._labels = labels
        self.must_end: set[tuple[int, int]] = set()
        """States and calls that do not wait there when they are made one at a time.

        If the call is disabled, it then ends somehow. If it is enabled, it needs no time-out.
        """
        self.starts, self.visible, self.steps, self.blocking = starts, visible, [*steps], blocking
        self._edges: dict[tuple[int, int], list[Edge]] = {}
        self._results = {(step.call, step.edge): step.result for step in self.steps}
        for call, edge, _ in self.steps:
            self._edges.setdefault((edge.source, call), []).append(edge)
        if any(step.call == INTERNAL_CALL for step in self.steps):
            self.internal = InternalSteps(lambda s: self.edges_of(s, INTERNAL_CALL), MOST_STATES)

    def __reduce__(self) -> tuple[object, ...]:
        learnt = {"must_end": self.must_end}
        return Excerpt, (self.starts, self.visible, self.steps, self.blocking, self._labels), learnt

    def results_of(self, call: int) -> set[Value]:
        """All that a call may have to return."""
        return {step.result for step in self.steps if step.call == call and step.result is not None}

    def edges_of(self, state: int, call: int) -> Sequence[Edge]:
        return self._edges.get((state, call), ())

    def forbids(self, state: int, call: int) -> bool:
        return not self.edges_of(state, call)

    def may_wait(self, call: int) -> bool:
        return call in self.blocking

    def may_idle(self, call: int) -> bool:
        return call in self._labels

    def fitting(self, shown: Valuation | None, states: Sequence[int]) -> Sequence[int]:
        if shown is None:
            return states
        return [state for state in states if self.visible[state] == shown]

    def result_of(self, call: int, edge: Edge) -> Value | None:
        return self._results[call, edge]

    def giving(self, result: Value | None, call: int, edges: Sequence[Edge]) -> Sequence[Edge]:
        """The result is None for a call that has not given one, as it was cancelled."""
        return [e for e in edges if result is None or self._results[call, e] in (None, result)]
