"""A mismatch of a driver or of a function, with its evidence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location
from tlaconform.judging.mismatch import BACKGROUND, CLOSE, INIT, RESULT, Mismatch
from tlaconform.report import timelines, wording
from tlaconform.report.content.graphs import part_to_draw
from tlaconform.report.content.hints import hints
from tlaconform.report.content.sources import Sources, spec_file
from tlaconform.report.document import (
    Block,
    Code,
    Command,
    Differences,
    Finding,
    LastStep,
    Lines,
    Only,
    Pair,
    Paragraph,
    Rule,
    Section,
    Side,
    Span,
    Trace,
    Values,
    View,
    code,
    only,
)
from tlaconform.report.states import changes
from tlaconform.report.text import counted
from tlaconform.report.written_case import as_written_case
from tlaconform.statespace.calls import Valuation
from tlaconform.traces.format import operators_in
from tlaconform.values.ignore import parse_ignores

_WHERE_RAISED = {CLOSE: "In close(), after this:", BACKGROUND: "In a background task:"}


def mismatch_finding(result: SuiteResult, sources: Sources, mismatch: Mismatch) -> Finding:
    spread = _spread(mismatch)
    return Finding(
        [code(wording.failing_call(mismatch)), f": {mismatch.meaning}"],
        [Only(View.TEXT | View.PAGE, partial(_evidence, result, sources, mismatch))],
        label="MISMATCH",
        badges=[Span(spread, "aside")] if spread else [],
        locate=partial(_line_in_spec, result, sources, mismatch),
    )


def _evidence(result: SuiteResult, sources: Sources, mismatch: Mismatch) -> Iterator[Block]:
    places = {"spec": mismatch.location, "code": mismatch.function}
    if named := ", ".join(f"{side} {place}" for side, place in places.items() if place):
        yield only(View.TEXT, Code(named))
    yield from timelines.blocks(mismatch)
    if mismatch.differences and not mismatch.concurrent:
        yield Differences(mismatch.differences, ("spec", "code"))
    if mismatch.initial is None:
        yield from _case(result, mismatch)
    if mismatch.kind in ("state", "returned") and mismatch.allowed[1:] and not mismatch.concurrent:
        yield _other_results(mismatch)
    yield Rule(mismatch.why)
    if mismatch.traceback:
        yield Code(mismatch.traceback)
    yield from (Paragraph(hint, "note") for hint in hints(result, mismatch))
    if result.suite.invariants_only:
        yield from _violating_values(mismatch)
    elif mismatch.initial is not None:
        trace = _trace(result, mismatch, mismatch.initial)
        yield only(View.PAGE, trace) if mismatch.concurrent or mismatch.node_run else trace
    yield Only(View.PAGE, partial(_source_and_graph, result, sources, mismatch))
    if spread := _spread(mismatch):
        yield only(View.TEXT, Paragraph(f"{spread}."))
    if case := as_written_case(result, mismatch):
        yield Section("to keep this case, put it in a cases module", [Code(case, "command")])
    if command := wording.repeat_command(result, mismatch):
        yield Command("repeat", command)


def _violating_values(mismatch: Mismatch) -> Iterator[Block]:
    if violation := mismatch.violation:
        sides = [Side("before", violation.before)] * bool(violation.before)
        sides.append(Side("after" if sides else "value", violation.after))
        yield Section("what the nodes show", [Values(sides)])


def _spread(mismatch: Mismatch) -> str:
    """How many fail as this one does; empty if it is the only one."""
    noun = "case" if mismatch.initial is None else "step" if mismatch.trace else "state"
    return f"{counted(mismatch.count, noun)} fail in this way" if mismatch.count > 1 else ""


def _case(result: SuiteResult, mismatch: Mismatch) -> Iterator[Block]:
    """The arguments of an operator, and what the differences do not show of its result."""
    operators = operators_in(result.behaviour)
    params = next((op.params for op in operators if op.name == mismatch.action), ())
    pairs = zip(params, mismatch.args, strict=False)
    if arguments := {name: arg for (name, _), arg in pairs if arg is not None}:
        yield Section("the smallest case", [Values([Side("value", arguments)], "argument")])
    spec = Side("spec", mismatch.allowed[0])
    if mismatch.actual is None:
        yield Section("what the spec gives", [Values([spec])])
    elif mismatch.differences[0].path != RESULT:
        both = Values([spec, Side("code", mismatch.actual)])
        yield only(View.PAGE, Section("the whole result", [both]))


def _other_results(mismatch: Mismatch) -> Section:
    closest, *others = mismatch.allowed
    in_code = Side("code", mismatch.actual or {})
    as_changes = Lines([changes(closest, state) for state in others])
    beside_code = (Values([Side("spec", state), in_code]) for state in others)
    return Section(
        "some other results that the spec allows",
        [only(View.TEXT, as_changes), only(View.PAGE, *beside_code)],
        note="the one above is the closest",
        fold="closed",
    )


def _trace(result: SuiteResult, mismatch: Mismatch, initial: Valuation) -> Section:
    steps = mismatch.trace
    note = counted(len(steps), "step")
    taken = max(1, mismatch.steps_taken)
    if mismatch.node_run:
        note += ", which explain the run" + " and end in the nearest state" * bool(mismatch.actual)
    elif mismatch.concurrent:
        note += ", which end in the order that gets furthest"
    elif mismatch.restored and mismatch.kind == "init" and steps:
        note += "; restore() took the place of all of them"
    elif mismatch.restored and len(steps) > taken:
        note += f"; restore() took the place of all but the last{f' {taken}' if taken > 1 else ''}"
    return Section("trace", [Trace(initial, steps, _last_step(result, mismatch, initial))], note)


def _last_step(result: SuiteResult, mismatch: Mismatch, initial: Valuation) -> LastStep:
    """A trace holds the spec's states. The code had them too, but for that of a failing step."""
    if mismatch.kind == "invariant":
        return LastStep(f"Both the code and the spec reach this violation of {mismatch.invariant}.")
    if mismatch.node_run:
        note = "The nodes show no state that can come next. This is the nearest."
        return LastStep(note, "the spec") if mismatch.actual else LastStep()
    last = LastStep(_last_note(mismatch), "" if mismatch.is_after_trace else "the spec")
    if mismatch.actual is None or mismatch.concurrent or mismatch.kind == "stuck":
        return last
    states = [initial, *(step.state for step in mismatch.trace)]
    before = None
    if mismatch.kind != "init":
        ignores = parse_ignores(result.suite.ignore)
        before = {
            name: ignores[name].mask(value) if name in ignores.keys() & mismatch.actual else value
            for name, value in states[-2].items()
        }
    sides = Side("spec", states[-1] | mismatch.allowed[0]), Side("code", mismatch.actual)
    return last._replace(sides=sides, before=before, hidden=states[-1].keys() - mismatch.actual)


