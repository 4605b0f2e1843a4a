"""What changed between two revisions, as JSON data. `docs/revisions.md` describes it."""

from __future__ import annotations

from typing import Any

from tlaconform.report.data import error_data, results_data
from tlaconform.report.values_json import state_data, value_data
from tlaconform.revisions.results import (
    Comparison,
    Diff,
    OtherWitness,
    Regression,
    ResultWitness,
    Witness,
)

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
                "name": change.name,
                "status": change.status,
                "kind": change.kind,
                "file": change.location.file,
                "line": change.location.line,
                "old": change.old,
                "new": change.new,
                "behaviour": change.behaviour,
                "reason": change.reason,
            }
            for change in diff.changes
        ],
        "suites": [*map(_comparison, diff.comparisons)],
        "revisit": [
            {
                "name": entry.name,
                "python": entry.python,
                "suite": entry.suite or None,
                "file": entry.location and entry.location.file,
                "line": entry.location and entry.location.line,
                "behaviour": entry.behaviour,
            }
            for entry in diff.revisit
        ],
        "notices": diff.notices,
    }


def regression_data(regression: Regression) -> dict[str, Any]:
    """The data of `check`, and the diff."""
    data = results_data(regression.results)
    for result, suite in zip(regression.results, data["suites"], strict=True):
        for mismatch, entry in zip(result.mismatches, suite["mismatches"], strict=True):
            entry["caused_by_revision"] = mismatch in regression.caused[result.name]
    return data | {
        "diff": diff_data(regression.diff),
        "new_suites": regression.new_suites,
        "removed_suites": regression.removed_suites,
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
        "errors": [*map(error_data, comparison.errors)],
    }


def _witness(witness: Witness) -> dict[str, Any]:
    if isinstance(witness, OtherWitness):
        return {"kind": "other", **vars(witness)}
    common = {"subject": witness.subject, "count": witness.count}
    if isinstance(witness, ResultWitness):
        old, new = value_data(witness.old), value_data(witness.new)
        args = [*map(value_data, witness.args)]
        return {"kind": "result", **common, "args": args, "old": old, "new": new}
    return {
        "kind": witness.status,
        **common,
        "initial": state_data(witness.initial),
        "trace": [
            {
                "action": step.action,
                "args": [*map(value_data, step.args)],
                "state": state_data(step.state),
            }
            for step in witness.trace
        ],
        "instead": [*map(state_data, witness.instead)],
    }
