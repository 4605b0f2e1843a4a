"""Comparing Python functions with TLC's results for operators, one operator at a time."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from enum import EnumMeta
from functools import partial
from itertools import accumulate
from types import ModuleType
from typing import Any

from tlaconform.checking.findings import incomparable
from tlaconform.checking.mismatch import RESULT, Mismatch
from tlaconform.checking.work import Channel, Finding, Part, Plan, selector
from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import settled
from tlaconform.drivers.callables import Parameters, is_required, is_stub
from tlaconform.drivers.context import CONSTANTS, constants_for, none_value
from tlaconform.drivers.heartbeat import IMPORTING
from tlaconform.drivers.naming import constant_name, function_names, function_spellings
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.compare import differences
from tlaconform.values.from_python import NoMeaning, PythonReader
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.values.show import size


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
        self._code = self._instance(target) if isinstance(target, type) else target
        self._names = function_names(each.name for each in evaluation.operators)
        self._numbers = {each.name: number for number, each in enumerate(evaluation.operators)}
        self._offsets = case_offsets(evaluation)
        self._ignores = parse_ignores(suite.ignore)
        self._deadline = time.monotonic() + (suite.budget or math.inf)
        self.plan = plan = Plan()
        if unknown := sorted(self._ignores.keys() - self._names.keys()):
            fix = "start the path with the name of an operator, as in Summary.log"
            raise TlaconformError(f"cannot ignore {unknown[0]}: there is no such operator", fix=fix)
        index, count = part.shard
        if count > 1:
            plan.scope = bytes(at % count == index - 1 for at in range(self._offsets[-1]))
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
        operator, channel = self._evaluation.operators[number], self._channel
        ignore = self._ignores.get(operator.name)
        results = [case.result for case in operator.cases if case.result is not None]
        reader = PythonReader(map(ignore.mask, results) if ignore else results, self._none, ignore)
        try:
            call = self._caller(operator)
        except TlaconformError as error:
            return channel.report(Finding(("error", number), (number, 0), (0, number), error))
        best: dict[Hashable, tuple[int, ...]] = {}
        for at, case in self._cases(operator):
            if time.monotonic() > self._deadline:
                return None
            channel.heartbeat.beat(number, at)
            assert case.result is not None
            expected = ignore.mask(case.result) if ignore else case.result
            example = self._compare(operator, case, expected, partial(call, case), reader)
            position = self._offsets[number] + at
            if example is None or getattr(example, "kind", "") == "result":
                channel.log.checked.append(position)
            if example is None:
                continue
            group: Hashable = "error", number
            if isinstance(example, Mismatch):
                channel.log.failed.append(position)
                pattern = example.differences[0].pattern if example.differences else ""
                group = example.kind, number, pattern or example.exception.partition(":")[0]
            rank = 0, number, size(case.args), at
            best[group] = min(rank, best.get(group, rank))
            channel.report(
                Finding(group, (number, at), rank, example if best[group] == rank else None)
            )

    def _plan(self, operator: Operator) -> None:
        name = self._find(operator.name, bool(operator.params))
        if name:
            self.plan.functions[operator.name] = name
        if (ignore := self._ignores.get(operator.name)) and ignore.whole:
            return
        if name and self._cases(operator):
            self.plan.batches.append(operator.name)
        if (
            operator.error
            and (name or operator.params)
            and self._part.only in (None, operator.name)
        ):
            self.plan.errors[operator.name] = TlaconformError(
                f"{operator.name} has no defined case, so it cannot be compared",
                location=locate(operator.module, operator.line, self._files),
                detail=operator.error,
                fix="give it arguments on which TLC can evaluate it",
            )

    def _cases(self, operator: Operator) -> list[tuple[int, Case]]:
        scope, start = self.plan.scope, self._offsets[self._numbers[operator.name]]
        return [
            (at, case)
            for at, case in enumerate(operator.cases)
            if case.result is not None and (scope is None or scope[start + at])
            if self._part.selects(operator.name, partial(call_text, operator.name, case.args))
        ]

    def _instance(self, cls: type) -> object:
        """An object of a class whose methods are the operators."""
        parameters = Parameters(cls, self._none)
        names = {each.name for each in parameters.beyond(0)} & {CONSTANTS}
        self._channel.heartbeat.beat(0, IMPORTING)
        try:
            return cls(
                **{n: constants_for(parameters, self._evaluation.constants)() for n in names}
            )
        except Exception as error:
            raise TlaconformError(
                f"cannot make a {cls.__name__}: {tracebacks.describe(error)}",
                location=tracebacks.origin(error) or file_of(cls),
                fix="for operators, name a module, or a class that takes at most `constants`",
            ) from None

    def _find(self, name: str, has_params: bool) -> str | None:
        """A type is often named as an operator is, so a class comes last or not at all."""
        usual = self._names.get(name) or python_name(name)
        spellings = function_spellings(name, usual)
        spellings += [] if has_params else [constant_name(usual)]
        taken = self._names.keys() - {name}
        found = [each for each in spellings if each not in taken and each in dir(self._code)]
        things = {each: inspect.getattr_static(self._code, each, None) for each in found}
        plain = (n for n, thing in things.items() if not _is_type(thing))
        usable = (n for n in plain if not has_params or callable(getattr(self._code, n)))
        kind = type if has_params else EnumMeta
        return next(usable, None) or next((n for n in found if isinstance(things[n], kind)), None)

    def _caller(self, operator: Operator) -> Callable[[Case], object]:
        name = self.plan.functions[operator.name]
        function = getattr(self._code, name)
        if not operator.params and isinstance(function, EnumMeta):
            return lambda _: frozenset(function)
        if not callable(function):
            return lambda _: function
        parameters, count = Parameters(function, self._none), len(operator.params)
        others = {each.name: each for each in parameters.beyond(count)}
        extra = [CONSTANTS] if others.pop(CONSTANTS, None) else []
        slots = [parameters.at(index) for index in range(count)]
        if None in slots or any(map(is_required, others.values())):
            own = ", ".join(param for param, _ in operator.params)
            fix = f"give it {count} parameter(s), in that order"
            raise parameters.misfit(name, f"{operator.name}({own})", fix)
        constants = constants_for(parameters, self._evaluation.constants)
        converters = [
            self._operators(operator, at).__getitem__ if arity else parameters.converter(slot.name)
            for at, (slot, (_, arity)) in enumerate(zip(slots, operator.params, strict=True))
            if slot
        ]

        def call(case: Case) -> object:
            args = [convert(arg) for convert, arg in zip(converters, case.args, strict=True)]
            return settled(function(*args, **{each: constants() for each in extra}))

        return call

    def _operators(self, operator: Operator, position: int) -> dict[Value, object]:
        """The callables that the cases name for one parameter."""
        found: dict[Value, object] = {}
        for name in dict.fromkeys(case.args[position] for _, case in self._cases(operator)):
            if (own := self._find(str(name), True)) is None:
                raise TlaconformError(
                    f"the cases of {operator.name} pass it {name}, which has no function",
                    location=file_of(self._code),
                    fix=f"define {python_name(str(name))} beside the operators",
                )
            found[name] = getattr(self._code, own)
        return found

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


def _is_type(thing: object) -> bool:
    """Whether it is a class, a module or a type alias, and so no value."""
    from_typing = type(thing).__module__ in ("typing", "typing_extensions", "types")
    return isinstance(thing, type | ModuleType) or from_typing
