"""The words for what a run covered and for what it did not, shared by all reports."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.drivers.results import PYTHON_NONE
from tlaconform.judging.gap import Gap, Kind, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report import cases, validation
from tlaconform.report.gaps import gap_lines
from tlaconform.report.text import counted
from tlaconform.statespace.calls import Step, Valuation, call_text
from tlaconform.statespace.declarations import INTERNAL
from tlaconform.statespace.graph import Graph
from tlaconform.traces.format import operators_in
from tlaconform.validation.results import LogSuiteResult
from tlaconform.values.model import ModelValue
from tlaconform.values.show import show


def unit(result: SuiteResult) -> str:
    return "transition" if isinstance(result.behaviour, Graph) else "case"


def scope(result: SuiteResult) -> str:
    """How much of the model the verdict is about."""
    if result.suite.logs:
        return "logged"
    if result.exhaustive:
        return "exhaustive"
    extent = result.extent if result.extent != "complete" else ""
    limits = ["not exhaustive" if result.suite.budget else extent, result.part]
    if result.is_concurrent and "not exhaustive" not in limits:
        limits.insert(0, "not exhaustive")
    return ", ".join(filter(None, limits)) or "not exhaustive"


def verdict_line(result: SuiteResult) -> str:
    """What follows the suite's name and its verdict."""
    if isinstance(result, LogSuiteResult):
        return validation.summary(result.validation)
    if result.behaviour is None:
        return "the logs are undecided" if result.suite.logs else "nothing was compared"
    parts = [f"{result.checked:,} of {counted(result.transitions, unit(result))} checked"]
    if isinstance(result.behaviour, Graph):
        refusals = sum(each.refusals_checked for each in result.coverage)
        parts += [counted(result.states, "state")]
        drivers = 0 if result.restores else result.drivers
        internal = sum(each.internal for each in result.coverage)
        counts = {
            "internal step": internal,
            "refusal": refusals,
            "walk": result.walks,
            "schedule": result.schedules,
            "driver": drivers,
        }
        parts += [counted(count, noun) for noun, count in counts.items() if count]
    else:
        parts += [counted(sum(bool(each.checked) for each in result.coverage), "operator")]
        if thin := sum(each.is_thin for each in result.coverage):
            parts += [f"{thin:,} of them not covered"]
    if result.mismatches:
        parts.insert(0, counted(sum(each.count for each in result.mismatches), "mismatch"))
    return f"{scope(result)}: {', '.join(parts)}"


def headline(mismatch: Mismatch) -> str:
    if mismatch.is_of_log:
        return f"{mismatch.location}: {validation.headline(mismatch)}"
    return f"{failing_call(mismatch)}: {mismatch.meaning}"


def failing_call(mismatch: Mismatch) -> str:
    if (concurrent := mismatch.concurrent) and mismatch.kind == "race":
        threads = ([concurrent.calls[call].text(40) for call in e] for e in concurrent.threads)
        return " || ".join("; ".join(each) for each in threads)
    failing = (
        mismatch.trace[-1]
        if mismatch.trace and mismatch.trace[-1].action == mismatch.action
        else None
    )
    return failing.text(80) if failing else call_text(mismatch.action, mismatch.args, 80)


def step_text(step: Step, limit: int) -> str:
    """A step, with the arguments that the code is taken to have chosen."""
    if step.all_args == step.args:
        return step.text(limit)
    return f"{step.text(limit)} as {call_text(step.action, step.all_args, limit)}"


def named_arguments(result: SuiteResult, mismatch: Mismatch) -> Valuation:
    """The arguments of an operator's failing case, by the names of its parameters."""
    operators = operators_in(result.behaviour)
    params = next((each.params for each in operators if each.name == mismatch.action), ())
    pairs = zip(params, mismatch.args, strict=False)
    return {name: arg for (name, _), arg in pairs if arg is not None}


def hints(result: SuiteResult, mismatch: Mismatch) -> Iterator[str]:
    """What may be wrong with the driver, if the code is right."""
    if names := mismatch.if_internal:
        steps, listed = " and ".join(names), ", ".join(map(json.dumps, names))
        has_condition = any(e.member == INTERNAL and e.action in names for e in result.declarations)
        advice = (
            "widen the condition under `internal`"
            if has_condition
            else f"declare internal = {{{listed}}}"
        )
        yield f"If the code is meant to take {steps} by itself, {advice}."
    is_undeclared = mismatch.kind == "stuck" and mismatch.function not in result.blocking
    if is_undeclared and mismatch.trace and mismatch.trace[-1].disabled:
        yield "The spec disables this call. If the code is meant to wait there, add it to `blocks`."
    if mismatch.kind == "race" and any(each.what == "ends cancelled" for each in mismatch.timeline):
        yield "A call that ends cancelled is in no order: it must have taken no step."
    if mismatch.concurrent and mismatch.concurrent.depends_on_thread:
        yield "These calls do not overlap, so the code depends on which thread calls it."
    parts = mismatch.trace[-1].parts if mismatch.trace else ()
    if mismatch.kind == "returned" and parts and parts[0].is_internal and not result.tests_refusals:
        yield "If the code declines this call here, have the method raise, and add `rejects`."
    for each in mismatch.differences:
        if each.actual == PYTHON_NONE and isinstance(each.expected, str | ModelValue):
            yield f"If None stands for {show(each.expected, 80)}, say so with --none."
            return


def spread(mismatch: Mismatch) -> str:
    """How many fail as this one does; empty if it is the only one."""
    noun = "case" if mismatch.initial is None else "step" if mismatch.trace else "state"
    return f"{counted(mismatch.count, noun)} fail in this way" if mismatch.count > 1 else ""


def repeat_command(result: SuiteResult, mismatch: Mismatch) -> str:
    """Quoted for this platform's shell. Empty if the run did not come from the command line."""
    words = [
        "tlaconform",
        *result.command,
        *(["--only", mismatch.selector] if mismatch.selector else []),
    ]
    quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return quote(words) if result.command else ""


def assignments(state: Valuation, limit: int | None = None) -> str:
    return ", ".join(f"{name} = {show(value, limit)}" for name, value in state.items())


def not_checked(result: SuiteResult) -> list[str]:
    return gap_lines(result.gaps)


def limits(result: SuiteResult) -> list[str]:
    return gap_lines(gap for gap in result.gaps if gap.kind is Kind.LIMIT)


def row_gaps(row: Coverage) -> list[str]:
    """What was not compared of one action or operator."""
    counts = {
        "not reached": 0 if row.gap else row.unreached,
        "not exercised": row.unexercised,
        "without a method": row.without_method,
        "undefined": row.undefined,
    }
    gaps = [row.gap, *(f"{count:,} {what}" for what, count in counts.items() if count > 0)]
    if (refusals := row.refusals - row.refusals_checked) > 0:
        gaps.append(counted(refusals, "refusal"))
    gaps.append("internal, and never taken" * row.is_never_taken)
    gaps.append(row.untried and f"refusals: {row.untried}")
    return [*filter(None, gaps), *cases.row_gaps(row)]


def standing_gaps(result: SuiteResult) -> list[str]:
    shown = (gap for gap in result.gaps if gap.kind is not Kind.PROGRESS)
    return gap_lines(gap for gap in shown if gap.reason is not Reason.INTERNAL_NEVER_TAKEN)


def uncertainties(result: SuiteResult) -> list[str]:
    return []


def never_taken(actions: Iterable[str]) -> list[str]:
    return gap_lines(Gap(Reason.INTERNAL_NEVER_TAKEN, name) for name in actions)
