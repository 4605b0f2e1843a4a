"""What a mutant's results mean: whether a suite catches it, and otherwise why not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.context import none_value
from tlaconform.errors import StepTimeoutError
from tlaconform.mutation.baseline import Baseline, described
from tlaconform.mutation.mutants import Mutation
from tlaconform.mutation.results import Judgement
from tlaconform.mutation.threads import Cancellation
from tlaconform.statespace.calls import call_text
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.model import Value

Arguments = tuple[Value, ...]
Changed = Mapping[str, Sequence[Case]]
"""By operator, cases with a mutant's results. Those that are not listed are as in the spec."""


def caught_by_code(result: SuiteResult) -> Judgement | None:
    if not result.mismatches:
        return None
    return Judgement("caught", described(result.mismatches[0]), result.name, "code")


def code_failed(result: SuiteResult) -> Judgement | None:
    """The comparison broke off, which is no disagreement."""
    if not result.errors:
        return None
    error = result.errors[0]
    timed_out = isinstance(error, StepTimeoutError)
    return Judgement("timeout" if timed_out else "invalid", error.message, result.name)


class OperatorJudge:
    """Judges a mutant of operators by its results, and asks the code about those that differ."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._evaluation = cast("Evaluation", baseline.behaviour)
        self._results = {name: dict(cases) for name, cases in baseline.cases.items()}

    @cached_property
    def _emptied(self) -> list[Operator]:
        """The operators without their cases, but for those that say what `None` stands for."""
        name = self._baseline.suite.none
        operators = [
            replace(op, cases=op.cases if op.name == name and not op.params else (), error="")
            for op in self._evaluation.operators
        ]
        if (none := none_value(name, self._evaluation)) is not None:
            case = Case((none,), None)
            operators.append(Operator("None stands for", (("x", 0),), "", 0, (case,)))
        return operators

    def disagreement(self, changed: Changed) -> Judgement | None:
        """Ask the code about the results that differ. It has agreed with all the others."""
        result = self._check(changed)
        return caught_by_code(result) if result else None

    def without_disagreement(self, changed: Changed) -> Judgement:
        """`changed` has every operator that the mutant affects, and the cases have not moved."""
        results = {name: self._results[name] | dict(cases) for name, cases in changed.items()}
        return self._explained(results, self._check(changed))

    def judge_evaluation(
        self, mutation: Mutation, evaluation: Evaluation, cancellation: Cancellation
    ) -> Judgement:
        """Judge by everything that TLC made of the mutant, as `check` would."""
        result = self._baseline.check(evaluation, cancellation)
        affected = self._baseline.affected(mutation.target.key)
        results = {op.name: dict(op.cases) for op in evaluation.operators if op.name in affected}
        return caught_by_code(result) or self._explained(results, result)

    def _explained(
        self, results: dict[str, dict[Arguments, Value | None]], result: SuiteResult | None
    ) -> Judgement:
        suite = self._baseline.suite.name
        if all(value is None for cases in results.values() for value in cases.values()):
            return Judgement("invalid", f"no case of {_listed(results)} can be evaluated", suite)
        for name, cases in results.items():
            for args, value in cases.items():
                if value is None and self._results[name].get(args) is not None:
                    reason = f"{call_text(name, args, 40)} turns undefined"
                    return Judgement("caught", reason, suite, "undefined")
        if result and (failed := code_failed(result)):
            return failed
        other = [name for name, cases in results.items() if cases != self._results[name]]
        if not other:
            return Judgement("survived", f"no case of {_listed(results)} gives another result")
        names = _listed(other)
        if any(self._differs(name, results[name]) for name in other):
            what = f"what is not compared of {names}"
        else:
            what = f"which cases of {names} exist or are defined, and the code agrees on those"
        return Judgement("survived", f"it changes only {what}")

    def _differs(self, name: str, cases: dict[Arguments, Value | None]) -> bool:
        return any(self._results[name].get(args) not in (None, new) for args, new in cases.items())

    def _check(self, changed: Changed) -> SuiteResult | None:
        """Compare the code with the results that are defined and not the spec's, if any are."""
        asked: dict[str, list[Case]] = defaultdict(list)
        has_new_call = False
        for name, cases in changed.items():
            for case in cases:
                in_spec = self._results[name].get(case.args)
                if case.result not in (None, in_spec):
                    asked[name].append(case)
                    has_new_call |= in_spec is None
        if not asked:
            return None
        operators = [replace(op, cases=(*asked[op.name],) or op.cases) for op in self._emptied]
        evaluation = replace(self._evaluation, operators=operators)
        if has_new_call:
            return self._baseline.check(evaluation, Cancellation())
        return self._baseline.check_known_calls(evaluation)


def _listed(names: Iterable[str]) -> str:
    first, *others = names
    more = f" or {len(others) - 1} more" if len(others) > 2 else ""
    return f"{first}, {others[0]}{more}" if more else " or ".join([first, *others])
