"""What `validate` found, as JSON data. `docs/validate.md` describes it."""

from __future__ import annotations

from typing import Any

from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report.validation import as_step
from tlaconform.report.values_json import state_data, value_data, why_data
from tlaconform.statespace.calls import Step
from tlaconform.validation.results import Explained, NeverTaken, Validation, Validations

FORMAT = 1
_STORED = 1000
"""The most steps that are listed as allowed."""


def validation_data(result: Validation | Validations | TlaconformError) -> dict[str, Any]:
    if isinstance(result, Validations):
        runs = [{"run": name, **validation_data(run)} for name, run in result.runs.items()]
        return {"format": FORMAT, "verdict": result.verdict, "runs": runs}
    if isinstance(result, TlaconformError):
        return {"format": FORMAT, "verdict": "error", "error": str(result)}
    blocked = [*map(_failure, result.mismatches)]
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        **({"error": str(result.undecided)} if result.undecided else {}),
        "log": blocked[0]["log"] if blocked else result.logs[0].file,
        "logs": [
            {"log": log.file, "lines": log.lines, "checked": log.checked} for log in result.logs
        ],
        "module": result.module,
        "tool": result.tool,
        "lines": result.lines,
        "checked": result.checked,
        "part": result.part or None,
        "hidden": list(result.hidden),
        "notices": list(result.notices),
        "unexplained": blocked[0] if blocked else None,
        "blocked": blocked,
        "waiting": [_place(line) | {"for": _place(obstacle)} for line, obstacle in result.waiting],
        "order": [*map(_explained, result.order)] if blocked else None,
    }


def _failure(failure: Mismatch) -> dict[str, Any]:
    return {
        **_place(failure.location),
        "kind": _kind(failure),
        **_call(next(iter(failure.trace), None)),
        "invariant": failure.invariant or None,
        "exception": failure.exception or None,
        "differences": [
            {
                "path": place.path,
                "expected": value_data(place.expected),
                "actual": value_data(place.actual),
            }
            for place in failure.differences
        ],
        **why_data(failure.why),
        "before": [*map(state_data, failure.candidates)],
        "allowed_count": len(failure.alternatives),
        "allowed": [
            _call(call and as_step(call)) | {"state": state_data(state)}
            for call, state, _ in failure.alternatives[:_STORED]
        ],
    }


def _kind(failure: Mismatch) -> str:
    if isinstance(failure, NeverTaken):
        return "never"
    return "disabled" if failure.kind == "accepted" else failure.kind


def _explained(step: Explained) -> dict[str, Any]:
    line, call = step
    logged = line.call.action if line and line.call else None
    taken = as_step(call, logged) if call else Step(logged) if logged else None
    return _place(line.location if line else None) | _call(taken)


def _place(location: Location | None) -> dict[str, Any]:
    return {"log": location and location.file, "line": location and location.line}


def _call(step: Step | None) -> dict[str, Any]:
    if step is None:
        return {"action": None, "args": [], "choices": {}}
    return {
        "action": step.action,
        "args": [*map(value_data, step.args)],
        "choices": {name: value_data(value) for name, value in step.choices},
    }
