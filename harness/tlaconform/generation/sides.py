"""One side of a comparison that TLC has made, and the ways to give it another value.

TLC reports values, and not where they came from. So a side is looked for among the arguments by
its value. That is a guess, and TLC's next evaluation shows whether it was right.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeGuard

from tlaconform.generation.subvalues import (
    Anatomy,
    Subvalue,
    inner_values,
    items_of,
    parts_of,
    somewhere_in,
    table_of,
)
from tlaconform.generation.variations import Variations
from tlaconform.operators.instrumented import SetFormula
from tlaconform.operators.points import Operand
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import Fn, Value, function
from tlaconform.values.show import sort_key
from tlaconform.values.types import Anything, Records, Sequences, Sets, Tables, option_for

Reported: TypeAlias = "Value | SetFormula | None"
_ANY_SEQUENCE = Sequences(Anything())
_PLACES_TRIED = 20


class Side:
    """`whole` is what TLC reported, and `key` the key that the spec looks up in it, if any."""

    __slots__ = ("key", "operand", "subject", "value", "whole")

    def __init__(self, operand: Operand, whole: Reported, key: Reported = None) -> None:
        self.operand, self.whole = operand, whole
        self.key = key = operand.field or key
        self.subject: Reported = whole
        """The value after the look-up, and before it is measured."""
        if key is not None:
            self.subject = None
            if is_function(whole) and not isinstance(key, SetFormula):
                self.subject = table_of(whole).get(key)
        self.value: Reported = self._measured() if operand.measure else self.subject

    def places(self, case: Anatomy, params: Sequence[str] = ()) -> Sequence[Subvalue]:
        """Where the case may hold the subject."""
        if self.subject is None or isinstance(self.subject, SetFormula):
            return ()
        if self.key is not None and is_function(self.whole):
            entry = [(self.key, self.subject)]
            around = case.holding(self.whole)
            if found := [inner for outer in around for inner in inner_values(outer, entry)]:
                return found
        holding = case.holding(self.subject)
        if self.operand.name in params:
            path = (params.index(self.operand.name) + 1,)
            return [subvalue for subvalue in holding if subvalue.path == path] or holding
        return holding

    def _measured(self) -> Reported:
        subject, measure = self.subject, self.operand.measure
        if measure == "size" and isinstance(subject, str):
            return len(subject)
        if isinstance(subject, SetFormula) or not isinstance(subject, (tuple, frozenset)):
            return None
        return len(table_of(subject)) if measure == "size" else frozenset(table_of(subject))


def is_function(value: Reported) -> TypeGuard[Fn | tuple[Value, ...]]:
    return type(value) is Fn or type(value) is tuple


def is_set(value: Reported) -> TypeGuard[frozenset[Value]]:
    return type(value) is frozenset


class Assignments:
    """Changes one case so that a side may get a value."""

    def __init__(self, case: Anatomy, params: Sequence[str], variations: Variations) -> None:
        self.case, self._params, self._variations = case, params, variations

    def places(self, side: Side) -> list[Subvalue]:
        found = [*side.places(self.case, self._params)]
        if len(found) > 1:
            self._variations.random.shuffle(found)
        return found

    def exact(self, side: Side, target: Value | None) -> Arguments | None:
        """For a side that stands among the arguments, or is a measure of what does."""
        for old in self.places(side) if target is not None else ():
            if changed := self.case.replaced(old, self._with_measure(old, side, target)):
                return changed
        return None

    def indirect(self, side: Side, target: Value | None) -> Arguments | None:
        """For a side that the spec computes, as `n + 1` or the set of a sequence's items."""
        value = side.value
        if isinstance(value, int) and isinstance(target, int):
            options = self._shifted(target - value, bool(side.operand.measure))
        elif is_set(value) and is_set(target):
            options = self._with_elements(value, target)
        else:
            return None
        return next(filter(None, (self.case.replaced(old, new) for old, new in options)), None)

    def _with_measure(self, old: Subvalue, side: Side, target: Value | None) -> Value | None:
        if not side.operand.measure:
            return target
        if side.operand.measure == "size":
            return self._variations.resized(old, target) if isinstance(target, int) else None
        return self._variations.with_keys(old, items_of(target)) if is_set(target) else None

    def _shifted(self, step: int, is_size: bool) -> Iterator[tuple[Subvalue, Value | None]]:
        random = self._variations.random
        for old in (somewhere_in(self.case.whole, random) for _ in range(_PLACES_TRIED)):
            signed = step if random.random() < 0.7 else -step
            if type(option_for(old.type, old.value)) in (Sets, Sequences):
                yield old, self._variations.resized(old, len(parts_of(old.value)) + signed)
            elif isinstance(old.value, int) and not is_size:
                yield old, self._variations.natural(old.value + signed)

    def _with_elements(
        self, value: frozenset[Value], target: frozenset[Value]
    ) -> Iterator[tuple[Subvalue, Value | None]]:
        """First a function with just those items, and then a set or sequence with some of them."""
        missing, extra = sorted(target - value, key=sort_key), value - target
        subvalues = [old for old in self.case.subvalues if type(old.value) not in (int, str)]
        self._variations.random.shuffle(subvalues)
        for old in subvalues:
            type_, items = option_for(old.type, old.value), items_of(old.value)
            if is_function(old.value) and frozenset(items) == value:
                if isinstance(type_, Sequences):
                    yield old, self._variations.shuffled(target, old.type)
                elif isinstance(type_, Tables | Records) and target:
                    wanted = items_of(self._variations.shuffled(target, _ANY_SEQUENCE) or ())
                    keys = enumerate(key for key, _ in parts_of(old.value))
                    yield old, function({key: wanted[at % len(wanted)] for at, key in keys})
        for old in subvalues:
            if isinstance(option_for(old.type, old.value), Sets | Sequences):
                items = [*(item for item in items_of(old.value) if item not in extra), *missing]
                yield old, frozenset(items) if is_set(old.value) else tuple(items)
