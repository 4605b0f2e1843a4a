"""The errors for a run that has found no mismatch, and yet cannot say that the code agrees."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.drivers.naming import method_name
from tlaconform.driving.declared import Declared
from tlaconform.driving.part import Part
from tlaconform.driving.work import UndecidedFailure
from tlaconform.errors import TlaconformError
from tlaconform.judging.internal import MOST_STATES
from tlaconform.statespace.calls import call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation, Operator
from tlaconform.values.names import python_name


def nothing_compared(result: SuiteResult) -> TlaconformError | None:
    """The error for a run that ended without calling the code for any step or case."""
    if result.binding.has_nodes:
        return _nodes_took_no_step(result)
    if result.schedules:
        return None
    if any(row.function and (row.checked or row.refusals_checked) for row in result.coverage):
        return None
    if result.part:
        why, fix = f"{result.part} holds no step or case", "use fewer shards"
        if "only " in result.part:
            names = ", ".join(row.name for row in result.coverage if row.function)
            fix = f"give --only one of {names}, or what a mismatch of this revision prints"
    elif isinstance(graph := result.behaviour, Graph) and graph.is_cut_off:
        why = "TLC did not find the first steps within the budget"
        fix = "raise --budget; or use smaller constants"
    elif isinstance(graph, Graph) and (error := next(_without_witness(result, graph), None)):
        return error
    elif isinstance(graph, Graph):
        why = "the model has no " + ("step for the code to take" if result.states else "state")
        fix = "check Init, Next, the constants and the constraints"
    elif result.transitions or (result.suite.settings and result.suite.settings.generates):
        why = f"{result.suite.impl} has no function for any operator with cases"
        fix = "name each function as its operator, or as its snake_case"
    else:
        why = "no operator has a case"
        fix = "define <Operator>Cases in the cases module; or use --cases auto"
    return TlaconformError(f"nothing was compared: {why}", fix=fix)


def _nodes_took_no_step(result: SuiteResult) -> TlaconformError | None:
    if result.changing_runs:
        return None
    return TlaconformError(
        "nothing was compared: in no run did the nodes change what state() or node_state() gives",
        fix="give them work in __init__, and have state() or node_state() give what they change",
    )


def outside_annotations(
    operator: Operator, function: str, files: Mapping[str, str]
) -> TlaconformError:
    """The error for an operator whose function could take none of the generated cases."""
    example = next(case.args for case in operator.cases if case.result is not None)
    return TlaconformError(
        f"no generated case of {operator.name} fits the annotations of {function}()",
        location=locate(operator.module, operator.line, files),
        detail=f"One of them is {call_text(operator.name, example, 200)}.",
        fix="give its parameters sets under `domains`; or write cases for it;"
        " record a trace with --impl",
    )


def rejected_argument(parameter: str, exception: str) -> TlaconformError:
    """The error for a class of the user's that cannot hold a value which the spec allows."""
    return TlaconformError(
        f"the annotated type of {parameter} rejects a value that the spec allows: {exception}",
        fix="correct the class; or add `| Any` to the annotation, to get such a value as it is",
    )


def never_compared(result: SuiteResult, part: Part) -> Iterator[TlaconformError]:
    """An error for each action or operator that the run left out, though nothing cut it short."""
    behaviour = result.behaviour
    is_cut_short = str(part) or (result.suite.budget and not result.has_time_left)
    if isinstance(behaviour, Evaluation):
        rows = (row for row in result.coverage if row.is_required and not row.function)
        asked = (row for row in rows if (part.only or row.name).partition("@")[0] == row.name)
        yield from (_without_function(result, row) for row in asked)
    elif result.binding.has_nodes:
        return
    elif behaviour and not (is_cut_short or behaviour.is_from_another_tool):
        yield from (_never_taken(result, row) for row in result.coverage if row.is_left_out)
    if isinstance(behaviour, Graph):
        yield from _without_witness(result, behaviour)


def _without_witness(result: SuiteResult, graph: Graph) -> Iterator[TlaconformError]:
    """An action with a set that TLC cannot list may only seem to be never enabled."""
    unlisted = {e.branch.action.name: e for e in graph.choices if e.quantifier in graph.unlisted}
    enabled = {graph.calls[call].action.name for call in graph.count_by_call()}
    never = Declared.among(result.binding.declarations).never
    for row in result.coverage:
        choice = unlisted.get(row.name)
        if choice and row.name not in enabled and never.keys().isdisjoint(choice.branch.names):
            yield TlaconformError(
                f"{row.name} was never compared: TLC cannot list the set in {choice.text},"
                " and no value that was tried enables it",
                location=choice.location,
                fix="in the config, replace the set by a finite one with values that enable it;"
                " or, if it takes many steps to get there, raise --budget;"
                f" or, if the code is not meant to take it, add {_never(result, row)}",
            )


