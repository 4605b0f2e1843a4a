"""Which of a suite's changes is behind each difference."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.revisions.changes import ItemPair
from tlaconform.revisions.inventory import Key
from tlaconform.revisions.probe import compare_with_swapped
from tlaconform.revisions.runs import FAILURE, ComparedSuite

_MAX_TRIED_ALONE = 8
"""Each change that is tried alone costs up to two runs of TLC."""


class Blame:
    """Which changes make which subjects differ.

    A change is to blame if it is the subject's own definition, or the only change that the subject
    depends on. Other suspects are put into the other revision one at a time.
    """

    def __init__(self, compared: ComparedSuite, pairs: list[ItemPair]) -> None:
        self._compared = compared
        self._suspects = {name: self._touching(name, pairs) for name in compared.differing}
        self.effects: dict[ItemPair, list[str]] = {pair: [] for pair in pairs}
        """For each change, the subjects that differ because of it."""
        self.cleared: set[ItemPair] = set()
        """The definitions with whose other text each revision behaves as it does with its own."""
        for name, suspects in self._suspects.items():
            for pair in suspects:
                if len(suspects) == 1 or compared.is_own(name, pair):
                    self.effects[pair].append(name)
        doubtful = [pair for pair in pairs if self._is_doubtful(pair)]
        for pair in doubtful if len(doubtful) <= _MAX_TRIED_ALONE else ():
            self._try_alone(pair)
        explained = {pair for pair in pairs if self.effects[pair]}
        for name, suspects in self._suspects.items():
            if explained.isdisjoint(suspects):  # then they are to blame together
                for pair in set(suspects) - self.cleared:
                    self.effects[pair].append(name)

    def suspected_of(self, pair: ItemPair) -> list[str]:
        return [name for name, suspects in self._suspects.items() if pair in suspects]

    def _is_doubtful(self, pair: ItemPair) -> bool:
        compared = self._compared
        is_definition = pair.status == "changed" and pair.item.kind == "definition"
        is_definition &= not pair.has_shifted  # to swap its text would change nothing
        has_cases = any(compared.is_own(name, pair) for name in compared.comparison.alike)
        unsettled = self.suspected_of(pair) and not (self.effects[pair] or has_cases)
        return bool(is_definition and unsettled and compared.old.subjects and compared.new.subjects)

    def _try_alone(self, pair: ItemPair) -> None:
        old, new = self._compared.old, self._compared.new
        outcomes = []
        for run, other in (old, new), (new, old):
            if run.error:
                continue
            comparison = compare_with_swapped(run, other, pair.keys)
            if comparison.witnesses:
                self.effects[pair] += dict.fromkeys(each.subject for each in comparison.witnesses)
                return
            outcomes.append(comparison.outcome)
        if set(outcomes) == {"same"}:
            self.cleared.add(pair)

    def _touching(self, subject: str, pairs: list[ItemPair]) -> list[ItemPair]:
        needs = self._compared.needs
        if subject != FAILURE:
            return [pair for pair in pairs if pair.keys & needs.get(subject, set())]
        for keys in *self._failing(), set().union(*needs.values()):
            if suspects := [pair for pair in pairs if pair.keys & keys]:
                return suspects
        return []

    def _failing(self) -> Iterator[set[Key]]:
        """The item in which TLC failed, with what it depends on."""
        for run in self._compared.old, self._compared.new:
            if run.subjects and run.error and (where := run.error.location):
                inventory = run.subjects.inventory
                modules = (m.name for m in inventory.modules if m.source.name == where.file)
                yield inventory.needs(inventory.defined_at(name, where.line) for name in modules)
