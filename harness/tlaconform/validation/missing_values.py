"""Telling a run that the spec forbids from one that needs a value which the search did not have.

A set that the config bounds may be too small for the run. And a set that TLC cannot list is only
known by the values that the run shows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tlaconform.actions.computing import is_computed_with
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.errors import TlaconformError
from tlaconform.judging.search import Furthest
from tlaconform.validation.diagnosis import Finding
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Position
from tlaconform.validation.search import LogSearch
from tlaconform.values.loose import likeliest
from tlaconform.values.show import show

_MOST_SHOWN = 12


def doubt_about_values(
    rules: LogRules,
    search: LogSearch,
    furthest: Furthest[Position, Line],
    findings: Sequence[Finding],
) -> TlaconformError | None:
    """Why a search that has found no explanation does not show the code to be wrong."""
    disabled = {each.mismatch.location for each in findings if each.mismatch.kind == "accepted"}
    blocked = [
        line for line in search.reducer.ready_lines(furthest.position) if line.location in disabled
    ]
    model, link = rules.machine.model, rules.space.link
    bounded = {each.number for each in rules.machine.quantifiers if each.bounds_of_model(model)}
    if bounded & link.missed:
        explained = {step.entry.call for step in furthest.end.order() if step.entry}
        for line in (line for call, line in search.tried.items() if call not in explained):
            lacking = () if line.is_refused else rules.lacking(furthest.end.state, line)
            for quantifier in (each for each in lacking if each.number in bounded):
                return _outgrown(rules, line, quantifier)
    for line in (*blocked, *search.tried.values()):
        for quantifier in rules.selections.left_open(line.call):
            if line in blocked or is_computed_with(quantifier, model):
                return _never_shown(line, quantifier)
    return None


def witness_notices(rules: LogRules) -> Iterator[str]:
    """Which values were tried for each set that cannot be listed, where no line gave one."""
    for quantifier, values in rules.witnesses_tried():
        listed = ", ".join(show(value, 40) for value in values[:_MOST_SHOWN]) or "none"
        more = f" and {len(values) - _MOST_SHOWN:,} more" if values[_MOST_SHOWN:] else ""
        yield f"for `{quantifier}`, only the values that the run shows were tried: {listed}{more}"


def _outgrown(rules: LogRules, line: Line, quantifier: Quantifier) -> TlaconformError:
    value, *_ = rules.selections.given(line.call)[quantifier] or ()
    names = " and ".join(quantifier.bounds_of_model(rules.machine.model))
    return TlaconformError(
        f"the run has outgrown the model: this line has {quantifier.name} ="
        f" {show(likeliest(value), 60)}, which the config leaves out",
        location=line.location,
        detail=f"{quantifier.location}: {quantifier}",
        fix=f"if the code may use that value, give {names} more in the config, or an infinite set"
        " such as Nat or STRING",
    )


def _never_shown(line: Line, quantifier: Quantifier) -> TlaconformError:
    return TlaconformError(
        f"undecided: this step may need a value of {quantifier.name} that the run never shows",
        location=line.location,
        detail=f"{quantifier.location}: TLC cannot list the set in {quantifier}",
        fix='give the line that value under "args" or "choices"; or give the model a finite set',
    )
