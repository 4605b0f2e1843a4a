"""Putting a smaller case in the place of each generated one that fails."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.generation.generator import Generator
from tlaconform.generation.shrinking import shrunk
from tlaconform.judging.mismatch import Mismatch
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.evaluate import evaluate_operators
from tlaconform.project.model import Model
from tlaconform.traces.evaluation import Arguments, Case, Evaluation, Operator

_log = logging.getLogger(__name__)
_MOST_SHRUNK = 10
"""As many as the terminal shows."""

FirstMismatch = Callable[[str, Sequence[Case], Mismatch], Mismatch | None]
"""Compares the code on some cases of an operator, up to the first that fails like a mismatch."""


def shrink_mismatches(
    result: SuiteResult, model: Model, first_mismatch: FirstMismatch, deadline: float
) -> None:
    """A mismatch keeps its selector, since the case that it was found on shrinks the same again."""
    evaluation = result.behaviour
    if not isinstance(evaluation, Evaluation):
        return
    operators = {operator.name: operator for operator in evaluation.operators}
    failing: dict[int, Mismatch] = {}
    for at, mismatch in enumerate(result.mismatches[:_MOST_SHRUNK]):
        operator = operators[mismatch.action]
        if operator.types and mismatch.args in operator.generated:
            failing[at] = mismatch
    if not failing:
        return
    names = {mismatch.action for mismatch in failing.values()}
    subjects = {sub.name: sub for sub in CasesModule(model).subjects if sub.name in names}
    if not subjects:
        return
    smallest: list[tuple[str, Arguments]] = []

    def first_in_time(name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
        return first_mismatch(name, cases, like) if time.monotonic() < deadline else None

    try:
        with Generator(model, [*subjects.values()], evaluation, result.suite.none) as generator:
            for mismatch in failing.values():
                subject, operator = subjects[mismatch.action], operators[mismatch.action]
                args = _smallest(generator, subject, operator, mismatch, first_in_time)
                smallest.append((operator.name, args))
        cases = _evaluated(model, operators, smallest)
    except TlaconformError as error:  # the mismatches stand as they were found
        _log.debug("a mismatch cannot be shrunk: %s", error)
        return
    for (at, old), case in zip(failing.items(), cases, strict=True):
        if case.result is not None and (new := first_mismatch(old.action, [case], old)):
            result.mismatches[at] = replace(new, count=old.count, selector=old.selector)
    result.mismatches = _merged(result.mismatches)


def _merged(mismatches: Sequence[Mismatch]) -> list[Mismatch]:
    """Mismatches that have shrunk to the same case are one."""
    by_case: dict[object, Mismatch] = {}
    for mismatch in mismatches:
        case = mismatch.action, mismatch.args
        first = by_case.get(case)
        by_case[case] = replace(first, count=first.count + mismatch.count) if first else mismatch
    return [*by_case.values()]


def _smallest(
    generator: Generator,
    subject: Subject,
    operator: Operator,
    mismatch: Mismatch,
    first_mismatch: FirstMismatch,
) -> Arguments:
    def first_failing(cases: Sequence[Case]) -> Case | None:
        found = first_mismatch(subject.name, cases, mismatch) if cases else None
        return next((case for case in cases if found and case.args == found.args), None)

    start = next(case for case in operator.cases if case.args == mismatch.args)
    return shrunk(generator, subject, operator.types, start, first_failing)


def _evaluated(
    model: Model, operators: dict[str, Operator], cases: Sequence[tuple[str, Arguments]]
) -> list[Case]:
    """These cases, each with the result that the spec as it is written gives."""
    asked = []
    for name in dict(cases):
        own = [*dict.fromkeys(args for operator, args in cases if operator == name)]
        unknown = tuple(Case(args, None) for args in own)
        asked.append(replace(operators[name], cases=unknown, generated=frozenset(own)))
    evaluated = evaluate_operators(model, asked).operators
    found = {operator.name: dict(operator.cases) for operator in evaluated}
    return [Case(args, found[name][args]) for name, args in cases]
