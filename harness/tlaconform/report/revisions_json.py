"""What changed between two revisions, as JSON data. `docs/revisions.md` describes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tlaconform.replay.results import Valuation
from tlaconform.revisions.results import Comparison, Diff, OtherWitness, ResultWitness, Witness
from tlaconform.values.model import Value
from tlaconform.values.show import to_plain

FORMAT = 1


def diff_data(diff: Diff) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "added": diff.names("added"),
        "removed": diff.names("removed"),
        "changed": diff.names("changed"),
        "affected": diff.affected,
        "behaviour": diff.behaviour,
        "changes": [
            {
                "name": each.name,
                "status": each.status,
                "kind": each.kind,
                "file": each.location.file,
                "line": each.location.line,
                "old": each.old,
                "new": each.new,
                "behaviour": each.behaviour,
                "reason": each.reason,
            }
            for each in diff.changes
        ],
        "suites": [*map(_comparison, diff.comparisons)],
        "revisit": [
            {
                "name": each.name,
                "python": each.python,
                "suite": each.suite or None,
                "file": each.location and each.location.file,
                "line": each.location and each.location.line,
                "behaviour": each.behaviour,
            }
            for each in diff.revisit
        ],
        "notices": diff.notices,
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "name": comparison.suite,
        "behaviour": comparison.outcome,
        "ran": not comparison.untouched,
        "extent": comparison.extent,
        "alike": sum(comparison.alike.values()),
        "unmatched": sum(comparison.unmatched.values()),
        "witnesses": [*map(_witness, comparison.witnesses)],
        "notices": comparison.notices,
        "errors": [*map(str, comparison.errors)],
    }


def _witness(witness: Witness) -> dict[str, Any]:
    if isinstance(witness, OtherWitness):
        return {"kind": "other", **vars(witness)}
    common = {"subject": witness.subject, "count": witness.count}
    if isinstance(witness, ResultWitness):
        old, new = _plain([witness.old, witness.new])
        return {"kind": "result", **common, "args": _plain(witness.args), "old": old, "new": new}
    return {
        "kind": witness.status,
        **common,
        "initial": _state(witness.initial),
        "trace": [
            {"action": step.action, "args": _plain(step.args), "state": _state(step.state)}
            for step in witness.trace
        ],
        "instead": [*map(_state, witness.instead)],
    }


def _plain(values: Iterable[Value | None]) -> list[Any]:
    return [None if each is None else to_plain(each) for each in values]


def _state(state: Valuation) -> dict[str, Any]:
    return {name: to_plain(value) for name, value in state.items()}
