"""Making Python's `==` exact for objects whose classes have been seen before.

`==` is many times as fast as reading an object, but it takes `True` for `1`, takes any two named
tuples with the same items for equal, and asks the user's `__eq__`. So a `Shape` notes which classes
occur at each place in a variable, and `compile_shapes` writes a function that refuses all others.
Where `==` could still err, that function rebuilds the part from built-in objects for which it
cannot. What it gives is the object's *comparable*: if two are equal, their objects are read alike.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import count
from operator import attrgetter
from typing import Any

from tlaconform.values.model import FALSE, TRUE, Boolean
from tlaconform.values.snapshot import (
    MAPPINGS,
    PLAIN,
    SEQUENCES,
    SETS,
    Unsupported,
    is_plain_named_tuple,
    whole_fields,
)

_LEAVES = PLAIN | {bool}
_UNCHANGING = _LEAVES | {Boolean, type, frozenset}
_COLLECTIONS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys(SEQUENCES, ("item",)),
    **dict.fromkeys(SETS, ("element",)),
    **dict.fromkeys(MAPPINGS, ("key", "value")),
}
"""The names of the places in each. Classes that can equal each other share theirs."""
_MOST_DEPTH = 8
"""Python compiles at most 20 loops inside each other."""
_MOST_CLASSES = 200
"""In all the places of one shape. Each is a few lines to compile."""


class Unlike(Exception):
    """The object has a class where its shape has none such."""


class Shape:
    """The classes that have been seen at one place, and the shapes of their parts."""

    def __init__(self) -> None:
        self.classes: dict[type, Sequence[Shape]] = {}
        self._inner: dict[object, Shape] = {}

    def widen(self, obj: object) -> None:
        """Take in an object's classes. Raises `Unsupported` if no shape can have them."""
        self._widen(obj, _MOST_DEPTH)
        if self._size() > _MOST_CLASSES:
            raise Unsupported

    @property
    def is_exact(self) -> bool:
        """Whether `==` on objects of this shape only takes for equal what is read alike."""
        named = [cls for cls in self.classes if cls not in _LEAVES and cls not in _COLLECTIONS]
        if not all(map(is_plain_named_tuple, named)) or {bool, int} <= self.classes.keys():
            return False
        lengths = {len(self.classes[cls]) for cls in named}
        if len(lengths) < len(named) or (named and tuple in self.classes):
            return False
        has_own_eq = any(issubclass(c, dict) and c.__eq__ is not dict.__eq__ for c in self.classes)
        return not has_own_eq and all(shape.is_exact for shape in self._inner.values())

    def _widen(self, obj: Any, depth: int) -> None:
        cls = type(obj)
        if cls in _LEAVES:
            self.classes[cls] = ()
            return
        if not depth:
            raise Unsupported
        places: Sequence[object]
        if cls in _COLLECTIONS:
            places, columns = _COLLECTIONS[cls], [obj, obj.values()] if cls in MAPPINGS else [obj]
        else:
            places = [(cls, name) for name in _attributes(cls)]
            columns = [[getattr(obj, name)] for name in _attributes(cls)]
        shapes = self.classes[cls] = [self._inner.setdefault(place, Shape()) for place in places]
        for shape, parts in zip(shapes, columns, strict=True):
            for part in parts:
                shape._widen(part, depth - 1)

    def _size(self) -> int:
        inner = (shape for shapes in self.classes.values() for shape in shapes)
        return len(self.classes) + sum(shape._size() for shape in inner)


def _attributes(cls: type) -> Sequence[str]:
    """Those that hold all that an enum's member or a record means."""
    if names := ["_value_"] if issubclass(cls, Enum) else whole_fields(cls):
        return names
    raise Unsupported


def compile_shapes(
    shapes: Mapping[Any, Shape | None], size: int, record: type | None = None
) -> Callable[[Any], tuple[Any, ...]]:
    """A function from a dict of this size to the comparables of its items under these keys.

    It also takes an object of the `record` class, and reads its attributes of those names. It
    raises if an item is unlike its shape. For one without a shape it gives None.
    """
    source = _Source()
    names = {key: source.variable() for key in shapes}
    items = [f"{name} = whole[{source.constant(key)}]" for key, name in names.items()]
    lines = [f"if type(whole) is dict and len(whole) == {size}:", *_indented(items or ["pass"])]
    if record and names:
        lines.append(f"elif type(whole) is {source.constant(record)}:")
        lines.append(f" {', '.join(names.values())} = {source.constant(attrgetter(*names))}(whole)")
    lines.append("else: raise Unlike")
    for key, shape in shapes.items():
        lines += source.checking(shape, names[key], is_hashed=False) if shape else []
    lines.append(f"return {_tuple([names[key] if shapes[key] else 'None' for key in shapes])}")
    exec("\n".join(["def comparables(whole):", *_indented(lines)]), source.constants)
    return source.constants["comparables"]  # type: ignore[no-any-return]


