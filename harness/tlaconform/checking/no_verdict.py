"""The errors for a run that has found no mismatch, and yet cannot say that the code agrees."""

from __future__ import annotations

from collections.abc import Mapping

from tlaconform.checking.internal import MOST_STATES
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Operator


def nothing_compared(result: SuiteResult) -> TlaconformError | None:
    """The error for a run that ended without calling the code for any step or case."""
    if result.schedules:
        return None
    if any(each.function and (each.checked or each.refusals_checked) for each in result.coverage):
        return None
    if result.unjudged:
        why = "what the code does fits no state that TLC explored, and may fit one that it did not"
        fix = "explore more of the model, or have state() give more variables"
    elif result.doubtful:
        why = f"only what state() leaves out decides if {', '.join(result.doubtful)} may be called"
        fix = "have state() give more variables, or give the driver `rejects`"
    elif result.part:
        why, fix = f"{result.part} holds no step or case", "use fewer shards"
        if "only " in result.part:
            names = ", ".join(row.name for row in result.coverage if row.function)
            fix = f"give --only one of {names}, or what a mismatch of this revision prints"
    elif isinstance(result.behaviour, Graph):
        why = "the model has no " + ("step for the code to take" if result.states else "state")
        fix = "check Init, Next, the constants and the constraints"
    elif result.transitions or (result.suite.settings and result.suite.settings.generates):
        why = f"{result.suite.impl} has no function for any operator with cases"
        fix = "name each function as its operator, or as its snake_case"
    else:
        why, fix = (
            "no operator has a case",
            "define <Operator>Cases in the cases module; or use --cases auto",
        )
    return TlaconformError(f"nothing was compared: {why}", fix=fix)


def outside_annotations(
    operator: Operator, function: str, files: Mapping[str, str]
) -> TlaconformError:
    """The error for an operator whose function could take none of the generated cases."""
    example = next(each.args for each in operator.cases if each.result is not None)
    return TlaconformError(
        f"no generated case of {operator.name} fits the annotations of {function}()",
        location=locate(operator.module, operator.line, files),
        detail=f"One of them is {call_text(operator.name, example, 200)}.",
        fix="give its parameters sets under `domains`; or write cases for it;"
        " record a trace with --impl",
    )


def undecided(result: SuiteResult, actions: tuple[str, ...]) -> TlaconformError:
    """The error for calls that only more internal steps than were tried might explain."""
    return TlaconformError(
        f"undecided: what the code does in {', '.join(actions)} fits no behaviour that was tried,"
        " but more internal steps might explain it",
        detail=f"The search ends at {result.suite.max_internal:,} internal steps in a row"
        f" (max-internal), or at {MOST_STATES:,} states.",
        fix="raise the limit with --max-internal; or give the actions under `internal` conditions"
        " that leave fewer steps",
    )
