"""The words for what `validate` found, which the document and the JSON share."""

from __future__ import annotations

from tlaconform.judging.mismatch import Mismatch
from tlaconform.report.text import counted
from tlaconform.statespace.calls import Call, Step, call_text
from tlaconform.validation.results import Explained, NeverTaken, Validation, Violation
from tlaconform.values.loose import likeliest
from tlaconform.values.show import show

WIDTH = 200
"""The most that is shown of one value."""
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


def summary(result: Validation) -> str:
    """What follows the verdict."""
    logs = counted(len(result.logs), "log") if result.logs[1:] else result.logs[0].file
    if result.undecided:
        return f"{result.module} has no verdict on {logs}"
    if result.part:
        lines = counted(result.part, "line")
        return f"{result.module} does not allow {logs}: {lines} that no others affect have no order"
    if not result.mismatches:
        return f"{result.module} allows {logs}, {counted(result.lines, 'line')}"
    if result.has_other_orders or result.logs[1:]:
        longest = f"the longest has {result.checked:,} of {counted(result.lines, 'line')}"
        return f"{result.module} allows no order of {logs}: {longest}"
    line = result.mismatches[0].line
    said = f"does not allow {f'line {line}' if line else 'the start'} of {logs}"
    return f"{result.module} {said}, after {counted(result.checked, 'line')}"


def headline(mismatch: Mismatch) -> str:
    call = logged_call(mismatch.trace[0]) if mismatch.trace else "any step"
    if isinstance(mismatch, NeverTaken):
        return "only a step that is named under `never` explains this line"
    if not isinstance(mismatch, Violation):
        return _HEADLINES[mismatch.kind].format(call=call, exception=mismatch.exception[:WIDTH])
    if not mismatch.candidates:
        return f"the {mismatch.check} is false in the initial state"
    if mismatch.check.moment == "step":
        return f"the {mismatch.check} is violated by {call}"
    return f"the {mismatch.check} is false after {call}"


def step_text(step: Explained) -> str:
    """A step as the spec takes it, with what its line says of the outcome."""
    line, call = step
    if line and line.is_refused and line.call:
        given = {at: likeliest(value) for at, value in line.call.args}
        args = tuple(map(given.get, range(max(given, default=-1) + 1)))
        outcome = "crashed" if line.raised else "was refused"
        return f"{call_text(line.call.action, args, WIDTH)}, which {outcome}"
    if call is None:
        return "the initial state"
    text = logged_call(as_step(call, line.call.action if line and line.call else None))
    if line and line.result is not None:
        text += f" gives {show(likeliest(line.result), WIDTH)}"
    return f"{text}, which never returned" if line and line.never_returned else text


def as_step(call: Call, name: str | None = None) -> Step:
    """The call under the name of a definition in its chain, by default that of its action."""
    frame = next((frame for frame in call.frames[::-1] if frame.name == name), call.action)
    return Step(*frame, choices=call.choices)


def logged_call(step: Step) -> str:
    """A call, with the choices that its arguments do not show."""
    chosen = ", ".join(
        f"{name} = {'nothing' if value is None else show(value, WIDTH)}"
        for name, value in step.choices
        if value not in step.args
    )
    return call_text(step.action, step.args, WIDTH) + (f" with {chosen}" if chosen else "")
