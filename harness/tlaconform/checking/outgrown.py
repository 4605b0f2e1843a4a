"""Mismatches that are none: the code has chosen a value that only the model's bounds rule out.

The worker has a suspicion (`driving/outgrowth.py`), and TLC decides. It gets the same spec with one
constant made larger, and must find the whole failing run to be a behaviour of that.
"""

from __future__ import annotations

import logging
import time
from functools import partial

from tlaconform.actions.machine import Machine
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.retrace import StepRules, as_observation
from tlaconform.driving.declared import Declared
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.explore.states import MOST_INITIAL, with_machine
from tlaconform.explore.witnessed import WitnessedSpace
from tlaconform.judging.judge import judge
from tlaconform.judging.mismatch import RETURNED, Mismatch, trace_text
from tlaconform.project.larger import Change, changes, larger
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Call
from tlaconform.statespace.graph import Graph
from tlaconform.values.parts import all_parts, fits_tlc
from tlaconform.values.show import show

_log = logging.getLogger(__name__)
_SECONDS_FOR_ONE = 30.0


def excuse_outgrowth(result: SuiteResult, model: Model, deadline: float) -> None:
    """Turn the mismatches that a larger model allows into errors."""
    verdicts = [(each, _outgrowth(result, model, each, deadline)) for each in result.mismatches]
    result.mismatches = [mismatch for mismatch, error in verdicts if error is None]
    errors = {error.message: error for _, error in reversed(verdicts) if error}
    result.errors += reversed(errors.values())


def _outgrowth(
    result: SuiteResult, model: Model, mismatch: Mismatch, deadline: float
) -> TlaconformError | None:
    graph = result.behaviour
    assert isinstance(graph, Graph)
    for excess in mismatch.excesses:
        for change in changes(excess.choice.constants, excess.values, model, graph.constants):
            ask = partial(_explaining_calls, result, mismatch, deadline)
            try:
                declarations = result.binding.declarations
                calls = with_machine(larger(model, change), False, declarations, ask, narrows=True)
            except TlaconformError as error:  # an assumption may forbid that model
                _log.debug("TLC fails %s: %s", change, error)
                if isinstance(error, TlcError) and not error.is_about_spec:
                    message = "undecided: the code may have outgrown the model"
                    return _error(message, f"TLC cannot tell in time {change}", mismatch, change)
                continue
            known = set(map(excess.choice.value_in, graph.calls))
            for value in map(excess.choice.value_in, calls):
                if value is not None and value not in known:
                    chosen = f"It chose {show(value, 60)} for {excess.choice.text}"
                    why = f"{chosen}, which the spec allows {change}"
                    return _error("the code has outgrown the model", why, mismatch, change)
    return None


def _error(message: str, why: str, mismatch: Mismatch, change: Change) -> TlaconformError:
    name = change.constant
    return TlaconformError(
        f"{message}: {name} is too small",
        location=mismatch.location,
        detail=f"{why}.\nafter {trace_text(mismatch.trace)}",
        fix=f"make {name} larger in the config; or have the driver keep the code within"
        f' constants["{name}"]; or choose from an infinite set, with --budget SECONDS',
    )


def _explaining_calls(
    result: SuiteResult, mismatch: Mismatch, deadline: float, machine: Machine
) -> list[Call]:
    """The calls of a behaviour that shows all that the code has shown; none if there is none."""
    seconds = min(_SECONDS_FOR_ONE, max(deadline - time.monotonic(), 1.0))
    with WitnessedSpace.opened(machine, most_initial=MOST_INITIAL, timeout=seconds) as space:
        space.labels.is_left_out = Declared.among(result.binding.declarations).is_left_out
        return _follow(space, StepRules(space, result, mismatch), mismatch)


def _follow(space: WitnessedSpace, rules: StepRules, mismatch: Mismatch) -> list[Call]:
    assert mismatch.actual is not None
    *earlier, last = mismatch.trace
    run = [
        (step, rules.visible(step.state) | ({} if step.result is None else {RETURNED: step.result}))
        for step in earlier
        if step.parts or not step.disabled
    ]
    candidates = tuple(each for each in space.initial if space.valuation(each) == mismatch.initial)
    beyond = [value for excess in mismatch.excesses for value in excess.values]
    judgements = []
    for step, shown in (*run, (last, mismatch.actual)):
        chosen = dict(step.call.choices if step.call else ()).values()
        witnesses = [*filter(fits_tlc, all_parts([*shown.values(), *chosen, *beyond]))]
        for state in candidates:
            space.try_values(state, witnesses)
        judgements.append(judge(rules, candidates, step, as_observation(shown)))
        if not (candidates := judgements[-1].candidates):
            return []
    state, calls = candidates[0], list[Call]()
    for judgement in reversed(judgements):
        state, path = judgement.path_to(state)
        calls += (space.calls[edge.call] for edge in path)
    return calls
