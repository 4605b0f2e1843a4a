"""The way into this package: from what the code did to the rule that it breaks."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property

from tlaconform.actions.machine import Machine
from tlaconform.actions.staging import Staging
from tlaconform.actions.step_expressions import StepExpression, names_in_scope, step_expression
from tlaconform.errors import Location
from tlaconform.explore.evaluator import Evaluator
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Frame, Step, Valuation
from tlaconform.statespace.declarations import Declaration
from tlaconform.statespace.space import Expression
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.syntax.levels import TEMPORAL
from tlaconform.values.compare import Difference, value_at
from tlaconform.values.model import Value, leaves
from tlaconform.why import parts
from tlaconform.why.answers import (
    failure_of,
    false_guard,
    first_failure,
    from_definition,
    giver,
    guards_that_hold,
    is_allowed_by_its_giver,
    is_only_kept,
    with_cause_of_branch,
)
from tlaconform.why.attempts import Attempt, Search
from tlaconform.why.descent import Descent
from tlaconform.why.likeness import Likeness, Shown, of_node
from tlaconform.why.locator import Asked, Locator
from tlaconform.why.parts import Formula, Part, State
from tlaconform.why.reasons import UNKNOWN, Reason, Why
from tlaconform.why.trail import Stop, reasons_along, values_in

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
    internal: Sequence[str] = ()
    """The actions that the code may have taken by itself, where the call would have ended."""
    end: Valuation = field(default_factory=dict)
    """The state in which the call would have ended, after its internal steps."""
    invariant: str = ""
    """The invariant that is false in `before`, if that is the mismatch."""
    shown: Shown = ()
    """What the code or the line shows of the state right after the step."""
    logged: Asked | None = None
    """What a line says of the call, which may be less than `step`."""
    is_any_step: bool = False
    """The line names no action, so `step` is only the nearest of those that the spec allows."""
    node: Value | None = None
    """Whose event is to be explained. Of a branch for any node, only its own is of interest."""

    @property
    def asked(self) -> Asked:
        assert self.step
        if self.logged:
            return self.logged
        return Asked.of(Frame(self.step.action, self.step.args), self.step.choices)

    @property
    def likeness(self) -> Likeness:
        given = [value for _, value in (*self.asked.args, *self.asked.choices)]
        return Likeness(self.shown, () if self.is_any_step else given, self.before or {})


def explain(
    model: Model, questions: Sequence[Question | None], deadline: float = math.inf
) -> list[Why]:
    """An answer for each question. It is empty where TLC cannot run, or cannot tell in time.

    Answers are cached, since a check is often run again before all its faults are mended.
    """
    answers = [UNKNOWN] * len(questions)
    with _giving_up():
        unanswered: dict[int, tuple[Question, CacheEntry[Why]]] = {}
        for number, question in enumerate(questions):
            if question is None:
                continue
            entry = _cache_entry(model, question)
            if known := entry.load():
                answers[number] = known
            else:
                unanswered[number] = question, entry
        if not unanswered or time.monotonic() > deadline:
            return answers
        explainer = _Explainer(model, [question for question, _ in unanswered.values()], deadline)
        with explainer.evaluator:
            explainer.evaluator.link.end_by(deadline)
            for number, (question, entry) in unanswered.items():
                explainer.evaluator.link.renew_timeout()
                with _giving_up():
                    answers[number] = explainer.answer(question)
                if answers[number].reasons:
                    entry.store(answers[number])
                elif question.step and (question.step.call or not question.is_any_step):
                    answers[number] = explainer.action_alone(question.step)
    return answers


def _cache_entry(model: Model, question: Question) -> CacheEntry[Why]:
    """An answer names files and quotes them as written, which no other result of TLC does."""
    written = [
        (module.source.name, module.written and module.written.text) for module in model.modules
    ]
    has_cases = bool(model.settings.cases)
    return CacheEntry(Why, model, model.cache_key, written, has_cases, _text_of(question))


def _text_of(part: object) -> str:
    """Like `repr`, but the same in every process, whatever order its sets have there."""
    if isinstance(part, frozenset):
        inside = sorted(map(_text_of, part))
    elif isinstance(part, tuple | list):
        inside = [*map(_text_of, part)]
    elif isinstance(part, dict):
        inside = [*map(_text_of, part.items())]
    elif is_dataclass(part):
        inside = [_text_of(getattr(part, member.name)) for member in fields(part)]
    else:
        return repr(part)
    return f"{type(part).__name__}({', '.join(inside)})"


@contextmanager
def _giving_up() -> Iterator[None]:
    """The mismatch is certain by now. No failure to explain it may keep it from the report."""
    try:
        yield
    except Exception as error:
        _log.debug("a mismatch cannot be explained: %r", error, exc_info=True)


class _Explainer:
    """Has TLC load the spec as its author wrote it, with all that the questions are about."""

    def __init__(self, model: Model, questions: Sequence[Question], deadline: float) -> None:
        self._model, staging = model, Staging(model.spec)
        staging.export(model.config_names)
        self._operators: dict[str, Subject] = {}
        self._formulas: dict[str, Expression] = {}
        self._results: dict[Declaration, StepExpression] = {}
        if model.settings.cases:
            asked = {each.step.action for each in questions if each.step}
            subjects = (each for each in CasesModule(model).subjects if each.name in asked)
            self._operators = {each.name: each for each in subjects}
        else:
            named = ((word, model.config.names(word)) for word in BEHAVIOUR_KEYWORDS)
            self._formulas = {word: Expression(names[0]) for word, names in named if names}
        self._returns = tuple({each.returns for each in questions if each.returns})
        calls = (each.asked for each in questions if each.step)
        self._choices = [f"{call.action}.{name}" for call in calls for name, _ in call.choices]
        for declaration in self._returns:
            names = names_in_scope(declaration.action, self._machine.sites)
            self._results[declaration] = step_expression(declaration, names, model, staging)
        self._formulas |= {e.invariant: Expression(e.invariant) for e in questions if e.invariant}
        results = (each.expression for each in self._results.values())
        applications = (each.application(staging.prefix) for each in self._operators.values())
        expressions = dict.fromkeys([*applications, *self._formulas.values(), *results])
        expressions[parts.membership(staging.prefix)] = None
        timeout = min(_SECONDS_FOR_ONE, max(deadline - time.monotonic(), 1.0))
        self.evaluator = Evaluator(
            model, expressions, staging=staging, timeout=timeout, is_sequel=True
        )

    @cached_property
    def _machine(self) -> Machine:
        return Machine(self._model, declarations=self._returns, named_choices=self._choices)

    def answer(self, question: Question) -> Why:
        step, before = question.step, question.before
        if question.invariant:
            root = Formula(self.evaluator, self._formulas[question.invariant]).root
            return _settling(root, State(before or {}, {}), (), "breaks the invariant")
        if step is None:
            return self._initial(question)
        if before is None:
            return self._operator(step, next(iter(question.differences), None))
        if question.is_any_step and step.call is None:  # to take no step is the nearest
            return self._nearer_branch(question) or UNKNOWN
        frame = step.call.action if step.call else Frame(step.action, step.args)
        if frame.name not in self._machine.actions:
            return UNKNOWN
        next_state = [*self._parts_of("NEXT", is_initial=False)]
        if step.disabled:
            return self._disabled(question, next_state)
        picked = (value for _, value in step.call.choices) if step.call else ()
        changes = Likeness([((name, ()), new) for name, new in step.state.items()], picked, before)
        locator = Locator(Asked.of(frame, step.choices), self._machine, changes.values())
        attempts = Search(locator, step.state).attempts(next_state, State(before, {}))
        if (taken := next((each for each in attempts if each.failure is None), None)) is None:
            return UNKNOWN
        if question.returns:
            why = self._result(step, taken, self._results[question.returns], question)
            return self._with_disabled_choice(why, frame, question, next_state)
        if not question.differences:
            return guards_that_hold(taken)
        difference = min(question.differences, key=lambda each: is_only_kept(taken, each.name))
        if is_only_kept(taken, difference.name):
            for why in self._disabled_internal_steps(question, difference, next_state):
                return why
        shown = State(before, step.state | question.actual)
        if is_allowed_by_its_giver(taken, difference, shown):
            why = false_guard(Search(locator), next_state, shown, "is false for the code's state")
            if why.reasons:
                return why
        why = giver(taken, difference, len(attempts) - 1)
        with _giving_up():
            why = self._nearer_branch(question) or why
        return why

    def _disabled(self, question: Question, next_state: Sequence[Part]) -> Why:
        """The false guard of the branch that is most like the call and what it shows."""
        likeness = question.likeness
        locator = Locator(question.asked, self._machine, likeness.values())
        why = false_guard(Search(locator), next_state, State(question.before or {}, {}))
        with _giving_up():
            attempts = self._to_their_ends(question.asked, question) if why.other_branches else []
            if attempt := likeness.nearest(attempts):
                nearest = failure_of(attempt, "is false", likeness.lacking_value(attempt, attempts))
                return nearest._replace(other_branches=why.other_branches)
        return why

    def _nearer_branch(self, question: Question) -> Why | None:
        """The false guard of a branch that is more like what is shown than the allowed step is."""
        if not (question.shown and question.step):
            return None
        calls, likeness = [question.asked], question.likeness
        if question.is_any_step:
            calls = [Asked(name) for name, each in self._machine.actions.items() if each.is_step]
        attempts = [each for call in calls for each in self._to_their_ends(call, question)]
        attempt = likeness.nearest(of_node(attempts, question.node))
        allowed = likeness.distance(question.step.state)
        most = allowed.places - (question.node is None or question.step.call is not None)
        if attempt is None or likeness.distance(attempt.state.after).places > most:
            return None
        after = attempt.state.after
        mended = (e.actual == value_at(after.get(e.name), e.keys) for e in question.differences)
        if likeness.distance(after).places == allowed.places and not any(mended):
            return None  # it is no nearer, and has no part in what is wrong
        why = failure_of(attempt, "is false in the branch that is most like what is shown")
        return why._replace(other_branches=len(attempts) - 1)

    def _to_their_ends(self, call: Asked, question: Question) -> list[Attempt]:
        """`Next` is taken afresh, as there is a limit to the questions about one formula."""
        locator = Locator(call, self._machine, question.likeness.values())
        next_state = [*self._parts_of("NEXT", is_initial=False)]
        return Search(locator, goes_on=True).attempts(next_state, State(question.before or {}, {}))

    def _with_disabled_choice(
        self, why: Why, frame: Frame, question: Question, next_state: Sequence[Part]
    ) -> Why:
        """Where a method returns the argument that it chose, add the guard that rules that out."""
        assert question.step and question.returns and question.before is not None
        params, name = self._machine.actions[frame.name].params, question.returns.text.strip()
        whole = question.differences[0].sequence or question.differences[0]
        if name not in params or whole.keys or frame.name != question.step.action:
            return why
        args = [*question.step.args]
        if args[params.index(name)] is not None:
            return why
        args[params.index(name)] = whole.actual
        locator = Locator(Asked.of(Frame(frame.name, tuple(args))), self._machine)
        guard = false_guard(Search(locator), next_state, State(question.before, {}))
        expression = [each._replace(role="") for each in why.reasons[1:2]]
        if not guard.reasons[1:]:
            return why
        return guard._replace(reasons=(guard.reasons[0], *expression, *guard.reasons[1:]))

    def _disabled_internal_steps(
        self, question: Question, difference: Difference, next_state: Sequence[Part]
    ) -> Iterator[Why]:
        """The false guard of each internal action that would give what the code shows."""
        name, keys = difference.name, difference.keys
        likely = [value for value in leaves([difference.actual], set()) if value is not None]
        for action in question.internal:
            search = Search(Locator(Asked(action), self._machine, likely), goes_on=True)
            attempts = search.attempts(next_state, State(question.end, {}))
            fitting = [
                each
                for each in attempts
                if name in each.state.after
                if value_at(each.state.after[name], keys) == difference.actual
            ]
            why = first_failure(fitting, f"is false, so the code may not take {action} here")
            yield from [why] * bool(why.reasons)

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
            return giver(from_definition(taken), question.differences[0], len(attempts) - 1)
        trail = tuple(Stop(each, is_action=True) for each in conjuncts[:1])
        return Why(
            reasons_along(trail, State(start, {}), "allows the state that the code was given")
        )

    def _operator(self, step: Step, difference: Difference | None) -> Why:
        subject, args = self._operators[step.action], tuple(e for e in step.args if e is not None)
        application = subject.application(self.evaluator.staging.prefix)
        root = Formula(self.evaluator, application, subject.inputs_for_tlc(args)[1]).root
        keys = difference.keys if difference else ()
        return _settling(root, State(subject.split(args)[1], {}), keys, "settles the result")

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
            further = giver(taken, difference, 0).reasons[1:]
        else:
            further = reasons_along(Descent(state).into(root, keys), state, role)
        return Why((*reasons[:-1], reasons[-1]._replace(role="" if further else role), *further))


def _settling(root: Part, state: State, keys: Sequence[Value], role: str) -> Why:
    """The way from a definition down to what settles its value, or the part of it at some keys."""
    descent = Descent(state)
    trail = descent.into(root, keys)
    first = next((at for at, stop in enumerate(trail) if stop.part.definition), 0)
    trail = (trail[first]._replace(is_action=True), *trail[first + 1 :])
    return Why(with_cause_of_branch(trail, state, role), descent.other_branches)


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
