"""Comparing Python functions with TLC's results for operators, one operator at a time."""

from __future__ import annotations

import inspect
import math
import re
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from tlaconform.checking import operator_doubts as doubts
from tlaconform.checking.large_cases import CostLimit, TooCostly, is_exhaustion
from tlaconform.checking.plan import Plan
from tlaconform.drivers import tracebacks
from tlaconform.drivers.callables import is_stub
from tlaconform.drivers.context import none_value
from tlaconform.drivers.functions import Caller, Functions, Rejection, instance_of
from tlaconform.drivers.heartbeat import IMPORTING
from tlaconform.drivers.target import file_of
from tlaconform.driving.findings import incomparable
from tlaconform.driving.part import Part, selector
from tlaconform.driving.work import Channel, Finding
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import RESULT, Mismatch
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.traces.evaluation import Arguments, Case, Evaluation, Operator
from tlaconform.values.compare import differences
from tlaconform.values.from_python import NoMeaning, PythonReader
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.model import FALSE, ModelValue, Value, leaves
from tlaconform.values.show import size

_Comparer = Callable[[Case, bool], "Mismatch | TlaconformError | None"]
"""Compares the code on a case, which is generated or not."""


def case_offsets(evaluation: Evaluation) -> list[int]:
    """The position of each operator's first case among the cases of all, and then their number."""
    return [*accumulate((len(each.cases) for each in evaluation.operators), initial=0)]


