"""From a cases module to each operator's results."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tlaconform.actions.staging import Staging
from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.strings import new_strings
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.calls import call_text
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.syntax.levels import CONSTANT
from tlaconform.traces.evaluation import Arguments, Case, Evaluation, Operator
from tlaconform.values.model import Fn, Value
from tlaconform.values.operator_tables import table_in
from tlaconform.values.show import show, sort_key, sorted_items

_LIMIT_OF_TLC = re.compile("overflow|too big|out of stack|(non-|not )enumerable|not finite", re.I)


def evaluate_operators(model: Model, others: Sequence[Operator] = ()) -> Evaluation:
    """TLC's result for each written case, and for the cases that were added to some operators.

    Those `others` may be of another revision of the spec. Their results are worked out afresh.
    """
    if added := {each.name: each for each in others if each.added}:
        evaluation = _evaluate(model, added)
    else:
        entry = CacheEntry(Evaluation, model, model.cache_key)
        evaluation = entry.get(lambda: _evaluate(model, {}))
    evaluation.origin = replace(evaluation.origin, tool=model.tlc.description)
    return evaluation


def unevaluated(subject: Subject) -> Operator:
    """The operator without any case."""
    source = subject.definition.module
    line = source.source.line_of(subject.definition.unit.span.start)
    return Operator(subject.name, subject.params, source.name, line)


def _evaluate(model: Model, others: Mapping[str, Operator]) -> Evaluation:
    module, staging = CasesModule(model), Staging(model.spec)
    added = {e.name: others[e.name] for e in module.subjects if _fits(e, others.get(e.name))}
    evaluated = [each for each in module.subjects if each.evaluated or each.name in added]
    subjects = [
        each
        for each in module.subjects
        if each in evaluated or model.levels.of_binding(each.definition) == CONSTANT
    ]
    expressions = [
        e for each in evaluated for e in (each.listing, each.application(staging.prefix))
    ]
    expressions += new_strings(added.values())
    with Evaluator(model, expressions, staging=staging) as evaluator:
        operators = [
            replace(
                _operator(each, evaluator, added.get(each.name)),
                varies_with=module.varies_with([each.definition, *each.named]),
            )
            for each in subjects
        ]
        is_sample = module.varies_with(each.cases for each in evaluated if each.cases)
        extent: Extent = "sampled" if is_sample else "complete"
        origin = Origin(model.spec.root.name, "", extent, tuple(evaluator.notices))
        return Evaluation(origin, evaluator.constants(), operators)


def _fits(subject: Subject, other: Operator | None) -> bool:
    if other is None:
        return False
    own = other.params[:-1] if other.reads_state else other.params
    return [arity for _, arity in own] == subject.arities


def _operator(subject: Subject, evaluator: Evaluator, other: Operator | None) -> Operator:
    operator = unevaluated(subject)
    if not (subject.evaluated or other):
        return operator
    cases: tuple[Case, ...] = ()
    if subject.evaluated and not (other and other.reads_state):
        cases = _cases(subject, _written(subject, evaluator), evaluator)
    if other:
        written = {case.args for case in cases}
        cases += _cases(subject, [each for each in other.added if each not in written], evaluator)
        params = (*subject.params, *other.params[len(subject.params) :])
        operator = replace(other, params=params, module=operator.module, line=operator.line)
    operator = replace(operator, cases=cases, error="")
    if not cases:
        return replace(operator, error="its cases are empty")
    if all(case.result is None for case in cases):
        return replace(operator, error=_why_undefined(subject, cases[0], evaluator))
    undefined = (e for e in cases if e.result is None and e.args not in operator.generated)
    return replace(operator, beyond_tlc=_first_beyond_tlc(subject, undefined, evaluator))


def _first_beyond_tlc(subject: Subject, undefined: Iterable[Case], evaluator: Evaluator) -> str:
    """The first case to which the spec may give a result that TLC cannot work out, and why."""
    by_arguments = {subject.split(case.args)[0]: case for case in undefined}
    for args, case in by_arguments.items():
        if _LIMIT_OF_TLC.search(why := _why_undefined(subject, case, evaluator)):
            return f"{call_text(subject.name, args, 200)}: {why}"
    return ""


def _cases(subject: Subject, cases: Sequence[Arguments], evaluator: Evaluator) -> tuple[Case, ...]:
    results = subject.results(evaluator, subject.application(evaluator.staging.prefix), cases)
    return tuple(map(Case, cases, results))


def _written(subject: Subject, evaluator: Evaluator) -> list[Arguments]:
    """An operator with one parameter may have bare arguments, unless they all look like cases."""
    listed = _listed(subject, evaluator)
    sequences = [each for each in listed if isinstance(each, tuple)]
    singles = [each for each in sequences if len(each) == 1]
    are_bare = len(sequences) == len(listed) > len(singles) or not singles
    if len(subject.params) == 1 and are_bare:
        listed = [(each,) for each in listed]
    return [_arguments(subject, each) for each in listed]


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
        table = table_in(arg)
        if arity and arg not in known and not (table and table.takes(arity)):
            message = f"gives {show(arg, 80)} for the operator {param}"
            fix = f"give, in quotes, the name of a definition with {arity} parameter(s)"
            raise _bad_cases(subject, message, fix)
    return case


def _why_undefined(subject: Subject, case: Case, evaluator: Evaluator) -> str:
    state, args = subject.inputs_for_tlc(case.args)
    if evaluator.model.levels.of_binding(subject.definition) != CONSTANT and not state:
        return "it reads variables, so the config needs INIT and NEXT, and its function `state`"
    if case.args:
        try:
            evaluator.value(subject.application(evaluator.staging.prefix), args, state)
        except TlcError as error:
            if not error.is_about_spec:
                raise
            return f"{error.location}: {error.detail}"
    return "TLC cannot evaluate it, or its value is not finite"


def _bad_cases(subject: Subject, message: str, fix: str, detail: str = "") -> TlaconformError:
    cases = subject.cases or subject.definition
    where = cases.module.locate(cases.unit)
    return TlaconformError(f"{cases.name} {message}", location=where, detail=detail, fix=fix)
