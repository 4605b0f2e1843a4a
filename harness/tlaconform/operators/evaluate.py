"""From a cases module to each operator's results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlaconform.actions.staging import Staging
from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.origin import Origin
from tlaconform.syntax.levels import CONSTANT
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.model import Fn, Value, is_finite
from tlaconform.values.show import show, sort_key, sorted_items


def evaluate_operators(model: Model) -> Evaluation:
    """TLC's result for every case of every operator that does not depend on a state."""
    evaluation = CacheEntry(Evaluation, model, model.cache_key).get(lambda: _evaluate(model))
    evaluation.origin = replace(evaluation.origin, tool=model.tlc.description)
    return evaluation


def _evaluate(model: Model) -> Evaluation:
    """TLC runs even if every operator's results are known, since it judges the whole module."""
    module, staging = CasesModule(model), Staging(model.spec)
    subjects = [
        each
        for each in module.subjects
        if each.evaluated or model.levels.of_binding(each.definition) == CONSTANT
    ]
    evaluated = [each for each in subjects if each.evaluated]
    expressions = [
        e for each in evaluated for e in (each.listing, each.application(staging.prefix))
    ]
    with Evaluator(model, expressions, staging=staging) as evaluator:
        operators = [_operator(each, module, evaluator) for each in subjects]
        origin = Origin(model.spec.root.name, "", notices=(*module.notices, *evaluator.notices))
        return Evaluation(origin, evaluator.constants(), operators)


def _operator(subject: Subject, module: CasesModule, evaluator: Evaluator) -> Operator:
    source = subject.definition.module
    line = source.source.line_of(subject.definition.unit.span.start)
    operator = Operator(subject.name, subject.params, source.name, line)
    if not subject.evaluated:
        return operator
    entry = CacheEntry(tuple, evaluator.model, "cases", module.inputs(subject))
    cases: tuple[Case, ...] = entry.get(lambda: _cases(subject, evaluator))
    if not cases:
        return replace(operator, error="its cases are empty")
    if all(case.result is None for case in cases):
        return replace(operator, cases=cases, error=_why_undefined(subject, cases[0], evaluator))
    return replace(operator, cases=cases)


def _cases(subject: Subject, evaluator: Evaluator) -> tuple[Case, ...]:
    arguments = [_arguments(subject, each) for each in _listed(subject, evaluator)]
    results = evaluator.results(subject.application(evaluator.staging.prefix), arguments)
    pairs = zip(arguments, results, strict=True)
    return tuple(Case(args, result if is_finite(result) else None) for args, result in pairs)


def _listed(subject: Subject, evaluator: Evaluator) -> Sequence[Value]:
    """What the cases module gives for an operator, each case once."""
    listing, detail = None, ""
    try:
        listing = evaluator.value(subject.listing)
    except TlcError as error:
        if not error.is_about_spec:
            raise
        detail = error.detail
    if isinstance(listing, Fn):
        return [*dict.fromkeys(case for _, case in sorted_items(listing))]
    if isinstance(listing, frozenset):
        return sorted(listing, key=sort_key)
    if isinstance(listing, tuple):
        return [*dict.fromkeys(listing)]
    fix = "make it a finite set of tuples, or a sequence if they cannot be compared"
    raise _bad_cases(subject, "cannot be listed by TLC", fix, detail)


def _arguments(subject: Subject, case: Value) -> tuple[Value, ...]:
    if not isinstance(case, tuple) or len(case) != len(subject.params):
        shape = ", ".join(name for name, _ in subject.params)
        message = f"holds {show(case, 80)}, which is not a tuple of the arguments"
        raise _bad_cases(subject, message, f"write each case as <<{shape}>>")
    for arg, (param, arity) in zip(case, subject.params, strict=True):
        known = [each.name for each in subject.named if len(each.params) == arity]
        if arity and arg not in known:
            message = f"gives {show(arg, 80)} for the operator {param}"
            fix = f"give, in quotes, the name of a definition with {arity} parameter(s)"
            raise _bad_cases(subject, message, fix)
    return case


def _why_undefined(subject: Subject, case: Case, evaluator: Evaluator) -> str:
    if evaluator.model.levels.of_binding(subject.definition) != CONSTANT:
        return "it reads variables, and cases give values only to parameters"
    if subject.cases:
        try:
            evaluator.value(subject.application(evaluator.staging.prefix), case.args)
        except TlcError as error:
            if not error.is_about_spec:
                raise
            return f"{error.location}: {error.detail}"
    return "TLC cannot evaluate it, or its value is not finite"


def _bad_cases(subject: Subject, message: str, fix: str, detail: str = "") -> TlaconformError:
    cases = subject.cases or subject.definition
    where = cases.module.locate(cases.unit)
    return TlaconformError(f"{cases.name} {message}", location=where, detail=detail, fix=fix)
