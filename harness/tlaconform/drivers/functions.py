"""The Python functions that stand for operators: finding them, their types, and calling them."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from enum import EnumMeta
from functools import cached_property, partial
from types import EllipsisType, ModuleType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from tlaconform.drivers import tracebacks
from tlaconform.drivers.background import result_of
from tlaconform.drivers.callables import Parameters, is_required, is_stub
from tlaconform.drivers.context import CONSTANTS, constants_for
from tlaconform.drivers.literals import Literals, UsersCode, is_standard, literals_of
from tlaconform.drivers.naming import constant_name, function_names, function_spellings
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.traces.evaluation import STATE, Arguments, Operator
from tlaconform.values.builders import Misfit
from tlaconform.values.from_python import PythonReader
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import Fn, Opaque, Value
from tlaconform.values.names import python_name
from tlaconform.values.operator_tables import OperatorTable, table_in, table_type
from tlaconform.values.show import sorted_items
from tlaconform.values.to_python import builder_for, converter
from tlaconform.values.types import ValueType

NONE = Opaque("None")
"""Stands for Python's `None` in a signature, which is made before TLC has said what that means."""
_LIKENESS = 0.88
"""Two names are this much alike if they differ in about one letter of nine."""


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


class Rejection(Exception):
    """An argument is not of the annotated type, or that type's constructor refuses it."""

    def __init__(self, at: int, parameter: str, cause: Exception, *, is_users_case: bool) -> None:
        self.position, self.parameter = at, parameter
        self.is_users_case = is_users_case
        """The user has written the argument, or a domain that holds it."""
        self.is_misfit = isinstance(cause, Misfit)
        self.stranger = cause.stranger if isinstance(cause, Misfit) else None
        self.reason = "" if self.is_misfit else " ".join(tracebacks.describe(cause).split())[:300]
        """What the constructor raised."""
        self.location = None if self.is_misfit else tracebacks.origin(cause)


class Prepared(NamedTuple):
    """A call of a function, with its arguments made."""

    call: Callable[[], object]
    misfit: Rejection | None = None
    """A written argument does not fit its annotation, so the call has it as a plain value."""


