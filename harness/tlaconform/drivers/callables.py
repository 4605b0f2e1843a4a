"""What the user's functions and methods take, and how their arguments are made."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Callable
from functools import partial
from inspect import Parameter
from typing import Any

from tlaconform.drivers import tracebacks
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.values.annotations import signature_of
from tlaconform.values.model import Value
from tlaconform.values.to_python import converter, parameter_types

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_raw_arguments: dict[str, str] = {}
"""For each parameter that has got a plain value, what the constructor of its type raised."""


def take_raw_arguments() -> list[tuple[str, str]]:
    """The parameters that have got plain values since the last call, each with the reason."""
    return [_raw_arguments.popitem() for _ in range(len(_raw_arguments))]


class Parameters:
    """The parameters of one function, with a converter for the arguments of each."""

    def __init__(self, function: Callable[..., Any], none: Value | None) -> None:
        try:
            found = list(signature_of(function).parameters.values())
        except (TypeError, ValueError):  # as for many built-in functions
            found = [Parameter("args", Parameter.VAR_POSITIONAL)]
        self.function = function
        self.positional = [each for each in found if each.kind in _BY_POSITION]
        self.types = parameter_types(function)
        self.plain = converter(None, none)
        """Converts a value as if there were no annotation."""
        self._rest = [each for each in found if each.kind is Parameter.VAR_POSITIONAL]
        self._keyword_only = [each for each in found if each.kind is Parameter.KEYWORD_ONLY]
        self._none = none
        self._converters: dict[tuple[str, bool], Callable[[Value], object]] = {}

    def at(self, index: int) -> Parameter | None:
        """The parameter that takes the argument in that position."""
        return next(iter(self.positional[index:] or self._rest), None)

    def beyond(self, count: int) -> list[Parameter]:
        """The parameters that are left after so many arguments by position."""
        return self.positional[count:] + self._keyword_only

    def converter(self, name: str, *, is_allowed: bool = True) -> Callable[[Value], object]:
        """Unless the spec allows the values, a constructor is right to reject them."""
        key = name, is_allowed
        if key not in self._converters:
            on_refusal = partial(self._note_raw_argument, name) if is_allowed else lambda _: None
            self._converters[key] = converter(self.types.get(name), self._none, on_refusal)
        return self._converters[key]

    def misfit(self, name: str, subject: str, fix: str) -> TlaconformError:
        """The error for a function whose parameters are not those of its action or operator."""
        own = ", ".join(each.name for each in self.beyond(0))
        where = file_of(inspect.unwrap(self.function))
        return TlaconformError(f"{name}({own}) does not fit {subject}", location=where, fix=fix)

    def _note_raw_argument(self, name: str, error: Exception) -> None:
        parameter = f"`{name}` of {getattr(self.function, '__name__', 'the driver')}()"
        reason = " ".join(tracebacks.describe(error).split())[:300]
        _raw_arguments[parameter] = min(reason, _raw_arguments.get(parameter, reason))


def is_required(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty


def stubs_in(code: object) -> tuple[str, ...]:
    """The functions of a module or a class that are stubs, in the order written."""
    owners = getattr(code, "__mro__", [code])
    names = dict.fromkeys(name for each in owners for name in getattr(each, "__dict__", ()))
    return tuple(name for name in names if is_stub(getattr(code, name, None)))


def is_stub(function: Any) -> bool:
    """Whether all that it does is to raise `NotImplementedError`."""
    if "NotImplementedError" not in getattr(getattr(function, "__code__", None), "co_names", ()):
        return False
    try:
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        body = definition.body[ast.get_docstring(definition) is not None :]
    except (OSError, SyntaxError, TypeError, AttributeError):
        return False
    return len(body) == 1 and isinstance(body[0], ast.Raise)
