"""What an instruction is about to touch, told from its operands.

A *location* is an attribute of one object, one variable, or all the contents of one container. A
call into C is taken to change its object, unless its name is known to say otherwise.
"""

from __future__ import annotations

import _thread
import contextvars
import datetime
import gc
import io
import re
import sys
import types
import weakref
from collections.abc import Hashable, Iterable
from enum import Enum
from itertools import count
from types import FrameType
from typing import Any

from tlaconform.scheduling.accesses import FILES, Access, Level, Touch
from tlaconform.scheduling.value_stack import value_in

READ, WRITE = Access.READ, Access.WRITE

_CONSTANTS = (
    *(str, bytes, int, float, complex, tuple, frozenset, range, slice, types.NoneType, re.Pattern),
    *(datetime.date, datetime.timedelta, types.CodeType, types.MethodType, super),
    *(types.BuiltinFunctionType, _thread._local, contextvars.ContextVar),
)
"""They cannot change, or each thread sees its own."""
_WITHOUT_CONTENTS = (type, types.FunctionType, types.SimpleNamespace, BaseException)
_BOUND = (types.BuiltinFunctionType, types.MethodWrapperType)
_UNBOUND = (types.MethodDescriptorType, types.WrapperDescriptorType)
_UNTRACED_CONTAINERS = ("weakref", "_weakrefset")
_IS_WRITTEN_IN_C = 1 << 8
"""CPython's `Py_TPFLAGS_IMMUTABLETYPE`."""

_READERS = re.compile(
    r"get|keys|values|items|copy|count|index|empty|qsize|locked|getvalue|tell|is\w*|union|join"
    r"|intersection|(symmetric_)?difference|__(getitem|contains|len|iter|eq|reversed)__"
)
_WRITING_FUNCTIONS = re.compile(r"next|heap\w+|insort\w*|setitem|delitem")
_ATTRIBUTE_FUNCTIONS = {
    **dict.fromkeys(("getattr", "hasattr", "__getattribute__"), READ),
    **dict.fromkeys(("setattr", "delattr", "__setattr__", "__delattr__"), WRITE),
}
_FILE_TYPES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
_FILE_MODULES = ("posix", "nt", "fcntl", "io", "_io")
_FILE_READERS = re.compile(r"[lf]?stat|listdir|scandir|access|p?read\w*|_path_(is\w+|l?exists)")
_FILE_WRITERS = re.compile(
    r"open|close|p?write\w*|flush|f?truncate|rename|replace|remove|unlink|(sym)?link|mkdir|rmdir"
    r"|utime|f?chmod|sendfile|flock|lockf|__exit__"
)


class _Sort(Enum):
    CONSTANT = "Nothing of it is shared."
    PLAIN = "It has only attributes."
    MODULE = "Its attributes are globals."
    CONTAINER = "It keeps state inside C."
    VIEW = "It is an iterator or a view of a container."
    FILE = "It stands for a file."


class _Sorts(dict[type, _Sort]):
    def __missing__(self, cls: type) -> _Sort:
        self[cls] = sort = _sort_of(cls)
        return sort


