"""The type of each argument: what the function's annotation says, filled in from the spec."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tlaconform.drivers.functions import NONE
from tlaconform.generation.words import model_values
from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Slot, Term, Trait, names_in, numbered_parts, parts_at
from tlaconform.operators.cases import Subject
from tlaconform.syntax import tree
from tlaconform.syntax.meaning import strings_in
from tlaconform.values.model import FALSE, TRUE, ModelValue, Value
from tlaconform.values.operator_tables import OTHERWISE, ROWS, table_type
from tlaconform.values.records import Field, pair_fields
from tlaconform.values.show import sort_key
from tlaconform.values.types import (
    AnyOf,
    Anything,
    Integers,
    OneOf,
    Records,
    Sequences,
    Sets,
    Strings,
    Tables,
    ValueType,
    admits,
    tuples_of,
)

JUNK = ModelValue("Junk")
"""TLC compares a model value with anything, so only such a value makes `x \\in BOOLEAN` FALSE."""
_ANYTHING = Anything()
_DEEPEST = 12
_INDEX = re.compile(r"(i|j|idx|index|pos|position)\d?")
_NUMBER = re.compile(rf"{_INDEX.pattern}|(n|count|size|number)\d?")
"""Where neither an annotation nor the spec gives a value any type, its name is the last clue."""

Terms = Sequence[Term]
"""What is known of one value: first from the operator's own text, and then from each use of it."""


