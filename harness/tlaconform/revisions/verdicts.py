"""Sorting each change by what the suites show of it."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, NamedTuple

from tlaconform.revisions.behaviours import BOUNDS
from tlaconform.revisions.blame import Blame
from tlaconform.revisions.changes import ChangeSet, ItemPair
from tlaconform.revisions.probe import is_reached
from tlaconform.revisions.results import SpecChange
from tlaconform.revisions.runs import ComparedSuite
from tlaconform.syntax import tree
from tlaconform.syntax.levels import TEMPORAL
from tlaconform.syntax.names import Definition

_NAMES_SHOWN = 4


class _Verdict(NamedTuple):
    behaviour: Literal["same", "differs", "unreached", "unknown"] | None
    reason: str = ""
    if_reached: bool = False
    """The verdict holds only if TLC really evaluates the definition."""
    effects: tuple[str, ...] = ()
    """The subjects that differ because of the change."""


_RANKS = {"differs": 0, "same": 1, "unknown": 2, None: 3, "unreached": 4}
_UNREACHED = _Verdict("unreached")


def judge_changes(change_sets: list[ChangeSet], suites: list[ComparedSuite]) -> list[SpecChange]:
    """Each change once, with the most telling verdict of any suite."""
    found: dict[object, tuple[SpecChange, list[tuple[_Judge, ItemPair]]]] = {}
    for changes in change_sets:
        judges = [_Judge(each, changes) for each in suites if each.changes is changes]
        for pair in changes.pairs:
            change = pair.change()
            identity = pair.item.key, change.location.file, change.old, change.new
            found.setdefault(identity, (change, []))[1].extend((each, pair) for each in judges)
    results = []
    for change, judging in found.values():
        verdict = _best(judging) if judging and change.kind != "theorem" else _Verdict(None)
        results.append(replace(change, behaviour=verdict.behaviour, reason=verdict.reason))
    return results


def _best(judging: list[tuple[_Judge, ItemPair]]) -> _Verdict:
    """The most telling verdict. A probe costs a run of TLC, so it is made only if needed."""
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
    def __init__(self, compared: ComparedSuite, changes: ChangeSet) -> None:
        self.compared, self.comparison = compared, compared.comparison
        self.blame = Blame(compared, changes.pairs)

    def verdict(self, pair: ItemPair) -> _Verdict:
        compared = self.compared
        if effects := self.blame.effects[pair]:
            return _Verdict("differs", effects=tuple(effects))
        if self.comparison.is_search:
            count = sum(self.comparison.alike.get(name, 0) for name in compared.users_of(pair))
            found = f"no witness was found among {count:,} generated case{'s' * (count != 1)}"
            return _Verdict("unknown", found) if count else _Verdict(None)
        if not (compared.old.behaviour and compared.new.behaviour):
            return _Verdict("unknown", f"TLC could not finish {compared.suite.name}")
        invariants = {name for each in compared.subjects for name in each.invariants}
        users = [name for name in compared.users_of(pair) if name not in invariants]
        own = [name for name in users if compared.is_own(name, pair)]
        if not (pair.status == "changed" and pair.item.kind == "definition" and users):
            return self._of_other_change(pair, users, own)
        if pair in self.blame.cleared:
            return _Verdict("same", f"in {_listed(users)} when tried alone", if_reached=True)
        doubts = self.blame.suspected_of(pair)
        if doubts and not any(map(self.comparison.alike.get, own)):
            return _Verdict("unknown", f"it is one of several changes to {_listed(doubts)}")
        return self._of_definition(pair, own or users, is_own=bool(own))

    def _of_other_change(self, pair: ItemPair, users: list[str], own: list[str]) -> _Verdict:
        """For a change that is not the edit of a definition which some subject uses."""
        compared = self.compared
        callers = (name for name in users if name not in own)
        is_used = any(compared.was_compared(name) or name in compared.differing for name in callers)
        is_evaluated = any(pair.keys & each.also_evaluated for each in compared.subjects)
        if is_used or is_evaluated or pair.item.kind not in ("definition", "instance"):
            return _Verdict(None)
        if own and not all(each.own.keys() >= {*own} for each in compared.subjects):
            return _Verdict("unknown", "the other revision has nothing to compare it with")
        return _UNREACHED

    def probed(self, pair: ItemPair, verdict: _Verdict) -> _Verdict:
        subjects, behaviour = self.compared.new.subjects, self.compared.new.behaviour
        assert subjects and behaviour
        items = subjects.inventory.items
        reached = None
        for unit in (items[key].nodes[0] for key in pair.keys if key in items):
            if isinstance(unit, tree.OperatorDef | tree.FunctionDef):
                reached = is_reached(subjects.model, behaviour, unit)
        if reached is None:
            return _Verdict("unknown", "TLC cannot tell whether a case reaches it")
        return verdict if reached else _UNREACHED

    def _of_definition(self, pair: ItemPair, users: list[str], *, is_own: bool) -> _Verdict:
        comparison = self.comparison
        if open_ended := [name for name in users if not self.compared.is_settled(name)]:
            reason = f"the revisions have different {comparison.unit}s for {_listed(open_ended)}"
            return _Verdict("unknown", reason)
        if users == [BOUNDS] and comparison.outcome == "same":
            return _Verdict("same", "on the states explored", if_reached=True)
        if users == [BOUNDS]:
            return _Verdict("unknown", "the revisions reach different states")
        if self._is_temporal(pair):
            return _Verdict("unknown", "its steps are compared, but not what it says of time")
        if not (with_cases := [*filter(self.compared.was_compared, users)]):
            others = [name for name in self.compared.users_of(pair) if name not in users]
            if is_own and others:
                return self._of_definition(pair, others, is_own=False)
            return _UNREACHED
        count = sum(comparison.alike.get(name, 0) for name in with_cases)
        sampled = "" if comparison.extent == "complete" else f" ({comparison.extent})"
        amount = f"{count:,} {comparison.unit}{'s' * (count != 1)}{sampled}"
        if any(name in comparison.unmatched for name in with_cases):
            amount += " from states that both revisions reach"
        if is_own:
            return _Verdict("same", f"on {amount}")
        reason = f"in {_listed(with_cases)} on {amount}" if count else "on the initial states"
        return _Verdict("same", reason, if_reached=True)

    def _is_temporal(self, pair: ItemPair) -> bool:
        model = self.compared.subjects[0].model
        binding = model.scope.lookup(pair.item.key[1])
        return isinstance(binding, Definition) and model.levels.of_binding(binding) == TEMPORAL


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