class Memory:
    """Adds the touches of the present `step` to a list. It serves one run."""

    def __init__(self, touches: list[Touch]) -> None:
        self._note = touches.append
        self.step = (0, 0, 0, Level.LIBRARY)
        self._sorts = _Sorts()
        self._numbers = count()
        self._watched: dict[int, tuple[int, weakref.ref[Any]]] = {}
        self._held: dict[int, tuple[int, object]] = {}
        """Objects that have no weak references. If one died, a new one could get its `id`."""

    def let_go(self) -> None:
        """Drop what only this still holds, so that its finalizers run as the code expects."""
        held = self._held
        while dead := [key for key, pair in held.items() if sys.getrefcount(pair[1]) <= 2]:
            for key in dead:
                held.pop(key, None)

    def touch(self, location: Hashable, access: Access) -> None:
        self._note((location, access, self.step))

    def number_of(self, thing: object) -> int:
        """A number that no other object of the run has. It is the location of its contents."""
        key = id(thing)
        if (watched := self._watched.get(key)) and watched[1]() is thing:
            return watched[0]
        if held := self._held.get(key):
            return held[0]
        number = next(self._numbers)
        if type(thing).__weakrefoffset__:
            self._watched[key] = number, weakref.ref(thing)
        else:
            self._held[key] = number, thing
        return number

    # The descriptions of instructions. Each takes a frame, where to look, and how it is touched.

    def attribute(self, frame: FrameType, slot: int, how: tuple[str, Access]) -> None:
        self._touch_attribute(value_in(frame, slot), *how)

    def variable(self, frame: FrameType, name: str, access: Access) -> None:
        self._note(((self.number_of(frame.f_globals), name), access, self.step))

    def cell(self, frame: FrameType, slot: int, access: Access) -> None:
        self._note((self.number_of(value_in(frame, slot)), access, self.step))

    def contents(self, frame: FrameType, slots: Iterable[int], access: Access) -> None:
        for slot in slots:
            self._touch_contents(value_in(frame, slot), access)

    def item(self, frame: FrameType, slot: int, _: None) -> None:
        """To look a key up in a `defaultdict` may add it."""
        container = value_in(frame, slot)
        self._touch_contents(container, WRITE if hasattr(type(container), "__missing__") else READ)

    def call(self, frame: FrameType, slots: range, is_packed: bool) -> None:
        """A function that is traced says for itself what it touches."""
        first, second = value_in(frame, slots[0]), value_in(frame, slots[1])
        function: Any
        function, args = (second, []) if first is None else (first, [second] * (second is not None))
        if type(function) is types.MethodType:
            function, args = function.__func__, [function.__self__, *args]
        cls: Any = type(function)
        if cls is types.FunctionType and function.__module__ not in _UNTRACED_CONTAINERS:
            return
        args += (value_in(frame, slot) for slot in slots[2:])
        if is_packed:
            args = [*args[0]] if type(args[0]) in (tuple, list) else []
        if cls in _BOUND and not issubclass(type(function.__self__), types.ModuleType):
            self._call_method(function.__name__, function.__self__, args)
        elif cls in _BOUND:
            self._call_function(function.__name__, function.__module__, args)
        elif args and (cls in _UNBOUND or cls.__name__.startswith("cython")):
            self._call_method(function.__name__, args[0], args[1:])
        elif args and cls is types.FunctionType:
            self.touch(self.number_of(args[0]), WRITE)
        elif cls is type and function.__flags__ & _IS_WRITTEN_IN_C:
            self._read_all(args)

    def anything(self, *_: object) -> None:
        """For a Python whose frames cannot be read."""
        self.touch(None, WRITE)

    def _call_method(self, name: str, owner: object, args: list[Any]) -> None:
        if name in _ATTRIBUTE_FUNCTIONS:
            self._call_function(name, "", [owner, *args])
        elif self._sorts[type(owner)] is _Sort.FILE:
            self._touch_files(name)
        else:
            self._touch_contents(owner, READ if _READERS.fullmatch(name) else WRITE)
            self._read_all(args)

    def _call_function(self, name: str, module: str | None, args: list[Any]) -> None:
        if module in _FILE_MODULES:
            self._touch_files(name)
        elif name in _ATTRIBUTE_FUNCTIONS:
            if args[1:] and type(args[1]) is str:
                self._touch_attribute(args[0], args[1], _ATTRIBUTE_FUNCTIONS[name])
        elif args and _WRITING_FUNCTIONS.fullmatch(name):
            self._touch_contents(args[0], WRITE)
        elif name not in ("isinstance", "id", "callable"):
            self._read_all(args)

    def _read_all(self, args: list[Any]) -> None:
        for argument in args:
            self._touch_contents(argument, READ)

    def _touch_files(self, operation: str) -> None:
        is_write = _FILE_WRITERS.fullmatch(operation)
        if is_write or _FILE_READERS.fullmatch(operation):
            self._note((FILES, WRITE if is_write else READ, (*self.step[:3], Level.OUTSIDE)))

    def _touch_attribute(self, owner: Any, name: str, access: Access) -> None:
        sort = self._sorts[type(owner)]
        if sort is _Sort.MODULE:
            self._note(((self.number_of(owner.__dict__), name), access, self.step))
        elif access is WRITE and issubclass(type(owner), type):
            self._note(((None, name), access, self.step))  # any of its instances may read that
        elif sort is not _Sort.CONSTANT:
            self._note(((self.number_of(owner), name), access, self.step))

    def _touch_contents(self, thing: object, access: Access) -> None:
        sort = self._sorts[type(thing)]
        if sort is _Sort.CONTAINER:
            self._note((self.number_of(thing), access, self.step))
        elif sort is _Sort.VIEW:
            if access is WRITE:
                self.touch(self.number_of(thing), WRITE)
            self._read_all(gc.get_referents(thing))
        elif sort is _Sort.FILE:
            self._touch_files("read")


def _sort_of(cls: type) -> _Sort:
    if issubclass(cls, types.ModuleType):
        return _Sort.MODULE
    is_in_c = cls.__flags__ & _IS_WRITTEN_IN_C
    if issubclass(cls, _CONSTANTS):
        return _Sort.CONSTANT if is_in_c or issubclass(cls, _thread._local) else _Sort.PLAIN
    if issubclass(cls, _FILE_TYPES):
        return _Sort.FILE
    if is_in_c and re.search(r"iterator|dict_\w+|^(enumerate|zip|reversed)$", cls.__name__):
        return _Sort.VIEW
    has_c_state = any(base.__flags__ & _IS_WRITTEN_IN_C for base in cls.__mro__[:-1])
    return (
        _Sort.CONTAINER if has_c_state and not issubclass(cls, _WITHOUT_CONTENTS) else _Sort.PLAIN
    )
