"""The results of `check` and `replay` as text."""

from __future__ import annotations

import io
from collections.abc import Sequence

from tlaconform.checking.results import SuiteResult, overall
from tlaconform.judging.mismatch import INIT, Mismatch, differing
from tlaconform.report import cases, timelines, validation, wording
from tlaconform.report.console import Console, complain
from tlaconform.report.text import counted
from tlaconform.report.why import why_lines
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.validation.results import LogSuiteResult
from tlaconform.values.compare import for_reading
from tlaconform.values.model import Fn, Value
from tlaconform.values.show import show

_STYLES = {"agree": "green", "disagree": "red", "error": "yellow"}
_MISMATCHES_SHOWN = 10
_DIFFERENCES_SHOWN = 12
_STEPS_SHOWN = 40
_CHANGES_SHOWN = 4
_VALUE_WIDTH = 400


def print_results(results: Sequence[SuiteResult]) -> None:
    for result in results:
        print_result(result)
    print_total(results)


def print_result(result: SuiteResult) -> None:
    out = Console()
    out.line(f"== {result.name}", style="bold")
    if result.behaviour:
        origin = result.behaviour.origin
        out.line(f"{result.suite.impl} against {origin.module}, by {origin.tool}", style="dim")
    for notice in result.notices:
        out.line(f"notice: {notice}")
    if not isinstance(result, LogSuiteResult):
        _print_mismatches(out, result)
    elif result.mismatches:
        out.line("\n".join(["", *validation.failure_lines(result.validation)]), wrap=False)
    has_run = any(row.checked or row.failed or row.refusals_checked for row in result.coverage)
    if has_run:
        out.line()
        out.table(_coverage(result), 2)
    if has_run or result.mismatches or isinstance(result, LogSuiteResult):
        _print_gaps(out, wording.not_checked(result))
    for error in result.errors:
        complain(f"error: {error}")
    verdict = f"{result.name}: {result.verdict}, {wording.verdict_line(result)}"
    out.line(f"\n{verdict} ({result.seconds:.1f} s)", style=_STYLES[result.verdict])


def _print_mismatches(out: Console, result: SuiteResult) -> None:
    for mismatch in result.mismatches[:_MISMATCHES_SHOWN]:
        out.line()
        print_mismatch(out, result, mismatch)
    if others := result.mismatches[_MISMATCHES_SHOWN:]:
        out.line(f"\nand {counted(len(others), 'more kind')} of mismatch, in full under --json:")
        for mismatch in others:
            out.line(wording.headline(mismatch), 2)


def print_total(results: Sequence[SuiteResult]) -> None:
    """The verdict of several suites together. It names each that is not a full agreement."""
    if len(results) < 2:
        return
    out, verdict = Console(), overall(results)
    out.line("\n== all", style="bold")
    for result in results:
        line = f"{result.name}: {result.verdict}, {wording.verdict_line(result)}"
        out.line(line, 2, "" if result.verdict == "agree" else _STYLES[result.verdict])
    scopes = [wording.scope(result) for result in results]
    parts = ", ".join(f"{scopes.count(each)} {each}" for each in dict.fromkeys(scopes))
    out.line(f"{verdict}: {counted(len(results), 'suite')} ({parts})", style=_STYLES[verdict])


def mismatch_text(result: SuiteResult, mismatch: Mismatch) -> str:
    """A mismatch as the terminal shows it, for a report that quotes it."""
    if mismatch.is_of_log:
        return "\n".join(validation.mismatch_lines(mismatch))
    text = io.StringIO()
    print_mismatch(Console(text, plain=True), result, mismatch)
    return text.getvalue().rstrip()


def print_mismatch(out: Console, result: SuiteResult, mismatch: Mismatch) -> None:
    out.line(f"MISMATCH {wording.headline(mismatch)}", style="red")
    sides = [f"spec {mismatch.location}" if mismatch.location else ""]
    sides += [f"code {mismatch.function}" if mismatch.function else ""]
    out.line(", ".join(filter(None, sides)), 2, wrap=False)
    if mismatch.initial is None and mismatch.args:
        _print_arguments(out, result, mismatch)
    for line in timelines.lines(mismatch):
        out.line(line, 2, wrap=False)
    if not mismatch.concurrent:
        _print_differences(out, mismatch)
    if mismatch.initial is None and mismatch.actual is None:
        out.line(f"spec: {wording.assignments(mismatch.allowed[0], _VALUE_WIDTH)}", 2)
    for line in why_lines(mismatch.why):
        text = line.lstrip()
        out.line(text, 2 + len(line) - len(text))
    if mismatch.traceback:
        out.line(mismatch.traceback, 2, wrap=False)
    if mismatch.kind == "exception" and mismatch.trace and mismatch.trace[-1].disabled:
        out.line("The spec disables this call. If that is its refusal, add it to `rejects`.", 2)
    for hint in wording.hints(result, mismatch):
        out.line(hint, 2)
    if mismatch.initial is not None and not mismatch.concurrent:
        _print_trace(out, mismatch, mismatch.initial)
    if spread := wording.spread(mismatch):
        out.line(f"{spread}.", 2)
    if case := cases.as_written_case(result, mismatch):
        out.line("to keep this case, put it in a cases module:", 2)
        out.line(case, 4, wrap=False)
    if command := wording.repeat_command(result, mismatch):
        out.line(f"repeat: {command}", 2, wrap=False)


