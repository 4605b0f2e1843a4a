"""A TLC that evaluates operators in the instrumented spec, and says what it met on the way.

What it says only steers the search for cases and measures their coverage. The results that the
code is compared with come from the spec as it is written.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from tlaconform.actions.staging import POINT, Staging
from tlaconform.explore.evaluator import Evaluator
from tlaconform.operators.cases import Subject
from tlaconform.operators.points import Point, place_points
from tlaconform.operators.strings import unseen_strings
from tlaconform.project.model import Model
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.printer import print_expression
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Boolean, Value, is_finite

UNFINISHED = -1
"""The outcome of a visit that TLC did not get through. Others are 0, 1, or 2 for no boolean."""
_TOO_COSTLY = -2
_STEPS_WITH_OPERANDS, _STEPS_WITHOUT = 50_000, 20_000_000
"""How many points an evaluation may pass. A loop counts as many as it has elements."""
_LAST_STRING = 2**31 - 1
"""The same place as in Points.java."""

Visit = Sequence[Any]
"""The number of a point and its outcome. Four operands may follow, in the form of Points.java."""


class SetFormula(NamedTuple):
    """A set that is too large to list, such as `SUBSET S` or `Nat`."""

    operator: str
    operands: tuple[Value | SetFormula, ...]


class Force(NamedTuple):
    """A formula, with the value that TLC is to take for it whatever its own is."""

    point: int
    value: bool


class Run(NamedTuple):
    """One evaluation of an operator."""

    args: Arguments
    force: Force | None
    result: Value | None
    visits: Sequence[Visit]
    """The latest few with each outcome at each point, in order. The unfinished ones are last."""
    steps: int
    is_too_costly: bool


def reporting(expr: tree.Expr) -> Expression:
    """The expression by which `InstrumentedSpec.reported` learns of a set without listing it."""
    noted = tree.Apply(POINT, (tree.Number(1), expr))
    return Expression(print_expression(tree.Apply("DOMAIN", (tree.TupleOf((noted,)),))))


class InstrumentedSpec:
    """Use it in a `with` block. Its `evaluator` also knows the further `expressions`."""

    def __init__(
        self, model: Model, subjects: Sequence[Subject], expressions: Iterable[Expression] = ()
    ) -> None:
        staging = Staging(model.spec)
        self.points: list[Point] = place_points(model, (e.definition for e in subjects), staging)
        applications = (each.application(staging.prefix) for each in subjects)
        text = f"{staging.prefix}text"
        self._forgetting = Expression(f"{POINT}({_LAST_STRING}, {text})", (text,))
        self._identity = Expression(text, (text,))
        self._seen: set[Value] = set()
        """The values of the cases so far, with all their parts."""
        expressions = [*applications, *expressions, self._forgetting, self._identity]
        self.evaluator = Evaluator(model, expressions, staging=staging)
        self.is_running = False

    def __enter__(self) -> Self:
        self.evaluator.__enter__()
        self.is_running = True
        return self

    def __exit__(self, *exception: Any) -> None:
        self.is_running = False
        self.evaluator.__exit__(*exception)

    def start_afresh(self) -> None:
        """Have TLC forget all values, and the strings that it has met since the first such call.

        The order of strings decides what an evaluation comes to first. So without this, the cases
        of one operator would depend on which operators were searched before it.
        """
        evaluator = self.evaluator
        self._seen.clear()
        evaluator.link.renew_timeout()
        with evaluator.explaining():
            evaluator.link.forget([])
        evaluator.value(self._forgetting, [f"{evaluator.staging.prefix}last string"])

    def run(
        self, subject: Subject, cases: Sequence[tuple[Arguments, Force | None]], *, operands: bool
    ) -> list[Run]:
        """Evaluate an operator on each case. With `operands`, it soon gives up on a costly one."""
        if not cases:
            return []
        evaluator, values = self.evaluator, self.evaluator.link.values
        if strings := unseen_strings([args for args, _ in cases], self._seen):
            evaluator.value(self._identity, [strings])
        questions = [
            (2 * force.point + force.value if force else -1, *subject.inputs_for_tlc(args))
            for args, force in cases
        ]
        answers = self._observe(subject.application(evaluator.staging.prefix), questions, operands)
        runs = []
        for (args, force), (number, steps, visits) in zip(cases, answers, strict=True):
            result = values[number] if number >= 0 else None
            if type(result) is not Boolean and not is_finite(result):
                result = None
            runs.append(Run(args, force, result, visits, steps, number == _TOO_COSTLY))
        return runs

    def reported(self, expression: Expression) -> Value | SetFormula | None:
        """The value of an expression that `reporting` has made; None if it has none."""
        ((number, _, visits),) = self._observe(expression, [(-1, (), ())], True)
        return self.operands(visits[-1])[0] if number >= 0 else None

    def operands(self, visit: Visit) -> list[Value | SetFormula | None]:
        """What the operands of a visit stand for; None for those that TLC did not get to."""
        values = self.evaluator.link.values
        return [
            values[each] if type(each) is int else each and self._formula(json.loads(each))
            for each in visit[2:]
        ]

    def _formula(self, described: list[Any]) -> SetFormula:
        operator, *operands = described
        values = self.evaluator.link.values
        return SetFormula(
            operator, tuple(values[e] if type(e) is int else self._formula(e) for e in operands)
        )

    def _observe(
        self,
        expression: Expression,
        questions: Sequence[tuple[int, Arguments, Arguments]],
        operands: bool,
    ) -> list[Any]:
        evaluator = self.evaluator
        steps = _STEPS_WITH_OPERANDS if operands else _STEPS_WITHOUT
        with evaluator.explaining():
            name = evaluator.name_of(expression)
            return evaluator.link.observe(name, questions, operands=operands, most_steps=steps)
