"""What may be wrong with the driver, if the code is right.

A hint that is mostly wrong teaches the reader to doubt a true mismatch. So each is given only
where the driver is the likely cause.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.results import PYTHON_NONE
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.declarations import INTERNAL
from tlaconform.values.model import ModelValue, Value
from tlaconform.values.show import show

_ABSENCE = re.compile(
    r"(?i:\W*|none|nil|null|nothing|nobody|empty|absent|missing|unset|undef\w*|no_\w+)|[Nn]o[A-Z]\w*"
)


def hints(result: SuiteResult, mismatch: Mismatch) -> Iterator[str]:
    if mismatch.if_internal:
        yield from _on_internal_steps(result, mismatch.if_internal)
    if mismatch.node_run and mismatch.node_run.stalls:
        yield (
            f"Here a node stands still for {max(mismatch.node_run.stalls):.3g} s, as a real process"
            " may. If the spec assumes that none does for so long, give the driver fewer `stalls`."
        )
    if mismatch.node_run and (faults := sorted(set(mismatch.node_run.faults))):
        yield (
            f"Here the network has faults, as a real one may: {', '.join(faults)}."
            " If the spec assumes a better one, give the driver fewer `faults`."
        )
    if mismatch.trace and mismatch.trace[-1].is_killed and mismatch.kind == "state":
        yield "After recover(), the call must have taken its step or none."
    if mismatch.trace and not mismatch.is_after_trace:
        yield from _on_failing_call(result, mismatch)
    if mismatch.kind == "race" and any(row.what == "ends cancelled" for row in mismatch.timeline):
        yield (
            "A call that ends cancelled must have taken no step, unless `cancels` has"
            ' "either" for it.'
        )
    if mismatch.concurrent and mismatch.concurrent.depends_on_thread:
        yield "These calls do not overlap, so the code depends on which thread calls it."
    for place in mismatch.differences:
        if place.actual == PYTHON_NONE and place.expected is not None:
            if _means_absence(result, place.expected):
                yield f"If None stands for {show(place.expected, 80)}, say so with --none."
            break


def _on_internal_steps(result: SuiteResult, actions: tuple[str, ...]) -> Iterator[str]:
    """Some further step explains many a fault, so one that the driver calls is not suggested."""
    internal = {entry.action for entry in result.binding.declarations if entry.member == INTERNAL}
    called = {row.name for row in result.coverage if row.function} - internal
    if called.intersection(actions):
        return
    if internal.intersection(actions):
        advice = "widen the condition under `internal`"
    else:
        advice = f"declare internal = {{{', '.join(map(json.dumps, actions))}}}"
    yield f"If the code is meant to take {' and '.join(actions)} by itself, {advice}."


def _on_failing_call(result: SuiteResult, mismatch: Mismatch) -> Iterator[str]:
    call, kind, binding = mismatch.trace[-1], mismatch.kind, result.binding
    if call.disabled and kind == "exception":
        yield "The spec disables this call. If that is its refusal, add it to `rejects`."
    if call.disabled and kind == "stuck" and mismatch.function not in binding.blocking:
        yield "The spec disables this call. If the code is meant to wait there, add it to `blocks`."
    needs_internal_step = bool(call.parts) and call.parts[0].is_internal
    if kind == "returned" and needs_internal_step and not binding.tests_refusals:
        yield "If the code declines this call here, have the method raise, and add `rejects`."


def _means_absence(result: SuiteResult, value: Value) -> bool:
    """None in place of any other value is most often a missing `return`, or a lost entry."""
    if isinstance(value, ModelValue):
        constants = result.behaviour.constants if result.behaviour else {}
        return value in constants.values() or bool(_ABSENCE.fullmatch(value.name))
    return isinstance(value, str) and bool(_ABSENCE.fullmatch(value))