def _print_differences(out: Console, mismatch: Mismatch) -> None:
    found = for_reading(mismatch.differences)
    for each in found[:_DIFFERENCES_SHOWN]:
        inner = [e.path for e in mismatch.differences if e.sequence == each]
        is_in_element = len(inner) == 1 and inner[0].partition(f"{each.path}[")[2][-1:] != "]"
        out.line(f"at {each.path}" + (f", in {inner[0]}" if is_in_element else ""), 2, "bold")
        _print_sides(out, each.expected, each.actual)
    if more := found[_DIFFERENCES_SHOWN:]:
        out.line(f"and {counted(len(more), 'more difference')}", 2)
    if len(mismatch.allowed) > 1 and mismatch.kind in ("state", "returned"):
        out.line("That is the closest of several allowed results. Others:", 2)
        for state in mismatch.allowed[1:]:
            out.line(_changes(mismatch.allowed[0], state), 4)


def _print_arguments(out: Console, result: SuiteResult, mismatch: Mismatch) -> None:
    for name, arg in wording.named_arguments(result, mismatch).items():
        out.line(f"{name} = {show(arg, 4 * _VALUE_WIDTH)}", 2)


def _print_sides(out: Console, expected: Value | None, actual: Value | None) -> None:
    for side, value in ("spec", expected), ("code", actual):
        out.line(f"{side}: {'nothing there' if value is None else show(value, _VALUE_WIDTH)}", 4)
    sets = [each for each in (expected, actual) if type(each) is frozenset]
    if len(sets) == 2 and len(sets[0] & sets[1]) > 2:
        for side, only in ("spec", sets[0] - sets[1]), ("code", sets[1] - sets[0]):
            if only:
                out.line(f"only in the {side}: {show(only, _VALUE_WIDTH)}", 4)
    elif len(sets) == 1 and any(isinstance(each, tuple | Fn) for each in (expected, actual)):
        out.line("one is a set and the other is not", 4)


def _print_trace(out: Console, mismatch: Mismatch, state: Valuation) -> None:
    steps = mismatch.trace
    taken = max(1, mismatch.steps_taken)
    last = "the last" if taken == 1 else f"the last {taken}"
    is_restored = mismatch.restored and len(steps) > taken
    note = f"; restore() took the place of all but {last}" if is_restored else ""
    out.line(f"trace ({counted(len(steps), 'step')}{note}):", 2)
    out.line(f"{INIT}: {wording.assignments(state, 120)}", 4)
    skipped = range(_STEPS_SHOWN // 4, len(steps) - 3 * _STEPS_SHOWN // 4)
    for index, step in enumerate(steps):
        if index not in skipped:
            _print_step(out, f"{index + 1}.", step, state)
        elif index == skipped.start:
            out.line(f"... {counted(len(skipped), 'step')}, in full under --json", 4)
        state = step.state


def _print_step(out: Console, number: str, step: Step, before: Valuation) -> None:
    """The internal steps of a call each get a line, before or after the call's own."""
    for part in [*step.parts, *[step] * (step.disabled or not step.parts)]:
        effect = "disabled" if part.disabled else _changes(before, part.state)
        if part.result is not None:
            effect = f"returns {show(part.result, 80)}; {effect}"
        label = " " * len(number) + " internal" if part.is_internal else number
        out.line(f"{label} {wording.step_text(part, 80)}: {effect}", 4)
        before = part.state


def _changes(before: Valuation, after: Valuation) -> str:
    found = for_reading(differing(before, after))
    shown = [
        f"{each.path} is gone" if each.actual is None else f"{each.path} = {show(each.actual, 80)}"
        for each in found[:_CHANGES_SHOWN]
    ]
    return ", ".join(shown + ["..."] * (len(found) > len(shown))) or "no change"


def _coverage(result: SuiteResult) -> list[list[str]]:
    rows = [
        row for row in result.coverage if row.total or row.refusals or row.undefined or row.internal
    ]
    columns = {
        f"{wording.unit(result)}s": [row.total for row in rows],
        "checked": [row.checked for row in rows],
    }
    for label, counts in (
        ("failed", [row.failed for row in rows]),
        ("refusals", [row.refusals_checked for row in rows]),
        ("internal", [row.internal for row in rows]),
        ("undefined", [row.undefined for row in rows]),
        ("undecided", [len(row.undecided or ()) for row in rows]),
    ):
        if any(counts):
            columns[label] = counts
    heading = "action" if isinstance(result.behaviour, Graph) else "operator"
    cells = ([row.name, *(f"{c[at]:,}" for c in columns.values())] for at, row in enumerate(rows))
    return [[heading, *columns], *cells]


def _print_gaps(out: Console, gaps: list[str]) -> None:
    if gaps:
        out.line()
        out.line("Not checked:", 2)
        for gap in gaps:
            out.line(f"- {gap}", 2)
