"""The conjuncts that make an invariant false, each with the variables that it reads."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from tlaconform.values.model import FALSE, Value
from tlaconform.why import parts
from tlaconform.why.answers import with_cause_of_branch
from tlaconform.why.descent import Descent
from tlaconform.why.parts import Part, State, values_of
from tlaconform.why.reasons import Why
from tlaconform.why.trail import Stop, Trail

_MOST_CONJUNCTS, _DEEPEST = 10, 30


def false_conjuncts(formula: Part, state: State, role: str) -> Iterator[tuple[State, Why]]:
    """For each false conjunct, the part of the state that it reads, and the way down to it."""
    for *above, conjunct in islice(_ways_down(formula, state, ()), _MOST_CONJUNCTS):
        descent = Descent(state)
        first, *below = descent.into(conjunct.part)
        trail = (*above, first._replace(is_value=False), *below)
        top = next((at for at, stop in enumerate(trail) if stop.part.definition), 0)
        trail = (trail[top]._replace(is_action=bool(trail[top].part.definition)), *trail[top + 1 :])
        why = Why(with_cause_of_branch(trail, state, role), descent.other_branches)
        yield _read_by(conjunct.part, state), why


def _ways_down(part: Part, state: State, above: Trail) -> Iterator[Trail]:
    """Through definitions, conjunctions and `\\A`, as far as the part stays false."""
    if part.value(state) is not FALSE:
        return
    has_any = False
    for stops, conjunct in _conjuncts(part, state) if len(above) < _DEEPEST else ():
        for way in _ways_down(conjunct, state, (*above, *stops)):
            has_any = True
            yield way
    if not has_any:
        yield *above, Stop(part)


def _conjuncts(part: Part, state: State) -> Iterator[tuple[Trail, Part]]:
    """What must all hold for a part to hold, each with the stops on the way there."""
    if part.inside:
        yield (Stop(part, is_entered=True),), part.inside
    elif variant := part.inside_variant:
        yield (), variant
    elif part.builtin in parts.AND:
        yield from (((), operand) for operand in part.operands())
    elif (
        part.builtin == parts.BOX_ACTION
    ):  # the step changes the subscript, so the action must hold
        yield (), part.operands()[0]
    elif part.builtin == parts.FOR_ALL:
        for bound in part.bindings(state):
            yield (Stop(part, bound),), part.operands(values_of(bound))[0]


def _read_by(part: Part, state: State) -> State:
    """TLC cannot evaluate a part without a variable that it reads."""

    def without(name: str, valuation: dict[str, Value]) -> dict[str, Value]:
        return {other: value for other, value in valuation.items() if other != name}

    before, after = state
    return State(
        {
            n: v
            for n, v in before.items()
            if part.value(State(without(n, before), after)) is not FALSE
        },
        {
            n: v
            for n, v in after.items()
            if part.value(State(before, without(n, after))) is not FALSE
        },
    )
