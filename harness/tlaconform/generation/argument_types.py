"""The type of each argument: what the function's annotation says, filled in from the spec.

The annotation decides first, and then what the spec does with the value. Where stubs must admit
every value, cases should be likely ones, so a table may be narrowed to a record or a sequence, and
a sequence to a tuple. A table without an annotation is never empty, since Python would get that as
a tuple.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tlaconform.drivers.functions import NONE
from tlaconform.generation.words import model_values
from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Slot, Term, Trait
from tlaconform.inference.usage import Form, Usage
from tlaconform.operators.cases import Subject
from tlaconform.syntax import tree
from tlaconform.syntax.meaning import strings_in
from tlaconform.values.model import FALSE, TRUE, ModelValue, Value
from tlaconform.values.operator_tables import OTHERWISE, ROWS, table_type
from tlaconform.values.records import Field, pair_fields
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


class ArgumentTypes:
    """`values` has those of the spec's constants, and `none` is what Python's `None` stands for."""

    def __init__(
        self, inference: Inference, values: Mapping[str, Value], none: Value | None
    ) -> None:
        self._inference, self._none = inference, none
        trees = [module.tree for module in inference.model.modules]
        self._field_names = sorted({name for module in trees for name in strings_in(module)})
        nodes = (node for module in trees for node in tree.walk(module))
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
            self._operator(own, arity, terms) if arity else self._filled_in(own, Usage(terms))
            for own, (_, arity), terms in zip(given, subject.params, all_terms, strict=True)
        ]

    def _filled_in(self, annotated: ValueType, usage: Usage) -> ValueType:
        """The type with the spec's names, its values, and a guess for all that is left open."""
        key = annotated if not isinstance(annotated, Anything) else _ANYTHING, *usage.terms
        if key not in self._known:
            self._known[key] = itself = AnyOf()  # for a type that contains itself
            self._depth += 1
            found = self._annotated(annotated, usage if self._depth < _DEEPEST else Usage())
            self._depth -= 1
            itself.options.append(found)
            self._known[key] = found
        return self._known[key]

    def _operator(self, annotated: ValueType, arity: int, terms: Sequence[Term]) -> ValueType:
        row: Mapping[Value, ValueType] = {}
        match annotated:
            case Records() if isinstance(rows := annotated.fields[ROWS], Sequences):
                row = rows.item.fields if isinstance(rows.item, Records) else {}
                row = {**row, OTHERWISE: annotated.fields[OTHERWISE]}
        arguments = [term.part(Slot.ARGUMENTS) for term in terms]
        taken = [
            self._filled_in(row.get(at, _ANYTHING), Usage([term.part(at) for term in arguments]))
            for at in range(1, arity + 1)
        ]
        result = Usage([term.part(Slot.RESULT) for term in terms])
        return table_type(taken, self._filled_in(row.get(OTHERWISE, _ANYTHING), result))

    def _annotated(self, annotated: ValueType, usage: Usage) -> ValueType:
        match annotated:
            case OneOf(values):
                meant = (self._meanings.get(value, value) for value in values)
                return OneOf(tuple(value for value in meant if value is not None))
            case Integers():
                return _integers(annotated, usage)
            case Strings():
                return _strings(usage, without=self._none)
            case Sets(element):
                return Sets(self._filled_in(element, usage.elements))
            case Sequences(item):
                return self._sequences(item, usage.other_sequence or usage)
            case Tables(Strings() | Anything(), item) if _is_record(usage):
                return self._inferred_records(item, usage)
            case Tables(Integers(), item) if usage.own.has(Trait.SEQUENCE):
                return self._sequences(item, usage)
            case Tables(key, item):
                return self._tables(key, item, usage)
            case Records():
                return self._records(annotated, usage)
            case AnyOf(options):
                filled = (self._filled_in(option, usage) for option in _fitting(options, usage))
                return _union(t for t in filled if not isinstance(t, OneOf) or t.values)
        return self._inferred(usage)

    def _inferred(self, usage: Usage) -> ValueType:
        """The first term that says anything decides the kind, and the others add detail."""
        first = next((term for term in usage.terms if not term.is_blank), None)
        if first is None:
            return Integers() if any(map(_NUMBER.fullmatch, usage.names)) else Strings()
        leader = Usage([first])
        if leader.strings and leader.has(Trait.SEQUENCE) and not first.layouts:
            return _strings(usage)
        options = [*self._compounds(leader, usage)]
        if leader.has(Trait.BOOLEAN):
            options.append(OneOf((FALSE, TRUE), JUNK))
        if leader.has(Trait.INTEGER):
            options.append(_integers(Integers(), usage))
        if leader.is_text and options and _texts(leader):  # such as `Nothing` in place of a record
            return _union([*options, OneOf(_texts(leader))])
        if options:
            return _union(options)
        if leader.is_text and leader.samples and not (leader.strings or first.members):
            others = Usage(t for t in usage.terms if t is not first)  # only `Nothing` is named
            if others.parts or others.has(Trait.INTEGER):
                return _union([self._filled_in(_ANYTHING, others), OneOf(_texts(leader))])
        return _strings(usage)

    def _compounds(self, leader: Usage, usage: Usage) -> Iterator[ValueType]:
        if leader.elements:
            yield Sets(self._filled_in(_ANYTHING, usage.elements))
        if leader.other_sequence:
            yield self._sequences(_ANYTHING, usage.other_sequence)
        if not (leader.lengths or set(leader.parts) - {Slot.ELEMENT}):
            return
        if _is_record(usage):
            yield self._inferred_records(_ANYTHING, usage)
        elif usage.positions and not usage.looked_up and len(leader.lengths) < 2:
            positions = range(1, usage.positions[-1] + 1)
            yield tuples_of(self._filled_in(_ANYTHING, usage.at(at)) for at in positions)
        elif usage.form is Form.TABLE and not _may_count_from_one(usage):
            yield replace(self._tables(_ANYTHING, _ANYTHING, usage), is_unannotated=True)
        else:
            yield self._sequences(_ANYTHING, usage)

    def _sequences(self, annotated: ValueType, usage: Usage) -> ValueType:
        """A spec that reads the items at `1..n`, and never the length, expects just so many."""
        item = self._filled_in(annotated, usage.items)
        indices = _numbers(usage.keys.bounds)
        if len(usage.positions) > 1 and not usage.keys:  # as the two ends of an edge
            indices = tuple(usage.positions)
        is_measured = usage.own.has(Trait.SEQUENCE, Trait.DOMAIN)
        if indices and indices == tuple(range(1, len(indices) + 1)) and not is_measured:
            return tuples_of([item] * len(indices))
        return Sequences(item)

    def _tables(self, key: ValueType, item: ValueType, usage: Usage) -> Tables:
        """A table has just the keys that the spec expects, unless the spec asks for its domain."""
        key, item = self._filled_in(key, usage.keys), self._filled_in(item, usage.values)
        expected = key.values if isinstance(key, OneOf) else usage.keys.bounds
        usual = tuple(k for k in dict.fromkeys([*expected, *usage.fields]) if admits(key, k))
        is_total = not usage.own.has(Trait.DOMAIN)
        is_closed = is_total and usual and expected
        return Tables(OneOf(usual) if is_closed else key, item, usual, is_total)

    def _records(self, annotated: Records, usage: Usage) -> Records:
        """A field gets the spec's name for it. One that the spec never names keeps Python's."""
        fields = [Field(name, None) for name in annotated.fields if isinstance(name, str)]
        names = pair_fields(fields, self._field_names) | pair_fields(fields, usage.fields)
        spelled: dict[Value, Value] = {field.name: name for field, name in names.items()}
        types = {spelled.get(key, key): type_ for key, type_ in annotated.fields.items()}
        if layouts := [layout for layout in usage.written_layouts if types.keys() >= set(layout)]:
            types = {key: types[key] for key in types if key in max(layouts, key=len)}
        return Records({key: self._filled_in(types[key], _under(usage, key)) for key in types})

    def _inferred_records(self, item: ValueType, usage: Usage) -> ValueType:
        """Each kind of record that the spec writes out, or else one with the fields it reads."""
        types = {name: self._filled_in(item, usage.at(name)) for name in usage.fields}
        optional = set(_texts(usage.own.keys))  # as in `"note" \in DOMAIN r`
        optional |= {name for name in types if _never_ends(usage.at(name), usage)}
        only_read = frozenset(types).difference(*usage.layouts)
        return _union(
            Records({name: types[name] for name in sorted(names)}, names & frozenset(optional))
            for names in map(only_read.union, usage.layouts)
        )


