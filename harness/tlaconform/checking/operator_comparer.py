"""Calling an operator's function on one case, and comparing what it gives with TLC's result."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tlaconform.checking import operator_doubts as doubts
from tlaconform.checking.large_cases import TooCostly, is_exhaustion
from tlaconform.drivers import tracebacks
from tlaconform.drivers.functions import Caller, Functions, Rejection
from tlaconform.drivers.target import file_of
from tlaconform.driving.findings import incomparable
from tlaconform.driving.part import selector
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import RESULT, Mismatch
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.traces.evaluation import Arguments, Case, Evaluation, Operator
from tlaconform.values.compare import differences
from tlaconform.values.from_python import PythonReader
from tlaconform.values.ignore import Ignore
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import FALSE, ModelValue, Value, leaves
from tlaconform.values.show import size

Failure = Mismatch | TlaconformError
"""A case on which the code disagrees, or on which it can be neither passed nor blamed."""


@dataclass
class OperatorContext:
    """What the comparisons of all of a suite's operators share."""

    evaluation: Evaluation
    functions: Functions
    none: Value | None
    """The value that Python's `None` stands for."""
    ignores: Mapping[str, Ignore]
    """By operator, the parts of its result that are not compared."""
    files: Mapping[str, str]

    @cached_property
    def named_values(self) -> list[Value | None]:
        """The values of the spec's constants, and of its definitions without parameters."""
        plain = (operator for operator in self.evaluation.operators if not operator.params)
        results = (case.result for operator in plain for case in operator.cases)
        return [*self.evaluation.constants.values(), *results]

    @cached_property
    def known_names(self) -> set[Value | None]:
        """The strings and model values that occur in the `named_values`."""
        return set(leaves(self.named_values, set()))


class OperatorComparer:
    """Compares one operator's function on any of some cases."""

    def __init__(
        self, context: OperatorContext, operator: Operator, function: str, cases: Sequence[Case]
    ) -> None:
        self._context, self._operator, self._function = context, operator, function
        self._code = context.functions.code
        self._ignore = ignore = context.ignores.get(operator.name)
        results = [case.result for case in cases if case.result is not None]
        expected = map(ignore.mask, results) if ignore else results
        self._reader = PythonReader(expected, context.none, ignore)
        self._callers = {function: self._caller(function)}
        spellings = context.functions.find_all(operator.name, bool(operator.params))
        self._namesakes = spellings[1:]
        """Further functions for the operator, such as `IsEven` beside `is_even`."""
        try:
            self._callers |= {name: self._caller(name) for name in self._namesakes}
        except TlaconformError:
            raise doubts.two_functions(operator, spellings, self._code) from None

    def compare(self, case: Case, *, is_generated: bool) -> Failure | None:
        """Raises `Rejection` or `TooCostly` for a generated case that the function cannot take."""
        operator = self._operator
        failure = self._try_function(self._function, case, is_generated)
        for other in self._namesakes:
            if (self._try_function(other, case, is_generated) is None) != (failure is None):
                return doubts.two_functions(
                    operator, [self._function, other], self._code, case.args
                )
        if not isinstance(failure, Mismatch):
            return failure
        if operator.varies_with and failure.kind == "result":
            return doubts.may_vary(operator, case.args, failure.location)
        return replace(failure, is_generated=is_generated)

    def require_meant_cases(self) -> None:
        """A constructor may refuse generated cases, but none that the spec singles out.

        Such a case reaches a part of the operator that no accepted case does. Or its argument is
        in one of the spec's sets, as an accepted argument is.
        """
        operator, caller = self._operator, self._callers[self._function]
        reached = 0
        accepted: list[Arguments] = []
        refused: list[tuple[Arguments, Rejection]] = []
        for args in (case.args for case in operator.cases if case.result is not None):
            try:
                caller.prepared(args, is_generated=args in operator.generated)
                reached |= operator.outcomes.get(args, 0)
                accepted.append(args)
            except Rejection as rejection:
                if not rejection.is_misfit:
                    refused.append((args, rejection))
        sets = [value for value in self._context.named_values if type(value) is frozenset]
        for args, cause in sorted(refused, key=lambda pair: size(pair[0])):
            at = cause.position
            around = (whole for whole in sets if args[at] in whole)
            is_listed = any(other[at] in whole for whole in around for other in accepted)
            if is_listed or operator.outcomes.get(args, 0) & ~reached:
                raise doubts.rejected(operator, self._function, args, cause)

    def _caller(self, function: str) -> Caller:
        context = self._context
        constants = context.evaluation.constants
        return Caller(context.functions, function, self._operator, constants, context.none)

    def _try_function(self, function: str, case: Case, is_generated: bool) -> Failure | None:
        """Build the arguments as the function's annotations say, and call it."""
        try:
            call, misfit = self._callers[function].prepared(case.args, is_generated=is_generated)
        except Rejection as rejection:
            if not rejection.is_users_case:
                raise
            return doubts.rejected(self._operator, function, case.args, rejection)
        failure = self._judge(case, call)
        if failure is None and misfit and not self._is_meant_to_misfit(case, misfit):
            return doubts.rejected(self._operator, function, case.args, misfit)
        return failure

    def _is_meant_to_misfit(self, case: Case, misfit: Rejection) -> bool:
        """Whether a written case is outside the types on purpose, as the spec sees it too."""
        is_name = isinstance(misfit.stranger, str | ModelValue)
        is_unknown_name = is_name and misfit.stranger not in self._context.known_names
        return case.result is FALSE or is_unknown_name

    def _judge(self, case: Case, call: Callable[[], object]) -> Failure | None:
        assert case.result is not None
        expected = self._ignore.mask(case.result) if self._ignore else case.result
        try:
            actual = self._reader.read(call())
        except KeyboardInterrupt:
            raise
        except NoMeaning as error:
            message = f"in what it gives, at {RESULT}{error.path}: {error.message}"
            return self._error(case, message, error.fix)
        except BaseException as error:
            if case.args in self._operator.large and is_exhaustion(error):
                raise TooCostly from None
            return replace(
                self._mismatch(case, expected),
                kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
                exception=tracebacks.describe(error),
                traceback=tracebacks.cut(error),
            )
        if actual == expected:
            return None
        found = differences(expected, actual, RESULT)
        if obstacle := incomparable(found):
            return self._error(case, obstacle.message, obstacle.fix)
        mismatch = self._mismatch(case, expected)
        return replace(mismatch, differences=tuple(found), actual={RESULT: actual})

    def _mismatch(self, case: Case, expected: Value) -> Mismatch:
        operator = self._operator
        return Mismatch(
            kind="result",
            action=operator.name,
            args=case.args,
            function=self._function,
            location=locate(operator.module, operator.line, self._context.files),
            allowed=({RESULT: expected},),
            trace=(Step(operator.name, case.args, self._function, state={RESULT: expected}),),
            selector=selector(operator.name, call_text(operator.name, case.args)),
        )

    def _error(self, case: Case, message: str, fix: str) -> TlaconformError:
        return TlaconformError(
            f"{self._function}: {message}",
            location=file_of(getattr(self._code, self._function)) or file_of(self._code),
            detail=f"for {call_text(self._operator.name, case.args, 200)}",
            fix=fix,
        )