class ArgumentTypes:
    """`values` has those of the spec's constants, and `none` is what Python's `None` stands for."""

    def __init__(
        self, inference: Inference, values: Mapping[str, Value], none: Value | None
    ) -> None:
        self._inference, self._none = inference, none
        trees = [module.tree for module in inference.model.modules]
        self._field_names = sorted({name for each in trees for name in strings_in(each)})
        nodes = (node for each in trees for node in tree.walk(each))
        strings = {node.value for node in nodes if isinstance(node, tree.String)}
        self._meanings: dict[Value, Value | None] = {NONE: none}
        """What the members of enums and literals stand for, if that is not themselves."""
        self._meanings |= {e.name: e for e in model_values(values) if e.name not in strings}
        self._known: dict[tuple[object, ...], ValueType] = {}
        self._depth = 0

    def of(self, subject: Subject, annotated: Sequence[ValueType] = ()) -> list[ValueType]:
        """The type of each parameter. For one that is an operator, it is that of a table."""
        inference, definition, count = self._inference, subject.definition, len(subject.params)
        uses = [inference.of(definition), *inference.uses[definition]]
        all_terms = zip(*(inference.parameters(definition, e, count) for e in uses), strict=True)
        given = annotated or [_ANYTHING] * count
        return [
            self._operator(own, arity, terms) if arity else self._filled_in(own, terms)
            for own, (_, arity), terms in zip(given, subject.params, all_terms, strict=True)
        ]

    def _filled_in(self, annotated: ValueType, terms: Terms) -> ValueType:
        """The type with the spec's names, its values, and a guess for all that is left open."""
        roots = [*dict.fromkeys(each.root for each in terms)]
        key = annotated if not isinstance(annotated, Anything) else _ANYTHING, *roots
        if key not in self._known:
            self._known[key] = itself = AnyOf()  # for a type that contains itself
            self._depth += 1
            found = self._annotated(annotated, roots if self._depth < _DEEPEST else [])
            self._depth -= 1
            itself.options.append(found)
            self._known[key] = found
        return self._known[key]

    def _operator(self, annotated: ValueType, arity: int, terms: Terms) -> ValueType:
        row: Mapping[Value, ValueType] = {}
        match annotated:
            case Records() if isinstance(rows := annotated.fields[ROWS], Sequences):
                row = rows.item.fields if isinstance(rows.item, Records) else {}
                row = {**row, OTHERWISE: annotated.fields[OTHERWISE]}
        arguments = [each.part(Slot.ARGUMENTS) for each in terms]
        taken = [
            self._filled_in(row.get(at, _ANYTHING), [each.part(at) for each in arguments])
            for at in range(1, arity + 1)
        ]
        results = [each.part(Slot.RESULT) for each in terms]
        return table_type(taken, self._filled_in(row.get(OTHERWISE, _ANYTHING), results))

    def _annotated(self, annotated: ValueType, terms: Terms) -> ValueType:
        match annotated:
            case OneOf(values):
                meant = (self._meanings.get(each, each) for each in values)
                return OneOf(tuple(each for each in meant if each is not None))
            case Integers():
                return _integers(annotated, terms)
            case Strings():
                return self._strings(terms, without=self._none)
            case Sets(element):
                return Sets(self._filled_in(element, parts_at(terms, Slot.ELEMENT)))
            case Sequences(item):
                return self._sequences(item, parts_at(terms, Slot.OTHERWISE) or terms)
            case Tables(Strings() | Anything(), item) if _is_record(terms):
                return self._inferred_records(item, terms)
            case Tables(Integers(), item) if _has(terms[:1], Trait.SEQUENCE):
                return self._sequences(item, terms)
            case Tables(key, item):
                return self._tables(key, item, terms)
            case Records():
                return self._records(annotated, terms)
            case AnyOf(options):
                filled = (self._filled_in(each, terms) for each in _fitting(options, terms))
                return _union(e for e in filled if not isinstance(e, OneOf) or e.values)
        return self._inferred(terms)

    def _inferred(self, terms: Terms) -> ValueType:
        """The first term that says anything decides the kind, and the others add detail."""
        leader = next((each for each in terms if not each.is_blank), None)
        if leader is None:
            return Integers() if _is_called(terms, _NUMBER) else Strings()
        is_text = leader.strings or Trait.TEXT in leader.traits
        if leader.strings and Trait.SEQUENCE in leader.traits and not leader.layouts:
            return self._strings(terms)
        options = [*self._compounds(leader, terms)]
        options += [OneOf((FALSE, TRUE), JUNK)] * (Trait.BOOLEAN in leader.traits)
        options += [_integers(Integers(), terms)] * (Trait.INTEGER in leader.traits)
        if is_text and options:  # such as `Nothing` in place of a record
            return _union([*options, *filter(_has_values, [OneOf(_texts([leader]))])])
        if is_text and leader.samples and not (leader.strings or leader.members):
            others = [each for each in terms if each is not leader]  # only `Nothing` is named
            if any(each.root.parts or Trait.INTEGER in each.root.traits for each in others):
                return _union([self._filled_in(_ANYTHING, others), OneOf(_texts([leader]))])
        return _union(options) if options else self._strings(terms)

    def _compounds(self, leader: Term, terms: Terms) -> Iterator[ValueType]:
        if Slot.ELEMENT in leader.parts:
            yield Sets(self._filled_in(_ANYTHING, parts_at(terms, Slot.ELEMENT)))
        if Slot.OTHERWISE in leader.parts:
            yield self._sequences(_ANYTHING, parts_at(terms, Slot.OTHERWISE))
        if not (leader.layouts or leader.parts.keys() - {Slot.ELEMENT}):
            return
        is_indexed = any(Slot.VALUE in each.parts for each in terms)
        positions = [at for each in terms for at in each.parts if isinstance(at, int)]
        if _is_record(terms):
            yield self._inferred_records(_ANYTHING, terms)
        elif not is_indexed and positions and len({len(e) for e in leader.layouts}) < 2:
            parts = (parts_at(terms, at) for at in range(1, max(positions) + 1))
            yield tuples_of(self._filled_in(_ANYTHING, each) for each in parts)
        elif _is_sequence(terms):
            yield self._sequences(_ANYTHING, terms)
        else:
            yield replace(self._tables(_ANYTHING, _ANYTHING, terms), is_unannotated=True)

    def _strings(self, terms: Terms, without: Value | None = None) -> Strings:
        samples = tuple(each for each in _texts(terms) if each != without)
        return Strings(samples, is_measured=_has(terms[:1], Trait.SEQUENCE))

    def _sequences(self, annotated: ValueType, terms: Terms) -> ValueType:
        """A spec that reads the items at `1..n`, and never the length, expects just so many."""
        item = self._filled_in(annotated, parts_at(terms, Slot.VALUE) + numbered_parts(terms))
        indices = _numbers(parts_at(terms, Slot.KEY), bound=True)
        positions = {at for each in terms for at in each.root.parts if isinstance(at, int)}
        if len(positions) > 1 and not parts_at(terms, Slot.KEY):  # as the two ends of an edge
            indices = (*sorted(positions),)
        is_measured = _has(terms[:1], Trait.SEQUENCE) or _has(terms[:1], Trait.DOMAIN)
        if indices and indices == tuple(range(1, len(indices) + 1)) and not is_measured:
            return tuples_of([item] * len(indices))
        return Sequences(item)

    def _tables(self, key: ValueType, item: ValueType, terms: Terms) -> Tables:
        """A table has just the keys that the spec expects, unless the spec asks for its domain."""
        keys, names = parts_at(terms, Slot.KEY), names_in(terms)
        key = self._filled_in(key, keys)
        named = [part for name in names for part in parts_at(terms, name)]
        item = self._filled_in(item, parts_at(terms, Slot.VALUE) + numbered_parts(terms) + named)
        expected = key.values if isinstance(key, OneOf) else _members(keys, bound=True)
        usual = tuple(each for each in dict.fromkeys([*expected, *names]) if admits(key, each))
        is_total = not _has(terms[:1], Trait.DOMAIN)
        is_closed = is_total and usual and expected
        return Tables(OneOf(usual) if is_closed else key, item, usual, is_total)

    def _records(self, annotated: Records, terms: Terms) -> Records:
        """A field gets the spec's name for it. One that the spec never names keeps Python's."""
        fields = [Field(name, None) for name in annotated.fields if isinstance(name, str)]
        names = pair_fields(fields, self._field_names) | pair_fields(fields, names_in(terms))
        spelled: dict[Value, Value] = {field.name: name for field, name in names.items()}
        found = {spelled.get(key, key): each for key, each in annotated.fields.items()}
        if layouts := [each for each in _layouts(terms) if each <= found.keys()]:
            found = {key: found[key] for key in found if key in max(layouts, key=len)}
        return Records(
            {key: self._filled_in(each, _parts_for(terms, key)) for key, each in found.items()}
        )

    def _inferred_records(self, item: ValueType, terms: Terms) -> ValueType:
        """Each kind of record that the spec writes out, or else one with the fields it reads."""
        layouts, names = _layouts(terms), frozenset(names_in(terms))
        others = names.difference(*layouts)
        types = {name: self._filled_in(item, parts_at(terms, name)) for name in sorted(names)}
        optional = set(_texts(parts_at(terms[:1], Slot.KEY)))  # as in `"note" \in DOMAIN r`
        optional |= {name for name in names if _never_ends(parts_at(terms, name), terms)}
        return _union(
            Records({n: types[n] for n in sorted(e | others)}, (e | others) & frozenset(optional))
            for e in layouts or [names]
        )


