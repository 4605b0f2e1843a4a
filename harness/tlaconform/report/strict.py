"""What `--strict` makes of a run that agrees without having checked all that was asked for."""

from __future__ import annotations

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.report import wording
from tlaconform.report.text import counted

_WAY_OUT = "or accept such a run by turning strict off"


def enforce_strict(result: SuiteResult, only: str | None = None) -> None:
    """If the suite is strict, add an error for each reason why its agreement is not enough.

    A run of one part need only have checked that part: a shard, or what `only` names.
    """
    if not result.suite.strict or result.verdict != "agree" or result.suite.logs:
        return
    unchecked = [row for row in result.coverage if row.checked < row.total or row.is_never_taken]
    if only:  # the rows still count the others, and the rest of one that `NAME@DIGEST` narrows
        unchecked = [row for row in unchecked if row.name == only]
    is_whole_part = result.part and result.extent == "complete" and not unchecked
    is_whole_part = is_whole_part and not result.is_uncertain
    if result.suite.budget:
        is_whole_part = is_whole_part and not _untried_refusals(result)
    if result.schedules:
        message = "the run is strict, and it is not exhaustive: its schedules are a sample"
        result.errors.append(TlaconformError(message, fix=f"leave out `concurrent`; {_WAY_OUT}"))
    elif not (result.exhaustive or is_whole_part):
        result.errors.append(_not_exhaustive(result, unchecked))


def _not_exhaustive(result: SuiteResult, unchecked: list[Coverage]) -> TlaconformError:
    gaps = [f"{row.name}: {', '.join(wording.row_gaps(row))}" for row in unchecked]
    gaps += wording.uncertainties(result)
    if result.extent == "complete" and not unchecked and result.is_uncertain:
        why = "what the driver does not show may conceal a fault"
    elif result.extent == "complete" and not unchecked:
        why = f"{counted(_untried_refusals(result), 'refusal')} went unchecked"
    elif result.extent == "complete" and all(row.checked == row.total for row in unchecked):
        why = "the code never took some of its internal actions"
    elif result.extent == "complete":
        count = sum(row.total - row.checked for row in unchecked)
        why = f"{counted(count, wording.unit(result))} went unchecked"
    elif any(row.generated for row in result.coverage):
        why = "generated cases are a sample"
    elif result.suite.budget:
        why = "the code did not reach all of the model within the budget"
    else:
        why = f"the model is {result.extent}"
    return TlaconformError(
        f"the run is strict, and it is not exhaustive: {why}",
        detail="\n".join(gaps),
        fix=f"{_remedy(result)}; {_WAY_OUT}",
    )


def _untried_refusals(result: SuiteResult) -> int:
    return sum(max(0, row.refusals - row.refusals_checked) for row in result.coverage)


def _remedy(result: SuiteResult) -> str:
    if any(row.generated for row in result.coverage):
        return "check written cases alone"
    if result.suite.budget:
        return "give it a larger budget, or none"
    if result.extent != "complete":
        return "check or record the whole model, without simulate and max-states"
    if result.is_uncertain:
        return "have state() give the variables on which the spec's steps depend"
    if any(row.unexercised for row in result.coverage):
        return "have the driver's methods take the spec's choices as parameters"
    if any(row.is_never_taken for row in result.coverage):
        return "leave out of `internal` what the code does not take by itself"
    return "give each action or operator listed its Python code"
