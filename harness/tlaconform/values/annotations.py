"""Resolve the annotations in users' code one by one, so that a bad one spoils no other."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ForwardRef, TypeVar, get_args, get_origin, get_type_hints

from tlaconform.values.records import is_pydantic

_T = TypeVar("_T")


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
        parameters = signature_of(function).parameters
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


def signature_of(function: Callable[..., object]) -> inspect.Signature:
    """The signature of a callable, also if a lazy annotation in it cannot be evaluated."""
    return _read_annotations(functools.partial(inspect.signature, function), "annotation_format")


def _read_annotations(read: Callable[..., _T], keyword: str) -> _T:
    """Call a reader of annotations, which takes their format under this keyword from 3.14 on.

    There, reading evaluates them. An unknown name then becomes a reference. If anything else goes
    wrong, all of them are read as text, to be resolved one by one.
    """
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        try:
            return read(**{keyword: Format.FORWARDREF})
        except Exception:
            return read(**{keyword: Format.STRING})
    return read()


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
    in_class = _class_names(outer if isinstance(outer, type) else cls)
    return {**in_class, **names, **_type_parameters(function)}


def _class_names(cls: type) -> dict[str, Any]:
    nested = {name: inner for name, inner in vars(cls).items() if isinstance(inner, type)}
    return {**module_names(cls.__module__), **nested, **_type_parameters(cls), cls.__name__: cls}


def _type_parameters(owner: object) -> dict[str, Any]:
    """The `T` of `class Box[T]` or `def first[T]`, by name."""
    declared = getattr(owner, "__type_params__", ())
    # On the class of all functions, that attribute is only the descriptor for its instances.
    return (
        {variable.__name__: variable for variable in declared}
        if isinstance(declared, tuple)
        else {}
    )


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
        for name, info in cls.model_fields.items():  # its metadata has bounds such as `ge`
            types[name] = Annotated[info.annotation, info], scope
    for attribute in getattr(cls, "__attrs_attrs__", ()):
        types.setdefault(attribute.name, (attribute.type or Any, scope))
    return types


def _own_annotations(cls: type) -> dict[str, Any]:
    return _read_annotations(functools.partial(inspect.get_annotations, cls), "format")


def lazy_part(hint: object, attribute: str) -> object:
    """The value of a `type` statement or the bound of a type parameter; `Any` if it has none.

    Python evaluates these when they are first read, which fails on a name that is not imported.
    """
    try:
        return getattr(hint, attribute)
    except Exception:
        if sys.version_info >= (3, 14):
            from annotationlib import Format, call_evaluate_function

            evaluate = getattr(hint, f"evaluate_{attribute.strip('_')}")
            return call_evaluate_function(evaluate, Format.STRING)
        return Any


def bind_variables(hint: object, scope: Scope) -> dict[object, tuple[object, Scope]]:
    """What the type variables of a generic class or alias stand for in `Box[int]`."""
    generic = get_origin(hint)
    variables = getattr(generic, "__type_params__", ()) or getattr(generic, "__parameters__", ())
    return {
        variable: (arg, scope) for variable, arg in zip(variables, get_args(hint), strict=False)
    }
