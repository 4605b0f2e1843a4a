"""The shape of the values at one place: all that TLC gave there, and what the text adds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from tlaconform.inference.terms import Part, Slot, Term, Trait, names_in, numbered_parts, parts_at
from tlaconform.stubs.vocabulary import Layout, Vocabulary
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
        both = [each for each in (self, other) if each != Shape()]
        both = [each for each in both if not each.is_guess] or both
        if len(both) < 2:
            return both[0] if both else self
        items = [each.items for each in both if each.items]
        rows = [each.positions for each in both if each.positions]
        if items or len(set(map(len, rows))) > 1:
            items, rows = [*items, *(shape for row in rows for shape in row)], []
        pairs = [each.entries for each in both if each.entries]
        # A function on integers is a sequence now and then, and the empty one always is.
        if pairs and items and (union(items) == Shape() or "int" in pairs[0][0].scalars):
            keys = Shape() if union(items) == Shape() else Shape(frozenset(["int"]))
            items, pairs = [], [*pairs, (keys, union(items))]
        elements = [each.elements for each in both if each.elements]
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
        self._path: list[list[Term]] = []

    def of(self, values: Collection[Value], terms: Sequence[Term]) -> Shape:
        """A shape that each of the values fits. With no values, the terms decide."""
        terms = [*dict.fromkeys(term.root for term in terms)]
        if not values:
            if known := [self._observed[term] for term in terms if term in self._observed]:
                return replace(union(known), is_guess=True)
            outer = [term for term in terms if any(term in up for up in self._path)]
            ends = self._scalars((), terms)
            if outer == terms and _layouts(terms) and ends != Shape():  # as a tree, or else `Nil`
                return replace(ends, records=_layouts(terms), is_guess=True)
            terms = [term for term in terms if term not in outer]
        if not values and len(self._path) > _MAX_DEPTH:
            return Shape()
        self._path.append(terms)
        shape = self._scalars(values, terms) | self._functions(values, terms)
        sets = [value for value in values if type(value) is frozenset]
        if sets or (parts_at(terms, Slot.ELEMENT) and (self.is_partial or not values)):
            elements = self.of(frozenset().union(*sets), parts_at(terms, Slot.ELEMENT))
            shape = replace(shape, elements=elements)
        if not values and (sequences := parts_at(terms, Slot.OTHERWISE)):
            items = self.of((), sequences).items
            shape = replace(shape, items=_ANY if items in (None, Shape()) else items)
        self._path.pop()
        for term in terms if values else ():
            self._observed[term] |= shape
        return replace(shape, is_guess=not values)

    def _scalars(self, values: Collection[Value], terms: Sequence[Term]) -> Shape:
        seen = {value for value in values if isinstance(value, str)}
        traits = {trait for term in terms for trait in term.traits}
        if values and not self.is_partial:
            terms, traits = terms if seen else [], traits - _SCALARS.keys()
        scalars = {_SCALARS[trait] for trait in traits if trait in _SCALARS}
        scalars |= {_TYPES[kind] for kind in set(map(type, values)) if kind in _TYPES}
        for value in values:
            if isinstance(value, ModelValue):
                scalars.add("ModelValue" if value.name in self.vocabulary.all_strings else "str")
        strings = seen.union(*(term.strings for term in terms))
        is_open = Trait.SEQUENCE in traits or (not seen and traits & {Trait.OPEN, Trait.GIVEN})
        is_data = seen - self.vocabulary.strings - self.vocabulary.fields.keys()
        if strings and (is_open or is_data):
            scalars.add("str")
        return Shape(frozenset(scalars), frozenset(strings))

    def _functions(self, values: Collection[Value], terms: Sequence[Term]) -> Shape:
        by_layout: dict[Layout, list[Fn]] = defaultdict(list)
        tables: list[Fn] = []
        if values and not self.is_partial and not any(isinstance(v, Fn | tuple) for v in values):
            return Shape()
        for value in values:
            if isinstance(value, Fn):
                layout = self._layout(value, terms)
                (by_layout[layout] if layout else tables).append(value)
        rows = [value for value in values if isinstance(value, tuple)]
        shapes = [self._mapping(tables, terms)] if tables else []
        if any(rows):
            shapes.append(self._sequence(rows, terms))
        elif not tables and not by_layout:
            shapes.append(self._described(terms))
        if () in rows:
            shapes.append(Shape(items=Shape()))
        is_mapping = tables or (not by_layout and any(each.entries for each in shapes))
        return union([*shapes, self._records(by_layout, [] if is_mapping else terms)])

    def _layout(self, value: Fn, terms: Sequence[Term]) -> Layout | None:
        """The fields of a record; None for a function that is a table rather than a record."""
        keys = [key for key, _ in value.items()]
        if not all(map(is_field, keys)):
            return None
        is_mixed = len({type(item) for _, item in value.items()} - {ModelValue}) > 1
        is_named = any(key in self.vocabulary.fields for key in keys)
        is_indexed = bool(parts_at(terms, Slot.VALUE))
        is_record = (is_named and (is_mixed or not is_indexed)) or (is_mixed and not is_indexed)
        return tuple(sorted(map(str, keys))) if is_record else None

    def _records(self, seen: dict[Layout, list[Fn]], terms: Sequence[Term]) -> Shape:
        """A bounded search may not have reached every kind of record that the text builds."""
        layouts = {*seen, *_written_out(terms)}
        self.whole |= layouts
        shown = layouts or _layouts(terms)
        for layout in sorted(shown):
            records = [dict(record.items()) for record in seen.get(layout, ())]
            for name in layout:
                # Variants share the term of a field, and would each get the others' tags.
                is_exact = records and len(layouts) > 1 and not self.is_partial
                own = [] if is_exact else parts_at(terms, name)
                shape = self.of({record[name] for record in records}, own)
                self.fields[layout][name] |= shape
        return Shape(records=frozenset(shown))

    def _described(self, terms: Sequence[Term]) -> Shape:
        """The sequence, tuple or mapping that the text alone suggests."""
        lengths = _lengths(terms)
        numbered = numbered_parts(terms)
        if any(Trait.SEQUENCE in term.traits for term in terms):
            is_text = any(term.strings or Trait.TEXT in term.traits for term in terms)
            return Shape() if is_text and not lengths else self._sequence([], terms)
        if parts_at(terms, Slot.VALUE) and any(lengths):
            return self._sequence([], terms)
        has_domain = parts_at(terms, Slot.KEY) and not any(_names(term.parts) for term in terms)
        if has_domain or parts_at(terms, 0) or parts_at(terms, Slot.VALUE):
            return self._mapping([], terms)
        return self._sequence([], terms) if lengths or numbered else Shape()

    def _sequence(self, rows: list[tuple[Value, ...]], terms: Sequence[Term]) -> Shape:
        length, *others = {*map(len, rows), *_lengths(terms)} or {0}
        is_mixed = any(len(set(map(type, row)) - {ModelValue}) > 1 for row in rows)
        is_tuple = is_mixed or _lengths(terms) or numbered_parts(terms)
        if length > 1 and not others and is_tuple and not parts_at(terms, Slot.VALUE):
            columns = (({row[at] for row in rows}, parts_at(terms, at + 1)) for at in range(length))
            return Shape(positions=tuple(self.of(*column) for column in columns))
        items = {item for row in rows for item in row}
        return Shape(items=self.of(items, parts_at(terms, Slot.VALUE) + numbered_parts(terms)))

    def _mapping(self, tables: list[Fn], terms: Sequence[Term]) -> Shape:
        pairs = {pair for table in tables for pair in entries(table)}
        numbered = numbered_parts(terms)
        key_terms = parts_at(terms, Slot.KEY) + [Term(Trait.INTEGER)] * bool(numbered)
        keys = self.of({key for key, _ in pairs}, key_terms)
        named = [term.parts[name] for term in terms for name in _names(term.parts)]
        items = self.of({item for _, item in pairs}, parts_at(terms, Slot.VALUE) + numbered + named)
        return Shape(entries=(keys, items))


def _names(parts: Iterable[Part]) -> Layout:
    return tuple(sorted(part for part in parts if isinstance(part, str)))


def _written_out(terms: Sequence[Term]) -> frozenset[Layout]:
    return frozenset(_names(each) for term in terms for each in term.layouts) - {()}


def _layouts(terms: Sequence[Term]) -> frozenset[Layout]:
    """The records that the text writes out, or else one with the fields that it reads."""
    return _written_out(terms) or frozenset([names_in(terms)]) - {()}


def _lengths(terms: Sequence[Term]) -> set[int]:
    """The lengths of the tuples that the text writes out."""
    return {len(each) for term in terms for each in term.layouts if not _names(each)}
