"""Turn a TLA+ value into what Python code gets, steered by the code's annotations."""

from __future__ import annotations

import sys
import types
import typing
from collections import Counter, abc, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import Annotated, Any, ForwardRef, Literal, NotRequired, TypeVar, get_args, get_origin

from tlaconform.values import builders
from tlaconform.values.annotations import (
    Scope,
    bind_variables,
    field_types,
    lazy_part,
    module_names,
    parameter_types,
)
from tlaconform.values.builders import Builder, Misfit
from tlaconform.values.frozen import FrozenMap
from tlaconform.values.model import Boolean, ModelValue, Value
from tlaconform.values.records import Field, fields_of, is_root_model
from tlaconform.values.types import AnyOf, Integers, ValueType

__all__ = ["builder_for", "converter", "parameter_types"]

_CONCRETE: dict[object, type] = {
    abc.Sequence: tuple,
    abc.Reversible: tuple,
    abc.MutableSequence: list,
    abc.Set: frozenset,
    abc.MutableSet: set,
    abc.Mapping: FrozenMap,
    abc.MutableMapping: dict,
}
_BOUNDS = {"ge": ("low", 0), "gt": ("low", 1), "le": ("high", 0), "lt": ("high", -1)}
_QUALIFIERS = ("Final", "Required", "NotRequired", "ReadOnly")


def converter(
    annotation: object = None,
    none: Value | None = None,
    on_refusal: Callable[[Exception], None] = lambda error: None,
) -> Callable[[Value], object]:
    """A function that gives the Python object for a value, of the annotated type if it fits.

    A value that does not fit is given as if there were no annotation. So is one for which a
    constructor raises, and `on_refusal` is told of that. The value `none` becomes `None` wherever
    the annotation allows that or says nothing. Whatever can be changed is built anew for each call.
    """
    plain = builders.unannotated(none).build
    if annotation is None:
        return plain
    build = builder_for(annotation, none).build

    def convert(value: Value) -> object:
        try:
            return build(value)
        except Misfit:
            return plain(value)
        except Exception as error:
            on_refusal(error)
            return plain(value)

    return convert


def builder_for(annotation: object, none: Value | None) -> Builder:
    """What builds the annotated type, and raises for a value that does not fit it."""
    return _Compiler(none).compile(Any if annotation is None else annotation, Scope())


