"""From TLC's report of a violated invariant to a counterexample that a driver can replay.

TLC prints only states. A second TLC, which checks no invariant, finds the calls between them.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from tlaconform.actions.machine import Machine
from tlaconform.checking.host import DriverTraits
from tlaconform.checking.violated import SpecViolated
from tlaconform.driving.declared import Declared
from tlaconform.driving.strategies.counterexample import Counterexample
from tlaconform.errors import TlaconformError
from tlaconform.explore.checker import why_checker_is_needed
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.properties import Check, Properties
from tlaconform.explore.states import MOST_INITIAL, with_machine
from tlaconform.explore.witnessed import WitnessedSpace
from tlaconform.judging.internal import InternalSteps
from tlaconform.judging.mismatch import Violation
from tlaconform.project.model import Model
from tlaconform.statespace.space import Edge, Expression, OutOfTime
from tlaconform.tlc.link import UnfitJarError
from tlaconform.traces.foreign.tlc_text import TlcText
from tlaconform.values.model import Value
from tlaconform.values.parts import all_parts, fits_tlc
from tlaconform.why.conjuncts import false_conjuncts
from tlaconform.why.parts import Formula, State, TooManyQuestions
from tlaconform.why.reasons import Why

_log = logging.getLogger(__name__)
_MOST_NEARBY = 100
"""How many other states than the path's own are explored for each of its steps."""


def with_counterexample(
    error: TlcError, model: Model, traits: DriverTraits, deadline: float
) -> SpecViolated | None:
    """TLC's report of a violation, with the path for the code to try; None if there is none."""
    if why_checker_is_needed(model):
        return None
    try:
        refusals, declarations = traits.tries_disabled_calls, traits.declarations
        find = partial(_find, error, traits, deadline)
        found = with_machine(model, refusals, declarations, find, narrows=True)
    except (TlaconformError, UnfitJarError, TooManyQuestions, OutOfTime) as obstacle:
        _log.debug("the counterexample cannot be replayed: %s", obstacle)
        return None
    if found is None:
        return None
    violated = SpecViolated(
        error.message, location=error.location, detail=error.detail, fix=error.fix
    )
    violated.counterexample = found
    return violated


def _find(
    error: TlcError, traits: DriverTraits, deadline: float, machine: Machine
) -> Counterexample | None:
    """None if the failure is not about one state or one step, or its path is a matter of chance."""
    name = error.failure.name or ""
    checks = [c for c in Properties(machine).checks if c.name == name and c.keyword == "PROPERTY"]
    if name in machine.model.config.names("INVARIANT"):
        checks.append(Check("INVARIANT", name, "state", name))
    expressions = [Expression(check.text) for check in checks]
    with WitnessedSpace.opened(
        machine, most_initial=MOST_INITIAL, expressions=expressions
    ) as space:
        space.end_by(deadline)
        if (path := _path(space, error.failure.states)) is None:
            return None
        initial, edges = path
        states = [initial, *(edge.target for edge in edges)]
        broken = [found for check in checks for found in _violations(space, check, states)]
        _explore_nearby(space, states, edges, Declared.of(traits.declarations, space.graph))
    return Counterexample(space.graph, initial, edges, broken, error.location) if broken else None


def _path(space: WitnessedSpace, printed: Sequence[str]) -> tuple[int, list[Edge]] | None:
    """The initial state and the edges that lead through the states which TLC has printed."""
    reader = TlcText()
    valuations = (reader.state(text, 0).values for text in printed)
    wanted = [tuple(valuation.get(name) for name in space.variables) for valuation in valuations]
    initial = next((s for s in space.initial if [space.values_of(s)] == wanted[:1]), None)
    if initial is None:
        return None
    state, edges = initial, []
    for values in wanted[1:]:
        shown = all_parts(cast("tuple[Value, ...]", values))
        space.try_values(state, [*filter(fits_tlc, shown)])
        edge = next(
            (e for e in space.edges_from(state) if space.values_of(e.target) == values), None
        )
        if edge is None:
            return None
        edges.append(edge)
        state = edge.target
    return initial, edges


def _violations(
    space: LiveSpace, check: Check, states: list[int]
) -> Iterator[tuple[Violation, Why]]:
    """Those at the end of a path."""
    is_step = check.moment == "step"
    if (is_step and not states[1:]) or (check.moment == "start" and states[1:]):
        return
    last = space.valuation(states[-1])
    state = State(space.valuation(states[-2]), last) if is_step else State(last, {})
    yield from violations(space.evaluator, check, state)


def violations(evaluator: Evaluator, check: Check, state: State) -> Iterator[tuple[Violation, Why]]:
    """The conjuncts of a check that are false in a state or on a step, with what they read."""
    is_step = check.moment == "step"
    root, keyword = Formula(evaluator, Expression(check.text)).root, check.keyword.lower()
    for read, why in false_conjuncts(root, state, f"breaks the {keyword}"):
        before, after = read if is_step else ({}, read.before)
        if after:  # else no step of the code has a say in it
            yield Violation(keyword, check.name, before, after), why


def _explore_nearby(
    space: LiveSpace, states: list[int], edges: Sequence[Edge], declared: Declared
) -> None:
    """Explore where else the same calls may lead, unseen, by hidden choices or internal steps."""

    def internal_edges(state: int) -> list[Edge]:
        return [e for e in space.edges_from(state) if declared.is_internal(space.calls[e.call])]

    internal = InternalSteps(internal_edges, _MOST_NEARBY, _MOST_NEARBY)
    nearby = [states[0], *space.initial]
    with suppress(TlcError):  # TLC may fail beyond the violation, where it has never been
        for edge in edges:
            nearby = [*internal.closure(tuple(nearby[:_MOST_NEARBY])).arrivals]
            if not declared.is_internal(call := space.calls[edge.call]):
                steps = (step for state in nearby for step in space.edges_from(state))
                nearby = [s.target for s in steps if space.calls[s.call].action == call.action]
            nearby = [*dict.fromkeys([edge.target, *nearby])]
        if declared.internal:
            internal.closure(tuple(nearby[:_MOST_NEARBY]))
