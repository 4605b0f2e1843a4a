"""The words for what a run covered and for what it did not, shared by all reports."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Sequence

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.drivers.results import PYTHON_NONE
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report import cases, validation
from tlaconform.report.text import counted
from tlaconform.statespace.calls import STUTTER, Step, Valuation, call_text
from tlaconform.statespace.declarations import INTERNAL, NEVER
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import operators_in
from tlaconform.validation.results import LogSuiteResult
from tlaconform.values.model import ModelValue
from tlaconform.values.show import show

_EXTENTS = {
    "sampled": "the model is sampled: transitions outside the sample are unknown",
    "bounded": "the model is bounded: transitions beyond the bound on states are unknown",
}
_EXTENTS_OF_CASES = {
    "sampled": "the cases are a sample: the results for other arguments are unknown",
    "bounded": "the model is bounded: the results in states beyond the bound are unknown",
}
_GAPS = {
    "never enabled": "actions that are never enabled",
    "no function": "operators without a function",
    "no cases": "operators without cases",
    "no defined case": "operators without a defined case",
}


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
    """One line for each thing that the verdict says nothing about."""
    if isinstance(result, LogSuiteResult):
        return validation.not_checked(result.validation)
    return [] if result.behaviour is None else [*standing_gaps(result), *_shortfalls(result)]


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


def limits(result: SuiteResult) -> Iterator[str]:
    """What is left out of all actions or operators alike."""
    if isinstance(result.behaviour, Evaluation):
        yield from filter(None, [_EXTENTS_OF_CASES.get(result.behaviour.origin.extent)])
    elif result.suite.budget and result.extent != "complete":
        yield f"all that the code did not reach within the budget of {result.suite.budget:g} s"
    elif result.extent in _EXTENTS:
        yield _EXTENTS[result.extent]
    elif isinstance(graph := result.behaviour, Graph) and (
        beyond := graph.state_count - len(graph.explored_states)
    ):
        yield f"steps from {counted(beyond, 'state')} where the config ends the search"
    if result.schedules:
        yield (
            f"other concurrent calls and schedules than the {result.schedules:,} that ran, from"
            f" {counted(len(result.scheduled_states), 'state')}"
        )
    if result.part:
        yield f"all that is outside this part of the run ({result.part})"
    if result.hidden:
        how = (
            "that state() leaves out"
            if "state" in result.methods
            else "of a driver without state()"
        )
        yield f"variables {how}: {', '.join(result.hidden)}"
    if never := [entry for entry in result.declarations if entry.member == NEVER]:
        names = (" where ".join(filter(None, [entry.action, entry.text])) for entry in never)
        yield f"what `never` names: {', '.join(names)}"
    if result.suite.ignore:
        yield f"ignored paths: {', '.join(result.suite.ignore)}"


def standing_gaps(result: SuiteResult) -> Iterator[str]:
    """What the model and the binding leave out, however far the run gets."""
    rows = result.coverage
    yield from limits(result)
    if result.unimplemented:
        yield f"still unimplemented: {', '.join(result.unimplemented)}"
    yield from result.unscheduled
    if result.labels and not result.is_concurrent:
        yield "switches inside the code of a label: that takes --concurrent"
    if result.cancels and not result.is_concurrent:
        yield f"cancelling {', '.join(result.cancels)}: that takes --concurrent"
    if result.uncompared:
        yield (
            f"what these methods return: {', '.join(result.uncompared)};"
            " the driver's `returns` would compare that"
        )
    if result.uncalled:
        yield f"functions for operators that this run does not call: {', '.join(result.uncalled)}"
    for gap, label in _GAPS.items():
        if names := [row.name for row in rows if row.gap == gap]:
            yield f"{label}: {', '.join(names)}"
    yield from _by_name([(r.name, r.undefined) for r in rows], "case", "undefined in the spec")
    outside = [(row.name, row.outside_annotations) for row in rows]
    yield from _by_name(outside, "generated case", "outside the function's annotations")
    costly = [(row.name, row.too_costly) for row in rows]
    yield from _by_name(costly, "generated case", "too large for the function's time or stack")
    yield from cases.thin_operators(result)
    if isinstance(result.behaviour, Graph) and not result.tests_refusals:
        yield "any calls that the spec disables: the driver's `rejects` would test those"
    idle = [row.name for row in rows if row.checked and not row.function and row.name != STUTTER]
    # An error may end a budget before the workers have said which methods they found.
    if idle and not (result.suite.budget and result.errors):
        yield f"the code for {', '.join(idle)}: such a step changes nothing, and has no method"
    counts = [(row.name, row.without_method) for row in rows]
    yield from _by_name(counts, "transition", "with no change, on which no method ran")
    for reason in dict.fromkeys(row.untried for row in rows if row.untried):
        names = [row.name for row in rows if row.untried == reason]
        yield f"refusals of {', '.join(names)}: {reason}"


def _shortfalls(result: SuiteResult) -> Iterator[str]:
    rows, noun = result.coverage, unit(result)
    if result.is_concurrent and not result.schedules:
        yield "concurrent calls, which are made only after the whole ordinary check has agreed"
    others = [(row.name, row.unexercised) for row in rows]
    yield from _by_name(others, "allowed result", "not exercised, as the code chose another")
    for call, changes in result.unexercised:
        yield f"not exercised: {call} giving {assignments(changes, 80) or 'no change'}"
    yield from uncertainties(result)
    yield from never_taken(row.name for row in rows if row.is_never_taken)
    left = [(r.name, r.unreached) for r in rows if not r.gap]
    yield from _by_name(left, noun, "unchecked, as the run did not get there")
    left = [(row.name, row.refusals - row.refusals_checked) for row in rows]
    yield from _by_name(left, "refusal", "unchecked")


def never_taken(actions: Iterable[str]) -> Iterator[str]:
    """The line for these internal actions, if there are any."""
    if names := ", ".join(actions):
        yield f"internal actions that the code never took, as far as it showed: {names}"


def uncertainties(result: SuiteResult) -> Iterator[str]:
    """Where a fault may be concealed by what the driver does not show."""
    if result.ignored:
        yield (
            f"calls of {', '.join(result.ignored)} that did nothing where only internal steps"
            " enable them: the driver's `rejects` would test those"
        )
    if result.unprobed:
        yield f"wrong values in the hidden parts of the state: {result.unprobed}"


def _by_name(counts: Sequence[tuple[str, int]], noun: str, what: str) -> Iterator[str]:
    if total := sum(count for _, count in counts if count > 0):
        listed = ", ".join(f"{name} {count:,}" for name, count in counts if count > 0)
        yield f"{counted(total, noun)} {what}: {listed}"
