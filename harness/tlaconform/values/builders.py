"""The pieces that a converter is made of: one builder for each kind of Python object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tlaconform.values import types
from tlaconform.values.from_python import PythonReader
from tlaconform.values.frozen import FrozenMap
from tlaconform.values.matching import NoMeaning
from tlaconform.values.model import FALSE, TRUE, Boolean, Fn, ModelValue, Value
from tlaconform.values.records import Field, pair_fields
from tlaconform.values.show import sorted_items
from tlaconform.values.types import ValueType

_remembered = lru_cache(maxsize=1 << 14)
_SCALARS: dict[type, ValueType] = {
    Boolean: types.OneOf((FALSE, TRUE)),
    int: types.Integers(),
    str: types.Strings(),
    ModelValue: types.Strings(),
}


class Misfit(Exception):
    """The value is not of the annotated type."""

    def __init__(self, stranger: Value | None = None) -> None:
        self.stranger = stranger
        """The part of it that an enum or a `Literal` lacks, if that is the cause."""


class Builder(NamedTuple):
    """Builds a Python object from a value, or raises."""

    build: Callable[[Value], Any]
    immutable: bool = False
    """Whether nothing can change what it builds. Only then may a result be given twice."""
    takes: ValueType = types.Anything()
    """The values that it can build from. A record's fields have their Python names."""


def _shared_if(immutable: bool, build: Callable[[Value], Any]) -> Builder:
    return Builder(_remembered(build) if immutable else build, immutable)


def unannotated(none: Value | None) -> Builder:
    """The immutable object that stands for any value."""

    @_remembered
    def build(value: Value) -> Any:
        if value == none:
            return None
        if isinstance(value, Fn):
            return FrozenMap({build(key): build(item) for key, item in sorted_items(value)})
        if isinstance(value, tuple | frozenset):
            return type(value)(map(build, value))
        return bool(value) if isinstance(value, Boolean) else value

    return Builder(build, immutable=True)


def scalar(kinds: tuple[type, ...], make: Callable[[Any], object], immutable: bool) -> Builder:
    """`make(value)` for a value of one of these kinds."""

    def build(value: Value) -> object:
        if type(value) not in kinds:
            raise Misfit
        return make(value)

    return Builder(build, immutable, _SCALARS[kinds[0]])


def instance(cls: type, anything: Builder) -> Builder:
    """The unannotated object, if it happens to be an instance of the class."""

    def build(value: Value) -> object:
        obj = anything.build(value)
        if not isinstance(obj, cls):
            raise Misfit
        return obj

    return Builder(build, immutable=True)


def one_of(members: Sequence[object], none: Value | None) -> Builder:
    """The member of an enum or of a `Literal` that stands for the value."""

    @_remembered  # misfits too: a union of tagged records meets many
    def find(value: Value) -> object:
        reader = PythonReader([value], none)
        for member in members:
            try:
                if reader.matches(member, value):
                    return member
            except NoMeaning:
                continue
        return Misfit

    def build(value: Value) -> object:
        member = find(value)
        if member is Misfit:
            raise Misfit(value)
        return member

    values = []
    for member in members:
        with suppress(NoMeaning):
            values.append(PythonReader((), none).read(member))
    return Builder(build, True, types.OneOf(tuple(values)))


def first_fit(options: Sequence[Builder]) -> Builder:
    """What the first option that fits builds."""

    def build(value: Value) -> object:
        refusal, strangers = None, set()
        for option in options:
            try:
                return option.build(value)
            except Misfit as misfit:
                strangers.add(misfit.stranger)
            except Exception as error:  # the user's constructor has refused the value
                refusal = refusal or error
        raise refusal or Misfit(strangers.pop() if len(strangers) == 1 else None)

    builder = _shared_if(all(option.immutable for option in options), build)
    return builder._replace(takes=types.AnyOf([option.takes for option in options]))


