"""Which of a suite's changes is behind each difference."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.revisions.changes import Pair
from tlaconform.revisions.inventory import Key
from tlaconform.revisions.probe import swapped
from tlaconform.revisions.runs import FAILURE, Trial

_MAX_TRIED_ALONE = 8
"""Each costs up to two runs of TLC."""


class Blame:
    """A subject's own change is to blame, and so is its only one. Others are tried alone."""

    def __init__(self, trial: Trial, pairs: list[Pair]) -> None:
        self._trial = trial
        self._suspects = {name: self._touching(name, pairs) for name in trial.differing}
        self._effects: dict[Pair, list[str]] = {pair: [] for pair in pairs}
        self._cleared: set[Pair] = set()
        for name, suspects in self._suspects.items():
            for pair in suspects:
                if len(suspects) == 1 or trial.is_own(name, pair):
                    self._effects[pair].append(name)
        doubtful = [pair for pair in pairs if self._is_doubtful(pair)]
        for pair in doubtful if len(doubtful) <= _MAX_TRIED_ALONE else ():
            self._try_alone(pair)
        explained = {pair for pair in pairs if self._effects[pair]}
        for name, suspects in self._suspects.items():
            if explained.isdisjoint(suspects):  # then they are to blame together
                for pair in suspects:
                    self._effects[pair] += [] if pair in self._cleared else [name]

    def effects(self, pair: Pair) -> list[str]:
        return self._effects[pair]

    def suspected_of(self, pair: Pair) -> list[str]:
        return [name for name, suspects in self._suspects.items() if pair in suspects]

    def is_cleared(self, pair: Pair) -> bool:
        """Both revisions behave as they do with either text of it."""
        return pair in self._cleared

    def _is_doubtful(self, pair: Pair) -> bool:
        trial = self._trial
        is_definition = pair.status == "changed" and pair.item.kind == "definition"
        has_cases = any(trial.is_own(name, pair) for name in trial.comparison.alike)
        unsettled = self.suspected_of(pair) and not (self._effects[pair] or has_cases)
        return bool(is_definition and unsettled and trial.old.subjects and trial.new.subjects)

    def _try_alone(self, pair: Pair) -> None:
        old, new = self._trial.old, self._trial.new
        outcomes = []
        for run, other in (old, new), (new, old):
            if run.error:
                continue
            comparison = swapped(run, other, pair.keys)
            if comparison.witnesses:
                self._effects[pair] += dict.fromkeys(each.subject for each in comparison.witnesses)
                return
            outcomes.append(comparison.outcome)
        if set(outcomes) == {"same"}:
            self._cleared.add(pair)

    def _touching(self, subject: str, pairs: list[Pair]) -> list[Pair]:
        reach = self._trial.reach
        if subject != FAILURE:
            return [pair for pair in pairs if pair.keys & reach.get(subject, set())]
        for keys in *self._failing(), set().union(*reach.values()):
            if suspects := [pair for pair in pairs if pair.keys & keys]:
                return suspects
        return []

    def _failing(self) -> Iterator[set[Key]]:
        """The item in which TLC failed, with what it depends on."""
        for run in self._trial.old, self._trial.new:
            if run.subjects and run.error and (where := run.error.location):
                inventory = run.subjects.inventory
                modules = (m.name for m in inventory.modules if m.source.name == where.file)
                yield inventory.reach(inventory.defined_at(name, where.line) for name in modules)
