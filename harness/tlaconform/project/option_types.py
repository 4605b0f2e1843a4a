"""The types of the options' values, each with its limits and the words for them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from tlaconform.project.settings import AUTO


@dataclass(frozen=True)
class OptionType:
    """What an option's value may be, whether it comes from TOML, Python or the command line."""

    description: str
    """It completes the advice "make it ..."."""
    read: Callable[[Any], Any]
    """Gives the value in the form that the harness uses, or None if it is not of this type."""
    from_text: Callable[[str], Any] = str
    """Turns a word of the command line into what `read` takes, or raises `ValueError`."""
    by_action: bool = False
    """Its values have the form `NAME=TEXT`, and a mapping may stand for them."""


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value and "\0" not in value else None


def _path(value: object) -> Path | None:
    text = _text(os.fspath(value) if isinstance(value, os.PathLike) else value)
    return Path(text) if text else None


def _cases(value: object) -> Path | str | None:
    return AUTO if value == AUTO else _path(value)


def _function(value: object) -> object:
    return value if callable(value) else _text(value)


def _switch(value: object) -> bool | None:
    return bool(value) if value in (True, False) else None


def _shard(value: object) -> tuple[int, int] | None:
    if isinstance(value, tuple | list):
        value = "/".join(map(str, value))
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", _text(value) or "")
    if found and 1 <= int(found[1]) <= int(found[2]):
        return int(found[1]), int(found[2])
    return None


def _number(
    description: str, form: Callable[[Any], float], fits: Callable[[float], bool]
) -> OptionType:
    def read(value: Any) -> float | None:
        if isinstance(value, bool) or not isinstance(value, Integral if form is int else Real):
            return None
        try:
            number = form(value)
        except OverflowError:
            return None
        return number if fits(number) else None

    return OptionType(description, read, form)


def _with_expression(value: object) -> str | None:
    action, _, expression = (_text(value) or "").partition("=")
    return _text(value) if action.strip() and expression.strip() else None


def _with_any_condition(value: object) -> str | None:
    return _with_expression(value) if "=" in str(value) else _text(value)


RESULT = OptionType("ACTION=EXPRESSION, as in Get=Head(items)", _with_expression, by_action=True)
CONDITION = OptionType("ACTION, or ACTION=CONDITION", _with_any_condition, by_action=True)
TEXT = OptionType("a string that is not empty", _text)
PATH = OptionType("the path of a file or folder", _path)
CASES = OptionType(f"the path of a cases module, or {AUTO}", _cases)
DOMAIN = OptionType("NAME=SET, as in n=0..9", _with_expression, by_action=True)
FUNCTION = OptionType("package.module:function or file.py:function", _function)
SWITCH = OptionType("true or false", _switch, bool)
SHARD = OptionType("I/N with I from 1 to N, as in 1/4", _shard)
INTEGER = _number("a whole number", int, lambda _: True)
WHOLE = _number("a whole number from 0", int, lambda number: number >= 0)
COUNT = _number("a whole number above 0", int, lambda number: number > 0)
THREADS = _number("a whole number from 1 to 10", int, lambda number: 1 <= number <= 10)
SECONDS = _number("a number above 0", float, lambda number: number > 0)
FINITE_SECONDS = _number("a finite number above 0", float, lambda number: 0 < number < math.inf)
DURATION = _number("a finite number from 0", float, lambda number: 0 <= number < 1e100)