class _Compiler:
    """Turns an annotation into a builder."""

    def __init__(self, none: Value | None) -> None:
        self._none = none
        self.anything = builders.unannotated(none)
        self._named: dict[object, Builder] = {}

    def compile(self, hint: Any, scope: Scope) -> Builder:
        origin, args = get_origin(hint) or hint, get_args(hint)
        if isinstance(hint, str | ForwardRef):
            return self._reference(hint, scope)
        if isinstance(hint, TypeVar):
            return self.compile(
                *scope.variables.get(hint, (lazy_part(hint, "__bound__") or Any, scope))
            )
        if origin is Annotated:
            inside = self.compile(args[0], args[-1] if isinstance(args[-1], Scope) else scope)
            return inside._replace(takes=_bounded(inside.takes, args[1:]))
        if args and getattr(origin, "_name", None) in _QUALIFIERS:
            return self.compile(args[0], scope)
        if isinstance(hint, typing.NewType):
            return self.compile(hint.__supertype__, scope)
        if type(origin).__name__ == "TypeAliasType":  # `typing_extensions` has its own
            inner = Scope(module_names(origin.__module__), bind_variables(hint, scope))
            value = lazy_part(origin, "__value__")
            return self._once(hint, origin, lambda: self.compile(value, inner))
        if origin is typing.Union or origin is types.UnionType:
            options = sorted(args, key=lambda option: _preference(option, scope))
            return builders.first_fit([self.compile(option, scope) for option in options])
        if origin is Literal:
            return builders.one_of(args, self._none)
        if hint is None or hint is types.NoneType:
            return builders.one_of([None], self._none)
        if hint is Any or hint is object or not isinstance(origin, type):
            return self.anything
        if fields_of(origin) is not None or _is_typed_dict(origin):
            return self._once(hint, origin, lambda: self._record(origin, hint, scope))
        return self._scalar(origin) or self._container(origin, hint, scope)

    def _once(self, hint: object, owner: object, make: Callable[[], Builder]) -> Builder:
        """The builder for something with a name, which may refer to itself."""
        key = repr(hint), owner
        if key not in self._named:
            made: list[Builder] = []
            itself = AnyOf()
            self._named[key] = Builder(lambda value: made[0].build(value), takes=itself)
            made.append(make())
            itself.options.append(made[0].takes)
            if get_args(hint):  # elsewhere its type variables may stand for other types
                del self._named[key]
            else:
                self._named[key] = made[0]
            return made[0]
        return self._named[key]

    def _reference(self, hint: str | ForwardRef, scope: Scope) -> Builder:
        text = hint if isinstance(hint, str) else hint.__forward_arg__
        inner = scope
        if module := getattr(hint, "__forward_module__", None):
            inner = Scope({**module_names(module), **scope.names}, scope.variables)
        return self._once(text, scope, lambda: self.compile(inner.evaluate(text), inner))

    def _scalar(self, cls: type) -> Builder | None:
        if issubclass(cls, Enum):
            return builders.one_of(list(cls.__members__.values()), self._none)
        if cls is bool:
            return builders.scalar((Boolean,), bool, immutable=True)
        if cls is ModelValue:
            return builders.scalar((ModelValue,), lambda value: value, immutable=True)
        if cls is int or cls is float:  # an integer is a valid `float`, and stays exact
            return builders.scalar((int,), int, immutable=True)
        if issubclass(cls, int):
            return builders.scalar((int,), cls, immutable=False)
        if issubclass(cls, str):
            return builders.scalar((str, ModelValue), lambda v: cls(str(v)), immutable=cls is str)
        return None

    def _container(self, cls: type, hint: object, scope: Scope) -> Builder:
        args = get_args(hint)
        parts = [self.compile(arg, scope) for arg in args if arg is not ...]
        first, second, *_ = *parts, self.anything, self.anything
        if cls is tuple and args and args[-1] is not ...:
            return builders.fixed_tuple(tuple, parts)
        cls = _CONCRETE.get(cls, cls)
        if cls in (abc.Iterable, abc.Collection, abc.Container):
            kinds = (tuple, frozenset)
            return builders.first_fit([builders.collection(kind, kind, first) for kind in kinds])
        if issubclass(cls, tuple | list | deque):
            return builders.collection(tuple, cls, first)
        if issubclass(cls, set | frozenset):
            return builders.collection(frozenset, cls, first)
        if cls is defaultdict:
            factory = get_origin(args[-1]) or args[-1] if args else None
            make: Any = partial(defaultdict, factory if isinstance(factory, type) else None)
            return builders.mapping(make, first, second)
        if issubclass(cls, abc.Mapping):
            return builders.mapping(
                cls, first, self.compile(int, scope) if cls is Counter else second
            )
        is_protocol = getattr(cls, "_is_protocol", False)  # `isinstance` refuses most of those
        return self.anything if is_protocol else builders.instance(cls, self.anything)

    def _record(self, cls: Any, hint: object, scope: Scope) -> Builder:
        hints = field_types(cls, bind_variables(hint, scope))
        fields = fields_of(cls)
        parts = {
            field: self.compile(*hints.get(field.name, (Any, scope)))
            for field in (fields if fields is not None else [Field(n, n) for n in hints])
        }
        if fields is None:
            # `__required_keys__` is wrong where the annotations are strings.
            origins = {name: get_origin(own.evaluate(text)) for name, (text, own) in hints.items()}
            required = {name for name in cls.__required_keys__ if origins[name] is not NotRequired}
            return builders.record(partial(_typed_dict, required), parts)
        if is_root_model(cls):
            (root,) = parts.values()
            return Builder(lambda value: cls(root.build(value)), takes=root.takes)
        late = [field.name for field in fields if not field.parameter]
        by_name = builders.record(partial(_construct, cls, late) if late else cls, parts)
        if issubclass(cls, tuple):
            by_position = builders.fixed_tuple(lambda items: cls(*items), list(parts.values()))
            return builders.first_fit([by_position, by_name])
        return by_name


def _bounded(takes: ValueType, metadata: Iterable[object]) -> ValueType:
    """Integers within the bounds of an `Annotated`, as annotated-types and pydantic write them."""
    for constraint in (
        inner for outer in metadata for inner in getattr(outer, "metadata", [outer])
    ):
        for name, (side, step) in _BOUNDS.items():
            if isinstance(takes, Integers) and isinstance(
                bound := getattr(constraint, name, None), int
            ):
                limits: dict[str, Any] = {side: bound + step}
                takes = replace(takes, **limits)
    return takes


def _construct(cls: type, late: list[str], /, **values: object) -> object:
    """Build an object, then set the fields that its constructor does not take."""
    afterwards = {name: values.pop(name) for name in late if name in values}
    obj = cls(**values)
    for name, item in afterwards.items():
        object.__setattr__(obj, name, item)
    return obj


def _typed_dict(required: set[str], /, **values: object) -> object:
    if not required <= values.keys():
        raise Misfit
    return values


def _is_typed_dict(cls: type) -> bool:
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def _preference(option: object, scope: Scope) -> int:
    """The order in which a union is tried: first the options that lose or add the least."""
    if option is types.NoneType or option is ModelValue:
        return -1
    if option is Any or (isinstance(option, ForwardRef) and scope.evaluate(option) is Any):
        return sys.maxsize + 1
    fields = fields_of(option) if isinstance(option, type) else None
    return len(fields) if fields else sys.maxsize
