"""The way into this package: from what the code did to the rule that it breaks."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from tlaconform.actions.machine import Machine
from tlaconform.actions.staging import Staging
from tlaconform.actions.step_expressions import StepExpression, names_in_scope, step_expression
from tlaconform.errors import Location
from tlaconform.explore.evaluator import Evaluator
from tlaconform.operators.cases import CasesModule
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Frame, Step, Valuation
from tlaconform.statespace.declarations import Declaration
from tlaconform.statespace.space import Expression
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.syntax.levels import TEMPORAL
from tlaconform.values.compare import Difference
from tlaconform.values.model import FALSE, TRUE
from tlaconform.why import parts
from tlaconform.why.attempts import Attempt, Search, guards_of, nearest
from tlaconform.why.descent import Descent, has_structure
from tlaconform.why.locator import Locator
from tlaconform.why.parts import Formula, Part, State
from tlaconform.why.reasons import UNKNOWN, Reason, Why
from tlaconform.why.trail import Stop, Trail, reasons_along, values_in

_log = logging.getLogger(__name__)
_SECONDS_FOR_ONE = 30.0
"""How long TLC may take over the parts of one formula."""


@dataclass(frozen=True)
class Question:
    """What is to be explained: an operator's case, a step, or without a step an initial state."""

    step: Step | None
    before: Valuation | None
    """The state before the step, or the initial state; None for an operator."""
    differences: Sequence[Difference] = ()
    """Where the code differs from the state after the step, or from the operator's result."""
    actual: Valuation = field(default_factory=dict)
    """What the code shows of the variables."""
    returns: Declaration | None = None
    """The expression that the method's result differs from, if that is the mismatch."""


def explain(model: Model, questions: Sequence[Question | None]) -> list[Why]:
    """An answer for each question. It is empty where TLC cannot run, or cannot tell."""
    answers = [UNKNOWN] * len(questions)
    with _giving_up():
        explainer = _Explainer(model, [*filter(None, questions)])
        with explainer.evaluator:
            for number, question in enumerate(questions):
                explainer.evaluator.link.renew_timeout()
                with _giving_up():
                    answers[number] = explainer.answer(question) if question else UNKNOWN
                if question and question.step and not answers[number].reasons:
                    answers[number] = explainer.action_alone(question.step)
    return answers


@contextmanager
def _giving_up() -> Iterator[None]:
    """The mismatch is certain by now. No failure to explain it may keep it from the report."""
    try:
        yield
    except Exception as error:
        _log.debug("a mismatch cannot be explained: %r", error, exc_info=True)


