"""What sets one run of an operator apart from others, so that its case is worth keeping."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Literal, NamedTuple

from tlaconform.generation.domains import type_of_set
from tlaconform.generation.repairs import sides_of
from tlaconform.generation.sides import Reported, is_function, is_set
from tlaconform.generation.subvalues import table_of
from tlaconform.operators.instrumented import UNFINISHED, InstrumentedSpec, Run, Visit
from tlaconform.operators.points import LOOKUP, Point
from tlaconform.values.model import Boolean, ModelValue, Value
from tlaconform.values.types import OneOf, Records, ValueType, admits

_MOST_DETAILS = 40
"""So many ways are told apart in which one point has one outcome."""


class Distance(NamedTuple):
    """How far apart two numbers are, up to 2."""

    difference: int
    after: Hashable = None
    """The latest branch, and element or key of a constant, which may have given the bound."""


_DISTANCES = {difference: Distance(difference) for difference in range(-2, 3)}


class Feature:
    """An outcome at a point, and how it came about. `Features` makes one object for each.

    The `detail` is how near two numbers were, which element was in a set, or the one place at which
    two records differed.
    """

    __slots__ = ("bearing", "detail", "outcome", "plain", "point", "role")

    def __init__(
        self, point: Point, outcome: int, detail: Hashable = None, plain: Feature | None = None
    ) -> None:
        self.point, self.role, self.outcome, self.detail = point.number, point.role, outcome, detail
        self.plain: Feature = plain or self
        """The same outcome without a detail."""
        self.bearing: Literal["near", "branch", "element", ""] = ""
        """Two numbers that are `near` are told apart by the latest `branch` and `element`."""
        is_member = point.operator == "\\in" and outcome == 1 and point.role != "conjunct"
        if isinstance(detail, Distance) and abs(detail.difference) < 2:
            self.bearing = "near"
        elif point.role == "branch":
            self.bearing = "branch"
        elif is_member or point.operator == LOOKUP:
            self.bearing = "element"


class Features:
    """Finds the features of the runs of one operator."""

    def __init__(self, spec: InstrumentedSpec) -> None:
        self._spec = spec
        self._known: dict[tuple[object, ...], Feature] = {}
        """By visit. Most have been met before."""
        self._plain: dict[tuple[int, int], Feature] = {}
        self._by_detail: dict[Feature, dict[Hashable, Feature]] = defaultdict(dict)
        """For each plain feature, the ways in which it is told apart."""
        self._near: dict[tuple[Feature, int | None, Hashable], Feature] = {}

    def of(self, run: Run) -> dict[Feature, Visit]:
        """Each feature of a run, with a visit that has it."""
        found, known = {}, self._known
        branch = element = None
        for visit in run.visits:
            if (feature := known.get(key := tuple(visit))) is None:
                feature = known[key] = self._feature(visit)
            if feature.bearing == "near":
                after = feature, branch, element
                feature = self._near.get(after) or self._after(*after)
            elif feature.bearing == "branch":
                branch = feature.point
            elif feature.bearing == "element":
                element = feature.detail
            found[feature] = visit
        return found

    def landmark(self, feature: Feature) -> Hashable:
        """The outcome, with a detail only if the spec singles out a value there.

        That is a number at which a comparison only just holds, or an element of a set.
        """
        operator, detail = self._spec.points[feature.point].operator, feature.detail
        if feature.outcome == 1 and isinstance(detail, Distance):
            is_last = operator != "#" and abs(detail.difference) == (operator in ("<", ">"))
            return feature.plain, Distance(detail.difference) if is_last else None
        is_element = (operator, feature.outcome) == ("\\in", 1) or operator == LOOKUP
        return feature.plain, detail if is_element else None

    def _feature(self, visit: Visit) -> Feature:
        number, outcome = visit[0], visit[1]
        point = self._spec.points[number]
        if (plain := self._plain.get((number, outcome))) is None:
            plain = self._plain[number, outcome] = Feature(point, outcome)
        if point.operator == LOOKUP and outcome != UNFINISHED:
            return self._told_apart(plain, _if_named(sides_of(self._spec, visit)[-1].value))
        return self._told_apart(plain, self._detail(visit) if len(point.operands) == 2 else None)

    def _after(self, feature: Feature, branch: int | None, element: Hashable) -> Feature:
        assert isinstance(feature.detail, Distance)
        detail = feature.detail._replace(after=(branch, element))
        found = self._near[feature, branch, element] = self._told_apart(feature, detail)
        return found

    def _told_apart(self, feature: Feature, detail: Hashable) -> Feature:
        """The feature with a detail, unless it has too many already."""
        plain = feature.plain
        known = self._by_detail[plain]
        if detail not in known and len(known) < _MOST_DETAILS:
            point = self._spec.points[plain.point]
            known[detail] = (
                plain if detail is None else Feature(point, plain.outcome, detail, plain)
            )
        return known.get(detail, feature)

    def _detail(self, visit: Visit) -> Hashable:
        left, right = sides_of(self._spec, visit)
        one, other = left.value, right.value
        if type(one) is int and type(other) is int:
            return _DISTANCES[max(-2, min(2, one - other))]
        if is_set(other):
            if is_set(one):
                common = len(one & other)
                return min(len(one) - common, 2), min(len(other) - common, 1), min(common, 2)
            if type(one) is int:
                return None if other.isdisjoint((one - 1, one, one + 1)) else one
        if is_function(one):
            if is_function(other):
                return _only_difference(one, other)
            if other is not None and not visit[1]:
                return _only_misfit(one, type_of_set(other))
        if is_set(other) and self._spec.points[visit[0]].operator != "=":
            return _if_named(one) if one in other else None
        return _if_named(left.key), _if_named(one) if one == other else None


def _if_named(value: Reported) -> Hashable:
    """A string of one letter is a name that we made up, and any of those is like the others."""
    if type(value) is str:
        return None if len(value) == 1 and value.islower() else value
    return value if type(value) in (int, Boolean, ModelValue) else None


def _only_misfit(value: Value, type_: ValueType) -> Hashable:
    """The one key at which a function fails to be an element of a set, if there is one."""
    table = table_of(value)
    match type_:
        case Records(fields) if fields.keys() == table.keys():
            wrong = [key for key, item in table.items() if not admits(fields[key], item)]
            return (
                (_if_named(wrong[0]), type(table[wrong[0]]).__name__) if len(wrong) == 1 else None
            )
        case OneOf(members):
            alike = (member for member in members if len(table_of(member)) == len(table))
            return next(filter(None, (_only_difference(value, other) for other in alike)), None)
    return None


def _only_difference(one: Reported, other: Reported, depth: int = 0) -> Hashable:
    """The keys that lead to all that differs, as far as there is one such path."""
    if not (is_function(one) and is_function(other)) or depth == 2:
        return None
    left, right = table_of(one), table_of(other)
    differing = {key for key, _ in left.items() ^ right.items()}
    if len(differing) != 1:
        return None
    (key,) = differing
    return _if_named(key), _only_difference(left.get(key), right.get(key), depth + 1)
