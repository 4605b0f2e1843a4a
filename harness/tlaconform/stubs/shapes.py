"""The shape of the values at one place: all that TLC gave there, and what the text adds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from tlaconform.inference.terms import Term, Trait
from tlaconform.inference.usage import Form, Layout, Usage
from tlaconform.stubs.vocabulary import Vocabulary
from tlaconform.values.model import Boolean, Fn, ModelValue, Opaque, Value, entries
from tlaconform.values.show import is_field

_SCALARS = {Trait.BOOLEAN: "bool", Trait.INTEGER: "int", Trait.TEXT: "str"}
_TYPES: dict[type, str] = {Boolean: "bool", int: "int", Opaque: "Any"}
_MAX_DEPTH = 8


@dataclass(frozen=True)
class Shape:
    """The type of the values at one place, as the union of its fields. An empty one is unknown."""

    scalars: frozenset[str] = frozenset()
    """By the names of their Python types."""
    strings: frozenset[str] = frozenset()
    elements: Shape | None = None
    items: Shape | None = None
    positions: tuple[Shape, ...] = ()
    entries: tuple[Shape, Shape] | None = None
    records: frozenset[Layout] = frozenset()
    is_guess: bool = field(default=False, compare=False)
    """No value was seen there, so it gives way to a shape that has some."""

    def __or__(self, other: Shape) -> Shape:
        both = [shape for shape in (self, other) if shape != Shape()]
        both = [shape for shape in both if not shape.is_guess] or both
        if len(both) < 2:
            return both[0] if both else self
        items = [shape.items for shape in both if shape.items]
        rows = [shape.positions for shape in both if shape.positions]
        if items or len(set(map(len, rows))) > 1:
            items, rows = [*items, *(shape for row in rows for shape in row)], []
        pairs = [shape.entries for shape in both if shape.entries]
        # A function on integers is a sequence now and then, and the empty one always is.
        if pairs and items and (union(items) == Shape() or "int" in pairs[0][0].scalars):
            keys = Shape() if union(items) == Shape() else Shape(frozenset(["int"]))
            items, pairs = [], [*pairs, (keys, union(items))]
        elements = [shape.elements for shape in both if shape.elements]
        return Shape(
            self.scalars | other.scalars,
            self.strings | other.strings,
            union(elements) if elements else None,
            union(items) if items else None,
            tuple(map(union, zip(*rows, strict=True))),
            (union(k for k, _ in pairs), union(v for _, v in pairs)) if pairs else None,
            self.records | other.records,
            self.is_guess,
        )


_ANY = Shape(frozenset(["Any"]))


def union(shapes: Iterable[Shape]) -> Shape:
    first, *others = [*shapes] or [Shape()]
    return reduce(Shape.__or__, others, first)


class Shapes:
    """Works out shapes, and gathers the fields of every record that it meets."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.is_partial = False
        """Whether the values are only the first of a search, which the text must round off."""
        self.fields: dict[Layout, dict[str, Shape]] = defaultdict(lambda: defaultdict(Shape))
        self.whole: set[Layout] = set()
        """The layouts that are known to have no further fields."""
        self._observed: dict[Term, Shape] = defaultdict(Shape)
        self._path: list[Usage] = []

    def of(self, values: Collection[Value], terms: Sequence[Term]) -> Shape:
        """A shape that each of the values fits. With no values, the terms decide."""
        return self._of(values, Usage(terms))

    def _of(self, values: Collection[Value], usage: Usage) -> Shape:
        if not values:
            if known := [self._observed[term] for term in usage.terms if term in self._observed]:
                return replace(union(known), is_guess=True)
            outer = {term for enclosing in self._path for term in enclosing.terms}
            fresh, ends = Usage(t for t in usage.terms if t not in outer), self._scalars((), usage)
            if not fresh and usage.layouts and ends != Shape():  # as a tree, or else `Nil`
                return replace(ends, records=frozenset(usage.layouts), is_guess=True)
            if len(self._path) > _MAX_DEPTH:
                return Shape()
            usage = fresh
        self._path.append(usage)
        shape = self._scalars(values, usage) | self._functions(values, usage)
        sets = [value for value in values if type(value) is frozenset]
        if sets or (usage.elements and (self.is_partial or not values)):
            shape = replace(shape, elements=self._of(frozenset().union(*sets), usage.elements))
        if not values and usage.other_sequence:
            items = self._of((), usage.other_sequence).items
            shape = replace(shape, items=_ANY if items in (None, Shape()) else items)
        self._path.pop()
        for term in usage.terms if values else ():
            self._observed[term] |= shape
        return replace(shape, is_guess=not values)

    def _scalars(self, values: Collection[Value], usage: Usage) -> Shape:
        seen = frozenset(value for value in values if isinstance(value, str))
        scalars = {_TYPES[kind] for kind in set(map(type, values)) if kind in _TYPES}
        for value in values:
            if isinstance(value, ModelValue):
                scalars.add("ModelValue" if value.name in self.vocabulary.all_strings else "str")
        text_adds_kinds = self.is_partial or not values
        if text_adds_kinds:
            scalars |= {name for trait, name in _SCALARS.items() if usage.has(trait)}
        strings = seen | usage.strings if seen or text_adds_kinds else seen
        is_open = usage.has(Trait.SEQUENCE) or (not seen and usage.has(Trait.OPEN, Trait.GIVEN))
        is_data = seen - self.vocabulary.strings - self.vocabulary.fields.keys()
        if strings and (is_open or is_data):
            scalars.add("str")
        return Shape(frozenset(scalars), strings)

    def _functions(self, values: Collection[Value], usage: Usage) -> Shape:
        by_layout: dict[Layout, list[Fn]] = defaultdict(list)
        tables: list[Fn] = []
        if values and not self.is_partial and not any(isinstance(v, Fn | tuple) for v in values):
            return Shape()
        for value in values:
            if isinstance(value, Fn):
                layout = self._layout(value, usage)
                (by_layout[layout] if layout else tables).append(value)
        rows = [value for value in values if isinstance(value, tuple)]
        form = None if tables or by_layout or any(rows) else usage.form
        is_mapping = tables or form is Form.TABLE
        shapes = [self._mapping(tables, usage)] if is_mapping else []
        if any(rows) or form is Form.SEQUENCE:
            shapes.append(self._sequence(rows if any(rows) else [], usage))
        if () in rows:
            shapes.append(Shape(items=Shape()))
        return union([*shapes, self._records(by_layout, Usage() if is_mapping else usage)])

    def _layout(self, value: Fn, usage: Usage) -> Layout | None:
        """The fields of a record; None for a function that is a table rather than a record."""
        keys = [key for key, _ in value.items()]
        if not all(map(is_field, keys)):
            return None
        is_mixed = len({type(item) for _, item in value.items()} - {ModelValue}) > 1
        is_named = any(key in self.vocabulary.fields for key in keys)
        is_record = (is_named and is_mixed) or ((is_named or is_mixed) and not usage.looked_up)
        return tuple(sorted(map(str, keys))) if is_record else None

    def _records(self, seen: dict[Layout, list[Fn]], usage: Usage) -> Shape:
        """A bounded search may not have reached every kind of record that the text builds."""
        layouts = {*seen, *usage.written_layouts}
        self.whole |= layouts
        shown = layouts or usage.layouts
        for layout in sorted(shown):
            records = [dict(record.items()) for record in seen.get(layout, ())]
            for name in layout:
                # Variants share the term of a field, and would each get the others' tags.
                is_exact = records and len(layouts) > 1 and not self.is_partial
                own = Usage() if is_exact else usage.at(name)
                shape = self._of({record[name] for record in records}, own)
                self.fields[layout][name] |= shape
        return Shape(records=frozenset(shown))

    def _sequence(self, rows: list[tuple[Value, ...]], usage: Usage) -> Shape:
        length, *others = {*map(len, rows), *usage.lengths} or {0}
        is_mixed = any(len(set(map(type, row)) - {ModelValue}) > 1 for row in rows)
        is_tuple = is_mixed or usage.lengths or usage.positions
        if length > 1 and not others and is_tuple and not usage.looked_up:
            columns = (({row[at] for row in rows}, usage.at(at + 1)) for at in range(length))
            return Shape(positions=tuple(self._of(*column) for column in columns))
        return Shape(items=self._of({item for row in rows for item in row}, usage.items))

    def _mapping(self, tables: list[Fn], usage: Usage) -> Shape:
        pairs = {pair for table in tables for pair in entries(table)}
        key_usage = usage.keys + Usage([Term(Trait.INTEGER)]) if usage.positions else usage.keys
        keys = self._of({key for key, _ in pairs}, key_usage)
        return Shape(entries=(keys, self._of({item for _, item in pairs}, usage.values)))
