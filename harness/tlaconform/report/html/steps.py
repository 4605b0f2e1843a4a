"""A trace as panels to step through: the initial state, then one for each step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.mismatch import BACKGROUND, CLOSE, INIT, Mismatch
from tlaconform.report import wording
from tlaconform.report.html.limits import Limits
from tlaconform.report.html.tables import Column, StateTable, side_by_side
from tlaconform.revisions.results import StepWitness
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.show import show

_WHERE_RAISED = {CLOSE: "In close(), after this:", BACKGROUND: "In a background task:"}


class Panel(NamedTuple):
    number: int
    call: str
    table: Callable[[], StateTable]
    """Made when it is drawn, so that a page that grows too large is given up early."""
    note: str = ""
    skipped: int = 0
    """How many steps before this one have no panel."""


def of_mismatch(limits: Limits, result: SuiteResult, mismatch: Mismatch) -> list[Panel]:
    assert mismatch.initial is not None
    states = [mismatch.initial, *(step.state for step in mismatch.trace)]
    panels, ignores = _panels(limits, states, mismatch.trace), parse_ignores(result.suite.ignore)
    if mismatch.concurrent:
        reason = mismatch.concurrent.orders[0].reason
        return [*panels[:-1], panels[-1]._replace(note=f"This order is ruled out: {reason}.")]
    if mismatch.kind == "stuck":
        return [*panels[:-1], panels[-1]._replace(note="The code still waits in this call.")]
    if mismatch.actual is None:
        how = _WHERE_RAISED.get(mismatch.function, "The code raises")
        note = f"{how} {mismatch.exception}"
        return [*panels[:-1], panels[-1]._replace(note=note)]
    before = None
    if mismatch.kind != "init":
        before = {
            name: ignores[name].mask(value) if name in ignores.keys() & mismatch.actual else value
            for name, value in states[-2].items()
        }
    sides = [Column("Spec", states[-1] | mismatch.allowed[0]), Column("Code", mismatch.actual)]
    table = partial(side_by_side, limits, before, sides, states[-1].keys() - mismatch.actual)
    note = _note(mismatch) or panels[-1].note
    return [*panels[:-1], panels[-1]._replace(table=table, note=note)]


def of_witness(limits: Limits, witness: StepWitness) -> list[Panel]:
    states = [witness.initial, *(step.state for step in witness.trace)]
    panels = _panels(limits, states, witness.trace)
    note = f"Only the {'new' if witness.status == 'added' else 'old'} revision has this."
    last = panels[-1]._replace(note=note)
    if witness.instead:
        pair = states[-1], witness.instead[0]
        old, new = pair if witness.status == "lost" else reversed(pair)
        sides = [Column("Old", old), Column("New", new)]
        table = partial(side_by_side, limits, states[-2] if witness.trace else None, sides)
        last = last._replace(table=table, note="Here the two revisions part.")
    return [*panels[:-1], last]


def _panels(limits: Limits, states: list[Valuation], steps: Sequence[Step]) -> list[Panel]:
    """A panel for each step. A long trace gets panels only for its start and its end."""
    head = limits.steps // 4
    skipped = range(head + 1, len(states) - (limits.steps - head))
    panels = [Panel(0, INIT, partial(side_by_side, limits, None, [Column("Value", states[0])]))]
    for number, step in enumerate(steps, 1):
        if number not in skipped:
            after = [Column("After", step.state)]
            table = partial(side_by_side, limits, states[number - 1], after)
            note = _step_note(step, limits)
            gap = len(skipped) if number == skipped.stop else 0
            panels.append(
                Panel(number, wording.step_text(step, min(limits.value, 120)), table, note, gap)
            )
    return panels


def _step_note(step: Step, limits: Limits) -> str:
    notes = ["The spec disables this call."] * step.disabled
    if step.parts:
        names = ", ".join(each.text(min(limits.value, 120)) for each in step.parts)
        notes.append(f"With its internal steps, the call takes {names}.")
    if step.result is not None:
        notes.append(f"It returns {show(step.result, limits.value)}.")
    return " ".join(notes)


def _note(mismatch: Mismatch) -> str:
    if mismatch.kind == "accepted":
        return "The spec disables this call, so the code must refuse it and keep its state."
    if mismatch.kind == "changed" and mismatch.is_waiting:
        return "The code waits, but does not keep its state."
    if mismatch.kind == "changed":
        return f"The code refuses with {mismatch.exception}, but does not keep its state."
    if len(mismatch.allowed) > 1:
        return "The spec allows several results, and the code gives none. This is the closest."
    return ""
