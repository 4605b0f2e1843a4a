"""Asking TLC, after a run, which rule of the spec each mismatch breaks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlaconform.checking.declared import Declared
from tlaconform.checking.mismatch import RETURNED, Mismatch
from tlaconform.checking.results import SuiteResult
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.why.explain import Question, explain


def explain_mismatches(result: SuiteResult, model: Model) -> None:
    """Give each mismatch of a result its `why`."""
    declared = Declared.among(result.declarations)
    answers = explain(model, [_question(each, declared) for each in result.mismatches])
    pairs = zip(result.mismatches, answers, strict=True)
    result.mismatches = [replace(mismatch, why=why) for mismatch, why in pairs]


def _question(mismatch: Mismatch, declared: Declared) -> Question | None:
    """None for a driver that cannot be restored to a state, which breaks no rule of the spec."""
    difference = next(iter(mismatch.differences), None)
    if mismatch.initial is None:
        return Question(mismatch.trace[-1], None, difference)
    if mismatch.restored and mismatch.function == "restore":
        return None
    if not mismatch.trace:
        return Question(None, mismatch.initial, difference)
    *earlier, step = mismatch.trace
    steps = _with_states_before(
        step.parts or [step], earlier[-1].state if earlier else mismatch.initial
    )
    own = next((pair for pair in steps if not pair[0].is_internal), (step, steps[-1][0].state))
    if step.disabled or difference is None:
        return Question(*own)
    if difference.name == RETURNED and step.call:
        name = step.call.result_owner(step.action, declared.returns)
        return Question(*own, difference, returns=declared.returns.get(name or ""))
    name = difference.name
    changing = [(each, before) for each, before in steps if each.state[name] != before[name]]
    actual = {key: value for key, value in (mismatch.actual or {}).items() if key != RETURNED}
    return Question(*(changing[-1] if changing else own), difference, actual)


def _with_states_before(steps: Sequence[Step], start: Valuation) -> list[tuple[Step, Valuation]]:
    return [*zip(steps, [start, *(each.state for each in steps)], strict=False)]
