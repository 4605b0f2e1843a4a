"""Putting a smaller case in the place of each generated one that fails."""

from __future__ import annotations

import logging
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


def shrink_mismatches(result: SuiteResult, model: Model, first_mismatch: FirstMismatch) -> None:
    """A mismatch keeps its selector, since the case that it was found on shrinks the same again."""
    evaluation = result.behaviour
    if not isinstance(evaluation, Evaluation):
        return
    operators = {each.name: each for each in evaluation.operators}
    failing = {
        at: each
        for at, each in enumerate(result.mismatches[:_MOST_SHRUNK])
        if each.args in operators[each.action].generated and operators[each.action].types
    }
    names = {each.action for each in failing.values()}
    subjects = {e.name: e for e in CasesModule(model).subjects if e.name in names} if names else {}
    if not subjects:
        return
    try:
        with Generator(model, [*subjects.values()], evaluation, result.suite.none) as generator:
            smallest = {
                at: _smallest(generator, subjects[e.action], operators[e.action], e, first_mismatch)
                for at, e in failing.items()
            }
        results = _results(
            model, operators, [(failing[at].action, e) for at, e in smallest.items()]
        )
    except TlaconformError as error:  # the mismatches stand as they were found
        _log.debug("a mismatch cannot be shrunk: %s", error)
        return
    for (at, old), case in zip(failing.items(), results, strict=True):
        if case.result is not None and (new := first_mismatch(old.action, [case], old)):
            result.mismatches[at] = replace(new, count=old.count, selector=old.selector)
    result.mismatches = _merged(result.mismatches)


def _merged(mismatches: Sequence[Mismatch]) -> list[Mismatch]:
    """Mismatches that have shrunk to the same case are one."""
    found: dict[object, Mismatch] = {}
    for each in mismatches:
        first = found.setdefault((each.action, each.args), replace(each, count=0))
        found[each.action, each.args] = replace(first, count=first.count + each.count)
    return [*found.values()]


def _smallest(
    generator: Generator,
    subject: Subject,
    operator: Operator,
    mismatch: Mismatch,
    first_mismatch: FirstMismatch,
) -> Arguments:
    def first_failing(cases: Sequence[Case]) -> Case | None:
        found = first_mismatch(subject.name, cases, mismatch) if cases else None
        return next((each for each in cases if found and each.args == found.args), None)

    start = next(each for each in operator.cases if each.args == mismatch.args)
    return shrunk(generator, subject, operator.types, start, first_failing)


def _results(
    model: Model, operators: dict[str, Operator], cases: Sequence[tuple[str, Arguments]]
) -> list[Case]:
    """What the spec as it is written gives for these cases."""
    asked = []
    for name in dict(cases):
        own = [*dict.fromkeys(args for operator, args in cases if operator == name)]
        unknown = tuple(Case(args, None) for args in own)
        asked.append(replace(operators[name], cases=unknown, generated=frozenset(own)))
    found = {each.name: dict(each.cases) for each in evaluate_operators(model, asked).operators}
    return [Case(args, found[name][args]) for name, args in cases]
