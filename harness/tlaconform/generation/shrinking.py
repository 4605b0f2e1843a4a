"""Making a failing case as small as it can be while it still fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar, cast

from tlaconform.generation.draws import simplest
from tlaconform.generation.generator import Generator
from tlaconform.generation.repairs import REPAIRS_OF_A_CHANGE, Repairs, misses_an_index
from tlaconform.generation.subvalues import (
    Anatomy,
    Subvalue,
    inner_values,
    items_of,
    parts_of,
    with_value,
)
from tlaconform.generation.words import Words
from tlaconform.operators.cases import Subject
from tlaconform.traces.evaluation import Arguments, Case
from tlaconform.values.model import Value, function, leaves
from tlaconform.values.show import size, sort_key
from tlaconform.values.types import OneOf, ValueType, admits, option_for, tuples_of

_MOST_TRIES = 8000
_CHUNK = 100
_LONG = 48
_Sliced = TypeVar("_Sliced", str, list[tuple[Value, Value]])

FirstFailing = Callable[[Sequence[Case]], Case | None]
"""Gives the first of some cases on which the code fails in the same way."""


def shrunk(
    generator: Generator,
    subject: Subject,
    types: Sequence[ValueType],
    case: Case,
    first_failing: FirstFailing,
) -> Arguments:
    """Each round tries the simpler cases that are one step away, and goes on from the simplest."""
    spec, draws, type_ = generator.spec, generator.draws(subject), tuples_of(types)
    repairs, select = (
        Repairs(spec, subject, draws),
        generator.domains.selector(subject, spec.evaluator),
    )
    tried: set[Arguments] = {case.args}

    def evaluated(batch: list[Arguments], repairs_left: int) -> list[Case]:
        """Where a step has broken what a relation asks for, the case is also repaired."""
        inside = select(each for each in batch if each not in tried and admits(type_, each))
        tried.update(batch)
        runs = spec.run(subject, [(each, None) for each in batch if each in inside], operands=True)
        usable = (r for r in runs if r.result is not None and not misses_an_index(spec, r))
        found = [Case(each.args, each.result) for each in usable]
        broken = [run for run in runs if run.result != case.result] if repairs_left else []
        mended = [*filter(None, (repairs.onward(Anatomy(type_, r.args), r) for r in broken))]
        return found + (evaluated(mended, repairs_left - 1) if mended else [])

    while len(tried) < _MOST_TRIES:
        steps = iter(
            sorted(set(_steps(Anatomy(type_, case.args), draws.words)) - tried, key=complexity)
        )
        bound, smaller = complexity(case.args), None
        while smaller is None and (chunk := [*islice(steps, _CHUNK)]):
            cases = sorted(evaluated(chunk, REPAIRS_OF_A_CHANGE), key=lambda e: complexity(e.args))
            smaller = first_failing([each for each in cases if complexity(each.args) < bound])
        if smaller is None:
            break
        case = smaller
    return case.args


def complexity(args: Arguments) -> tuple[object, ...]:
    """Fewer values come first, then numbers nearer to zero, and then earlier strings."""
    atoms = [*leaves(args, set())]
    magnitude = sum(abs(each) + (each < 0) for each in atoms if isinstance(each, int))
    letters = sum(len(each) for each in atoms if isinstance(each, str))
    return size(args), magnitude, letters, sort_key(args)


def _steps(case: Anatomy, words: Words) -> Iterator[Arguments]:
    """A simpler value at one place or at all that hold the same, or one element gone from all."""
    subvalues = [*_outline(case.whole)]
    for old in subvalues:
        for new in _simpler(old, words):
            everywhere: Value = case.args
            for each in case.holding(old.value):
                everywhere = with_value(everywhere, each.path, new)
            yield cast("Arguments", everywhere)
            yield cast("Arguments", with_value(case.args, old.path, new))
    for atom in {each.value for each in subvalues if not parts_of(each.value)}:
        yield tuple(_without(each, atom) for each in case.args)


def _outline(outer: Subvalue) -> Iterator[Subvalue]:
    """The places in a value. In a long one only the ends count, or each round would take long."""
    parts = parts_of(outer.value)
    for inner in inner_values(outer, parts if len(parts) <= _LONG else [parts[0], parts[-1]]):
        yield inner
        yield from _outline(inner)


def _simpler(old: Subvalue, words: Words) -> Iterator[Value]:
    value, parts = old.value, [*parts_of(old.value)]
    options = [simplest(old.type, words), *items_of(value)[:_LONG]]
    if isinstance(listed := option_for(old.type, value), OneOf):
        options += sorted(listed.values[:200], key=size)[:8]
    if isinstance(value, int):
        options += [
            abs(value),
            *(value - int(value / 2**bits) for bits in range(value.bit_length())),
        ]
    elif isinstance(value, str):
        options += [*_shortened(value), *words.names[:3]]
    fewer = [*_shortened(parts)]
    if len(parts) <= _LONG:
        fewer += (parts[:at] + parts[at + 1 :] for at in range(len(parts)))
    options += [_rebuilt(value, each) for each in fewer if parts]
    return (each for each in options if each != value and each != "" and admits(old.type, each))


def _shortened(whole: _Sliced) -> Iterator[_Sliced]:
    """Without a half at either end, without a quarter, and so on."""
    for bits in range(1, len(whole).bit_length()):
        cut = len(whole) >> bits
        yield from (whole[cut:], whole[:-cut])


def _without(value: Value, atom: Value) -> Value:
    """The value without an atom among its elements, its items or its keys."""
    if not (parts := parts_of(value)):
        return value
    is_sequence = isinstance(value, tuple)
    kept = [(k, _without(e, atom)) for k, e in parts if (e if is_sequence else k) != atom]
    return _rebuilt(value, kept)


def _rebuilt(like: Value, parts: Sequence[tuple[Value, Value]]) -> Value:
    items = [item for _, item in parts]
    if isinstance(like, tuple):
        return tuple(items)
    return frozenset(items) if type(like) is frozenset else function(dict(parts))
