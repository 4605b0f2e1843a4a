"""A trace as panels to step through: the initial state, then one for each step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tlaconform.report.document import Side, Trace
from tlaconform.report.html.limits import Limits
from tlaconform.report.html.tables import StateTable, side_by_side
from tlaconform.report.states import step_text
from tlaconform.statespace.calls import Step
from tlaconform.values.show import show


class Panel(NamedTuple):
    number: int
    call: str
    table: Callable[[], StateTable]
    """Made when it is drawn, so that a page that grows too large is given up early."""
    note: str = ""
    skipped: int = 0
    """How many steps before this one have no panel."""


def panels_of(limits: Limits, trace: Trace) -> list[Panel]:
    """A long trace gets panels only for its start and its end."""
    count, head = len(trace.steps) + 1, limits.steps // 4
    skipped = range(head + 1, count - (limits.steps - head))
    panels = [Panel(0, "Init", partial(_table, limits, trace, 0))]
    for number, step in enumerate(trace.steps, 1):
        if number not in skipped:
            call = step_text(step, min(limits.value, 120))
            table = partial(_table, limits, trace, number)
            gap = len(skipped) if number == skipped.stop else 0
            panels.append(Panel(number, call, table, _step_note(step, limits), gap))
    if trace.last.note:
        panels[-1] = panels[-1]._replace(note=trace.last.note)
    return panels


def _table(limits: Limits, trace: Trace, number: int) -> StateTable:
    """The state after so many steps, beside the one before."""
    last, is_last = trace.last, number == len(trace.steps)
    if is_last and last.sides:
        return side_by_side(limits, last.before, last.sides, last.hidden)
    states = [trace.initial, *(step.state for step in trace.steps[:number])]
    heading = "after" if number else "value"
    if is_last and last.only_in:
        heading += f", in {last.only_in}"
    return side_by_side(limits, states[-2] if number else None, [Side(heading, states[-1])])


def _step_note(step: Step, limits: Limits) -> str:
    notes = []
    if step.disabled:
        notes.append("The spec disables this call.")
    if step.is_killed:
        notes.append("The process is killed in this call, and recovers.")
    elif step.parts:
        names = ", ".join(part.text(min(limits.value, 120)) for part in step.parts)
        notes.append(f"With its internal steps, the call takes {names}.")
    if step.result is not None:
        notes.append(f"It returns {show(step.result, limits.value)}.")
    return " ".join(notes)
