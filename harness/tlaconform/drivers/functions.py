"""The Python functions that stand for operators: finding them, their types, and calling them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from enum import EnumMeta
from functools import partial
from types import EllipsisType, ModuleType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import settled
from tlaconform.drivers.callables import Parameters, is_required, is_stub
from tlaconform.drivers.context import CONSTANTS, constants_for
from tlaconform.drivers.literals import Literals, UsersCode, literals_of
from tlaconform.drivers.naming import constant_name, function_names, function_spellings
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.traces.evaluation import STATE, Arguments, Operator
from tlaconform.values.builders import Misfit
from tlaconform.values.from_python import NoMeaning, PythonReader
from tlaconform.values.model import Fn, Opaque, Value
from tlaconform.values.names import python_name
from tlaconform.values.operator_tables import OperatorTable, table_in, table_type
from tlaconform.values.show import sorted_items
from tlaconform.values.to_python import builder_for, converter
from tlaconform.values.types import ValueType

NONE = Opaque("None")
"""Stands for Python's `None` in a signature, which is made before TLC has said what that means."""


class Signature(NamedTuple):
    """What a function's annotations say of its arguments, and the constants in its code."""

    params: tuple[ValueType, ...]
    takes_state: bool
    is_stub: bool
    literals: Literals


class Signatures(NamedTuple):
    """All that generating cases must know of the code."""

    functions: Mapping[str, Signature]
    """By operator, for those that have a function."""
    none: str | None
    """The suite's key of that name."""


class OutsideAnnotations(Exception):
    """A generated argument is not of the annotated type, or that type's constructor refuses it.

    Its text is what the constructor raised, if anything.
    """


class Functions:
    """The functions of a module or a class, for some operators."""

    def __init__(self, code: Any, operators: Iterable[str]) -> None:
        self.code = code
        self.usual_names = function_names(operators)
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__
        self._users = UsersCode(module.partition(".")[0])

    def find(self, name: str, has_params: bool) -> str | None:
        """A type is often named as an operator is, so a class comes last or not at all."""
        usual = self.usual_names.get(name) or python_name(name)
        spellings = function_spellings(name, usual)
        spellings += [] if has_params else [constant_name(usual)]
        taken = self.usual_names.keys() - {name}
        found = [each for each in spellings if each not in taken and each in dir(self.code)]
        things = {each: inspect.getattr_static(self.code, each, None) for each in found}
        plain = (n for n, thing in things.items() if not _is_type(thing))
        usable = (n for n in plain if not has_params or callable(getattr(self.code, n)))
        kind = type if has_params else EnumMeta
        return next(usable, None) or next((n for n in found if isinstance(things[n], kind)), None)

    def signature(self, operator: Operator) -> Signature | None:
        """For a class, it is that of a method without its `self`."""
        name = self.find(operator.name, bool(operator.params))
        if name is None or not callable(function := getattr(self.code, name)):
            return None
        as_defined = inspect.getattr_static(self.code, name, None)
        if isinstance(self.code, type) and inspect.isfunction(as_defined):
            function = function.__get__(self.code)
        parameters, types = Parameters(function, NONE), []
        for at, (_, arity) in enumerate(operator.params):
            hint = parameters.types.get(slot.name) if (slot := parameters.at(at)) else None
            hints = _operator_hints(hint, arity) if arity else [hint]
            *taken, last = (builder_for(each, NONE).takes for each in hints)
            types.append(table_type(taken, last) if arity else last)
        takes_state = any(each.name == STATE for each in parameters.beyond(len(types)))
        literals = literals_of([function], self._users)
        return Signature(tuple(types), takes_state, is_stub(function), literals)


def instance_of(cls: type, constants: Mapping[str, Value], none: Value | None) -> object:
    """An object of a class whose methods are the operators."""
    parameters = Parameters(cls, none)
    names = {each.name for each in parameters.beyond(0)} & {CONSTANTS}
    try:
        return cls(**{name: constants_for(parameters, constants)() for name in names})
    except Exception as error:
        raise TlaconformError(
            f"cannot make a {cls.__name__}: {tracebacks.describe(error)}",
            location=tracebacks.origin(error) or file_of(cls),
            fix="for operators, name a module, or a class that takes at most `constants`",
        ) from None


