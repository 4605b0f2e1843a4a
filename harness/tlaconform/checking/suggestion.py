"""Which actions would explain a mismatch, if the code took them by itself."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from tlaconform.checking.results import SuiteResult
from tlaconform.checking.retrace import StepRules, as_observation
from tlaconform.driving.declared import Declared
from tlaconform.errors import TlaconformError
from tlaconform.judging.judge import judge, judge_start
from tlaconform.judging.mismatch import Mismatch
from tlaconform.statespace.space import OutOfTime, StateSpace

_STATES_FOR_ONE_ACTION, _STATES_FOR_ALL = 200, 1000
"""How far the searches go."""
_MOST_STEPS_OF_SEVERAL = 4
"""Many steps of several actions can explain almost anything, so they are not suggested."""


def with_suggestion(space: StateSpace, result: SuiteResult, mismatch: Mismatch) -> Mismatch:
    """The mismatch with its `if_internal`. An action that its trace calls is never one of them."""
    if mismatch.actual is None or mismatch.kind in ("changed", "invariant"):
        return mismatch
    if (
        mismatch.follows_crash
        or mismatch.node_run
        or (mismatch.restored and mismatch.kind == "init")
    ):
        return mismatch
    called = {step.action for step in mismatch.trace}
    if mismatch.restored:
        called = {step.action for step in mismatch.trace[-mismatch.steps_taken :]}
    others = [
        name for name, action in space.actions.items() if action.is_step and name not in called
    ]
    # TLC may fail in a state that the run has not asked about.
    with suppress(TlaconformError, OutOfTime):
        for name in others:
            if _explaining(space, result, mismatch, {name}, _STATES_FOR_ONE_ACTION):
                return replace(mismatch, if_internal=(name,))
        steps = _explaining(space, result, mismatch, set(others), _STATES_FOR_ALL)
        if len(steps) <= _MOST_STEPS_OF_SEVERAL:
            return replace(mismatch, if_internal=tuple(dict.fromkeys(steps)))
    return mismatch


def _explaining(
    space: StateSpace, result: SuiteResult, mismatch: Mismatch, names: set[str], most_states: int
) -> list[str]:
    """The steps of these actions on a shortest path that fits what the code did, if one does."""
    assert mismatch.actual is not None
    rules = StepRules(
        space,
        result,
        mismatch,
        lambda call: call.action.name in names and mismatch.action not in call.names,
        most_states,
    )
    observation, start = as_observation(mismatch.actual), (mismatch.source,)
    if mismatch.trace:
        judgement = judge(rules, start, mismatch.trace[-1], observation)
    else:
        judgement = judge_start(rules, start, observation)
    declared = Declared.among(result.binding.declarations)
    for state in judgement.candidates:
        _, path = judgement.path_to(state)
        if mismatch.trace and not set(path).intersection(judgement.taken):
            continue  # that would be a call that does nothing
        calls = (space.calls[edge.call] for edge in path if edge not in judgement.taken)
        return [call.action.name for call in calls if not declared.is_internal(call)]
    return []
