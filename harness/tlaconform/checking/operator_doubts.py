"""The errors for an operator whose function a run can neither pass nor blame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tlaconform.drivers.functions import Functions, Rejection
from tlaconform.drivers.target import file_of
from tlaconform.errors import Location, TlaconformError
from tlaconform.statespace.calls import call_text
from tlaconform.traces.evaluation import Arguments, Operator


def undefined(operator: Operator) -> TlaconformError:
    """TLC can evaluate the operator on none of its cases."""
    return TlaconformError(
        f"{operator.name} has no defined case, so it cannot be compared",
        detail=operator.error,
        fix="give it arguments on which TLC can evaluate it, as cases or as `domains`",
    )


def beyond_tlc(operator: Operator) -> TlaconformError:
    """A written case is undefined only for a limit of TLC's."""
    return TlaconformError(
        f"a case of {operator.name} is beyond what TLC can work out, so it cannot be compared",
        detail=operator.beyond_tlc,
        fix="leave that case out, or make it smaller",
    )


def may_vary(operator: Operator, args: Arguments, location: Location | None) -> TlaconformError:
    """The code's result differs from TLC's, which is only one of several."""
    name = operator.name
    return TlaconformError(
        f"undecided: {name} depends on {operator.varies_with}, so the spec may allow other results"
        " than the one that TLC gave",
        location=location,
        detail=f"The code gives another for {call_text(name, args, 200)}.",
        fix="make the value that varies a parameter of the operator and of its function;"
        f' or leave the operator out with ignore = ["{name}"]',
    )


def rejected(
    operator: Operator, function: str, args: Arguments, rejection: Rejection
) -> TlaconformError:
    """The function cannot be given a case in the form that its annotations ask for."""
    call = call_text(operator.name, args, 200)
    parameter = f"`{rejection.parameter}` of {function}()"
    cause = f"making {parameter} raises {rejection.reason}"
    if rejection.is_misfit:
        cause = f"it does not fit the annotation of {parameter}"
    detail = ""
    remedy = "leave it out of the cases and the domains"
    if not rejection.is_users_case:
        detail = "The spec singles this case out, by a comparison or in one of its sets."
        remedy = f"say which values there are under `domains`, as in {_domain_key(operator)}=SET"
    return TlaconformError(
        f"the spec defines {call}, but {cause}",
        location=rejection.location,
        detail=detail,
        fix=f"correct the type if it should have this value; or {remedy};"
        " or add `| Any` to the annotation, to get such a value as it is",
    )


def two_functions(
    operator: Operator, names: Sequence[str], code: Any, args: Arguments | None = None
) -> TlaconformError:
    """Two spellings of the operator's name are defined, and do not behave alike."""
    call = "" if args is None else call_text(operator.name, args, 200)
    return TlaconformError(
        f"both {names[0]} and {names[1]} stand for {operator.name}, and they differ",
        location=file_of(getattr(code, names[1])) or file_of(code),
        detail=call and f"Only one of them agrees with the spec on {call}.",
        fix="rename or remove the one that is not meant",
    )


def borrowed(operator: Operator, function: str, code: Any) -> TlaconformError:
    """The name belongs to a function of Python's library, which is not the code to check."""
    library = getattr(code, function).__module__.removeprefix("_")
    return TlaconformError(
        f"{function} stands for {operator.name}, but it is only imported from Python's {library}",
        location=file_of(code),
        fix=f"import {library} as a module, and give that name to a function of your own",
    )


def misnamed(operator: Operator, near: str, functions: Functions) -> TlaconformError:
    """The code has something of nearly the right name, which is not compared."""
    name, code = operator.name, functions.code
    found = functions.find(name, bool(operator.params))
    otherwise = f"import {found} under another name" if found else f"or add --never {name}"
    return TlaconformError(
        f"{near} is not compared with {name}, since it is not called {functions.usual_names[name]}",
        location=file_of(getattr(code, near)) or file_of(code),
        fix=f"rename it; {otherwise}",
    )


def _domain_key(operator: Operator) -> str:
    return f"{operator.name}.{operator.params[0][0] if len(operator.params) == 1 else 'NAME'}"