class Caller:
    """Calls one operator's function. Making one raises if the two do not fit."""

    def __init__(
        self,
        functions: Functions,
        name: str,
        operator: Operator,
        constants: Mapping[str, Value],
        none: Value | None,
    ) -> None:
        self._functions, self._operator, self._none = functions, operator, none
        self._function = function = getattr(functions.code, name)
        self._is_value = not callable(function) or (
            not operator.params and isinstance(function, EnumMeta)
        )
        if self._is_value:
            return
        self._parameters = parameters = Parameters(function, none)
        params = operator.params[: len(operator.params) - operator.reads_state]
        others = {each.name: each for each in parameters.beyond(len(params))}
        self._takes_constants = bool(others.pop(CONSTANTS, None))
        lacks_state = operator.reads_state and not others.pop(STATE, None)
        slots = [parameters.at(index) for index in range(len(params))]
        if None in slots or lacks_state or any(map(is_required, others.values())):
            own = ", ".join(param for param, _ in params)
            fix = f"give it {len(params)} parameter(s), in that order"
            fix += f", and then `{STATE}`" * operator.reads_state
            raise parameters.misfit(name, f"{operator.name}({own})", fix)
        self._constants = constants_for(parameters, constants)
        self._converters: list[Callable[[Value], object]] = []
        self._strict_converters: list[Callable[[Value], object]] = []
        for slot, (_, arity) in zip(filter(None, slots), params, strict=True):
            hint = parameters.types.get(slot.name)
            as_operator = partial(self._as_operator, arity, hint)
            self._converters.append(as_operator if arity else parameters.converter(slot.name))
            self._strict_converters.append(as_operator if arity else builder_for(hint, none).build)

    def prepared(self, args: Arguments, *, is_generated: bool) -> Callable[[], object]:
        """The call for a case. A written argument that fits no annotation is given plain."""
        if self._is_value:
            is_enum = isinstance(self._function, EnumMeta)
            return lambda: frozenset(self._function) if is_enum else self._function
        converters = self._strict_converters if is_generated else self._converters
        try:
            given = [convert(arg) for convert, arg in zip(converters, args, strict=False)]
        except TlaconformError:
            raise
        except Exception as error:
            reason = "" if isinstance(error, Misfit) else tracebacks.describe(error)
            raise OutsideAnnotations(" ".join(reason.split())[:300]) from None
        named = {CONSTANTS: self._constants()} if self._takes_constants else {}
        if self._operator.reads_state and isinstance(state := args[-1], Fn):
            variables = {str(name): value for name, value in sorted_items(state)}
            named[STATE] = constants_for(self._parameters, variables, STATE)()
        return lambda: settled(self._function(*given, **named))

    def _as_operator(self, arity: int, hint: object, value: Value) -> object:
        if table := table_in(value):
            return _looking_up(
                table, converter(_operator_hints(hint, arity)[-1], self._none), self._none
            )
        if (own := self._functions.find(str(value), True)) is None:
            raise TlaconformError(
                f"the cases of {self._operator.name} pass it {value}, which has no function",
                location=file_of(self._functions.code),
                fix=f"define {python_name(str(value))} beside the operators",
            )
        return getattr(self._functions.code, own)


def _looking_up(
    table: OperatorTable, convert: Callable[[Value], object], none: Value | None
) -> Callable[..., object]:
    """The Python side of an operator that is given as a table."""

    def fits(row: Arguments, args: tuple[object, ...]) -> bool:
        try:
            return PythonReader([row[:-1]], none).matches(args, row[:-1])
        except NoMeaning:
            return False

    def operator(*args: object) -> object:
        return convert(next((row[-1] for row in table.rows if fits(row, args)), table.otherwise))

    return operator


def _operator_hints(hint: Any, arity: int) -> list[object]:
    """The annotations of the arguments of a `Callable`, and then that of its result."""
    if get_origin(hint) is Annotated:
        inner, *metadata = get_args(hint)
        return [e and Annotated[e, *metadata] for e in _operator_hints(inner, arity)]
    match get_args(hint):
        case (list(taken), result) if len(taken) == arity:
            return [*taken, result]
        case (list() | EllipsisType(), result):
            return [*[None] * arity, result]
    return [None] * (arity + 1)


def _is_type(thing: object) -> bool:
    """Whether it is a class, a module or a type alias, and so no value."""
    from_typing = type(thing).__module__ in ("typing", "typing_extensions", "types")
    return isinstance(thing, type | ModuleType) or from_typing
