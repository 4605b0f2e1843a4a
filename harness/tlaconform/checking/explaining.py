"""Asking TLC, after a run, which rule of the spec each mismatch breaks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlaconform.checking.results import SuiteResult
from tlaconform.driving.declared import Declared
from tlaconform.judging.facts import SENT
from tlaconform.judging.mismatch import RETURNED, STARTING, Mismatch
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.values.compare import Difference, value_at
from tlaconform.values.paths import parse_path
from tlaconform.why.explain import Question, explain


def explain_mismatches(result: SuiteResult, model: Model, deadline: float) -> None:
    """Give each mismatch of a result its `why`, as far as TLC can tell by the deadline."""
    declared = Declared.among(result.binding.declarations)
    questions = [question_about(mismatch, declared) for mismatch in result.mismatches]
    answers = explain(model, questions, deadline)
    pairs = zip(result.mismatches, answers, strict=True)
    result.mismatches = [replace(mismatch, why=why) for mismatch, why in pairs]


def question_about(mismatch: Mismatch, declared: Declared) -> Question | None:
    """None for a driver that cannot be restored to a state, which breaks no rule of the spec."""
    differences = _most_telling(mismatch.differences)
    if mismatch.initial is None:
        return Question(mismatch.trace[-1], None, differences)
    if mismatch.node_run and mismatch.kind != "init":
        return _question_about_nodes(mismatch, differences)
    if mismatch.trace and mismatch.trace[-1].is_killed:
        return _question_about_recovery(mismatch, differences)
    if mismatch.concurrent and not mismatch.concurrent.orders[0].calls:
        return None
    if mismatch.restored and mismatch.function == "restore":
        return None
    if not mismatch.trace:
        return Question(None, mismatch.initial, differences)
    *earlier, step = mismatch.trace
    steps = _with_states_before(
        step.parts or [step], earlier[-1].state if earlier else mismatch.initial
    )
    own = next((pair for pair in steps if not pair[0].is_internal), (step, steps[-1][0].state))
    actual = {name: value for name, value in (mismatch.actual or {}).items() if name != RETURNED}
    is_alone = not (mismatch.concurrent or steps[1:])
    shown = [((name, ()), value) for name, value in actual.items() if is_alone]
    if (step.disabled and not mismatch.concurrent) or not differences:
        return Question(*own, shown=shown)
    if mismatch.differences[0].name == RETURNED and step.call:
        name = step.call.result_owner(step.action, declared.returns)
        return Question(*own, mismatch.differences, returns=declared.returns.get(name or ""))
    place = differences[0].sequence or differences[0]
    if mismatch.concurrent:  # any call of the order may have given the variable its value
        count = len(mismatch.concurrent.orders[0].calls)
        steps = _with_states_before(mismatch.trace, mismatch.initial)[-count:]
        steps = [(made, before) for made, before in steps if not made.disabled] or [own]
        own = steps[-1]
    in_call = (pair for pair in steps if pair[0].method != STARTING)
    changing = [pair for pair in in_call if _changes(place, pair[1], pair[0].state)]
    return Question(
        *(changing[-1] if changing else own),
        differences,
        actual,
        internal=[name for name, entry in declared.internal.items() if not entry.text],
        end=step.state,
        shown=shown,
    )


def _question_about_nodes(mismatch: Mismatch, differences: Sequence[Difference]) -> Question | None:
    """An event may be any step, like a line of a log that gives only a state."""
    if mismatch.actual is None or mismatch.initial is None:
        return None
    run, steps = mismatch.node_run, _with_states_before(mismatch.trace, mismatch.initial)
    assert run is not None
    place = differences[0].sequence or differences[0] if differences else None
    own = steps[-max(1, mismatch.steps_taken) :]
    changing = [pair for pair in own if place and _changes(place, pair[1], pair[0].state)]
    step, before = run.premature or (changing or own)[-1]
    parts = [(parse_path(path), value) for path, value in mismatch.actual.items() if path != SENT]
    for sent in (each for each in differences if each.path.startswith(SENT)):
        if type(messages := value_at(before[sent.name], sent.keys)) is frozenset:
            parts.append(((sent.name, sent.keys), messages | {mismatch.actual[SENT]}))
        break
    shown = [((name, tuple(k for k in keys if k is not None)), v) for (name, keys), v in parts]
    whole = {name: value for (name, keys), value in shown if not keys}
    if run.premature:
        return Question(replace(step, disabled=True), before, shown=shown)
    question = Question(step, before, differences, whole)
    if run.ends_in_crash_step and step.call:
        return question
    return replace(question, shown=shown, is_any_step=True, node=run.last_node)


def _question_about_recovery(
    mismatch: Mismatch, differences: Sequence[Difference]
) -> Question | None:
    """About the last step that has changed the wrong place, which may be long before the crash.

    A `crash_step` says itself what must survive, so then no earlier step is to blame.
    """
    if not differences or mismatch.initial is None:
        return None
    last = mismatch.trace[-1]
    parts = [part for step in mismatch.trace for part in step.parts or [step]]
    steps = [pair for pair in _with_states_before(parts, mismatch.initial) if pair[0].call]
    steps = steps[-len(last.parts) :] if last.parts else steps
    place = differences[0].sequence or differences[0]
    changing = [(step, before) for step, before in steps if _changes(place, before, step.state)]
    if not (changing or last.call or last.parts):
        return Question(None, mismatch.initial, differences)
    step, before = (changing or steps)[-1]
    return Question(step, before, differences, mismatch.actual or {}, end=last.state)


def _most_telling(found: Sequence[Difference]) -> Sequence[Difference]:
    """A wrong value says more than a missing entry, which is often only its consequence."""
    return [
        difference for difference in found if None not in (difference.expected, difference.actual)
    ] or found


def _changes(place: Difference, before: Valuation, after: Valuation) -> bool:
    return value_at(before[place.name], place.keys) != value_at(after[place.name], place.keys)


def _with_states_before(steps: Sequence[Step], start: Valuation) -> list[tuple[Step, Valuation]]:
    return [*zip(steps, [start, *(step.state for step in steps)], strict=False)]
