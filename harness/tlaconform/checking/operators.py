"""Comparing Python functions with TLC's results for operators, one operator at a time."""

from __future__ import annotations

import inspect
import re
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from tlaconform.checking import operator_doubts as doubts
from tlaconform.checking.large_cases import CostLimit, TooCostly
from tlaconform.checking.operator_comparer import OperatorComparer, OperatorContext
from tlaconform.checking.plan import Plan
from tlaconform.drivers.callables import is_stub
from tlaconform.drivers.context import none_value
from tlaconform.drivers.functions import Functions, Rejection, instance_of
from tlaconform.drivers.heartbeat import IMPORTING
from tlaconform.drivers.target import file_of
from tlaconform.driving.part import Part
from tlaconform.driving.work import Channel, Finding
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import call_text, locate
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.show import size


def case_offsets(evaluation: Evaluation) -> list[int]:
    """The position of each operator's first case among the cases of all, and then their number."""
    return [*accumulate((len(operator.cases) for operator in evaluation.operators), initial=0)]


def has_written_cases(operator: Operator) -> bool:
    """Whether the user has written arguments for it, and so means it to have a function."""
    has_params = len(operator.params) > operator.reads_state
    return has_params and len(operator.cases) > len(operator.generated)


class OperatorJob:
    """The operators of one suite. Each is a batch, of which a process runs any.

    Making one finds the function of each operator, and fills in the plan.
    """

    def __init__(
        self,
        suite: Suite,
        code: Any,
        evaluation: Evaluation,
        files: Mapping[str, str],
        part: Part,
        channel: Channel,
    ) -> None:
        self._suite, self._part, self._channel = suite, part, channel
        self._operators = evaluation.operators
        self._numbers = {operator.name: number for number, operator in enumerate(self._operators)}
        self._offsets = case_offsets(evaluation)
        none = none_value(suite.none, evaluation)
        if isinstance(code, type):
            channel.heartbeat.beat(0, IMPORTING)
            code = instance_of(code, evaluation.constants, none)
        ignores = parse_ignores(suite.ignore)
        if unknown := sorted(ignores.keys() - self._numbers.keys()):
            fix = "start the path with the name of an operator, as in Summary.log"
            raise TlaconformError(f"cannot ignore {unknown[0]}: there is no such operator", fix=fix)
        functions = Functions(code, self._numbers)
        self._context = OperatorContext(evaluation, functions, none, ignores, files)

        self._due: dict[str, list[tuple[int, Case]]] = {}
        self.plan = Plan()
        index, count = part.shard
        if count > 1:
            self.plan.scope = bytes(key % count == index - 1 for key in _shard_keys(evaluation))
        for operator in self._operators:
            if operator.name not in suite.never:
                self._add_to_plan(operator)
        self._note_stubs(code)

    def _add_to_plan(self, operator: Operator) -> None:
        context, plan = self._context, self.plan
        function = context.functions.find(operator.name, bool(operator.params))
        if function:
            plan.binding.functions[operator.name] = function
        if (ignore := context.ignores.get(operator.name)) and ignore.whole:
            return
        if function and self._due_cases(operator):
            plan.batches.append(operator.name)
        if self._part.only in (None, operator.name) and (error := self._doubt(operator, function)):
            error.location = error.location or locate(operator.module, operator.line, context.files)
            plan.errors[operator.name] = error

    def _doubt(self, operator: Operator, function: str | None) -> TlaconformError | None:
        """What keeps a run from agreeing, whatever the operator's function gives."""
        functions, has_params = self._context.functions, bool(operator.params)
        if operator.error and (function or (has_params and not operator.generated)):
            return doubts.undefined(operator)
        if function and operator.beyond_tlc:
            return doubts.beyond_tlc(operator)
        if not (operator.cases or (self._suite.settings and self._suite.settings.generates)):
            return None
        if not function and has_written_cases(operator):
            return None  # `never_compared` has the error for that
        if not function and operator.reads_state and len(operator.params) == 1:
            return None  # only a trace that was recorded without the code has its cases
        if function and functions.is_borrowed(function):
            return doubts.borrowed(operator, function, functions.code)
        if near := functions.near_miss(operator.name, has_params):
            return doubts.misnamed(operator, near, functions)
        return None

    def _note_stubs(self, code: Any) -> None:
        """Code that is only stubs and constants must not agree for the sake of its constants."""
        plan, binding = self.plan, self.plan.binding
        names = binding.functions.values()
        binding.unimplemented = tuple(name for name in names if is_stub(getattr(code, name)))
        compared = (getattr(code, binding.functions[operator]) for operator in plan.batches)
        is_whole_suite = not str(self._part)
        if binding.unimplemented and is_whole_suite and not any(map(inspect.isroutine, compared)):
            plan.errors[""] = TlaconformError(
                "no function was compared, and some are still unimplemented",
                location=file_of(code),
                fix="implement one, and give its operator cases",
            )

    def _due_cases(self, operator: Operator) -> list[tuple[int, Case]]:
        """The defined cases that the shard and `--only` select, each after its index."""
        if operator.name in self._due:
            return self._due[operator.name]
        scope, start = self.plan.scope, self._offsets[self._numbers[operator.name]]
        due = self._due[operator.name] = [
            (at, case)
            for at, case in enumerate(operator.cases)
            if case.result is not None and (scope is None or scope[start + at])
            if self._part.selects(operator.name, partial(call_text, operator.name, case.args))
        ]
        return due

    def run(self, batch: int, deadline: float) -> None:
        """Compare one operator. An error ends its comparison, and not those of the others."""
        number = self._numbers[self.plan.batches[batch]]
        try:
            self._compare_cases(number, self._operators[number], deadline)
        except TlaconformError as error:
            self._channel.report(Finding(("error", number), (number, 0), (0, number), error))

    def _compare_cases(self, number: int, operator: Operator, deadline: float) -> None:
        channel, comparer = self._channel, self._comparer(operator, operator.cases)
        costs, has_refused = CostLimit(operator.large), False
        least_ranks: dict[Hashable, tuple[int, ...]] = {}
        for at, case in self._due_cases(operator):
            if time.monotonic() > deadline:
                return
            position = self._offsets[number] + at
            is_generated = bool(operator.generated) and case.args in operator.generated
            channel.heartbeat.beat(number, at)
            try:
                with costs.timing(case.args):
                    failure = comparer.compare(case, is_generated=is_generated)
            except Rejection as rejection:
                channel.log.outside_annotations.append((position, rejection.reason))
                has_refused |= not rejection.is_misfit
                continue
            except TooCostly:
                channel.log.passed_over.append(position)
                continue
            if failure is None:
                channel.log.checked.append(position)
                continue

            group: Hashable = "error", number
            if isinstance(failure, Mismatch):
                if failure.kind == "result":  # after an exception there was nothing to compare
                    channel.log.checked.append(position)
                channel.log.failed.append(position)
                group = number, *_way_of_failing(failure)
            rank = 0, number, size(case.args), at
            least_ranks[group] = min(rank, least_ranks.get(group, rank))
            example = failure if least_ranks[group] == rank else None
            channel.report(Finding(group, (number, at), rank, example))
        if has_refused:
            comparer.require_meant_cases()

    def first_mismatch(self, name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
        """The first of some further generated cases that fails as another has. It logs nothing."""
        comparer = self._comparer(self._operators[self._numbers[name]], cases)
        way = _way_of_failing(like)
        for case in cases:
            self._channel.heartbeat.beat(0, IMPORTING)
            with suppress(Rejection, TooCostly):
                failure = comparer.compare(case, is_generated=True)
                if isinstance(failure, Mismatch) and _way_of_failing(failure) == way:
                    return failure
        return None

    def _comparer(self, operator: Operator, cases: Sequence[Case]) -> OperatorComparer:
        function = self.plan.binding.functions[operator.name]
        return OperatorComparer(self._context, operator, function, cases)


def _shard_keys(evaluation: Evaluation) -> Iterator[int]:
    """For each case, the number that picks its shard.

    An operator's large cases stay in one shard, since each warns of the cost of the next.
    """
    offsets = case_offsets(evaluation)
    for number, operator in enumerate(evaluation.operators):
        for position, case in enumerate(operator.cases, offsets[number]):
            yield number if operator.large and case.args in operator.large else position


def _way_of_failing(mismatch: Mismatch) -> tuple[str, str]:
    """What the mismatches of one operator that count as one have in common."""
    pattern = mismatch.differences[0].pattern if mismatch.differences else ""
    if mismatch.is_generated:  # a key of one letter is made up, and stands for any
        pattern = re.sub(r"\.[a-z]\b", "[*]", pattern)
    return mismatch.kind, pattern or mismatch.exception.partition(":")[0]
