"""From the attempts at an action to the reasons that a report gives."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.values.compare import Difference
from tlaconform.values.model import FALSE, TRUE
from tlaconform.why import parts
from tlaconform.why.attempts import Attempt, Search, guards_of, nearest
from tlaconform.why.descent import Descent, has_structure
from tlaconform.why.parts import Part, State
from tlaconform.why.reasons import UNKNOWN, Reason, Why
from tlaconform.why.trail import Stop, Trail, reasons_along


def from_definition(attempt: Attempt) -> Attempt:
    """The attempt at an initial predicate, with its outermost definition in an action's place."""
    givers = {
        name: (trail[0]._replace(is_action=trail[0].is_entered), *trail[1:])
        for name, trail in attempt.givers.items()
    }
    return Attempt(attempt.state, givers)


def _from_action(attempt: Attempt, trail: Trail) -> Trail:
    """A way that starts at the action. For a conjunct outside it, that leaves out `Next`."""
    if not attempt.action:
        return trail
    *above, action = attempt.action
    common = next(
        (at for at, (a, b) in enumerate(zip(above, trail, strict=False)) if a.part is not b.part),
        min(len(above), len(trail) - 1),
    )
    inside = trail[common:]
    if inside[0].part is not action.part:
        return (action, *inside)
    return (action, *inside[1:]) if inside[0].is_in_passing else inside


def false_guard(
    search: Search, formula: Sequence[Part], state: State, role: str = "is false"
) -> Why:
    """Why a call is disabled: the nearest attempt's false guard, or that it is not offered."""
    attempts = search.attempts(formula, state)
    if not attempts:
        return Why(reasons_along(search.unoffered[-1:], state, "offers no such call"))
    return first_failure(attempts, role)


def first_failure(attempts: Sequence[Attempt], role: str) -> Why:
    """The false conjunct of the nearest attempt, if they all fail."""
    if (attempt := nearest(attempts)) is None or not attempt.failure:
        return UNKNOWN
    why = failure_of(attempt, role)
    return why._replace(other_branches=why.other_branches + len(attempts) - 1)


def failure_of(attempt: Attempt, role: str, lacking: Stop | None = None) -> Why:
    """The false conjunct of an attempt. `lacking` is an `\\E` that has no value which would do."""
    assert attempt.failure
    descent, last = Descent(attempt.state), attempt.failure[-1]
    trail = descent.below(_from_action(attempt, attempt.failure))
    if last.conditions:
        role = "takes another branch"
    elif trail[-1] is not last:
        role = "makes a guard false"
    elif last.part.builtin == parts.EXISTS and last.part.value(attempt.state) is TRUE:
        role = "offers no such choice"
    reasons = reasons_along(trail, attempt.state, role)
    if lacking:
        aside = reasons_along(
            (Stop(lacking.part),), attempt.state, "has no value for what is shown"
        )
        reasons = (*reasons[:-1], *(each._replace(is_aside=True) for each in aside), *reasons[-1:])
    return Why(reasons, descent.other_branches)


def is_only_kept(taken: Attempt, name: str) -> bool:
    """A variable that no branch of the action touches has mostly gone wrong after another."""
    trail = taken.givers.get(name, ())
    is_in_branch = any(e.is_branch or e.conditions for e in trail[len(taken.action or ()) :])
    return not is_in_branch and any(stop.part.builtin == parts.UNCHANGED for stop in trail[-1:])


def is_allowed_by_its_giver(taken: Attempt, difference: Difference, shown: State) -> bool:
    """Whether `x' \\in S` allows the code's value, so that a later conjunct must rule it out."""
    trail = taken.givers.get(difference.name)
    return bool(trail and trail[-1].part.builtin == "\\in" and trail[-1].part.value(shown) is TRUE)


def giver(taken: Attempt, difference: Difference, other_branches: int) -> Why:
    """The conjunct that gives the variable its value, and on to the place that differs."""
    name, state = difference.name, taken.state
    if name not in taken.givers:
        return Why(reasons_along((taken.action or ())[-1:], state, ""), other_branches)
    trail = _from_action(taken, taken.givers[name])
    trail = tuple(_with_guards(stop, state) if stop.is_branch else stop for stop in trail)
    conjunct, role = trail[-1].part, f"gives {name} its value"
    if conjunct.builtin == parts.UNCHANGED:
        trail = (*trail[:-1], trail[-1]._replace(bound=((name, state.before[name]),)))
        role = f"keeps {name} as it is"
    elif conjunct.builtin == "=" and has_structure(right := conjunct.operands()[1]):
        trail += Descent(state).into(right, difference.keys)
    return Why(with_cause_of_branch(trail, state, role), other_branches)


def with_cause_of_branch(trail: Trail, state: State, role: str) -> tuple[Reason, ...]:
    """The reasons along a way. Before the last comes the part that settles its last condition."""
    reasons = reasons_along(trail, state, role)
    conditions = next((stop.conditions for stop in reversed(trail) if stop.conditions), ())
    for condition in filter(has_structure, conditions[:1]):
        cause = Descent(state).into(condition)[-1].part
        if cause is not condition and (value := cause.value(state)) in (TRUE, FALSE):
            role = "holds" if value is TRUE else "is false"
            found = [
                each._replace(is_aside=True) for each in reasons_along((Stop(cause),), state, role)
            ]
            return (*reasons[:-1], *found, *reasons[-1:]) if reasons[1:] else reasons
    return reasons


def guards_that_hold(taken: Attempt) -> Why:
    """For a call that the code should have made: the guards on the way to its first change."""
    before, after = state = taken.state
    changed = [name for name in taken.givers if after[name] != before[name]] or [*taken.givers]
    trail = _from_action(taken, taken.givers[changed[0]]) if changed else taken.action or ()
    stops = [
        _with_guards(stop, state) if stop.is_in_passing else stop
        for stop in trail[:-1]
        if not stop.is_branch
    ]
    while len(stops) > 1 and not stops[-1].conditions:
        stops.pop()
    return Why(reasons_along(tuple(stops) or trail[:1], state, "allows the call"))


def _with_guards(conjunction: Stop, state: State) -> Stop:
    guards = guards_of(conjunction.part, state)
    return Stop(conjunction.part, conditions=guards, is_in_passing=not guards)
