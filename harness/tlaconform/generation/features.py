"""What sets one run of an operator apart from others, so that its case is worth keeping."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from tlaconform.generation.domains import type_of_set
from tlaconform.generation.repairs import sides_of
from tlaconform.generation.sides import Reported, is_function, is_set
from tlaconform.generation.subvalues import parts_of
from tlaconform.operators.instrumented import UNFINISHED, InstrumentedSpec, Run, Visit
from tlaconform.operators.points import LOOKUP
from tlaconform.values.model import Boolean, ModelValue, Value
from tlaconform.values.types import OneOf, Records, ValueType, admits

_MOST_DETAILS = 40
"""So many ways are told apart in which one point has one outcome."""


class Distance(NamedTuple):
    """How far apart two numbers are, up to 2."""

    difference: int
    after: Hashable = None
    """The latest branch, and element or key of a constant, which may have given the bound."""


class Feature(NamedTuple):
    """An outcome at a point, and how it came about.

    The `detail` is how near two numbers were, which element was in a set, or the one place at which
    two records differed.
    """

    point: int
    outcome: int
    detail: Hashable = None


class Features:
    """Finds the features of the runs of one operator."""

    def __init__(self, spec: InstrumentedSpec) -> None:
        self._spec = spec
        self._known: dict[tuple[object, ...], Feature] = {}
        self._details: dict[tuple[int, int], set[Hashable]] = defaultdict(set)

    def of(self, run: Run) -> dict[Feature, Visit]:
        """Each feature of a run, with a visit that has it."""
        found = {}
        branch = element = None
        for visit in run.visits:
            key = tuple([None if type(part) is list else part for part in visit])
            if (feature := self._known.get(key)) is None:
                feature = self._known[key] = self._feature(visit)
            point = self._spec.points[feature.point]
            if isinstance(feature.detail, Distance) and abs(feature.detail.difference) < 2:
                feature = self._told_apart(
                    feature, feature.detail._replace(after=(branch, element))
                )
            elif point.role == "branch":
                branch = feature.point
            elif (
                point.operator == "\\in" and point.role != "conjunct" and feature.outcome == 1
            ) or point.operator == LOOKUP:
                element = feature.detail
            found[feature] = visit
        return found

    def landmark(self, feature: Feature) -> Feature:
        """The feature with a detail only if the spec singles out a value there.

        That is a number at which a comparison only just holds, or an element of a set.
        """
        operator, detail = self._spec.points[feature.point].operator, feature.detail
        if feature.outcome == 1 and isinstance(detail, Distance):
            is_last = operator != "#" and abs(detail.difference) == (operator in ("<", ">"))
            return feature._replace(detail=Distance(detail.difference) if is_last else None)
        is_element = (operator, feature.outcome) == ("\\in", 1) or operator == LOOKUP
        return feature if is_element else feature._replace(detail=None)

    def _feature(self, visit: Visit) -> Feature:
        point, outcome = visit[:2]
        detail = self._detail(visit) if len(self._spec.points[point].operands) == 2 else None
        if self._spec.points[point].operator == LOOKUP and outcome != UNFINISHED:
            detail = _if_named(sides_of(self._spec, visit)[-1].value)
        return self._told_apart(Feature(point, outcome), detail)

    def _told_apart(self, feature: Feature, detail: Hashable) -> Feature:
        """The feature with a detail, unless it has too many already."""
        details = self._details[feature.point, feature.outcome]
        if len(details) < _MOST_DETAILS:
            details.add(detail)
        return feature._replace(detail=detail) if detail in details else feature

    def _detail(self, visit: Visit) -> Hashable:
        left, right = sides_of(self._spec, visit)
        one, other = left.value, right.value
        if isinstance(one, int) and isinstance(other, int):
            return Distance(max(-2, min(2, one - other)))
        if is_set(one) and is_set(other):
            return min(len(one - other), 2), min(len(other - one), 1), min(len(one & other), 2)
        if is_function(one) and is_function(other):
            return _only_difference(one, other)
        if is_function(one) and other is not None and not visit[1]:
            return _only_misfit(one, type_of_set(other))
        if isinstance(one, int) and is_set(other):
            return one if {one - 1, one, one + 1} & other else None
        if is_set(other) and self._spec.points[visit[0]].operator != "=":
            return _if_named(one) if one in other else None
        return _if_named(left.key), _if_named(one) if one == other else None


def _if_named(value: Reported) -> Hashable:
    """A string of one letter is a name that we made up, and any of those is like the others."""
    is_named = isinstance(value, int | Boolean | ModelValue) or (
        isinstance(value, str) and not (len(value) == 1 and value.islower())
    )
    return value if is_named else None


def _only_misfit(value: Value, type_: ValueType) -> Hashable:
    """The one key at which a function fails to be an element of a set, if there is one."""
    table = dict(parts_of(value))
    match type_:
        case Records(fields) if fields.keys() == table.keys():
            wrong = [key for key, item in table.items() if not admits(fields[key], item)]
            return (
                (_if_named(wrong[0]), type(table[wrong[0]]).__name__) if len(wrong) == 1 else None
            )
        case OneOf(members):
            alike = (member for member in members if len(parts_of(member)) == len(table))
            return next(filter(None, (_only_difference(value, other) for other in alike)), None)
    return None


def _only_difference(one: Reported, other: Reported, depth: int = 0) -> Hashable:
    """The keys that lead to all that differs, as far as there is one such path."""
    if not (is_function(one) and is_function(other)) or depth == 2:
        return None
    left, right = dict(parts_of(one)), dict(parts_of(other))
    differing = [key for key in left | right if left.get(key) != right.get(key)]
    if len(differing) != 1:
        return None
    key = differing[0]
    return _if_named(key), _only_difference(left.get(key), right.get(key), depth + 1)
