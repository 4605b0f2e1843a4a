"""Judging runs of nodes by the config's invariants and action properties alone.

A state counts only where it is one moment of all nodes. So a variable is left out while a node
that shows a part of it is in the middle of something, or was when it was killed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from operator import or_

from tlaconform.drivers.observation import Observation
from tlaconform.driving.nodes.mismatches import forbidding, told
from tlaconform.driving.nodes.runs import Judge, NodeRunner, Trial
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.driving.work import WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.judging.facts import View
from tlaconform.judging.judge import Candidates
from tlaconform.judging.mismatch import Mismatch, Violation
from tlaconform.judging.node_runs import Effort
from tlaconform.judging.shown_states import ShownStates
from tlaconform.scheduling.timeline import SPEC, Entry
from tlaconform.statespace.shown import Ruling, ShownStep
from tlaconform.worlds.events import Event, Kill

_NOTHING: View = frozenset()
_REMEMBERED = 200_000


class InvariantReferee(Watcher):
    """The run ends at the first state or step that is not well."""

    def __init__(
        self, runner: NodeRunner, starts: Candidates, rule: Callable[[View, View], Ruling]
    ) -> None:
        super().__init__(runner.facts, runner.ids, starts, has_crash_step=False)
        self._rule, self.ruling = rule, Ruling()
        self.step = _NOTHING, _NOTHING
        """The facts before and after the last event that was judged."""
        self.steps: set[tuple[View, View]] = set()
        self._left_by: dict[int, View] = {}
        """What each node that is down has shown as it was killed."""
        self._seen: dict[int, tuple[View, int]] = {}
        """By node, or last for `state()`: its latest facts, and the `_shifts` at that time."""
        self._shifts = 0
        """How many events have changed what is shown."""

    @property
    def symptom(self) -> Hashable:
        return ("invariant", self.ruling.violated) if self.ruling.violated else super().symptom

    @property
    def is_undecided(self) -> bool:
        return self.ruling.error is not None

    def judge(self, event: Event, observation: Observation) -> bool:
        if isinstance(event, Kill):
            self._left_by[event.node] = self.views[event.node]
        if not super().judge(event, observation):
            return False
        views = [*self.views]
        for node, view in self._left_by.items():
            views[node] = view if self.scene.nodes[node] is None else views[node]
        if (after := _NOTHING.union(*views)) == self.step[1]:
            return True
        self.step = self._before(views), after
        self.steps.add(self.step)
        self.ruling, self.state = self._rule(*self.step), after
        return self.ruling == Ruling()

    def _before(self, views: list[View]) -> View:
        """What was last shown, unless more than one change lies between: that is no one step."""
        recent = (view for view, shifts in self._seen.values() if shifts == self._shifts)
        before, shown = _NOTHING.union(*recent), [pair for pair in enumerate(views) if pair[1]]
        self._shifts += any(view != self._seen.get(at, (view,))[0] for at, view in shown)
        self._seen |= {at: (view, self._shifts) for at, view in shown}
        return before

    def _has_agreed(self) -> bool:
        return not (self.ruling.violated or self.ruling.error)


class InvariantJudge(Judge):
    """`ask` has TLC evaluate the checks."""

    def __init__(self, runner: NodeRunner, ask: Callable[[ShownStep], Ruling]) -> None:
        self._runner, self._states = runner, ShownStates(runner.facts, runner.graph, runner.none)
        self._rule = lru_cache(_REMEMBERED)(lambda *views: ask(self._step(*views)))

    def referee(self, starts: Candidates, effort: Effort) -> InvariantReferee:
        return InvariantReferee(self._runner, starts, self._rule)

    def log(self, trial: Trial, log: WorkLog, known: set[object]) -> None:
        referee = _referee(trial)
        known |= referee.steps
        log.changing_runs += [referee.changes] * bool(referee.changes)

    def completed(self, mismatch: Mismatch, trial: Trial) -> Mismatch:
        referee = _referee(trial)
        ruling, timeline = referee.ruling, tuple(told(referee, {}, with_news=True))
        if referee.error:
            return replace(mismatch, timeline=timeline)
        before, after = self._step(*referee.step)
        facts = _NOTHING.union(*referee.step[not ruling.is_of_step :])
        seen = accumulate((sight.shown for sight in reversed(referee.sights)), or_)
        count = next((count for count, view in enumerate(seen, 1) if facts <= view), None)
        keyword = "property" if ruling.is_of_step else "invariant"
        return replace(
            forbidding(mismatch, referee, count),
            kind="invariant",
            invariant=ruling.violated,
            actual=after,
            violation=Violation(
                keyword, ruling.violated, before if ruling.is_of_step else {}, after
            ),
            timeline=(*timeline, Entry(SPEC, "explains", text=f"violates {ruling.violated}")),
        )

    def undecided(self, trial: Trial) -> TlaconformError:
        error = _referee(trial).ruling.error
        assert error is not None
        detail = f"{error.detail}\nthe run is --only {trial.schedule}".strip()
        return TlaconformError(error.message, location=error.location, detail=detail, fix=error.fix)

    def _step(self, before: View, after: View) -> ShownStep:
        return ShownStep(self._states.valuation(before), self._states.valuation(after))


def _referee(trial: Trial) -> InvariantReferee:
    assert isinstance(trial.referee, InvariantReferee)
    return trial.referee