class Functions:
    """The functions of a module or a class, for some operators."""

    def __init__(self, code: Any, operators: Iterable[str]) -> None:
        self.code = code
        self.usual_names = function_names(operators)
        self._owners: dict[str, set[str]] = {}
        """For a name, the operators that have it in the spec or as their usual one in Python."""
        for operator, usual in self.usual_names.items():
            self._owners.setdefault(operator, set()).add(operator)
            self._owners.setdefault(usual, set()).add(operator)
        self._names = dict.fromkeys(dir(code))
        is_module = isinstance(code, ModuleType)
        self._module: str = code.__name__ if is_module else getattr(code, "__module__", "")
        self._users = UsersCode(self._module.partition(".")[0])

    def find(self, name: str, has_params: bool) -> str | None:
        return next(iter(self.find_all(name, has_params)), None)

    def find_all(self, name: str, has_params: bool) -> list[str]:
        """Each spelling under which the code has something else for an operator.

        A type is often named as an operator is, so a class counts only if there is nothing else.
        """
        found = [each for each in self._spellings(name, has_params) if each in self._names]
        things = {each: inspect.getattr_static(self.code, each, None) for each in found}
        plain = (n for n, thing in things.items() if not _is_type(thing))
        usable = [n for n in plain if not has_params or callable(getattr(self.code, n))]
        kind = type if has_params else EnumMeta
        usable = usable or [n for n in found if isinstance(things[n], kind)][:1]
        first_names = {id(things[n]): n for n in reversed(usable)}
        return [n for n in usable if n in first_names.values()]

    def is_borrowed(self, function: str) -> bool:
        """Whether it is a function of Python's own library that the code has only imported."""
        thing = getattr(self.code, function)
        if not self._is_imported(function) or getattr(thing, "__name__", "") != function:
            return False  # an alias such as `size = len` is deliberate
        return is_standard(getattr(thing, "__module__", "")) and not is_standard(self._module)

    def near_miss(self, name: str, has_params: bool) -> str | None:
        """What the code has under a name that was probably meant for this operator.

        If the operator's name is defined too, only an imported function leaves room for doubt.
        """
        found = self.find(name, has_params)
        if found and (not isinstance(self.code, ModuleType) or not self._is_imported(found)):
            return None
        by_letters = {
            _letters(each): each
            for each, thing in self._unclaimed.items()
            if not has_params or inspect.isroutine(thing)
        }
        least = _LIKENESS if has_params and not found else 1
        close = difflib.get_close_matches(_letters(name), by_letters, cutoff=least)
        return next((by_letters[e] for e in close if not self._is_imported(by_letters[e])), None)

    @cached_property
    def _unclaimed(self) -> dict[str, object]:
        """What the code has under public names that are no operator's, apart from types."""
        taken = {each for name in self.usual_names for each in self._spellings(name, False)}
        names = (each for each in self._names if each not in taken and not each.startswith("_"))
        things = {each: inspect.getattr_static(self.code, each, None) for each in names}
        return {each: thing for each, thing in things.items() if not _is_type(thing)}

    def _spellings(self, name: str, has_params: bool) -> list[str]:
        """The names that an operator's function may have, without those of other operators."""
        usual = self.usual_names.get(name) or python_name(name)
        spellings = function_spellings(name, usual) + ([] if has_params else [constant_name(usual)])
        return [e for e in dict.fromkeys(spellings) if self._owners.get(e, set()) <= {name}]

    def _is_imported(self, name: str) -> bool:
        thing = inspect.getattr_static(self.code, name, None)
        is_function = isinstance(self.code, ModuleType) and inspect.isroutine(thing)
        return is_function and getattr(thing, "__module__", None) != self._module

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
        namesakes = self.find_all(operator.name, bool(operator.params))
        roots = (getattr(self.code, each) for each in namesakes)
        literals = literals_of(roots, self._users, self.code)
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
        self._builders: list[tuple[str, Callable[[Value], object]]] = []
        for slot, (_, arity) in zip(filter(None, slots), params, strict=True):
            hint = parameters.types.get(slot.name)
            as_operator = partial(self._as_operator, arity, hint)
            build = as_operator if arity else builder_for(hint, none).build
            self._builders.append((slot.name, build))

    def prepared(self, args: Arguments, *, is_generated: bool) -> Prepared:
        """The call for a case. Raises `Rejection` if there is none."""
        if self._is_value:
            is_enum = isinstance(self._function, EnumMeta)
            return Prepared(lambda: frozenset(self._function) if is_enum else self._function)
        given, misfit = [], None
        for at, ((name, build), arg) in enumerate(zip(self._builders, args, strict=False)):
            try:
                given.append(build(arg))
            except TlaconformError:
                raise
            except Exception as error:
                is_users_case = not is_generated or at in self._operator.with_domain
                misfit = Rejection(at, name, error, is_users_case=is_users_case)
                if is_generated or not misfit.is_misfit:
                    raise misfit from None
                given.append(self._parameters.plain(arg))
        named = {CONSTANTS: self._constants()} if self._takes_constants else {}
        if self._operator.reads_state and isinstance(state := args[-1], Fn):
            variables = {str(name): value for name, value in sorted_items(state)}
            named[STATE] = constants_for(self._parameters, variables, STATE)()
        return Prepared(partial(result_of, partial(self._function, *given, **named)), misfit)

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


def _letters(name: str) -> str:
    return python_name(name).replace("_", "")


def _is_type(thing: object) -> bool:
    """Whether it is a class, a module or a type alias, and so no value."""
    from_typing = type(thing).__module__ in ("typing", "typing_extensions", "types")
    return isinstance(thing, type | ModuleType) or from_typing
