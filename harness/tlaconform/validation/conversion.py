"""The user's function that turns a line of their own log into one of ours."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from tlaconform.drivers import tracebacks
from tlaconform.drivers.target import load_target
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.values.to_json import tagged_json

Convert: TypeAlias = Callable[[Any], Any]
"""Turns the JSON of a line into that of our format, or into None."""


def load_converter(suite: Suite) -> Callable[[Path], Convert] | None:
    """What gives the conversion for each log; None if the suite has none."""
    if suite.convert is None:
        return None
    is_name = isinstance(suite.convert, str)
    function = load_target(str(suite.convert), suite.root) if is_name else suite.convert
    if not callable(function):
        fix = "name it as package.module:function or as path/to/file.py:function"
        raise TlaconformError(f"the converter {suite.convert} is no function", fix=fix)
    if _takes_path(function):
        return lambda path: partial(_converted, partial(function, path=path))
    return lambda path: partial(_converted, function)


def _takes_path(function: Callable[..., object]) -> bool:
    try:
        return "path" in [*inspect.signature(function).parameters][1:]
    except ValueError:  # it is built in
        return False


def _converted(function: Convert, data: object) -> Any:
    try:
        line = function(data)
    except (Exception, SystemExit) as error:
        origin = tracebacks.origin(error)
        raise TlaconformError(
            f"the converter fails on this line: {tracebacks.describe(error)}",
            detail=f"at {origin}" if origin else "",
            fix="correct it, or let it return None for such a line",
        ) from None
    if line is not None and not isinstance(line, dict):
        raise TlaconformError(
            f"the converter returns a {type(line).__name__} for this line",
            fix='let it return a dict such as {"action": "Put", "args": [1]}, or None',
        )
    return line and {str(key): _as_json(value, str(key)) for key, value in line.items()}


def _as_json(value: object, key: str) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if key == "args" and isinstance(value, tuple):
        value = [*value]
    return tagged_json(value, key, keeps_json=True)
