"""Resolve the annotations in users' code one by one, so that a bad one spoils no other."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ForwardRef, get_args, get_origin, get_type_hints

from tlaconform.values.records import is_pydantic


@dataclass(frozen=True, eq=False)
class Scope:
    """What the names and type variables in an annotation refer to."""

    names: Mapping[str, Any] = field(default_factory=dict, repr=False)
    variables: Mapping[object, tuple[object, Scope]] = field(default_factory=dict)

    def evaluate(self, annotation: object) -> object:
        """What an annotation names, with `Any` for each part that cannot be found out."""
        names = dict(self.names)
        holder = type("Holder", (), {"__annotations__": {"hint": annotation}})
        while True:
            try:
                return get_type_hints(holder, {}, names, include_extras=True)["hint"]
            except NameError as error:  # say, imported only under TYPE_CHECKING
                if not error.name or error.name in names:
                    return Any
                names[error.name] = Any
            except Exception:
                return Any


def parameter_types(function: Callable[..., object]) -> dict[str, object]:
    """The resolved annotation of each parameter that has one. What is unknown is `Any`."""
    try:
        parameters = _signature(function).parameters
    except (TypeError, ValueError):
        return {}
    scope = Scope(_visible_names(function))
    types: dict[str, object] = {}
    for name, parameter in parameters.items():
        if parameter.annotation is not parameter.empty:
            hint = scope.evaluate(parameter.annotation)
            # A recursive alias keeps a reference to itself, which needs these names later.
            types[name] = Annotated[hint, scope] if _has_references(hint) else hint
    return types


def _signature(function: Callable[..., object]) -> inspect.Signature:
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _visible_names(function: Any) -> dict[str, Any]:
    """The globals of the code behind a callable, and the classes nested in its class."""
    function = inspect.unwrap(function)
    if isinstance(function, functools.partial):
        return _visible_names(function.func)
    owner = getattr(function, "__self__", function)
    cls = owner if isinstance(owner, type) else type(owner)
    if not inspect.isroutine(function):
        function = inspect.unwrap(cls.__init__ if function is cls else cls.__call__)
    names = getattr(function, "__globals__", {})
    outer = names.get(getattr(function, "__qualname__", "").rpartition(".")[0])
    return {**_class_names(outer if isinstance(outer, type) else cls), **names}


def _class_names(cls: type) -> dict[str, Any]:
    nested = {name: inner for name, inner in vars(cls).items() if isinstance(inner, type)}
    variables = {variable.__name__: variable for variable in getattr(cls, "__type_params__", ())}
    return {**module_names(cls.__module__), **nested, **variables, cls.__name__: cls}


def module_names(module: str) -> dict[str, Any]:
    """The globals of a module that has been imported."""
    return getattr(sys.modules.get(module), "__dict__", {})


def _has_references(hint: object) -> bool:
    return isinstance(hint, ForwardRef) or any(map(_has_references, get_args(hint)))


def field_types(cls: Any, variables: Mapping[object, Any]) -> dict[str, tuple[object, Scope]]:
    """The annotation of each field of a class, with the scope of the class that declares it."""
    types: dict[str, tuple[object, Scope]] = {}
    for base in reversed(cls.__mro__):
        if annotations := _own_annotations(base):
            scope = Scope(_class_names(base), variables)
            types.update({name: (hint, scope) for name, hint in annotations.items()})
    scope = Scope(_class_names(cls), variables)
    if is_pydantic(cls):
        types.update({name: (f.annotation, scope) for name, f in cls.model_fields.items()})
    for attribute in getattr(cls, "__attrs_attrs__", ()):
        types.setdefault(attribute.name, (attribute.type or Any, scope))
    return types


def _own_annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        from annotationlib import Format, get_annotations

        return get_annotations(cls, format=Format.FORWARDREF)
    return inspect.get_annotations(cls)


def bind_variables(hint: object, scope: Scope) -> dict[object, tuple[object, Scope]]:
    """What the type variables of a generic class or alias stand for in `Box[int]`."""
    generic = get_origin(hint)
    variables = getattr(generic, "__type_params__", ()) or getattr(generic, "__parameters__", ())
    return {
        variable: (arg, scope) for variable, arg in zip(variables, get_args(hint), strict=False)
    }
