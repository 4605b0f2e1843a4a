"""A value that TLC gave, as Python source of the type that its shape is annotated with."""

from __future__ import annotations

from tlaconform.stubs.annotations import Annotations, attributes_of
from tlaconform.stubs.shapes import Shape
from tlaconform.values.model import Boolean, Fn, ModelValue, Value, entries, is_finite
from tlaconform.values.python_source import Snippet, brackets, quoted
from tlaconform.values.show import size, sort_key, sorted_items

_MOST_PARTS = 2000


def is_writable(value: Value) -> bool:
    """Whether it is finite, and small enough to read."""
    return size(value) <= _MOST_PARTS and is_finite(value)


def python_value(
    value: Value, shape: Shape, types: Annotations, *, hashed: bool = False
) -> Snippet:
    if isinstance(value, Fn) or (isinstance(value, tuple) and not (shape.items or shape.positions)):
        return _function(value, shape, types, hashed)
    if isinstance(value, tuple):
        shapes = shape.positions or [shape.items or Shape()] * len(value)
        pairs = zip(value, shapes, strict=True)
        items = [python_value(*pair, types, hashed=hashed) for pair in pairs]
        return brackets("(", items, ",)" if len(items) == 1 else ")")
    if isinstance(value, frozenset):
        return _set(value, shape.elements or Shape(), types)
    if isinstance(value, ModelValue) and value.name in types.shapes.vocabulary.all_strings:
        return Snippet(f"{types.spelled('ModelValue')}({quoted(value.name)})")
    if isinstance(value, str | ModelValue):
        return Snippet(quoted(str(value)))
    return Snippet(str(bool(value) if isinstance(value, Boolean) else value))


def _set(value: frozenset[Value], shape: Shape, types: Annotations) -> Snippet:
    name = types.spelled("frozenset")
    elements = sorted(value, key=sort_key)
    if len(elements) > 3 and isinstance(low := elements[0], int):
        interval = range(low, low + len(elements))
        if elements == [*interval]:
            bounds = f"{low}, {interval.stop}" if low else interval.stop
            return Snippet(f"{name}({types.spelled('range')}({bounds}))")
    items = [python_value(element, shape, types, hashed=True) for element in elements]
    return brackets(f"{name}(", [brackets("{", items, "}")] if items else [], ")")


def _function(
    value: Fn | tuple[Value, ...], shape: Shape, types: Annotations, hashed: bool
) -> Snippet:
    pairs = sorted_items(value) if isinstance(value, Fn) else list(entries(value))
    layout = tuple(key for key, _ in pairs if isinstance(key, str))
    is_record = len(layout) == len(pairs) and layout in shape.records
    keys, values = shape.entries or (Shape(), Shape())
    hashed_inside = hashed or (is_record and layout in types.frozen)
    fields = types.shapes.fields[layout] if is_record else {}
    shapes = [fields[str(key)] if is_record else values for key, _ in pairs]
    items = [
        python_value(item, inner, types, hashed=hashed_inside)
        for (_, item), inner in zip(pairs, shapes, strict=True)
    ]
    if is_record and layout in types.frozen:
        names = attributes_of(layout).values()
        arguments = (item.after(f"{name}=") for name, item in zip(names, items, strict=True))
        return brackets(f"{types.record(layout)}(", arguments, ")")
    labels = (f"{python_value(key, keys, types, hashed=True)}: " for key, _ in pairs)
    mapping = brackets("{", map(Snippet.after, items, labels), "}")
    return brackets(f"{types.frozen_dict()}(", [mapping], ")") if hashed else mapping
