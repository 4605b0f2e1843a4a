"""The user's driver class: finding it, and what it declares."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from types import ModuleType
from typing import Any

from tlaconform.drivers.awaiting import is_async
from tlaconform.drivers.callables import Parameters
from tlaconform.drivers.crashes import RECOVER, crashes_of
from tlaconform.drivers.factory import roles
from tlaconform.drivers.members import CLIENTS, EXAMPLES, REJECTS, MemberPlaces, declarations_of
from tlaconform.drivers.nodes import has_nodes, nodes_of
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.statespace.declarations import BLOCKS, CANCELS, INTERNAL, NEVER, RETURNS

Exceptions = tuple[type[BaseException], ...]
Method = tuple[str, tuple[str, ...], tuple[str, ...]]
"""Its name, its positional parameters and its keyword-only ones. pytest-xdist can send a tuple."""


class DriverClass:
    """The class that the user names, or the only driver in the module that they name."""

    def __init__(self, target: Any, impl: str) -> None:
        self.factory: Any = _only_driver(target, impl) if isinstance(target, ModuleType) else target
        self.name: str = getattr(self.factory, "__name__", impl)
        if not callable(self.factory):
            raise TlaconformError(f"{impl} is not a class", fix="name the driver's class")
        self.is_async = is_async(self.factory)
        self.restore: Callable[..., Any] | None = getattr(self.factory, "restore", None)
        if inspect.isfunction(inspect.getattr_static(self.factory, "restore", None)):
            raise self.error(
                f"{self.name}.restore is not a classmethod",
                "put @classmethod above it; the method of an action Restore is restore_",
            )
        declared = inspect.getattr_static(self.factory, REJECTS, None) or {}
        if inspect.isdatadescriptor(declared):  # an attribute of each instance
            declared = {}
        if declared:
            MemberPlaces(self.factory, REJECTS).require_no_repeat()
        pairs = declared.items() if isinstance(declared, Mapping) else [(None, declared)]
        self.rejects: dict[Any, Exceptions] = {key: self._exceptions(each) for key, each in pairs}
        """By action; under None if they hold for all."""
        self.declarations = declarations_of(self.factory, RETURNS, INTERNAL, NEVER)
        self.blocks = declarations_of(self.factory, BLOCKS)
        self.cancels = declarations_of(self.factory, CANCELS)
        clients = inspect.getattr_static(self.factory, CLIENTS, None)
        self.clients = clients if isinstance(clients, str) else ""
        """The parameter that says who calls. Anything but a string is the user's own data."""
        self.has_process = callable(getattr(self.factory, "process", None))
        """It may run PlusCal processes. Only its markers and the spec can tell."""
        self.nodes = nodes_of(self.factory)
        self.crashes = None if self.nodes else crashes_of(self.factory)
        """Those in calls. The crashes of nodes are a part of `nodes`."""

    @property
    def methods(self) -> tuple[Method, ...]:
        """What may be methods of an instance; none if only an instance can tell."""
        cls = self.factory
        if self.nodes or not isinstance(cls, type) or hasattr(cls, "__getattr__"):
            return ()
        own = (name for name in dir(cls) if callable(getattr(cls, name, None)))
        names = [*own, *_attributes_set_by(cls)]
        if self.crashes:  # the step of a crash is taken like one with a method
            names = [name for name in names if name != RECOVER]
            names += (step.action for step in self.crashes.step)
            names += [RECOVER] * (f"{RECOVER}_" in names)
        return tuple(_method(cls, name) for name in names)

    @property
    def fixtures(self) -> list[str]:
        """The parameters of `__init__`, `restore` and `recover` that only pytest can fill."""
        makers = [(self.factory, True), (self.restore, True)]
        makers += [(self.crashes.recover, False)] if self.crashes else []
        needed = (roles(Parameters(make, None), has_state)[1] for make, has_state in makers if make)
        return [*dict.fromkeys(chain(*needed))]

    def error(self, message: str, fix: str) -> TlaconformError:
        return TlaconformError(message, location=file_of(self.factory), fix=fix)

    def _exceptions(self, declared: Any) -> Exceptions:
        found = declared if isinstance(declared, tuple | list | set | frozenset) else [declared]
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in found):
            raise self.error(
                f"{self.name}.rejects holds something that is not an exception class",
                EXAMPLES[REJECTS],
            )
        return tuple(found)


def _method(cls: type, name: str) -> Method:
    """One that only an instance has is taken to have no parameters."""
    function = getattr(cls, name, None)
    if name.startswith("__") or not callable(function):
        return name, (), ()
    parameters = Parameters(function, None)
    is_static = isinstance(inspect.getattr_static(cls, name, None), staticmethod)
    has_self = inspect.isfunction(function) and not is_static
    names, count = [each.name for each in parameters.beyond(0)], len(parameters.positional)
    return name, tuple(names[has_self:count]), tuple(names[count:])


def _attributes_set_by(cls: type) -> Iterator[str]:
    """The attributes that the `__init__` of a class or its bases assigns, which may be callable."""
    for owner in cls.__mro__:
        if inspect.isfunction(initializer := vars(owner).get("__init__")):
            instructions = dis.get_instructions(inspect.unwrap(initializer))
            yield from (step.argval for step in instructions if step.opname == "STORE_ATTR")


def _only_driver(module: ModuleType, impl: str) -> type:
    classes = [*dict.fromkeys(each for each in vars(module).values() if isinstance(each, type))]
    found = [each for each in classes if has_nodes(each)]
    found = found or [each for each in classes if hasattr(each, "state") or _has_returns(each)]
    found = found or [each for each in classes if hasattr(each, "process")]
    own = [each for each in found if each.__module__ == module.__name__] or found
    own = [each for each in own if each.__name__.endswith("Driver")] or own
    if len(own) == 1:
        return own[0]
    if own:
        message = f"{impl} has several drivers: {', '.join(each.__name__ for each in own)}"
        fix = f"name one, as in {impl}:{own[0].__name__}"
    else:
        message = f"{impl} has no driver: no class in it has a method state(), or `returns`"
        fix = (
            "add one of them, or name the class; to check operators instead, name a cases module"
            " with --cases"
        )
    raise TlaconformError(message, location=file_of(module), fix=fix)


def _has_returns(cls: type) -> bool:
    declared = inspect.getattr_static(cls, "returns", None)
    return isinstance(declared, Mapping) and bool(declared)