class OperatorJob:
    """The operators of one suite. Each is a batch, of which a process runs any."""

    def __init__(
        self,
        suite: Suite,
        target: Any,
        evaluation: Evaluation,
        files: Mapping[str, str],
        part: Part,
        channel: Channel,
    ) -> None:
        self._evaluation, self._files, self._part, self._channel = evaluation, files, part, channel
        self._none = none_value(suite.none, evaluation)
        self._code = target
        if isinstance(target, type):
            channel.heartbeat.beat(0, IMPORTING)
            self._code = instance_of(target, evaluation.constants, self._none)
        self._functions = Functions(self._code, (each.name for each in evaluation.operators))
        self._numbers = {each.name: number for number, each in enumerate(evaluation.operators)}
        self._offsets = case_offsets(evaluation)
        self._ignores = parse_ignores(suite.ignore)
        self._deadline = time.monotonic() + (suite.budget or math.inf)
        self.plan = plan = Plan()
        if unknown := sorted(self._ignores.keys() - self._numbers.keys()):
            fix = "start the path with the name of an operator, as in Summary.log"
            raise TlaconformError(f"cannot ignore {unknown[0]}: there is no such operator", fix=fix)
        index, count = part.shard
        if count > 1:
            plan.scope = bytes(key % count == index - 1 for key in _shard_keys(evaluation))
        self._generates = bool(suite.settings and suite.settings.generates)
        self._never = set(suite.never)
        for operator in evaluation.operators:
            self._plan(operator)
        stubs = (n for n in plan.functions.values() if is_stub(getattr(self._code, n)))
        plan.unimplemented = tuple(stubs)
        compared = (getattr(self._code, plan.functions[name]) for name in plan.batches)
        if plan.unimplemented and not str(part) and not any(map(inspect.isroutine, compared)):
            plan.errors[""] = TlaconformError(
                "no function was compared, and some are still unimplemented",
                location=file_of(self._code),
                fix="implement one, and give its operator cases",
            )

    def run(self, batch: int) -> None:
        number = self._numbers[self.plan.batches[batch]]
        try:
            self._run(number, self._evaluation.operators[number])
        except TlaconformError as error:
            self._channel.report(Finding(("error", number), (number, 0), (0, number), error))

    def first_mismatch(self, name: str, cases: Sequence[Case], like: Mismatch) -> Mismatch | None:
        """The first of some further generated cases that fails as another has. It logs nothing."""
        compare = self._comparer(self._evaluation.operators[self._numbers[name]], cases)
        for case in cases:
            self._channel.heartbeat.beat(0, IMPORTING)
            with suppress(Rejection, TooCostly):
                found = compare(case, True)
                if isinstance(found, Mismatch) and _way_of(found) == _way_of(like):
                    return found
        return None

    def _run(self, number: int, operator: Operator) -> None:
        channel, compare = self._channel, self._comparer(operator, operator.cases)
        best: dict[Hashable, tuple[int, ...]] = {}
        costs, refused = CostLimit(operator.large), False
        for at, case in self._cases(operator):
            if time.monotonic() > self._deadline:
                return
            position = self._offsets[number] + at
            channel.heartbeat.beat(number, at)
            try:
                with costs.timing(case.args):
                    example = compare(
                        case, bool(operator.generated) and case.args in operator.generated
                    )
            except Rejection as rejection:
                channel.log.outside_annotations.append((position, rejection.reason))
                refused |= not rejection.is_misfit
                continue
            except TooCostly:
                channel.log.passed_over.append(position)
                continue
            if example is None or getattr(example, "kind", "") == "result":
                channel.log.checked.append(position)
            if example is None:
                continue
            group: Hashable = "error", number
            if isinstance(example, Mismatch):
                channel.log.failed.append(position)
                group = number, *_way_of(example)
            rank = 0, number, size(case.args), at
            best[group] = min(rank, best.get(group, rank))
            channel.report(
                Finding(group, (number, at), rank, example if best[group] == rank else None)
            )

        if refused:
            self._require_meant_cases(operator)

    def _require_meant_cases(self, operator: Operator) -> None:
        """A constructor may refuse generated cases, but none that the spec singles out.

        Such a case reaches a part of the operator that no accepted case does. Or its argument is
        in one of the spec's sets, as an accepted argument is.
        """
        function = self.plan.functions[operator.name]
        caller, reached = self._caller(operator, function), 0
        accepted: list[Arguments] = []
        refused: list[tuple[Arguments, Rejection]] = []
        for args in (e.args for e in operator.cases if e.result is not None):
            try:
                caller.prepared(args, is_generated=args in operator.generated)
                reached |= operator.outcomes.get(args, 0)
                accepted.append(args)
            except Rejection as rejection:
                refused += [] if rejection.is_misfit else [(args, rejection)]
        sets = [value for value in self._named_values if type(value) is frozenset]
        for args, cause in sorted(refused, key=lambda pair: size(pair[0])):
            at = cause.position
            around = (whole for whole in sets if args[at] in whole)
            is_listed = any(other[at] in whole for whole in around for other in accepted)
            if is_listed or operator.outcomes.get(args, 0) & ~reached:
                raise doubts.rejected(operator, function, args, cause)

    def _plan(self, operator: Operator) -> None:
        if operator.name in self._never:
            return
        name = self._functions.find(operator.name, bool(operator.params))
        if name:
            self.plan.functions[operator.name] = name
        if (ignore := self._ignores.get(operator.name)) and ignore.whole:
            return
        if name and self._cases(operator):
            self.plan.batches.append(operator.name)
        if self._part.only in (None, operator.name) and (error := self._doubt(operator, name)):
            error.location = error.location or locate(operator.module, operator.line, self._files)
            self.plan.errors[operator.name] = error

    def _doubt(self, operator: Operator, function: str | None) -> TlaconformError | None:
        """What keeps a run from agreeing, whatever the operator's function gives."""
        functions, has_params = self._functions, bool(operator.params)
        is_written = has_params and len(operator.cases) > len(operator.generated)
        if operator.error and (function or (has_params and not operator.generated)):
            return doubts.undefined(operator)
        if function and operator.beyond_tlc:
            return doubts.beyond_tlc(operator)
        if not (operator.cases or self._generates) or (is_written and not function):
            return None
        if function and functions.is_borrowed(function):
            return doubts.borrowed(operator, function, functions.code)
        if near := functions.near_miss(operator.name, has_params):
            return doubts.misnamed(operator, near, functions)
        return None

    def _cases(self, operator: Operator) -> list[tuple[int, Case]]:
        scope, start = self.plan.scope, self._offsets[self._numbers[operator.name]]
        return [
            (at, case)
            for at, case in enumerate(operator.cases)
            if case.result is not None and (scope is None or scope[start + at])
            if self._part.selects(operator.name, partial(call_text, operator.name, case.args))
        ]

    def _comparer(self, operator: Operator, cases: Sequence[Case]) -> _Comparer:
        ignore, name = self._ignores.get(operator.name), self.plan.functions[operator.name]
        results = [case.result for case in cases if case.result is not None]
        reader = PythonReader(map(ignore.mask, results) if ignore else results, self._none, ignore)
        namesakes = self._functions.find_all(operator.name, bool(operator.params))
        callers = {name: self._caller(operator, name)}
        try:
            callers |= {other: self._caller(operator, other) for other in namesakes[1:]}
        except TlaconformError:
            raise doubts.two_functions(operator, namesakes, self._code) from None

        def outcome(
            function: str, case: Case, is_generated: bool
        ) -> Mismatch | TlaconformError | None:
            assert case.result is not None
            expected = ignore.mask(case.result) if ignore else case.result
            try:
                call, misfit = callers[function].prepared(case.args, is_generated=is_generated)
            except Rejection as rejection:
                if not rejection.is_users_case:
                    raise
                return doubts.rejected(operator, function, case.args, rejection)
            found = self._compare(operator, case, expected, call, reader)
            if found is None and misfit and not self._is_junk(case, misfit):
                return doubts.rejected(operator, function, case.args, misfit)
            return found

        def compare(case: Case, is_generated: bool) -> Mismatch | TlaconformError | None:
            found = outcome(name, case, is_generated)
            for other in namesakes[1:]:
                if (outcome(other, case, is_generated) is None) != (found is None):
                    return doubts.two_functions(operator, [name, other], self._code, case.args)
            if not isinstance(found, Mismatch):
                return found
            if operator.varies_with and found.kind == "result":
                return doubts.may_vary(operator, case.args, found.location)
            return replace(found, is_generated=is_generated)

        return compare

    def _is_junk(self, case: Case, misfit: Rejection) -> bool:
        """Whether a written case is meant to be outside the types, as the spec sees it too."""
        is_name = isinstance(misfit.stranger, str | ModelValue)
        return case.result is FALSE or (is_name and misfit.stranger not in self._known_names)

    @cached_property
    def _named_values(self) -> list[Value | None]:
        """Those of the spec's constants, and of its definitions without parameters."""
        plain = (each for each in self._evaluation.operators if not each.params)
        results = (case.result for each in plain for case in each.cases)
        return [*self._evaluation.constants.values(), *results]

    @cached_property
    def _known_names(self) -> set[Value | None]:
        return set(leaves(self._named_values, set()))

    def _caller(self, operator: Operator, function: str) -> Caller:
        return Caller(self._functions, function, operator, self._evaluation.constants, self._none)

    def _compare(
        self,
        operator: Operator,
        case: Case,
        expected: Value,
        call: Callable[[], object],
        reader: PythonReader,
    ) -> Mismatch | TlaconformError | None:
        try:
            actual = reader.read(call())
        except KeyboardInterrupt:
            raise
        except NoMeaning as error:
            message = f"in what it gives, at {RESULT}{error.path}: {error.message}"
            return self._error(operator, case, TlaconformError(message, fix=error.fix))
        except BaseException as error:
            if case.args in operator.large and is_exhaustion(error):
                raise TooCostly from None
            return replace(
                self._mismatch(operator, case, expected),
                kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
                exception=tracebacks.describe(error),
                traceback=tracebacks.cut(error),
            )
        if actual == expected:
            return None
        found = differences(expected, actual, RESULT)
        if obstacle := incomparable(found):
            return self._error(operator, case, obstacle)
        mismatch = self._mismatch(operator, case, expected)
        return replace(mismatch, differences=tuple(found), actual={RESULT: actual})

    def _mismatch(self, operator: Operator, case: Case, expected: Value) -> Mismatch:
        name = self.plan.functions[operator.name]
        return Mismatch(
            kind="result",
            action=operator.name,
            args=case.args,
            function=name,
            location=locate(operator.module, operator.line, self._files),
            allowed=({RESULT: expected},),
            trace=(Step(operator.name, case.args, name, state={RESULT: expected}),),
            selector=selector(operator.name, call_text(operator.name, case.args)),
        )

    def _error(self, operator: Operator, case: Case, error: TlaconformError) -> TlaconformError:
        name = self.plan.functions[operator.name]
        return TlaconformError(
            f"{name}: {error.message}",
            location=file_of(getattr(self._code, name)) or file_of(self._code),
            detail=f"for {call_text(operator.name, case.args, 200)}",
            fix=error.fix,
        )


def _shard_keys(evaluation: Evaluation) -> list[int]:
    """An operator's large cases stay in one shard, since each warns of the cost of the next."""
    cases = ((n, e, case) for n, e in enumerate(evaluation.operators) for case in e.cases)
    return [
        number if operator.large and case.args in operator.large else position
        for position, (number, operator, case) in enumerate(cases)
    ]


def _way_of(mismatch: Mismatch) -> tuple[str, str]:
    """What the mismatches of one operator that count as one have in common."""
    pattern = mismatch.differences[0].pattern if mismatch.differences else ""
    if mismatch.is_generated:  # a key of one letter is made up, and stands for any
        pattern = re.sub(r"\.[a-z]\b", "[*]", pattern)
    return mismatch.kind, pattern or mismatch.exception.partition(":")[0]
