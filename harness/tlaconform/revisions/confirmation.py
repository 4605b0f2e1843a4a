"""Asking TLC whether a trace still holds what the spec gives."""

from __future__ import annotations

import math
from dataclasses import replace

from tlaconform.checking.behaviour import explore
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.revisions.recipe import declarations_in
from tlaconform.statespace.calls import Frame
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour, operators_in

_SECONDS_TO_ASK = 60.0


def is_confirmed(recorded: Behaviour, settings: Settings) -> bool:
    """Whether TLC gives the same again. It raises if TLC cannot run the spec to its end."""
    timeout = min(settings.timeout or math.inf, _SECONDS_TO_ASK)
    now = explore(
        Model(replace(settings, timeout=timeout)),
        declarations=declarations_in(recorded.origin),
        others=operators_in(recorded),
    )
    if now.constants != recorded.constants:
        return False
    if isinstance(recorded, Graph):
        return isinstance(now, Graph) and _is_same_graph(recorded, now)
    return isinstance(now, Evaluation) and _results(recorded) == _results(now)


def _results(evaluation: Evaluation) -> object:
    return {each.name: dict(each.cases) for each in evaluation.operators if each.cases}


def _is_same_graph(recorded: Graph, now: Graph) -> bool:
    """All that code is held to must be the same. Of a sample, that is only what it holds."""
    if set(recorded.variables) != set(now.variables):
        return False
    was_initial, is_initial = ({_state(g, state) for state in g.initial} for g in (recorded, now))
    is_whole = recorded.origin.extent == "complete"
    if is_whole and (
        was_initial != is_initial or len(recorded.explored_states) != len(now.explored_states)
    ):
        return False
    numbers = {_state(now, state): state for state in now.explored_states}
    for state in recorded.explored_states:
        if (counterpart := numbers.get(_state(recorded, state))) is None:
            return False
        steps, steps_now = _steps(recorded, state), _steps(now, counterpart)
        if not (is_whole or recorded.has_disabled_calls):  # one behaviour of an ITF export
            steps_now = {action: steps_now.get(action, set()) for action in steps}
        if steps != steps_now:
            return False
        if recorded.has_disabled_calls and _disabled(recorded, state) != _disabled(
            now, counterpart
        ):
            return False
    return was_initial <= is_initial


def _state(graph: Graph, state: int) -> object:
    return frozenset(graph.valuation(state).items())


def _steps(graph: Graph, state: int) -> dict[Frame, set[object]]:
    steps: dict[Frame, set[object]] = {}
    for edge in graph.edges_from(state):
        call = graph.calls[edge.call]
        declared = frozenset(call.results), frozenset(call.conditions)
        outcome = call.choices, call.optional, declared, _state(graph, edge.target)
        steps.setdefault(call.action, set()).add(outcome)
    return steps


def _disabled(graph: Graph, state: int) -> set[object]:
    calls = (graph.calls[number] for number in graph.disabled_calls(state))
    return {(call.action, call.choices) for call in calls}
