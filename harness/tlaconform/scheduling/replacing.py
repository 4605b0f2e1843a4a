"""Replacing functions and methods, also those that are written in C.

A function is changed in place, and not where a name holds it. So it does not matter how the code
got it: by `from time import sleep`, as a default argument, in a slot or inside a `partial`.
"""

from __future__ import annotations

import _thread
import ctypes
import gc
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, wraps
from types import BuiltinFunctionType, ModuleType
from typing import Any

from tlaconform.scheduling.actor import ACTORS, SetFree
from tlaconform.scheduling.real import copy_of, fields_of

_ABSENT = object()
_RETIRED: deque[object] = deque(maxlen=1000)
"""Another thread may still be inside a function when that is put back."""
_TAKES_TUPLE_AND_DICT = 0x3
"""CPython's `METH_VARARGS | METH_KEYWORDS`."""


class Patches(ExitStack):
    """Replacements, which `close` takes out again.

    Each calls the original in a thread that is not scheduled. In one that is, it calls the
    function `scheduled` with that thread's actor, the original, and the arguments.
    """

    def attribute(self, owner: Any, name: str, value: object) -> None:
        """Set an attribute of a class or a module."""
        self.callback(_set, owner, name, vars(owner).get(name, _ABSENT))
        _set(owner, name, value)

    def methods(self, owner: Any, names: str, scheduled: Callable[..., Any]) -> None:
        """Replace those of the methods of a class, or functions of a module, that it has."""
        for name in names.split():
            if original := getattr(owner, name, None):
                self.attribute(owner, name, dispatching(original, scheduled))

    def function(
        self, function: Any, scheduled: Callable[..., Any], *, in_any_thread: bool = False
    ) -> None:
        """Replace a function that is written in C, wherever the program holds it.

        With `in_any_thread`, all calls go to `scheduled`, which then gets no actor.
        """
        if type(function) is not BuiltinFunctionType:  # a test has put its own in that place
            return
        fields, original = fields_of(function), copy_of(function)
        if in_any_thread:
            target = _Target(wraps(original)(partial(scheduled, original)))
        else:
            target = _Target(dispatching(original, scheduled))
        call = ctypes.cast(ctypes.pythonapi.PyObject_Call, ctypes.c_void_p)
        definition = _Definition(function.__name__.encode(), call, _TAKES_TUPLE_AND_DICT)
        vars(target)["definition"] = definition  # a copy that is made meanwhile needs it for longer
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(target))
        self.callback(ctypes.pythonapi.Py_DecRef, ctypes.py_object(target))
        self.callback(_RETIRED.append, (definition, target))
        self.callback(_point, function, fields[0], fields[1], fields[4])
        _point(function, ctypes.addressof(definition), id(target), 0)


def dispatching(original: Callable[..., Any], scheduled: Callable[..., Any]) -> Callable[..., Any]:
    """A function that does one thing in a scheduled thread, and the original in any other."""

    @wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        if actor := ACTORS.get(_thread.get_ident()):
            try:
                return scheduled(actor, original, *args, **kwargs)
            except SetFree:
                pass
        return original(*args, **kwargs)

    return replacement


class _Definition(ctypes.Structure):
    """CPython's `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Target(ModuleType):
    """The `__self__` of a replaced function, which `PyObject_Call` calls in its place.

    It is a module, so that the function still prints and pickles as a function.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function.__name__)
        self._function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)


def _point(function: Any, definition: int, owner: int, shortcut: int) -> None:
    """Write three fields in one step, since another thread may call the function at any time."""
    fields = fields_of(function)
    fields[:] = definition, owner, fields[2], fields[3], shortcut


def _set(owner: Any, name: str, value: object) -> None:
    """A class that is written in C refuses `setattr`."""
    is_class = isinstance(owner, type)
    attributes = gc.get_referents(vars(owner))[0] if is_class else vars(owner)
    earlier = attributes.pop(name, None)  # Python's caches point to it until they are told
    if value is not _ABSENT:
        attributes[name] = value
    if is_class:
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del earlier