def _union(options: Iterable[ValueType]) -> ValueType:
    first, *others = [*options] or [OneOf(())]
    return AnyOf([first, *others]) if others else first


def _integers(annotated: Integers, usage: Usage) -> Integers:
    low = max(annotated.low, 1) if usage.has(Trait.POSITIVE) else annotated.low
    return replace(annotated, samples=_numbers(usage.samples), low=low)


def _strings(usage: Usage, without: Value | None = None) -> Strings:
    samples = tuple(text for text in _texts(usage) if text != without)
    return Strings(samples, is_measured=usage.own.has(Trait.SEQUENCE))


def _fitting(options: list[ValueType], usage: Usage) -> list[ValueType]:
    """Of an annotation such as `Iterable`, which allows several forms, those that the spec uses."""

    def is_used(option: ValueType) -> bool:
        match option:
            case Sets():
                return bool(usage.elements)
            case Records(fields) if 1 not in fields:
                return bool(usage.fields)
            case AnyOf(inner):
                return any(map(is_used, inner))
        return bool(usage.items)

    compounds = [t for t in options if not isinstance(t, OneOf | Integers | Strings | Anything)]
    unused = [option for option in compounds if not is_used(option)]
    return options if unused == compounds else [t for t in options if t not in unused]


def _is_record(usage: Usage) -> bool:
    """Whether the spec names fields of the value, and makes no use of what other keys hold."""
    return bool(usage.fields) and usage.looked_up.is_blank


def _never_ends(field: Usage, record: Usage) -> bool:
    """Whether a field leads back to its record through fields alone, with no `Nil` on the way."""
    reached = [*field.terms]
    for term in reached:
        inner = (part.root for at, part in term.parts.items() if isinstance(at, str))
        reached += [part for part in inner if part not in reached and not term.samples]
    return any(term in reached and not term.samples for term in record.terms)


def _may_count_from_one(table: Usage) -> bool:
    """Whether the keys are numbers that may start at 1, so that a sequence will do."""
    keys = table.keys
    is_index = keys.is_blank and any(map(_INDEX.fullmatch, keys.names))
    is_numbered = not keys or is_index or keys.has(Trait.INTEGER)
    return is_numbered and min(_numbers(keys.bounds), default=1) == 1 and not table.at(0)


def _under(usage: Usage, key: Value) -> Usage:
    return usage.at(key) + usage.looked_up if isinstance(key, str | int) else usage.looked_up


def _numbers(values: Iterable[Value]) -> tuple[int, ...]:
    return tuple(value for value in values if isinstance(value, int))


def _texts(usage: Usage) -> tuple[Value, ...]:
    return tuple(value for value in usage.samples if not isinstance(value, int))
