"""Sorting each change by what the suites show of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from tlaconform.checking.mismatch import INIT
from tlaconform.revisions.behaviours import BOUNDS
from tlaconform.revisions.blame import Blame
from tlaconform.revisions.changes import Changes, Pair
from tlaconform.revisions.probe import is_reached
from tlaconform.revisions.results import Change
from tlaconform.revisions.runs import Trial
from tlaconform.syntax import tree
from tlaconform.syntax.levels import TEMPORAL
from tlaconform.syntax.names import Definition

_NAMES_SHOWN = 4


class _Verdict(NamedTuple):
    behaviour: Literal["same", "differs", "unreached", "unknown"] | None
    reason: str = ""
    if_reached: bool = False
    """It holds only if TLC really evaluates the definition."""
    effects: tuple[str, ...] = ()
    """The subjects that differ through it."""


_RANKS = {"differs": 0, "same": 1, "unknown": 2, None: 3, "unreached": 4}
_UNREACHED = _Verdict("unreached")


def judged(all_changes: Iterable[Changes], trials: list[Trial]) -> list[Change]:
    """Each change once, with the most telling verdict of any suite."""
    found: dict[object, tuple[Change, list[tuple[_Judge, Pair]]]] = {}
    for changes in all_changes:
        judges = [_Judge(each, changes) for each in trials if each.changes is changes]
        for pair in changes.pairs:
            change = pair.change()
            identity = pair.item.key, change.location.file, change.old, change.new
            found.setdefault(identity, (change, []))[1].extend((each, pair) for each in judges)
    results = []
    for change, judging in found.values():
        verdict = _best(judging) if judging and change.kind != "theorem" else _Verdict(None)
        results.append(replace(change, behaviour=verdict.behaviour, reason=verdict.reason))
    return results


def _best(judging: list[tuple[_Judge, Pair]]) -> _Verdict:
    """A probe costs a run of TLC, so it is made only where nothing else settles the matter."""
    claims = [(judge.verdict(pair), judge, pair) for judge, pair in judging]
    if effects := [name for verdict, _, _ in claims for name in verdict.effects]:
        return _Verdict("differs", f"in {_listed([*dict.fromkeys(effects)])}")
    claims.sort(key=lambda claim: (_RANKS[claim[0].behaviour], claim[0].if_reached))
    verdicts = []
    for verdict, judge, pair in claims:
        verdicts.append(judge.probed(pair, verdict) if verdict.if_reached else verdict)
        if verdicts[-1].behaviour == "same":
            break
    return min(verdicts, key=lambda each: _RANKS[each.behaviour])


class _Judge:
    def __init__(self, trial: Trial, changes: Changes) -> None:
        self.trial, self.comparison = trial, trial.comparison
        self.blame = Blame(trial, changes.pairs)

    def verdict(self, pair: Pair) -> _Verdict:
        trial = self.trial
        if effects := self.blame.effects(pair):
            return _Verdict("differs", effects=tuple(effects))
        if not (trial.old.behaviour and trial.new.behaviour):
            return _Verdict("unknown", f"TLC could not finish {trial.suite.name}")
        checks = {name for each in trial.subjects for name in each.checks}
        users = [name for name in trial.reach if name not in checks and self._uses(name, pair)]
        own = [name for name in users if trial.is_own(name, pair)]
        if pair.status == "changed" and pair.item.kind == "definition" and users:
            if self.blame.is_cleared(pair):
                return _Verdict("same", f"in {_listed(users)} when tried alone", if_reached=True)
            doubts = self.blame.suspected_of(pair)
            if doubts and not any(map(self.comparison.alike.get, own)):
                return _Verdict("unknown", f"it is one of several changes to {_listed(doubts)}")
            return self._of_definition(pair, own or users, is_own=bool(own))
        if pair.item.kind not in ("definition", "instance"):
            return _Verdict(None)
        if any(
            self._compared(name) or name in trial.differing for name in users if name not in own
        ):
            return _Verdict(None)
        if any(pair.keys & each.around for each in trial.subjects):
            return _Verdict(None)
        if own and not all(each.own.keys() >= {*own} for each in trial.subjects):
            return _Verdict("unknown", "the other revision has nothing to compare it with")
        return _UNREACHED

    def probed(self, pair: Pair, verdict: _Verdict) -> _Verdict:
        subjects, behaviour = self.trial.new.subjects, self.trial.new.behaviour
        assert subjects and behaviour
        items = subjects.inventory.items
        reached = None
        for unit in (items[key].nodes[0] for key in pair.keys if key in items):
            if isinstance(unit, tree.OperatorDef | tree.FunctionDef):
                reached = is_reached(subjects.model, behaviour, unit)
        if reached is None:
            return _Verdict("unknown", "TLC cannot tell whether a case reaches it")
        return verdict if reached else _UNREACHED

    def _of_definition(self, pair: Pair, users: list[str], *, is_own: bool) -> _Verdict:
        comparison = self.comparison
        if open_ended := [name for name in users if not self.trial.is_settled(name)]:
            reason = f"the revisions have different {comparison.unit}s for {_listed(open_ended)}"
            return _Verdict("unknown", reason)
        if users == [BOUNDS]:
            same = comparison.outcome == "same"
            return (
                _Verdict("same", "on the states explored", if_reached=True)
                if same
                else _Verdict("unknown", "the revisions reach different states")
            )
        if self._is_temporal(pair):
            return _Verdict("unknown", "its steps are compared, but not what it says of time")
        if not (compared := [*filter(self._compared, users)]):
            others = [name for name in self.trial.reach if name not in users]
            if is_own and (others := [name for name in others if self._uses(name, pair)]):
                return self._of_definition(pair, others, is_own=False)
            return _UNREACHED
        count = sum(comparison.alike.get(name, 0) for name in compared)
        sampled = "" if comparison.extent == "complete" else f" ({comparison.extent})"
        amount = f"{count:,} {comparison.unit}{'s' * (count != 1)}{sampled}"
        if any(name in comparison.unmatched for name in compared):
            amount += " from states that both revisions reach"
        if is_own:
            return _Verdict("same", f"on {amount}")
        reason = f"in {_listed(compared)} on {amount}" if count else "on the initial states"
        return _Verdict("same", reason, if_reached=True)

    def _compared(self, subject: str) -> bool:
        is_start = subject == INIT and self.comparison.unit == "transition"
        return is_start or subject in self.comparison.alike

    def _uses(self, subject: str, pair: Pair) -> bool:
        return bool(pair.keys & self.trial.reach.get(subject, set()))

    def _is_temporal(self, pair: Pair) -> bool:
        model = self.trial.subjects[0].model
        binding = model.scope.lookup(pair.item.key[1])
        return isinstance(binding, Definition) and model.levels.of_binding(binding) == TEMPORAL


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
