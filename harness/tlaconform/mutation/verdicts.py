"""What a mutant's results mean: whether a suite catches it, and otherwise why not."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.context import none_value
from tlaconform.errors import StepTimeoutError
from tlaconform.mutation.baseline import Baseline, described
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.pool import Stop
from tlaconform.mutation.results import Outcome
from tlaconform.statespace.calls import call_text
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.model import Value

Arguments = tuple[Value, ...]

Changed = Mapping[str, Sequence[Case]]
"""By operator, cases with a mutant's results. Those that are not listed are as in the spec."""


def caught_by_code(result: SuiteResult) -> Outcome | None:
    if not result.mismatches:
        return None
    return Outcome("caught", described(result.mismatches[0]), result.name, "code")


def code_failed(result: SuiteResult) -> Outcome | None:
    """The comparison broke off, which is no disagreement."""
    if not result.errors:
        return None
    error = result.errors[0]
    timed_out = isinstance(error, StepTimeoutError)
    return Outcome("timeout" if timed_out else "invalid", error.message, result.name)


class OperatorJudge:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._evaluation = cast("Evaluation", baseline.behaviour)
        self._results = {each.name: dict(each.cases) for each in self._evaluation.operators}

    @cached_property
    def _blank(self) -> list[Operator]:
        """The operators without their cases, but for those that say what `None` stands for."""
        name = self._baseline.suite.none
        operators = [
            replace(op, cases=op.cases if op.name == name and not op.params else (), error="")
            for op in self._evaluation.operators
        ]
        if (none := none_value(name, self._evaluation)) is not None:
            operators.append(
                Operator("None stands for", (("x", 0),), "", 0, (Case((none,), None),))
            )
        return operators

    def disagreement(self, changed: Changed) -> Outcome | None:
        """Ask the code about the results that differ. It has agreed with all the others."""
        result = self._check(changed)
        return caught_by_code(result) if result else None

    def without_disagreement(self, changed: Changed) -> Outcome:
        """`changed` has every operator that the mutant affects, and the cases have not moved."""
        results = {name: self._results[name] | dict(cases) for name, cases in changed.items()}
        return self._explained(results, self._check(changed))

    def whole(self, candidate: Candidate, evaluation: Evaluation, stop: Stop) -> Outcome:
        """Judge by everything that TLC made of the mutant, as `check` would."""
        result = self._baseline.check(evaluation, stop)
        affected = self._baseline.affected(candidate.target.place)
        results = {op.name: dict(op.cases) for op in evaluation.operators if op.name in affected}
        return caught_by_code(result) or self._explained(results, result)

    def _explained(
        self, results: dict[str, dict[Arguments, Value | None]], result: SuiteResult | None
    ) -> Outcome:
        suite = self._baseline.suite.name
        if all(value is None for cases in results.values() for value in cases.values()):
            return Outcome("invalid", f"no case of {_listed(results)} can be evaluated", suite)
        for name, cases in results.items():
            for args, value in cases.items():
                if value is None and self._results[name].get(args) is not None:
                    reason = f"{call_text(name, args, 40)} turns undefined"
                    return Outcome("caught", reason, suite, "undefined")
        if result and (failed := code_failed(result)):
            return failed
        other = [name for name, cases in results.items() if cases != self._results[name]]
        if not other:
            return Outcome("survived", f"no case of {_listed(results)} gives another result")
        if any(self._differs(name, results[name]) for name in other):
            return Outcome("survived", f"it changes only what is not compared of {_listed(other)}")
        reason = f"it changes only which cases of {_listed(other)} exist or are defined"
        return Outcome("survived", f"{reason}, and the code agrees on those")

    def _differs(self, name: str, cases: dict[Arguments, Value | None]) -> bool:
        return any(self._results[name].get(args) not in (None, new) for args, new in cases.items())

    def _check(self, changed: Changed) -> SuiteResult | None:
        asked = {
            name: tuple(c for c in cases if c.result not in (None, self._results[name].get(c.args)))
            for name, cases in changed.items()
        }
        if not any(asked.values()):
            return None
        operators = [replace(op, cases=asked.get(op.name) or op.cases) for op in self._blank]
        evaluation = replace(self._evaluation, operators=operators)
        before = (self._results[n].get(case.args) for n, cases in asked.items() for case in cases)
        if any(result is None for result in before):
            return self._baseline.check(evaluation)
        return self._baseline.check_known_calls(evaluation)


def _listed(names: Iterable[str]) -> str:
    first, *others = names
    more = f" or {len(others) - 1} more" if len(others) > 2 else ""
    return f"{first}, {others[0]}{more}" if more else " or ".join([first, *others])