class _Source:
    """Writes the lines of that function. They hold no text of the user's, only names of ours."""

    def __init__(self) -> None:
        self.constants: dict[str, Any] = {"Unlike": Unlike, "TRUE": TRUE, "FALSE": FALSE}
        self._numbers = count()

    def variable(self) -> str:
        return f"part{next(self._numbers)}"

    def constant(self, obj: object) -> str:
        self.constants[name := f"constant{next(self._numbers)}"] = obj
        return name

    def checking(self, shape: Shape, name: str, *, is_hashed: bool) -> Iterator[str]:
        """Lines that check the object in a variable, and leave its comparable there.

        That of a set's element, of a key and of their parts `is_hashed`.
        """
        rebuilds = not shape.is_exact
        for at, (cls, parts) in enumerate(shape.classes.items()):
            yield f"{'elif' if at else 'if'} type({name}) is {self.constant(cls)}:"
            if cls in _LEAVES:
                body = [f"{name} = TRUE if {name} else FALSE"] if cls is bool and rebuilds else []
            elif cls in _COLLECTIONS:
                body = [*self._collection(cls, parts, name, rebuilds, is_hashed)]
            else:
                body = [*self._record(cls, parts, name, rebuilds, is_hashed)]
            yield from _indented(body or ["pass"])
        yield "else: raise Unlike" if shape.classes else "raise Unlike"

    def _collection(
        self, cls: type, shapes: Sequence[Shape], name: str, rebuilds: bool, is_hashed: bool
    ) -> Iterator[str]:
        parts, rebuilt = [self.variable() for _ in shapes], self.variable()
        body = [*self.checking(shapes[0], parts[0], is_hashed=is_hashed or cls not in SEQUENCES)]
        if cls in MAPPINGS:
            body += self.checking(shapes[1], parts[1], is_hashed=is_hashed)
        if rebuilds:
            yield f"{rebuilt} = {'{}' if cls in MAPPINGS else '[]'}"
            adding = "{}[{}] = {}" if cls in MAPPINGS else "{}.append({})"
            body.append(adding.format(rebuilt, *parts))
        yield f"for {', '.join(parts)} in {name}{'.items()' if cls in MAPPINGS else ''}:"
        yield from _indented(body)
        if rebuilds and cls in MAPPINGS:
            yield f"if len({rebuilt}) != len({name}): raise Unlike"  # two keys stand for the same
            yield f"{name} = " + (f"dict, frozenset({rebuilt}.items())" if is_hashed else rebuilt)
        elif rebuilds:
            yield f"{name} = {'frozenset' if cls in SETS else 'tuple'}({rebuilt})"

    def _record(
        self, cls: type, shapes: Sequence[Shape], name: str, rebuilds: bool, is_hashed: bool
    ) -> Iterator[str]:
        fields = [self.variable() for _ in shapes]
        if is_plain_named_tuple(cls):
            yield f"{_tuple(fields)} = {name}"
        else:
            yield f"{', '.join(fields)} = {self.constant(attrgetter(*_attributes(cls)))}({name})"
        for shape, field in zip(shapes, fields, strict=True):
            yield from self.checking(shape, field, is_hashed=is_hashed)
        if rebuilds:
            yield f"{name} = {_tuple([self.constant(cls), *fields])}"


def _tuple(items: Sequence[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items)})"


def _indented(lines: Sequence[str]) -> list[str]:
    return [f" {line}" for line in lines]


def copy_of(comparable: Any) -> Any:
    """An equal object that shares nothing with the code which the code could change."""
    cls = type(comparable)
    if cls in _UNCHANGING:
        return comparable
    if cls in MAPPINGS:
        return dict(zip(comparable, _copies_of(comparable.values()), strict=True))
    if cls in SETS:
        return frozenset(comparable)
    if cls is list or cls is deque:
        return cls(_copies_of(comparable))
    return tuple(_copies_of(comparable)) if isinstance(comparable, tuple) else comparable


def _copies_of(parts: Collection[Any]) -> Iterable[Any]:
    return parts if _UNCHANGING.issuperset(map(type, parts)) else map(copy_of, parts)