def _union(options: Iterable[ValueType]) -> ValueType:
    first, *others = [*options] or [OneOf(())]
    return AnyOf([first, *others]) if others else first


def _integers(annotated: Integers, terms: Terms) -> Integers:
    low = max(annotated.low, 1) if _has(terms, Trait.POSITIVE) else annotated.low
    return replace(annotated, samples=_numbers(terms), low=low)


def _is_called(terms: Terms, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(name) for each in terms for name in each.root.names)


def _has_values(type_: OneOf) -> bool:
    return bool(type_.values)


def _fitting(options: list[ValueType], terms: Terms) -> list[ValueType]:
    """Of an annotation such as `Iterable`, which allows several forms, those that the spec uses."""

    def is_used(option: ValueType) -> bool:
        match option:
            case Sets():
                return bool(parts_at(terms, Slot.ELEMENT))
            case Records(fields) if 1 not in fields:
                return bool(names_in(terms))
            case AnyOf(inner):
                return any(map(is_used, inner))
        return bool(parts_at(terms, Slot.VALUE) or numbered_parts(terms))

    compounds = [e for e in options if not isinstance(e, OneOf | Integers | Strings | Anything)]
    unused = [each for each in compounds if not is_used(each)]
    return options if unused == compounds else [e for e in options if e not in unused]


def _is_record(terms: Terms) -> bool:
    """Whether the spec names fields of the value, and does not also look up keys in it."""
    items = parts_at(terms, Slot.VALUE)
    return bool(names_in(terms)) and all(each.is_blank for each in items)


def _never_ends(field: Terms, record: Terms) -> bool:
    """Whether a field leads back to its record through fields alone, with no `Nil` on the way."""
    reached = [each.root for each in field]
    for term in reached:
        inner = (part.root for at, part in term.parts.items() if isinstance(at, str))
        reached += [each for each in inner if each not in reached and not term.samples]
    return any(each.root in reached and not each.root.samples for each in record)


def _is_sequence(terms: Terms) -> bool:
    """Whether a function is used as a sequence, or has numbers for keys that may start at 1."""
    keys = parts_at(terms, Slot.KEY)
    if _has(terms, Trait.SEQUENCE) or not (keys or parts_at(terms, 0)):
        return True
    is_index = all(each.is_blank for each in keys) and _is_called(keys, _INDEX)
    starts_at_one = min(_numbers(keys, bound=True), default=1) == 1 and not parts_at(terms, 0)
    return starts_at_one and (is_index or _has(keys, Trait.INTEGER))


def _layouts(terms: Terms) -> list[frozenset[str]]:
    found = {frozenset(map(str, e)) for term in terms for e in term.layouts if e and 1 not in e}
    return sorted(found, key=sorted)


def _parts_for(terms: Terms, key: Value) -> list[Term]:
    own = parts_at(terms, key) if isinstance(key, str | int) else []
    return own + parts_at(terms, Slot.VALUE)


def _has(terms: Terms, trait: Trait) -> bool:
    return any(trait in each.root.traits for each in terms)


def _members(terms: Terms, *, bound: bool) -> list[Value]:
    """All the samples, or with `bound` only the constant set that the spec goes through."""
    roots = [each.root for each in terms]
    if bound:
        return sorted(next((e.members for e in roots if Trait.BOUND in e.traits), ()), key=sort_key)
    return sorted({sample for each in roots for sample in each.samples}, key=sort_key)


def _numbers(terms: Terms, *, bound: bool = False) -> tuple[int, ...]:
    return tuple(each for each in _members(terms, bound=bound) if isinstance(each, int))


def _texts(terms: Terms) -> tuple[Value, ...]:
    return tuple(each for each in _members(terms, bound=False) if not isinstance(each, int))
