"""What `validate` found, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tlaconform.judging.mismatch import Alternative, Mismatch
from tlaconform.report.gaps import gap_lines
from tlaconform.report.text import counted, printable
from tlaconform.report.why import why_lines
from tlaconform.statespace.calls import Call, Step, Valuation, call_text
from tlaconform.traces.foreign.loose import likeliest
from tlaconform.validation.results import (
    MOST_CANDIDATES,
    Explained,
    NeverTaken,
    Validation,
    Violation,
)
from tlaconform.values.compare import for_reading
from tlaconform.values.model import Value
from tlaconform.values.show import show

_WIDTH = 200
"""The most that is shown of one value."""
_SHOWN = 12
"""The most items of a list."""
_HEADLINES = {
    "init": "this is not an initial state of the spec",
    "accepted": "the spec does not allow {call} here",
    "state": "the spec does not allow {call} to end in this state",
    "returned": "the spec does not allow {call} to give this result",
    "refused": "the spec allows {call} here, but it was refused",
    "changed": "{call} was refused, but the state has changed",
    "exception": "the spec allows {call} here, but it raised {exception}",
    "invariant": "{call} violates an invariant or a property",
}


def validation_text(result: Validation) -> str:
    lines = [*failure_lines(result), ""] if result.mismatches else []
    lines += [f"note: {notice}" for notice in (*_hidden_variables(result), *result.notices)]
    return printable("\n".join([*lines, f"{result.verdict}: {summary(result)}"]))


def summary(result: Validation) -> str:
    """What follows the verdict."""
    logs = counted(len(result.logs), "log") if result.logs[1:] else result.logs[0].file
    if not result.mismatches:
        return f"{result.module} allows {logs}, {counted(result.lines, 'line')}"
    if result.has_other_orders or result.logs[1:]:
        longest = f"the longest has {result.checked:,} of {counted(result.lines, 'line')}"
        return f"{result.module} allows no order of {logs}: {longest}"
    line = result.mismatches[0].line
    said = f"does not allow {f'line {line}' if line else 'the start'} of {logs}"
    return f"{result.module} {said}, after {counted(result.checked, 'line')}"


def _hidden_variables(result: Validation) -> list[str]:
    subject = "the logs never give" if result.logs[1:] else "the log never gives"
    return [f"{subject} {', '.join(result.hidden)}"] if result.hidden else []


def not_checked(result: Validation) -> list[str]:
    return gap_lines(result.gaps)


def failure_lines(result: Validation) -> Iterator[str]:
    """The end of the longest order, each line that cannot follow it, and what could."""
    has_internal_steps = any(each.line is None for each in result.order[-_SHOWN:])
    if result.order and (result.has_other_orders or has_internal_steps):
        yield from _end_of_order(result)
    first, *others = result.mismatches
    yield from mismatch_lines(first)
    yield from _surroundings(first)
    for mismatch in others:
        yield from mismatch_lines(mismatch)
    for line, obstacle in result.waiting:
        yield f"{line}: this line must wait for {obstacle}"


def headline(mismatch: Mismatch) -> str:
    call = _call(mismatch.trace[0]) if mismatch.trace else "any step"
    if isinstance(mismatch, NeverTaken):
        return "only a step that is named under `never` explains this line"
    if not isinstance(mismatch, Violation):
        return _HEADLINES[mismatch.kind].format(call=call, exception=mismatch.exception[:_WIDTH])
    if not mismatch.candidates:
        return f"the {mismatch.check} is false in the initial state"
    if mismatch.check.moment == "step":
        return f"the {mismatch.check} is violated by {call}"
    return f"the {mismatch.check} is false after {call}"


def mismatch_lines(mismatch: Mismatch) -> Iterator[str]:
    yield f"{mismatch.location}: {headline(mismatch)}"
    differences = [
        f"{each.path}: the log has {_shown(each.actual)}, the spec {_shown(each.expected)}"
        for each in for_reading(mismatch.differences)
    ]
    yield from _listed(differences, "  ")
    yield from (f"  {line}" for line in why_lines(mismatch.why))


def step_text(step: Explained) -> str:
    """A step as the spec takes it, with what its line says of the outcome."""
    line, call = step
    if line and line.is_refused and line.call:
        return f"{line.call.action}, which {'crashed' if line.raised else 'was refused'}"
    if call is None:
        return "the initial state"
    text = _call(as_step(call, line.call.action if line and line.call else None))
    if line and line.result is not None:
        text += f" gives {_shown(likeliest(line.result))}"
    return text + ", which never returned" * bool(line and line.never_returned)


def as_step(call: Call, name: str | None = None) -> Step:
    """The call under the name of a definition in its chain, by default that of its action."""
    frame = next((each for each in call.frames[::-1] if each.name == name), call.action)
    return Step(*frame, choices=call.choices)


def _end_of_order(result: Validation) -> Iterator[str]:
    yield "the longest order that the spec explains:"
    if (skipped := len(result.order) - _SHOWN) > 0:
        yield f"  ... {counted(skipped, 'step')}, in full under --json"
    steps = result.order[-_SHOWN:]
    places = [str(each.line.location) if each.line else "internal" for each in steps]
    for place, step in zip(places, steps, strict=True):
        yield f"  {place.ljust(max(map(len, places)))}  {step_text(step)}"


def _surroundings(mismatch: Mismatch) -> Iterator[str]:
    if isinstance(mismatch, Violation):
        is_step = mismatch.check.moment == "step"
        if is_step:
            yield from _state("the state before the step", mismatch.candidates[0])
        title = "the state after it" if is_step else "the state in which it is false"
        yield from _state(title, mismatch.actual or {})
        return
    if count := len(mismatch.candidates):
        many = f"{count:,} or more" if count == MOST_CANDIDATES else f"{count:,}"
        title = "the state before" + f", one of {many} that fit the log" * (count > 1)
        yield from _state(title, mismatch.candidates[0])
    allowed = mismatch.alternatives
    yield "  allowed there:" if allowed else "  the spec allows no step there"
    yield from _listed([*map(_allowed, allowed[:_SHOWN])], "    ", len(allowed))


def _state(title: str, state: Valuation) -> Iterator[str]:
    yield f"  {title}:"
    yield from (f"    {name} = {_shown(value)}" for name, value in state.items())


def _listed(texts: list[str], indent: str, count: int = 0) -> Iterator[str]:
    yield from (indent + text for text in texts[:_SHOWN])
    if (more := max(count, len(texts)) - _SHOWN) > 0:
        yield f"{indent}and {more:,} more"


def _allowed(allowed: Alternative) -> str:
    if allowed.call is None:
        return _assignments(allowed.state.items())
    changes = _assignments((name, allowed.state[name]) for name in allowed.changed)
    results = "".join(f"; it gives {_shown(value)}" for _, value in allowed.call.results[-1:])
    return f"{_call(as_step(allowed.call))} -> {changes or 'no change'}{results}"


def _call(step: Step) -> str:
    chosen = _assignments(each for each in step.choices if each[1] not in step.args)
    return call_text(step.action, step.args, _WIDTH) + (f" with {chosen}" if chosen else "")


def _assignments(pairs: Iterable[tuple[str, Value | None]]) -> str:
    return ", ".join(f"{name} = {_shown(value)}" for name, value in pairs)


def _shown(value: Value | None) -> str:
    return "nothing" if value is None else show(value, _WIDTH)
