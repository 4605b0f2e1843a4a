"""How many cases of each operator a run has compared, and what those cases leave untried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from tlaconform.checking.marks import Marks
from tlaconform.checking.no_verdict import outside_annotations
from tlaconform.checking.operators import case_offsets, has_written_cases
from tlaconform.checking.plan import Plan
from tlaconform.checking.results import OperatorCoverage, SuiteResult
from tlaconform.driving.declared import Declared
from tlaconform.judging.gap import Gap, Reason
from tlaconform.statespace.calls import call_text, locate
from tlaconform.traces.evaluation import Evaluation, Operator, Undecided
from tlaconform.values.model import FALSE, TRUE

_PARTS_SHOWN = 12
_TEXT_WIDTH = 60


def cover_operators(
    result: SuiteResult, evaluation: Evaluation, plan: Plan | None, marks: Marks
) -> None:
    """Give the result its count of cases, its rows, and their gaps.

    There is no plan if the code was never bound, so nothing is known of its functions.
    """
    cases = (case for operator in evaluation.operators for case in operator.cases)
    left_out = len(marks.outside_annotations) + len(marks.passed_over)
    result.transitions = sum(case.result is not None for case in cases) - left_out
    gaps = []
    for operator, start in zip(evaluation.operators, case_offsets(evaluation), strict=False):
        row = _row(result, operator, start, plan or Plan(), marks)
        result.coverage.append(row)
        if reason := _why_not_compared(result, operator, bool(plan and not row.function)):
            gaps.append(Gap(reason, row.name, row.unreached))
        elif row.unreached:
            gaps.append(Gap(Reason.UNREACHED_CASES, row.name, row.unreached))
        gaps += _untried(row, result.files)
    result.add_gaps(gaps)


def _row(
    result: SuiteResult, operator: Operator, start: int, plan: Plan, marks: Marks
) -> OperatorCoverage:
    """`start` is the position of the operator's first case among the cases of all."""
    outside, function = marks.outside_annotations, plan.binding.functions.get(operator.name, "")
    cases = dict(enumerate(operator.cases, start))
    inside = [at for at in cases if plan.scope is None or plan.scope[at]]
    defined = [at for at in inside if cases[at].result is not None]
    fitting = [at for at in defined if at not in outside]
    due = [at for at in fitting if at not in marks.passed_over]
    if defined and not (fitting or operator.error or result.part):
        result.errors.append(outside_annotations(operator, function, result.files))
    if refused := [at for at in defined if outside.get(at)]:
        call = call_text(operator.name, cases[refused[0]].args, 120)
        result.notices.append(f"an annotated class refuses {call} with {outside[refused[0]]}")

    results = Counter(case.result for at, case in cases.items() if at not in outside)
    is_predicate = operator.params and set() < results.keys() - {None} <= {FALSE, TRUE}
    is_never = operator.name in Declared.among(plan.binding.declarations).never
    return OperatorCoverage(
        name=operator.name,
        location=locate(operator.module, operator.line, result.files),
        function=function,
        total=len(due),
        checked=sum(marks.checked[at] for at in due),
        failed=len(marks.failed.intersection(due)),
        unreached=sum(not (marks.checked[at] or at in marks.failed) for at in due),
        undefined=len(inside) - len(defined),
        generated=sum(cases[at].args in operator.generated for at in due),
        outside_annotations=len(defined) - len(fitting),
        too_costly=len(fitting) - len(due),
        results=(results[FALSE], results[TRUE]) if is_predicate else None,
        undecided=operator.undecided,
        is_required=has_written_cases(operator) and not is_never,
    )


def _why_not_compared(
    result: SuiteResult, operator: Operator, lacks_function: bool
) -> Reason | None:
    if operator.error:
        return Reason.NO_DEFINED_CASE
    # Cases are generated only for operators that have a function.
    generates = result.suite.settings and result.suite.settings.generates
    if lacks_function and (operator.cases or generates):
        return Reason.NO_FUNCTION
    return None if operator.cases or operator.is_left_out else Reason.NO_CASES


def _untried(row: OperatorCoverage, files: Mapping[str, str]) -> Iterator[Gap]:
    """The cases that were left out, and the parts of the operator that the others do not test."""
    counts = {
        Reason.UNDEFINED_CASES: row.undefined,
        Reason.OUTSIDE_ANNOTATIONS: row.outside_annotations,
        Reason.TOO_COSTLY: row.too_costly,
    }
    yield from (Gap(reason, row.name, count) for reason, count in counts.items() if count)
    if not row.checked:
        return
    if row.only_result is not None:
        yield Gap(Reason.ONLY_TRUE if row.only_result else Reason.ONLY_FALSE, row.name)
    if row.is_mostly_undefined:
        yield Gap(Reason.MOSTLY_UNDEFINED, row.name)
    parts = row.undecided or ()
    for part in parts[:_PARTS_SHOWN]:
        yield Gap(Reason.UNDECIDED_PART, row.name, 1, _undecided_text(part, files))
    if more := parts[_PARTS_SHOWN:]:
        lines = ", ".join(map(str, dict.fromkeys(part.line for part in more)))
        text = f"{len(more)} more conjuncts and branches, in the lines {lines}"
        yield Gap(Reason.UNDECIDED_PART, row.name, len(more), text)


def _undecided_text(part: Undecided, files: Mapping[str, str]) -> str:
    text = part.text if len(part.text) <= _TEXT_WIDTH else f"{part.text[: _TEXT_WIDTH - 3]}..."
    what = f"the {part.kind} {text}" if text else f"the {part.kind} at column {part.column}"
    verb = "takes" if part.kind == "branch" else "is decided by"
    return f"{locate(part.module, part.line, files)}: no case {verb} {what}"
