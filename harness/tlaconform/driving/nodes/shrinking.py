"""Looking for a run of nodes that fails alike, with the fewest crashes, stalls and switches."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from random import Random

from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.driving.nodes.schedules import Decision
from tlaconform.driving.nodes.strategies import Faults, Limits

_MOST_RUNS, _MOST_SECONDS = 400, 8.0
_NEW_RUNS = 25
"""How many random runs look for the same failure without some kind of fault."""


class RunShrinker:
    """A decision goes by a node's turns, so leaving one out may shift those after it."""

    def __init__(self, runner: NodeRunner, failed: Trial, deadline: float) -> None:
        self._runner, self.best, self._symptom = runner, failed, failed.symptom
        self._deadline = min(deadline, time.monotonic() + _MOST_SECONDS)
        self._runs, self._random = 0, Random(failed.schedule.seed)

    def shrink(self) -> Trial:
        self._leave_out_decisions()
        if self._do_without_faults():
            self._leave_out_decisions()
        return self.best

    def _leave_out_decisions(self) -> None:
        while any(map(self._improves, self._simpler_decisions())):
            pass

    def _simpler_decisions(self) -> Iterator[list[Decision]]:
        decisions = self.best.schedule.decisions
        for kinds in ("switch", "thread"), ("stall",), ("crash", "late crash"):
            yield [each for each in decisions if each.kind not in kinds]
        size = len(decisions) // 2
        while size:
            for start in reversed(range(0, len(decisions), size)):
                yield [*decisions[:start], *decisions[start + size :]]
            size //= 2
        for at, decision in enumerate(decisions):
            if decision.is_crash and decision[2:4] != ("crash", 0):
                simpler = decision._replace(kind="crash", seconds=0)
                yield [*decisions[:at], simpler, *decisions[at + 1 :]]

    def _do_without_faults(self) -> bool:
        """Search anew, in case another order needs no crash or no stall."""
        first, faults = self.best, self._runner.faults
        crashes, stalls, _ = first.schedule.counts
        choices = [Faults((), faults.stall_seconds if stalls else 0)] * bool(crashes)
        choices += [Faults(faults.mortal if crashes else (), 0)] * (bool(stalls) or crashes > 1)
        fresh = first.schedule._replace(decisions=())
        for fewer in choices * _NEW_RUNS:
            if self.best is first and not self._is_spent():
                self._take(
                    self._runner.vary(fresh, self._limits, self._random, Counter(), 0, fewer)
                )
        return self.best is not first

    @property
    def _limits(self) -> Limits:
        return Limits(2 * self.best.strategy.length + 50, lambda: time.monotonic() > self._deadline)

    def _is_spent(self) -> bool:
        return self._runs >= _MOST_RUNS or time.monotonic() > self._deadline

    def _improves(self, decisions: list[Decision]) -> bool:
        schedule = self.best.schedule._replace(decisions=tuple(decisions))
        if schedule == self.best.schedule or self._is_spent():
            return False
        return self._take(self._runner.follow(schedule, self._limits))

    def _take(self, trial: Trial) -> bool:
        self._runs += 1
        is_better = trial.symptom == self._symptom and _size(trial) < _size(self.best)
        self.best = trial if is_better else self.best
        return is_better


def _size(trial: Trial) -> tuple[object, ...]:
    waits = sum(each.seconds for each in trial.schedule.decisions if each.is_crash)
    return *trial.schedule.counts, trial.strategy.length, waits