class _Explainer:
    """Has TLC load the spec as its author wrote it, with all that the questions are about."""

    def __init__(self, model: Model, questions: Sequence[Question]) -> None:
        self._model, staging = model, Staging(model.spec)
        staging.export(model.config_names)
        self._operators: dict[str, Expression] = {}
        self._formulas: dict[str, Expression] = {}
        self._results: dict[Declaration, StepExpression] = {}
        if model.settings.cases:
            asked = {each.step.action for each in questions if each.step}
            subjects = (each for each in CasesModule(model).subjects if each.name in asked)
            self._operators = {each.name: each.application(staging.prefix) for each in subjects}
        else:
            named = ((word, model.config.names(word)) for word in BEHAVIOUR_KEYWORDS)
            self._formulas = {word: Expression(names[0]) for word, names in named if names}
        for declaration in {each.returns for each in questions if each.returns}:
            names = names_in_scope(declaration.action, self._machine.sites)
            self._results[declaration] = step_expression(declaration, names, model, staging)
        results = (each.expression for each in self._results.values())
        expressions = dict.fromkeys([*self._operators.values(), *self._formulas.values(), *results])
        self.evaluator = Evaluator(model, expressions, staging=staging, timeout=_SECONDS_FOR_ONE)

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self._model)

    def answer(self, question: Question) -> Why:
        step, before = question.step, question.before
        if step is None:
            return self._initial(question)
        if before is None:
            return self._operator(step, next(iter(question.differences), None))
        frame = step.call.action if step.call else Frame(step.action, step.args)
        if frame.name not in self._machine.actions:
            return UNKNOWN
        locator = Locator(frame, dict(step.choices), self._machine.actions)
        next_state = [*self._parts_of("NEXT", is_initial=False)]
        if step.disabled:
            return _false_guard(Search(locator), next_state, State(before, {}))
        attempts = Search(locator, step.state).attempts(next_state, State(before, {}))
        if (taken := next((each for each in attempts if each.failure is None), None)) is None:
            return UNKNOWN
        if question.returns:
            return self._result(step, taken, self._results[question.returns], question)
        if not question.differences:
            return _guards_that_hold(taken)
        difference = min(question.differences, key=lambda each: _is_only_kept(taken, each.name))
        shown = State(before, step.state | question.actual)
        if _is_allowed_by_its_giver(taken, difference, shown):
            why = _false_guard(Search(locator), next_state, shown, "is false for the code's state")
            if why.reasons:
                return why
        return _giver(taken, difference, len(attempts) - 1)

    def action_alone(self, step: Step) -> Why:
        """The first line of the action, where TLC cannot tell more, as if it draws at random."""
        if self._operators or (action := self._machine.actions.get(step.action)) is None:
            return UNKNOWN
        module = self._model.spec.modules[action.module]
        text = (module.written or module.source).line_text(action.line).strip()
        return Why((Reason(Location(module.source.name, action.line), text),))

    def _parts_of(self, keyword: str, *, is_initial: bool) -> Iterator[Part]:
        """The conjuncts of the initial predicate, or the next-state action."""
        if "SPECIFICATION" in self._formulas:
            root = Formula(self.evaluator, self._formulas["SPECIFICATION"]).root
            yield from _in_specification(root, is_initial)
        else:
            yield Formula(self.evaluator, self._formulas[keyword]).root

    def _initial(self, question: Question) -> Why:
        conjuncts, start = [*self._parts_of("INIT", is_initial=True)], question.before or {}
        attempts = Search(goal=start, is_initial=True).attempts(conjuncts, State({}, {}))
        taken = next((each for each in attempts if each.failure is None), None)
        if taken and question.differences:
            return _giver(_from_definition(taken), question.differences[0], len(attempts) - 1)
        trail = tuple(Stop(each, is_action=True) for each in conjuncts[:1])
        return Why(
            reasons_along(trail, State(start, {}), "allows the state that the code was given")
        )

    def _operator(self, step: Step, difference: Difference | None) -> Why:
        args = [each for each in step.args if each is not None]
        root = Formula(self.evaluator, self._operators[step.action], args).root
        descent = Descent(state := State({}, {}))
        trail = descent.into(root, difference.keys if difference else ())
        first = next((at for at, stop in enumerate(trail) if stop.part.definition), 0)
        trail = (trail[first]._replace(is_action=True), *trail[first + 1 :])
        reasons = _with_cause_of_branch(trail, state, "settles the result")
        return Why(reasons, descent.other_branches)

    def _result(
        self, step: Step, taken: Attempt, result: StepExpression, question: Question
    ) -> Why:
        """The action, its expression under `returns`, and then what gives that its value."""
        assert step.call is not None and taken.action
        declaration, state = result.declaration, taken.state
        frame = next(each for each in step.call.frames[::-1] if each.name == declaration.action)
        arguments = zip(self._machine.actions[frame.name].params, frame.args, strict=False)
        known = dict(step.call.choices) | {name: arg for name, arg in arguments if arg is not None}
        args = [known.get(name, ()) for name in result.names]  # it reads none that has no value
        root = Formula(self.evaluator, result.expression, args).root
        role, keys = "gives the result", question.differences[0].keys
        where = declaration.location or Location("--returns")
        reasons = reasons_along(taken.action[-1:], state, "")
        reasons += (Reason(where, declaration.text, values_in(root, state), role),)
        primed = root.operands()[0].unfolded if root.builtin == parts.PRIME else None
        if primed and primed.name in taken.givers:
            difference = Difference("", "", None, None, primed.name, keys)
            further = _giver(taken, difference, 0).reasons[1:]
        else:
            further = reasons_along(Descent(state).into(root, keys), state, role)
        return Why((*reasons[:-1], reasons[-1]._replace(role="" if further else role), *further))


def _in_specification(part: Part, is_initial: bool) -> Iterator[Part]:
    if part.description.level < TEMPORAL:
        yield from [part] * is_initial
    elif part.inside:
        yield from _in_specification(part.inside, is_initial)
    elif part.builtin in parts.AND:
        for each in part.operands():
            yield from _in_specification(each, is_initial)
    elif part.builtin == "[]" and not is_initial:
        always = part.operands()[0].unfolded
        yield from always.operands()[: always.builtin == parts.BOX_ACTION]


def _from_definition(attempt: Attempt) -> Attempt:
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


def _false_guard(
    search: Search, formula: Sequence[Part], state: State, role: str = "is false"
) -> Why:
    attempts = search.attempts(formula, state)
    if not attempts:
        return Why(reasons_along(search.unoffered[-1:], state, "offers no such call"))
    if (attempt := nearest(attempts)) is None or not attempt.failure:
        return UNKNOWN
    descent, last = Descent(attempt.state), attempt.failure[-1]
    trail = descent.below(_from_action(attempt, attempt.failure))
    if last.conditions:
        role = "takes another branch"
    elif trail[-1] is not last:
        role = "makes a guard false"
    others = len(attempts) - 1 + descent.other_branches
    return Why(reasons_along(trail, attempt.state, role), others)


def _is_only_kept(taken: Attempt, name: str) -> bool:
    """A variable that no branch of the action touches has mostly gone wrong after another."""
    trail = taken.givers.get(name, ())
    is_in_branch = any(e.is_branch or e.conditions for e in trail[len(taken.action or ()) :])
    return not is_in_branch and any(stop.part.builtin == parts.UNCHANGED for stop in trail[-1:])


def _is_allowed_by_its_giver(taken: Attempt, difference: Difference, shown: State) -> bool:
    """Whether `x' \\in S` allows the code's value, so that a later conjunct must rule it out."""
    trail = taken.givers.get(difference.name)
    return bool(trail and trail[-1].part.builtin == "\\in" and trail[-1].part.value(shown) is TRUE)


def _giver(taken: Attempt, difference: Difference, other_branches: int) -> Why:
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
    return Why(_with_cause_of_branch(trail, state, role), other_branches)


def _with_cause_of_branch(trail: Trail, state: State, role: str) -> tuple[Reason, ...]:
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


def _guards_that_hold(taken: Attempt) -> Why:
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
