"""Going through the branches of a formula in TLC's order, to see where each of them ends.

TLC says only whether a step is possible. Here we ask it about one conjunct after another, and so
learn which is the first that is false, and which gives each variable its value.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice

from tlaconform.statespace.calls import Valuation
from tlaconform.syntax.levels import ACTION
from tlaconform.values.model import FALSE, TRUE, Value
from tlaconform.values.show import sort_key
from tlaconform.why import parts
from tlaconform.why.locator import Locator
from tlaconform.why.parts import Part, State, values_of
from tlaconform.why.trail import Stop, Trail

_Branch = tuple[Part, Trail]
_MOST_SUBSETS = 1024


@dataclass(frozen=True)
class Attempt:
    """One way through a formula, as far as it has come."""

    state: State
    givers: Mapping[str, Trail] = field(default_factory=dict)
    """For each variable that has got a value, the way to the conjunct that gave it."""
    held: int = 0
    """How many conjuncts it has passed."""
    failure: Trail | None = None
    """The way to the conjunct that is false; empty for a branch that was not gone into."""
    action: Trail | None = None
    """The way to the action that is sought, once that has been reached."""
    route: tuple[int, ...] = ()
    """Which disjunct it has taken of each disjunction."""
    false_equations: int = 0
    """How many of its conjuncts are such, the first false one and those after it."""

    def passing(self) -> Attempt:
        """The attempt after a conjunct that holds."""
        return self if self.failure is not None else replace(self, held=self.held + 1)

    def failing(self, trail: Trail) -> Attempt:
        """The attempt after a conjunct that is false. The first of those is the one that counts."""
        is_equation = any(stop.part.builtin == "=" for stop in trail[-1:])
        failure = trail if self.failure is None else self.failure
        return replace(self, failure=failure, false_equations=self.false_equations + is_equation)


class Search:
    """Finds the attempts at a formula.

    With a `locator`, they are only those that go through its call. With a `goal`, a branch fails
    unless it gives the variables those values. `is_initial` says that they get values unprimed.
    With `goes_on`, a failed attempt is still taken to its end, to see what it would have done.
    """

    def __init__(
        self,
        locator: Locator | None = None,
        goal: Valuation | None = None,
        *,
        is_initial: bool = False,
        goes_on: bool = False,
    ) -> None:
        self._goes_on = goes_on
        self._locator, self._goal, self._is_initial = locator, goal, is_initial
        self.unoffered: Trail = ()
        """The way to the first quantifier that has no value which leads to the call."""

    def attempts(self, conjuncts: Sequence[Part], state: State) -> list[Attempt]:
        found = self._all([(each, ()) for each in conjuncts], Attempt(state))
        return [each for each in found if each.action or not self._locator]

    def _through(self, part: Part, trail: Trail, attempt: Attempt) -> Iterator[Attempt]:
        locator = self._locator if attempt.action is None else None
        if locator and locator.is_action(part, trail):
            if locator.has_arguments(part, trail, attempt.state):
                yield from self._action(part, trail, attempt)
        elif locator and locator.leads_to_action(part, trail):
            yield from self._structure(part, trail, attempt)
        elif attempt.failure is not None and not self._goes_on:
            yield attempt
        elif (value := part.value(attempt.state)) is TRUE and not self._makes_choice(part):
            yield attempt.passing()
        elif attempt.failure is not None and part.description.level < ACTION:
            # Only the first false guard is shown, so the branches of a later one are no matter.
            yield attempt if value is TRUE else attempt.failing((*trail, Stop(part)))
        elif self._is_structured(part):
            yield from self._structure(part, trail, attempt)
        elif value is FALSE:
            yield attempt.failing((*trail, Stop(part)))
        else:
            yield from self._assignments(part, (*trail, Stop(part)), attempt)

    def _action(self, part: Part, trail: Trail, attempt: Attempt) -> Iterator[Attempt]:
        inside = part.inside if part.definition and not self._is_branch() else None
        trail = (*trail, Stop(part, is_entered=bool(inside), is_action=bool(inside)))
        reached = replace(attempt, action=trail)
        return (
            self._through(inside, trail, reached)
            if inside
            else self._through(part, trail[:-1], reached)
        )

    def _is_branch(self) -> bool:
        return self._locator is not None and self._locator.is_branch

    def _makes_choice(self, part: Part) -> bool:
        return self._locator is not None and self._locator.makes_choice(part)

    def _is_structured(self, part: Part) -> bool:
        return part.builtin in parts.CONNECTIVES or part.inside is not None

    def _structure(self, part: Part, trail: Trail, attempt: Attempt) -> Iterator[Attempt]:
        state, operator = attempt.state, part.builtin
        if part.inside:
            entered = (Stop(part, is_entered=True),) if part.kind == "definition" else ()
            return self._through(part.inside, (*trail, *entered), attempt)
        if operator in (*parts.AND, parts.ANGLE_ACTION):
            items = part.operands()[: 1 if operator == parts.ANGLE_ACTION else None]
            trail = (*trail, Stop(part, is_in_passing=True))
            return self._all([(each, trail) for each in items], attempt)
        if operator == parts.FOR_ALL:
            return self._all([*self._instances(part, trail, state)], attempt)
        if operator == parts.EXISTS:
            return self._any(part, trail, self._instances(part, trail, state), attempt)
        if operator in (*parts.OR, parts.BOX_ACTION):
            items = part.operands()[: 1 if operator == parts.BOX_ACTION else None]
            if attempt.action:
                items = [*filter(self._makes_choice, items)] or items
            return self._any(
                part, trail, ((each, _as_branch(each, trail)) for each in items), attempt
            )
        return self._conditional(part, trail, attempt)

    def _all(self, conjuncts: Sequence[_Branch], attempt: Attempt) -> Iterator[Attempt]:
        stack = [(0, iter([attempt]))]
        while stack:
            done, attempts = stack[-1]
            if (each := next(attempts, None)) is None:
                stack.pop()
            elif done == len(conjuncts):
                yield each
            else:
                stack.append((done + 1, self._through(*conjuncts[done], each)))

    def _any(
        self, whole: Part, trail: Trail, branches: Iterable[_Branch], attempt: Attempt
    ) -> Iterator[Attempt]:
        locator, is_empty = self._seeking(whole, trail, attempt), True
        for number, (branch, way) in enumerate(branches):
            if locator and not locator.leads_to_action(branch, way):
                continue
            if not locator and self._misses_goal(branch, attempt.state):
                found: Iterable[Attempt] = [attempt.failing(())]
            elif whole.builtin == parts.EXISTS:
                found = self._through(branch, way, attempt)
            else:
                found = self._through(branch, way, replace(attempt, route=(*attempt.route, number)))
            for each in found:
                is_empty = False
                yield each
        if is_empty and not locator:
            yield attempt.failing((*trail, Stop(whole)))
        elif is_empty and whole.builtin == parts.EXISTS and not self.unoffered:
            self.unoffered = (*trail, Stop(whole))

    def _conditional(self, part: Part, trail: Trail, attempt: Attempt) -> Iterator[Attempt]:
        """An `IF`, a `CASE` or an implication, of which the conditions pick one branch."""
        stop, chosen = branch_taken(part, attempt.state)
        if locator := self._seeking(part, trail, attempt):
            for branch in branches_of(part):
                if locator.leads_to_action(branch, trail):
                    diverted = attempt if branch is chosen else attempt.failing((*trail, stop))
                    yield from self._through(branch, trail, diverted)
        elif chosen is None:
            yield attempt
        else:
            yield from self._through(chosen, (*trail, stop), attempt)

    def _seeking(self, part: Part, trail: Trail, attempt: Attempt) -> Locator | None:
        """The locator, if the call is yet to be reached and lies inside this part."""
        locator = self._locator if attempt.action is None else None
        return locator if locator and locator.leads_to_action(part, trail) else None

    def _instances(self, part: Part, trail: Trail, state: State) -> Iterator[_Branch]:
        """The body of a quantifier for each value of its names."""
        locator = self._locator if part.builtin == parts.EXISTS else None
        for bound in part.bindings(state, locator.likely if locator else ()):
            if not (locator and locator.excludes(bound)):
                yield part.operands(values_of(bound))[0], (*trail, Stop(part, bound))

    def _misses_goal(self, part: Part, state: State) -> bool:
        return self._goal is not None and part.value(self._with(state, self._goal)) is FALSE

    def _assignments(self, part: Part, trail: Trail, attempt: Attempt) -> Iterator[Attempt]:
        """A conjunct that TLC cannot evaluate yet. One that gives no value is taken to hold."""
        state = attempt.state
        known = state.before if self._is_initial else state.after
        wanted, ways = {**(self._goal or {}), **known}, self._given_by(part, state)
        if not ways:
            yield attempt.failing(trail)
        for given in ways:
            new = {name: value for name, value in given.items() if name not in known}
            if any(wanted.get(name, value) != value for name, value in given.items()):
                yield attempt.failing(trail)
            else:
                givers = {**attempt.givers, **dict.fromkeys(new, trail)}
                yield replace(attempt.passing(), state=self._with(state, new), givers=givers)

    def _given_by(self, part: Part, state: State) -> list[Valuation]:
        """The ways in which a conjunct gives variables their values."""
        if part.builtin == parts.UNCHANGED:
            return [{name: state.before[name] for name in _variables_in(part.operands()[0])}]
        if part.builtin not in ("=", "\\in", "\\subseteq"):
            return [{}]
        left, right = part.operands()
        name, value = self._variable(left), right.value(state)
        if name is None or value is None:
            return [{}]
        if part.builtin == "=":
            return [{name: value}]
        elements: list[Value] = sorted(value, key=sort_key) if type(value) is frozenset else []
        if part.builtin == "\\subseteq" and type(value) is frozenset:
            if self._goal:
                wanted = self._goal[name]
                return [{name: wanted}] if type(wanted) is frozenset and wanted <= value else []
            sizes = range(len(elements) + 1)
            subsets = (frozenset(each) for size in sizes for each in combinations(elements, size))
            return [{name: each} for each in islice(subsets, _MOST_SUBSETS)]
        if self._goal and self._goal[name] in elements:
            return [{name: self._goal[name]}]
        return [{name: each} for each in elements] if type(value) is frozenset else [{}]

    def _variable(self, part: Part) -> str | None:
        """The variable that can get its value where this stands on the left."""
        part = part.unfolded
        if not self._is_initial:
            if part.builtin != parts.PRIME:
                return None
            part = part.operands()[0].unfolded
        return part.name if part.kind == "variable" else None

    def _with(self, state: State, values: Valuation) -> State:
        if self._is_initial:
            return state._replace(before=state.before | values)
        return state._replace(after=state.after | values)


def nearest(attempts: Sequence[Attempt]) -> Attempt | None:
    """The attempt that passes most conjuncts before it fails; None if any succeeds."""
    if not attempts or any(each.failure is None for each in attempts):
        return None
    return max(attempts, key=lambda each: each.held)


def branches_of(part: Part) -> list[Part]:
    """The branches of an `IF`, a `CASE` or an implication."""
    if part.builtin == parts.CASE:
        return [arm.operands()[-1] for arm in part.operands()]
    return part.operands()[1:]


def branch_taken(part: Part, state: State) -> tuple[Stop, Part | None]:
    """The branch that the conditions pick, if any, after the stop that shows them."""
    if part.builtin != parts.CASE:
        condition, *branches = part.operands()
        value = condition.value(state)
        taken = branches[:1] if value is TRUE else branches[1:] if value is FALSE else []
        return Stop(part, conditions=(condition,)), next(iter(taken), None)
    passed: list[Part] = []
    for arm in part.operands():
        *guard, branch = arm.operands()
        if all(each.value(state) is TRUE for each in guard):
            return Stop(arm, conditions=tuple(guard or passed)), branch
        passed += guard
    return Stop(part, conditions=tuple(passed)), None


def guards_of(conjunction: Part, state: State) -> tuple[Part, ...]:
    """The conjuncts that have a value before the step is taken."""
    before = State(state.before, {})
    return tuple(each for each in conjunction.operands() if each.value(before) is not None)


def _as_branch(part: Part, trail: Trail) -> Trail:
    return (*trail, Stop(part, is_branch=True)) if part.builtin in parts.AND else trail


def _variables_in(part: Part) -> Iterator[str]:
    part = part.unfolded
    if part.kind == "variable":
        yield part.name
    elif part.builtin == parts.TUPLE:
        for each in part.operands():
            yield from _variables_in(each)
