"""The results of `check`, `replay` and `trace` as JSON data. `docs/reports.md` describes it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tlaconform.checking.results import Coverage, OperatorCoverage, SuiteResult, overall
from tlaconform.errors import TlaconformError
from tlaconform.files import short_name
from tlaconform.judging.evidence import ConcurrentCalls, NodeRun
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report import timelines, wording
from tlaconform.report.gaps import gap_lines
from tlaconform.report.validation_json import validation_data
from tlaconform.report.values_json import place_data, state_data, value_data, why_data
from tlaconform.report.written_case import as_written_case
from tlaconform.scheduling.timeline import Entry
from tlaconform.statespace.calls import Step, locate
from tlaconform.validation.results import LogSuiteResult
from tlaconform.values.model import Value
from tlaconform.values.show import show, to_plain

FORMAT = 1


def results_data(
    results: Sequence[SuiteResult], errors: Sequence[TlaconformError] = ()
) -> dict[str, Any]:
    """`errors` are those that kept any suite from starting."""
    return {
        "format": FORMAT,
        "verdict": overall(results),
        "suites": [*map(_suite, results)],
        "errors": [*map(error_data, errors)],
    }


def failure_data(error: TlaconformError) -> dict[str, Any]:
    """The results of a command that an error kept from starting any suite."""
    return results_data([], [error])


def error_data(error: TlaconformError) -> dict[str, Any]:
    return {
        "message": error.message,
        **place_data(error.location),
        "detail": error.detail,
        "fix": error.fix,
    }


def _suite(result: SuiteResult) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": result.name,
        "verdict": result.verdict,
        "exhaustive": result.exhaustive,
        "extent": result.extent,
        "part": result.part or None,
        "tool": result.behaviour.origin.tool if result.behaviour else None,
        "states": result.states,
        "transitions": result.transitions,
        "checked": result.checked,
        "refusals": sum(row.refusals_checked for row in result.coverage),
        "internal": sum(row.internal for row in result.coverage),
        "drivers": result.drivers,
        "schedules": result.schedules,
        "crashes": result.crashes,
        **({"judged": [*result.judged]} if result.suite.invariants_only else {}),
        "mismatches": [_mismatch(result, mismatch) for mismatch in result.mismatches],
        "coverage": [_coverage(result, row) for row in result.coverage],
        "not_checked": gap_lines(result.gaps),
        "notices": result.notices,
        "errors": [*map(error_data, result.errors)],
    }
    if isinstance(result, LogSuiteResult):
        data |= {"tool": result.validation.tool, "validation": validation_data(result.validation)}
    return data


def _coverage(result: SuiteResult, row: Coverage) -> dict[str, Any]:
    data = {
        "name": row.name,
        "function": row.function or None,
        "total": row.total,
        "checked": row.checked,
        "failed": row.failed,
        "not_exercised": row.unexercised,
        "undefined": row.undefined,
        "refusals": row.refusals_checked,
        "internal": row.internal,
    }
    return data | _of_operator(result, row) if isinstance(row, OperatorCoverage) else data


def _of_operator(result: SuiteResult, row: OperatorCoverage) -> dict[str, Any]:
    undecided = [
        {
            "kind": part.kind,
            **place_data(locate(part.module, part.line, result.files)),
            "text": part.text,
        }
        for part in row.undecided or ()
    ]
    is_whole = row.checked == row.total > 0 and row.undecided is not None
    return {
        "generated": row.generated,
        "outside_annotations": row.outside_annotations,
        "too_costly": row.too_costly,
        "results": row.results and dict(zip(("false", "true"), row.results, strict=True)),
        "undecided": None if row.undecided is None else undecided,
        "covered": is_whole and not row.is_thin,
    }


def _mismatch(result: SuiteResult, mismatch: Mismatch) -> dict[str, Any]:
    first = next(iter(mismatch.differences), None)
    expected: Any = "a refusal" if mismatch.kind == "accepted" else None
    actual: Any = "no refusal" if mismatch.kind == "accepted" else mismatch.exception
    if mismatch.kind == "stuck":
        expected, actual = "an end of the call", "it still waits"
    if mismatch.violation:
        actual = state_data(mismatch.violation.after)
    if first:
        expected, actual = value_data(first.expected), value_data(first.actual)
    elif expected is None:
        closest = state_data(mismatch.allowed[0]) if mismatch.allowed else None
        expected = closest.popitem()[1] if closest and mismatch.initial is None else closest
    return {
        "kind": mismatch.reported_kind,
        "action": mismatch.action,
        "args": [*map(value_data, mismatch.args)],
        "path": first.path if first else "",
        "expected": expected,
        "actual": actual,
        "trace": [*map(_step, mismatch.trace)],
        "initial": None if mismatch.initial is None else state_data(mismatch.initial),
        "message": wording.headline(mismatch),
        **place_data(mismatch.location),
        "function": mismatch.function,
        "invariant": mismatch.invariant or None,
        "differences": [
            {"path": place.path, "expected": _text(place.expected), "actual": _text(place.actual)}
            for place in mismatch.differences
        ],
        **why_data(mismatch.why),
        "if_internal": [*mismatch.if_internal],
        "traceback": mismatch.traceback,
        **({"timeline": [*map(_event, mismatch.timeline)]} if mismatch.timeline else {}),
        **({"concurrent": _concurrent(mismatch.concurrent)} if mismatch.concurrent else {}),
        **({"run": _node_run(mismatch.node_run)} if mismatch.node_run else {}),
        **({"crash": _crash(mismatch)} if mismatch.follows_crash else {}),
        **({"case": as_written_case(result, mismatch)} if mismatch.is_generated else {}),
        "count": mismatch.count,
        "repeat": wording.repeat_command(result, mismatch),
    }


def _concurrent(calls: ConcurrentCalls) -> dict[str, Any]:
    def call(step: Step) -> dict[str, Any]:
        return {"action": step.action, "args": [*map(value_data, step.args)]}

    return {
        "state": state_data(calls.state),
        "threads": [[call(calls.calls[number]) for number in own] for own in calls.threads],
        "preemptions": calls.preemptions,
        "found_after": calls.found_after,
        "orders": [{"calls": [*order.calls], "reason": order.reason} for order in calls.orders],
    }


def _node_run(run: NodeRun) -> dict[str, Any]:
    return {
        "nodes": [*map(value_data, run.ids)],
        "crashes": run.crashes,
        "switches": run.switches,
        "faults": [*run.faults],
        "stalls": [round(seconds, 3) for seconds in run.stalls],
        "found_after": run.found_after,
    }


def _crash(mismatch: Mismatch) -> dict[str, Any]:
    killed = _event(next(entry for entry in mismatch.timeline if entry.what == "is killed"))
    return {name: killed[name] for name in ("file", "line", "source")} | {"then": mismatch.kind}


def _event(event: Entry) -> dict[str, Any]:
    return {
        "thread": event.thread,
        "event": event.what,
        "text": event.text,
        "file": short_name(event.place.file) or None,
        "line": event.place.line or None,
        "source": timelines.source_line(event.place),
        **({"packet": event.packet} if event.packet else {}),
        **({"peers": [*event.peers]} if event.peers else {}),
    }


def _step(step: Step) -> dict[str, Any]:
    return {
        "action": step.action,
        "args": [*map(value_data, step.all_args)],
        "choices": {name: value_data(value) for name, value in step.choices},
        "disabled": step.disabled,
        "state": state_data(step.state),
        **({} if step.result is None else {"result": to_plain(step.result)}),
        **({"steps": [*map(_step, step.parts)]} if step.parts else {}),
        **({"killed": True} if step.is_killed else {}),
        **({"internal": True} if step.is_internal else {}),
    }


def _text(value: Value | None) -> str | None:
    return None if value is None else show(value)