def _without_function(result: SuiteResult, row: Coverage) -> TlaconformError:
    name = python_name(row.name)
    unbound = set(result.binding.functions_in_module) - {
        other.function for other in result.coverage
    }
    close = get_close_matches(name, sorted(unbound), n=1)
    return TlaconformError(
        f"{row.name} has written cases, and {result.suite.impl} has no function for it",
        location=row.location,
        fix=(f"rename {close[0]} to {name}" if close else f"add a function {name}")
        + f"; or, if the code is not meant to have one, add {_never(result, row)}",
    )


def _never_taken(result: SuiteResult, row: Coverage) -> TlaconformError:
    fix = f"if the code is not meant to take it, add {_never(result, row)}"
    if row.is_never_taken:
        why = "it is internal, and the code was never seen to take it"
        fix = f"if the code need not take it in this model, also add {_never(result, row)}"
    elif row.unexercised:
        why = "the code always chose another step"
    elif row.without_method:
        why, fix = "no method ran for it", f"add a method {method_name(row.name)}; or, {fix}"
    else:
        why = "the code never got to take it"
    if result.extent != "complete":
        fix += "; or let TLC follow the code further, with --budget SECONDS"
    return TlaconformError(f"{row.name} was never compared: {why}", location=row.location, fix=fix)


def _never(result: SuiteResult, row: Coverage) -> str:
    """The line that puts an action or an operator under `never`, and where it goes."""
    if isinstance(result.behaviour, Evaluation):
        line = f'never = ["{row.name}"] to the suite'
        return line if result.suite.project else f"the option `--never {row.name}`"
    condition = Declared.among(result.binding.declarations).internal.get(row.name)
    if row.is_never_taken and condition and condition.text:
        return f"never = {{{row.name!r}: {condition.text!r}}} to the driver"
    return f'never = {{"{row.name}"}} to the driver'


def undecided(result: SuiteResult, failure: UndecidedFailure) -> TlaconformError:
    """The error for a failure that may be a fault, with what would decide it."""
    action, unseen = failure.action, ", ".join([*result.binding.hidden, *result.suite.ignore])
    show = [f"have state() give {unseen}"] if unseen else []
    rejects = f'rejects = {{"{action}": ({failure.refusal},)}}'
    declare = f"if that is how it refuses {action}, add {rejects} to the driver"
    refuse = ["mend the code", declare] if failure.refusal else []
    match failure.cause:
        case "hidden" if unseen:
            doubt = f"a hidden variable may have disabled {action}"
            fixes = refuse or [
                f"have the code refuse a disabled {action}, and say how in `rejects`"
            ]
            fixes += show
        case "hidden" | "internal":
            doubt = f"only internal steps enable {action} there, and the code need not take them"
            fixes = refuse or [f"say with `rejects` or `blocks` how the code declines {action}"]
        case "unexplored":
            doubt = "the code may be in a state that TLC did not explore"
            fixes = [
                f"in place of a CONSTRAINT, give Next a guard outside {action}: bound /\\ {action}"
            ]
            if result.extent != "complete" and not result.suite.budget:
                fixes.insert(0, "let TLC follow the code, with --budget SECONDS")
            fixes += show
        case "recorded":
            doubt = "the trace lacks the steps that the code may take in place of the recorded ones"
            fixes = ["run `tlaconform check` on the spec itself"]
        case "unlisted":
            assert failure.choice is not None
            name = failure.choice.name
            doubt = (
                f"it may have chosen {failure.choice.text} among values that were not tried,"
                " since TLC cannot list that set"
            )
            fixes = [
                f"have the method take {name} as a parameter",
                f"have state() or `returns` give {name} itself",
                "make the set finite in the config",
            ]
        case "bound":
            doubt = (
                f"more than {result.suite.max_internal:,} internal steps in a row (max-internal),"
                f" or a search of over {MOST_STATES:,} states, might explain it"
            )
            fixes = [
                "raise the limit with --max-internal",
                "give the actions under `internal` conditions that leave fewer steps",
            ]
    what = f"raises {failure.exception}" if failure.exception else "fits no step of the spec"
    what = " ".join(what.split())[:300]
    known = result.behaviour.actions.get(action) if isinstance(result.behaviour, Graph) else None
    definition = locate(known.module, known.line, result.files) if known else None
    return TlaconformError(
        f"undecided: the code {what}, but {doubt}",
        location=failure.location or definition,
        detail=f"after {failure.trace}",
        fix="; or ".join(fixes),
    )