def _last_note(mismatch: Mismatch) -> str:
    if mismatch.concurrent:
        return f"This order is ruled out: {mismatch.concurrent.orders[0].reason}."
    if mismatch.trace and mismatch.trace[-1].is_killed and mismatch.actual is not None:
        return "The process is killed in this call, which must then have taken its step or none."
    if mismatch.kind == "stuck":
        return "The code still waits in this call."
    if mismatch.actual is None:
        return f"{_WHERE_RAISED.get(mismatch.function, 'The code raises')} {mismatch.exception}"
    if mismatch.kind == "accepted":
        return "The spec disables this call, so the code must refuse it and keep its state."
    if mismatch.kind == "changed" and mismatch.is_waiting:
        return "The code waits, but does not keep its state."
    if mismatch.kind == "changed":
        return f"The code refuses with {mismatch.exception}, but does not keep its state."
    if len(mismatch.allowed) > 1:
        return "The spec allows several results, and the code gives none. This is the closest."
    return ""


def _source_and_graph(result: SuiteResult, sources: Sources, mismatch: Mismatch) -> Iterator[Block]:
    name = mismatch.invariant or mismatch.action
    texts: list[Block] = []
    if definition := sources.definition(name, mismatch.location):
        texts.append(definition.as_source("Spec"))
    else:
        missing = Span(f" {mismatch.location or ''}, whose text is not at hand", tone="quiet")
        texts.append(Paragraph(["Spec: ", code(name), missing]))
    if function := sources.function(mismatch.function):
        texts.append(function.as_source("Code"))
    elif mismatch.function:
        module = Span(f" of {result.suite.impl}", tone="quiet")
        texts.append(Paragraph(["Code: ", code(mismatch.function), module]))
    yield Section("source", [Pair(texts)])
    if not result.suite.invariants_only and (graph := part_to_draw(result, mismatch)):
        extent = "all of it" if graph.is_whole else "around the failure"
        yield Section("state graph", [graph], extent)


def _line_in_spec(result: SuiteResult, sources: Sources, mismatch: Mismatch) -> Location | None:
    if mismatch.location:
        file = spec_file(result, mismatch.location)
        return Location(str(file), mismatch.location.line) if file else None
    if definition := sources.definition(INIT, None):
        return Location(definition.file, definition.line)
    return Location(str(result.suite.settings.spec)) if result.suite.settings else None
