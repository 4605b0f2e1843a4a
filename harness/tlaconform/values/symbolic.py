"""The sets that TLC prints as formulas, written out so that each set has one form.

One that is infinite, or too large to hold, stays a formula: an `Opaque`.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, combinations, product
from math import prod
from typing import TypeGuard

from tlaconform.values.model import Opaque, Value, function
from tlaconform.values.show import show

MAX_PARTS = 2_000_000
"""The most that is written out: the number of elements times the width of each."""

BINARY = {"\\cup": operator.or_, "\\cap": operator.and_, "\\": operator.sub}

_remembered = lru_cache(maxsize=16)


@_remembered
def interval(low: int, high: int) -> Value:
    """`low..high`"""
    if high - low >= MAX_PARTS:
        return Opaque(f"{low}..{high}")
    return frozenset(range(low, high + 1))


@_remembered
def subsets(base: Value) -> Value:
    """`SUBSET base`"""
    if not _is_set(base) or len(base) << len(base) > MAX_PARTS:
        return Opaque(f"SUBSET {_operand(base)}")
    choices = (combinations(base, count) for count in range(len(base) + 1))
    return frozenset(map(frozenset, chain.from_iterable(choices)))


def union(sets: Value) -> Value:
    """`UNION sets`"""
    if _is_set(sets) and (members := _listed(tuple(sets))) is not None:
        return frozenset(chain.from_iterable(members))
    return Opaque(f"UNION({show(sets)})")


def binary(symbol: str, left: Value, right: Value) -> Value:
    """The union, intersection or difference, for a symbol in `BINARY`."""
    if _is_set(left) and _is_set(right):
        return frozenset(BINARY[symbol](left, right))
    return Opaque(f"{_operand(left)} {symbol} {_operand(right)}")


@_remembered
def tuples(factors: tuple[Value, ...]) -> Value:
    """The Cartesian product."""
    rows = _product(factors)
    if rows is None:
        return Opaque("(" + " \\X ".join(map(_operand, factors)) + ")")
    return frozenset(rows)


@_remembered
def functions(domain: Value, codomain: Value) -> Value:
    """`[domain -> codomain]`"""
    if _is_set(domain) and (rows := _product([codomain] * len(domain))) is not None:
        return frozenset(function(dict(zip(domain, row, strict=True))) for row in rows)
    return Opaque(f"[{show(domain)} -> {show(codomain)}]")


@_remembered
def records(fields: tuple[tuple[str, Value], ...]) -> Value:
    """`[name: set, ...]`"""
    names, sets = zip(*sorted(fields, key=operator.itemgetter(0)), strict=True)
    rows = _product(sets)
    if rows is None:
        listed = (f"{name}: {show(values)}" for name, values in zip(names, sets, strict=True))
        return Opaque(f"[{', '.join(listed)}]")
    return frozenset(function(dict(zip(names, row, strict=True))) for row in rows)


def _product(factors: Sequence[Value]) -> list[tuple[Value, ...]] | None:
    if frozenset() in factors:
        return []
    sets = _listed(factors)
    if sets is None or prod(map(len, sets)) * len(sets) > MAX_PARTS:
        return None
    return list(product(*sets))


def _listed(values: Sequence[Value]) -> list[frozenset[Value]] | None:
    sets = [value for value in values if _is_set(value)]
    return sets if len(sets) == len(values) else None


def _is_set(value: Value) -> TypeGuard[frozenset[Value]]:
    return type(value) is frozenset


def _operand(value: Value) -> str:
    """The text of an operand, in parentheses unless it is plainly one piece."""
    text = show(value)
    return f"({text})" if isinstance(value, Opaque) and not text.isalnum() else text
