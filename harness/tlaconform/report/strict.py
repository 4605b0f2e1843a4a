"""What `--strict` makes of a run that agrees without having checked all that was asked for."""

from __future__ import annotations

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.judging.gap import LARGER_BUDGET, Gap, GapKind, Reason, Shortfall
from tlaconform.report.gaps import filled_in, gap_lines, row_gaps

_NO_TRANSITION = Shortfall("it checked no transition", "check Next, and the constants")


def enforce_strict(result: SuiteResult, only: str | None = None) -> None:
    """If the suite is strict and its agreement is not exhaustive, add an error that says why.

    A run of one part need only have checked that part: a shard, or what `only` names.
    """
    if not result.suite.strict or result.verdict != "agree" or result.suite.logs:
        return
    gaps = [gap for gap in result.gaps if gap.shortfall]
    if result.part:
        gaps = [gap for gap in gaps if _is_in_part(gap, only)]
    if gaps or not (result.part or result.exhaustive):
        result.errors.append(_not_exhaustive(result, gaps))


def _is_in_part(gap: Gap, only: str | None) -> bool:
    if gap.reason in (Reason.OTHER_PARTS, Reason.NO_SCHEDULES):
        return False
    # The rows still count the other actions, and the rest of one that `NAME@DIGEST` narrows.
    return not (only and _is_of_row(gap)) or gap.subject == only


def _is_of_row(gap: Gap) -> bool:
    return bool(gap.reason.value.beside_name)


def _not_exhaustive(result: SuiteResult, gaps: list[Gap]) -> TlaconformError:
    """The first gap gives the message and the fix. The detail has all but those of the model."""
    shortfall = next((gap.shortfall for gap in gaps if gap.shortfall), _NO_TRANSITION)
    alike = [gap for gap in gaps if gap.shortfall and gap.shortfall.why == shortfall.why]
    why = shortfall.why
    if alike:
        why = filled_in(why, [gap for gap in alike if gap.noun == alike[0].noun])
    remedy = shortfall.remedy
    if result.suite.budget and gaps and gaps[0].kind is GapKind.PROGRESS:
        remedy = LARGER_BUDGET
    names = dict.fromkeys(gap.subject for gap in gaps if _is_of_row(gap))
    detail = [f"{name}: {', '.join(row_gaps(result.gaps, name))}" for name in names]
    detail += gap_lines(
        gap for gap in gaps if not _is_of_row(gap) and gap.kind is not GapKind.LIMIT
    )
    return TlaconformError(
        f"the run is strict, and it is not exhaustive: {why}",
        detail="\n".join(detail),
        fix=f"{remedy}; or accept such a run by turning strict off",
    )