def _container(
    make: Callable[[Any], Any], contents: Callable[[Value], Any], parts: Iterable[Builder]
) -> Builder:
    """`make(contents(value))`. A mutable container is new each time, even if its parts are not."""
    immutable = all(part.immutable for part in parts)
    if immutable and make in (tuple, frozenset, FrozenMap):
        return _shared_if(True, lambda value: make(contents(value)))
    template = _shared_if(immutable, contents).build
    if make in (list, set, dict):
        return Builder(lambda value: make(template(value)))
    # A class of the user's might keep or change what its constructor is given.
    return Builder(lambda value: make(_copy(template(value))))


def _copy(contents: Any) -> Any:
    return dict(contents) if isinstance(contents, dict) else contents


def collection(kind: Any, make: Callable[[Any], Any], element: Builder) -> Builder:
    """A container of the elements of a sequence (`kind` is tuple) or a set (frozenset)."""

    def contents(value: Any) -> object:
        if type(value) is not kind:
            raise Misfit
        elements = kind(map(element.build, value))
        if len(elements) != len(value):  # two elements became one
            raise Misfit
        return elements

    takes = types.Sequences(element.takes) if kind is tuple else types.Sets(element.takes)
    return _container(make, contents, [element])._replace(takes=takes)


def fixed_tuple(make: Callable[[Any], Any], elements: Sequence[Builder]) -> Builder:
    """A tuple with a type for each position."""

    def contents(value: Value) -> object:
        if not isinstance(value, tuple) or len(value) != len(elements):
            raise Misfit
        return tuple([part.build(item) for part, item in zip(elements, value, strict=True)])

    takes = types.tuples_of(element.takes for element in elements)
    return _container(make, contents, elements)._replace(takes=takes)


def mapping(make: Callable[[Any], Any], keys: Builder, items: Builder) -> Builder:
    """A mapping from any function; a sequence gives the keys 1 to n."""

    def contents(value: Value) -> object:
        pairs = _pairs(value)
        built = {keys.build(key): items.build(item) for key, item in pairs}
        if len(built) != len(pairs):
            raise Misfit
        return built

    takes = types.Tables(keys.takes, items.takes)
    return _container(make, contents, [keys, items])._replace(takes=takes)


def _pairs(value: Value) -> Sequence[tuple[Value, Value]]:
    if isinstance(value, Fn):
        return _in_order(value)
    if isinstance(value, tuple):
        return list(enumerate(value, 1))
    raise Misfit


_in_order = lru_cache(maxsize=1024)(sorted_items)


def record(make: Callable[..., object], fields: dict[Field, Builder]) -> Builder:
    """An object from a record, each of whose fields it must have. `make` takes keywords."""

    @lru_cache(maxsize=256)
    def plan(keys: frozenset[Value]) -> list[tuple[str, Value, Builder]]:
        names = {str(key): key for key in keys if isinstance(key, str | ModelValue)}
        paired = pair_fields(fields, names)
        return [(f.parameter or f.name, names[paired[f]], fields[f]) for f in fields if f in paired]

    @_remembered
    def prepare(value: Value) -> tuple[dict[str, object], list[tuple[str, Builder, Value]]]:
        """The arguments that can be shared between calls, and how to build the others."""
        if not isinstance(value, Fn) and value != ():
            raise Misfit
        items = dict(value.items()) if isinstance(value, Fn) else {}
        steps = [(name, part, items[key]) for name, key, part in plan(frozenset(items))]
        if len(steps) != len(items):
            raise Misfit
        # The others hold their places, so that the keywords come in the order of the fields.
        shared = {name: part.build(item) if part.immutable else None for name, part, item in steps}
        return shared, [step for step in steps if not step[1].immutable]

    def build(value: Value) -> object:
        arguments, others = prepare(value)
        if others:
            arguments = arguments | {name: part.build(item) for name, part, item in others}
        return make(**arguments)

    return Builder(build, takes=types.Records({f.name: part.takes for f, part in fields.items()}))
