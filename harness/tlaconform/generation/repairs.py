"""Changing a case so that a comparison which TLC has made comes out as wanted.

Where `after = [before EXCEPT ...]` was FALSE, TLC has worked out the right side, and a repair puts
that in the place of `after`. So a few repairs in a row reach what no random case would.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence

from tlaconform.generation.domains import type_of_set
from tlaconform.generation.draws import Draws
from tlaconform.generation.sides import Assignments, Side, is_function, is_set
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
from tlaconform.operators import points
from tlaconform.operators.cases import Subject
from tlaconform.operators.instrumented import UNFINISHED, InstrumentedSpec, Run, SetFormula, Visit
from tlaconform.operators.points import Operand
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import FALSE, TRUE, Value
from tlaconform.values.operator_tables import ROWS
from tlaconform.values.types import Integers, OneOf, Sets, ValueType, admits, option_for, tuples_of

REPAIRS_OF_A_CHANGE = 3
"""How many repairs in a row may follow when a good case is made larger or simpler."""
_LATEST_VISITS = 4
"""A repair is of one of the last so many comparisons and steps of a run."""
_ORDERS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NEGATIONS = {"#": "=", "\\notin": "\\in"}
_WHOLE = Operand()
Targets = list[tuple[Side, "Value | None"]]
"""Sides, each with a value that would do for it."""


def sides_of(spec: InstrumentedSpec, visit: Visit) -> list[Side]:
    """The sides of a comparison, or the operands of a step."""
    operands, reported = spec.points[visit[0]].operands, spec.operands(visit)
    if len(operands) == 2:
        left, left_key, right, right_key = reported
        return [Side(operands[0], left, left_key), Side(operands[1], right, right_key)]
    if operands:
        return [Side(operands[0], *reported[:2])]
    return [Side(_WHOLE, value) for value in reported if value is not None]


def misses_an_index(spec: InstrumentedSpec, run: Run) -> bool:
    """Whether an `EXCEPT` was at a number outside the domain, of which TLC only warns."""
    for visit in reversed(run.visits):
        if visit[1] != UNFINISHED:
            break
        is_update = spec.points[visit[0]].operator == points.UPDATE
        if is_update and any(isinstance(side.value, int) for side in sides_of(spec, visit)):
            return True
    return False


class Repairs:
    """Proposes changes to the cases of one operator. Each is one of many, chosen at random."""

    def __init__(self, spec: InstrumentedSpec, subject: Subject, draws: Draws) -> None:
        self._spec, self._draws, self._random = spec, draws, draws.random
        self._variations = Variations(draws)
        self._params = [name for name, _ in subject.params]
        self._operators = {name for name, arity in subject.params if arity}

    def onward(self, case: Anatomy, run: Run) -> Arguments | None:
        """A repair of the error or the comparison that ended a run early, if one did."""
        is_finished = run.result is not None and not misses_an_index(self._spec, run)
        if is_finished and run.result is TRUE:
            return None
        forced, all_points = run.force.point if run.force else None, self._spec.points
        latest: list[Visit] = []
        for visit in reversed(run.visits):
            is_passed_over = visit[0] == forced or (is_finished and visit[1] == UNFINISHED)
            if all_points[visit[0]].operator and not is_passed_over:
                latest.insert(0, visit)
                if len(latest) == _LATEST_VISITS:
                    break
        if is_finished and (not latest or (run.result is not FALSE and latest[-1][1])):
            return None
        if run.result is None and all(visit[1] != UNFINISHED for visit in latest):
            self._random.shuffle(latest)  # any arm would do for a `CASE` that has none to take
        for visit in reversed(latest):
            if self._random.random() < 0.9 and (changed := self.aimed(case, visit, visit[1] != 1)):
                return changed
        return None

    def aimed(self, case: Anatomy, visit: Visit, wanted: bool) -> Arguments | None:
        """A case in which the visit may have this outcome, or may be finished at all."""
        point, sides = self._spec.points[visit[0]], sides_of(self._spec, visit)
        assign = Assignments(case, self._params, self._variations)
        if point.operator == points.CALL:
            return self._with_row(case, point, sides)
        if point.operator == points.LOOKUP and len(sides) == 2:
            return self._with_key(assign, *sides)
        if visit[1] == UNFINISHED or any(side.value is None for side in sides):
            return self._varied(assign, sides)
        if point.operator == points.HOLDS:
            return assign.exact(sides[0], TRUE if wanted else FALSE)
        name = _NEGATIONS.get(point.operator, point.operator)
        return self._compared(assign, name, sides[0], sides[1], wanted == (name == point.operator))

    def _compared(
        self, assign: Assignments, name: str, left: Side, right: Side, wanted: bool
    ) -> Arguments | None:
        are_sizes = left.operand.measure == right.operand.measure == "size"
        may_permute = name == "=" and wanted and are_sizes and self._random.random() < 0.7
        if may_permute and (changed := self._as_permutation(assign, left, right)):
            return changed
        if name in _ORDERS and isinstance(left.value, int) and isinstance(right.value, int):
            targets = self._numbers(_ORDERS[name], left, right, wanted)
        elif name == "=" and wanted:
            targets = [(left, _listed(right)), (right, _listed(left))]
        elif name == "\\in":
            targets = self._membership(assign, left, right, wanted)
        elif name == "\\subseteq":
            targets = self._inclusion(assign, left, right, wanted)
        else:
            targets = []
        self._random.shuffle(targets)
        for way in assign.exact, assign.indirect:
            for side, target in targets:
                if changed := way(side, target):
                    return changed
        return self._varied(assign, [left, right])

    def _numbers(
        self, holds: Callable[[int, int], bool], left: Side, right: Side, wanted: bool
    ) -> Targets:
        """Either side goes to the other one or next to it. Only a literal takes it below zero."""
        step = self._random.choice([step for step in (-1, 0, 1) if holds(step, 0) == wanted])
        targets: Targets = []
        for side, other, signed in (left, right, step), (right, left, -step):
            assert isinstance(other.value, int)
            number = other.value + signed
            is_plain = other.operand.is_literal and not side.operand.measure
            targets.append((side, number if is_plain else self._variations.natural(number)))
        return [target for target in targets if not target[0].operand.is_literal]

    def _membership(self, assign: Assignments, left: Side, right: Side, wanted: bool) -> Targets:
        element, whole = _listed(left), right.value
        if element is None or whole is None:
            return []
        if wanted:
            grown = whole | {element} if is_set(whole) else None
            return [(left, self._draws.value(type_of_set(whole))), (right, grown)]
        shrunk = whole - {element} if is_set(whole) else None
        return [(left, self._outsider(assign.places(left), element, whole)), (right, shrunk)]

    def _inclusion(self, assign: Assignments, left: Side, right: Side, wanted: bool) -> Targets:
        part, whole = left.value, right.value
        if not is_set(part) or whole is None:
            return []
        targets: Targets = []
        if wanted:
            type_ = type_of_set(whole)
            kept = [element for element in items_of(part) if admits(type_, element)]
            kept += self._draws.others(type_, kept, len(part) - len(kept))
            targets.append((left, frozenset(kept)))
            if is_set(whole):
                targets.append((right, whole | part))
                if self._random.random() < 0.25:
                    targets += [(right, part), (left, whole)]
            return targets
        if part and is_set(whole):
            targets.append((right, whole - {self._random.choice(items_of(part))}))
        for old in assign.places(left)[:1]:
            if isinstance(sets := option_for(old.type, old.value), Sets):
                sample = Subvalue((), sets.element, self._draws.value(sets.element))
                outsider = self._outsider([sample], sample.value, whole)
                targets += [] if outsider is None else [(left, part | {outsider})]
        return targets

    def _outsider(
        self, places: Sequence[Subvalue], member: Value, whole: Value | SetFormula
    ) -> Value | None:
        """A value that is not in a set, and is as like one that is as can be."""
        inside = type_of_set(whole)
        if isinstance(member, int) and (outside := _just_outside(inside)):
            return self._random.choice(outside)
        for old in places[:1]:
            alone = Anatomy(tuples_of([old.type]), (member,))
            for _ in range(8):
                part = somewhere_in(alone.whole, self._random)
                own = option_for(part.type, part.value)
                odd = own.outsider if isinstance(own, OneOf) else -1
                changed = alone.replaced(part, odd) if self._random.random() < 0.5 else None
                changed = changed or self._variations.at(alone, part)
                if changed and not admits(inside, changed[0]):
                    return changed[0]
        return None

    def _as_permutation(self, assign: Assignments, *sides: Side) -> Arguments | None:
        """Two things whose sizes must be equal often must have the same elements too."""
        for side, other in self._random.sample([sides, sides[::-1]], 2):
            if is_set(elements := other.subject) or is_function(elements):
                for old in assign.places(side):
                    new = self._variations.shuffled(elements, old.type)
                    if changed := assign.case.replaced(old, new):
                        return changed
        return None

    def _with_key(self, assign: Assignments, table: Side, key: Side) -> Arguments | None:
        """A look-up has failed. Either the key becomes one of the table's, or the table gets it."""
        missing = _listed(key)
        keys = [*table_of(table.value)] if is_function(table.value) else []
        if missing is None:
            return None
        targets: Targets = [(key, self._random.choice(keys))] if keys else []
        if isinstance(missing, int) and type(table.value) is tuple:
            targets.append((Side(Operand("size"), table.value), missing))
        targets.append((Side(Operand("domain"), table.value), frozenset([*keys, missing])))
        self._random.shuffle(targets)
        changes = (assign.exact(*target) for target in targets)
        return next(filter(None, changes), None) or self._varied(assign, [table, key])

    def _with_row(self, case: Anatomy, point: points.Point, sides: list[Side]) -> Arguments | None:
        """An operator that is an argument gets a result of its own for what it was applied to."""
        name = getattr(point.node, "name", "")
        names = [name] if name in self._operators else sorted(self._operators)
        positions = sorted(self._params.index(name) + 1 for name in names)
        tables = inner_values(case.whole, [(at, case.args[at - 1]) for at in positions])
        fields = (field for table in tables for field in inner_values(table, parts_of(table.value)))
        for rows in (field for field in fields if field.path[-1] == ROWS):
            row = self._variations.resized(rows._replace(value=()), 1)
            drawn = items_of(items_of(row)[0]) if row else []
            args = [value for value in map(_listed, sides) if value is not None]
            if changed := case.replaced(rows, ((*args, *drawn[-1:]), *items_of(rows.value)[:8])):
                return changed
        return None

    def _varied(self, assign: Assignments, sides: Iterable[Side]) -> Arguments | None:
        """Any change to what the sides are made from."""
        places = [old for side in sides for old in assign.places(side)[:1]]
        if not places:
            wholes = (side.whole for side in sides if is_function(side.whole))
            places = [old for whole in wholes for old in assign.case.holding(whole)]
        if not places:
            return None
        old = self._random.choice(places)
        vary = self._variations.within if self._random.random() < 0.6 else self._variations.at
        return vary(assign.case, old)


def _just_outside(type_: ValueType) -> list[int]:
    """The numbers that are not of a type, and are next to one that is."""
    numbers = [type_.low, type_.high] if isinstance(type_, Integers) else []
    if isinstance(type_, OneOf):
        numbers = [value for value in type_.values if isinstance(value, int)]
    near = (number + step for number in numbers for step in (-1, 1) if abs(number) < 2**31 - 1)
    return [number for number in near if not admits(type_, number)]


def _listed(side: Side) -> Value | None:
    return None if isinstance(side.value, SetFormula) else side.value
