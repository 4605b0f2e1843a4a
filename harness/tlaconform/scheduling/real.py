"""Python's own waiting and timing functions, as they are before anything is replaced."""

from __future__ import annotations

import _thread
import ctypes
import select
import time
from types import BuiltinFunctionType
from typing import Any, TypeVar

_Function = TypeVar("_Function")
_Fields = ctypes.c_size_t * 5
_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_size_t] * 3)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def fields_of(function: object) -> Any:
    """The memory of a function that is written in C, as CPython's `PyCFunctionObject` has it.

    That is its definition, its `__self__`, its module, its weak references and a faster entry.
    """
    return _Fields.from_address(id(function) + object.__basicsize__)


def copy_of(function: _Function) -> _Function:
    """A second object for such a function, which stays as it is when the first is replaced."""
    if type(function) is not BuiltinFunctionType:  # a test has put its own in that place
        return function
    copy: _Function = _new_function(*fields_of(function)[:3])
    return copy


monotonic = copy_of(time.monotonic)
wall_time = copy_of(time.time)
sleep = copy_of(time.sleep)
poll: Any = type(select.poll()).poll if hasattr(select, "poll") else None
"""It takes an object of `select.poll` as its first argument."""

acquire, release = _thread.LockType.acquire, _thread.LockType.release
"""Each takes a plain lock as its first argument."""
