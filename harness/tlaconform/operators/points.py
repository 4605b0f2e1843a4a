"""The coverage points of a spec: the expressions whose values an instrumented TLC reports.

Each is wrapped in an operator that gives its argument back. `Points.java` is that operator. It
notes the value, and on request it forces one formula to be TRUE or FALSE.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tlaconform.actions.staging import POINT, Staging
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import Declared, Definition, dependencies, free_names

# The same slots as in Points.java. Those from 1 to 4 hold a point's operands.
_SLOTS, _OUTCOME, _OPERANDS, _LOOP, _END, _RECURSION = 8, 0, 4, 5, 6, 7

Role = Literal["conjunct", "disjunct", "branch", "condition", "step"]
"""A `condition` is any other formula. A `step` is a look-up or the like, which may fail."""
HOLDS, LOOKUP, UPDATE, CALL, SEQUENCE = "holds", "lookup", "update", "call", "sequence"
"""What a point does with its operands, if it is no comparison."""
_COMPARISONS = ("=", "#", "<", "<=", ">", ">=", "\\in", "\\notin", "\\subseteq")
_MEASURES = {"Len": "size", "Cardinality": "size", "DOMAIN": "domain"}
_OF_SEQUENCES = ("Head", "Tail", "SubSeq", "Append", "\\o")
_LISTED_AT_ONCE = ("Permutations", "SubBag", "SetToSeqs", "SetToAllKPermutations", "AllSubSeqs")
"""TLC makes each element of these sets, and they grow exponentially."""


class Operand(NamedTuple):
    """How one side of a comparison comes from what TLC reports of it.

    For `Len(s.deck)` TLC reports `s`, which is easier to find among the arguments than a number.
    """

    measure: str = ""
    """`size` or `domain`, if that is taken of the value."""
    field: str = ""
    """The field that is taken of the value first."""
    name: str = ""
    """The parameter or other name that it is."""
    is_literal: bool = False


@dataclass(eq=False)
class Point:
    """An expression of the spec, with the part that it plays."""

    number: int
    module: LoadedModule
    unit: tree.Unit
    node: tree.Node
    role: Role
    operator: str = ""
    """Empty if TLC reports no operands."""
    operands: tuple[Operand, ...] = ()


def definitions_behind(model: Model, roots: Iterable[Definition]) -> list[Definition]:
    """These definitions and those that they use, if TLC evaluates them afresh for each case."""
    found = []
    for each in dependencies(roots, model.in_effect):
        if isinstance(each, Definition) and not each.module.standard:
            level = model.levels.of_binding(each)
            takes_arguments = each.params or isinstance(each.unit, tree.FunctionDef)
            if level == STATE or (level == CONSTANT and takes_arguments):
                found.append(each)
    return found


def can_have_points(model: Model, definition: Definition) -> bool:
    """A point would change what a selector such as `Op!1` picks from a definition."""
    selected = {id(each) for each in model.meanings.selected}
    return not selected or selected.isdisjoint(map(id, tree.walk(definition.unit)))


def place_points(model: Model, roots: Iterable[Definition], staging: Staging) -> list[Point]:
    """Instrument the definitions behind some operators. A point's number is its position."""
    placer = _Placer(model, staging)
    for each in {id(each.unit): each for each in definitions_behind(model, roots)}.values():
        if can_have_points(model, each):
            placer.place_in(each)
    return placer.points


class _Placer:
    def __init__(self, model: Model, staging: Staging) -> None:
        self.points: list[Point] = []
        self._staging, self._level = staging, model.levels.of_binding
        nodes = [node for module in model.modules for node in tree.walk(module.tree)]
        self._lazy = {node.name for node in nodes if isinstance(node, tree.FunctionDef)}
        """The functions that TLC would work out in full, if they were an argument."""

    def place_in(self, definition: Definition) -> None:
        self._module, self._unit, self._scope = definition.module, definition.unit, definition.scope
        params = (node for node in tree.walk(definition.unit) if isinstance(node, tree.Param))
        self._operator_params = {each.name for each in params if each.arity}
        self._is_entering_recursion = definition.recursive
        self._visit(definition.unit)
        self._count_elements(definition.unit, is_listed=True)

    def _count_elements(self, node: tree.Node, *, is_listed: bool) -> None:
        """A set that grows with the arguments costs a step for each element that TLC may list."""
        if isinstance(node, tree.Selection | tree.Instance):
            return
        name, args = (node.name, node.args) if isinstance(node, tree.Apply) else ("", ())
        is_interval = name == ".." and is_listed
        if args and (is_interval or name in _LISTED_AT_ONCE) and self._has_local_name(node):
            self._staging.wrap(self._module, node.span, POINT, _LOOP)
        passes_on = name in ("SUBSET", "Seq", "\\X") or isinstance(
            node, tree.RecordSet | tree.Field
        )
        for child in tree.children(node):
            is_tested = name in ("\\in", "\\notin", "\\subseteq") and args and child is args[-1]
            is_range = isinstance(node, tree.FunctionSet) and child is node.codomain
            is_unlisted = is_tested or (not is_listed and (passes_on or is_range))
            self._count_elements(child, is_listed=not is_unlisted)

    def _has_local_name(self, node: tree.Node) -> bool:
        names = (name for name in free_names(node) if name.isidentifier())
        return any(self._scope.lookup(name) is None for name in names)

    def _visit(self, node: tree.Node, role: Role | None = None) -> None:
        if isinstance(node, tree.Apply) and node.name == "ENABLED":
            self._add_formula(node, role)
            return  # TLC could give no primed variable its value inside a point
        if isinstance(node, tree.FunctionDef) or (
            isinstance(node, tree.OperatorDef) and node.name in free_names(node.body)
        ):
            self._is_entering_recursion = True
        if role == "branch":
            self._wrap(node, self._add(node, role), _OUTCOME)
            role = None
        self._add_formula(node, role)
        self._add_step(node)
        for child, own in self._with_roles(node):
            self._visit(child, own)

    def _with_roles(self, node: tree.Node) -> Iterable[tuple[tree.Node, Role | None]]:
        match node:
            case tree.Junction(op, items) if len(items) > 1:
                return [(each, "conjunct" if op == "/\\" else "disjunct") for each in items]
            case tree.Apply("=>", (condition, consequence)):
                return [(condition, "condition"), (consequence, "conjunct")]
            case tree.Apply("~" | "<=>", args):
                return [(each, "condition") for each in args]
            case tree.If(condition, then, otherwise):
                return [(condition, "condition"), (then, "branch"), (otherwise, "branch")]
            case tree.Arm(guard, value):
                return [(guard, "condition"), (value, "branch")]
            case tree.Case(arms, other) if other:
                return [*((arm, None) for arm in arms), (other, "branch")]
            case tree.Quantifier(_, bounds, body):
                return [*((each, None) for each in bounds), (body, "condition")]
            case tree.SetFilter(bound, body) | tree.Choose(bound, body):
                return [(bound, None), (body, "condition")]
            case tree.Selection(parts):  # in `I!Head(s)`, `Head(s)` is no expression by itself
                return [(arg, None) for part in parts for arg in part.args]
            case tree.Instance():
                return []
        return [(each, None) for each in tree.children(node)]

    def _add_formula(self, node: tree.Node, role: Role | None) -> None:
        match node:
            case tree.Apply("TRUE" | "FALSE"):
                return
            case tree.Apply(operator, (_, _) as sides) if operator in _COMPARISONS:
                pass
            case tree.Apply(_, ()) | tree.Index() | tree.FieldAccess() if role:
                operator, sides = HOLDS, (node,)
            case _:
                operator, sides = "", ()
        if role or operator:
            point = self._add(node, role or "condition", operator)
            if self._is_entering_recursion:  # its first condition counts the calls
                self._wrap(node, point, _RECURSION)
                self._is_entering_recursion = False
            self._wrap(node, point, _OUTCOME)
            point.operands = tuple(
                self._operand(e, point, 1 + 2 * at) for at, e in enumerate(sides)
            )

    def _operand(self, expr: tree.Node, point: Point, slot: int) -> Operand:
        """Have TLC report one side in a slot, and in the next slot the key if it is a look-up."""
        measure = ""
        if isinstance(expr, tree.Apply) and expr.name in _MEASURES and expr.args:
            measure, expr = _MEASURES[expr.name], expr.args[0]
        match expr:
            case tree.FieldAccess(record, name) if self._is_data(record):
                self._wrap(record, point, slot)
                return Operand(measure, field=name)
            case tree.Index(function, (key,)) if self._is_data(function):
                self._wrap(function, point, slot)
                self._wrap(key, point, slot + 1)
                return Operand(measure)
        name = expr.name if isinstance(expr, tree.Apply) else ""
        if name not in self._lazy:
            self._wrap(expr, point, slot)
        return Operand(measure, name=name, is_literal=isinstance(expr, tree.Number))

    def _add_step(self, node: tree.Node) -> None:
        """TLC reports an unfinished step, and each call and each look-up in a constant table."""
        match node:
            case tree.Bound(_, domain) if domain:
                self._staging.wrap(self._module, domain.span, POINT, _LOOP)
            case tree.Index(function, (key,)) if self._is_data(function):
                slot = _OUTCOME if self._is_constant(function) else _END
                self._watch(node, LOOKUP, [function, key], slot)
            case tree.Update(path, value) if keys := [e.args[0] for e in path if len(e.args) == 1]:
                self._watch(value, UPDATE, keys, _END)
            case tree.Apply(name, (_, *_) as args) if name in self._operator_params:
                self._watch(node, CALL, args, _OUTCOME)
            case tree.Apply(name, (_, *_) as args) if name in _OF_SEQUENCES:
                self._watch(node, SEQUENCE, args[: 2 if name == "\\o" else 1], _END)

    def _watch(
        self, last: tree.Node, operator: str, operands: Sequence[tree.Expr], slot: int
    ) -> None:
        point = self._add(last, "step", operator)
        self._wrap(last, point, slot)
        for own, each in enumerate(operands[:_OPERANDS], 1):
            self._wrap(each, point, own)

    def _is_data(self, expr: tree.Expr) -> bool:
        while isinstance(expr, tree.Index | tree.FieldAccess):
            expr = expr.function if isinstance(expr, tree.Index) else expr.record
        is_name = isinstance(expr, tree.Apply) and expr.name not in self._lazy
        return is_name or isinstance(expr, tree.At | tree.TupleOf)

    def _is_constant(self, expr: tree.Expr) -> bool:
        binding = self._scope.lookup(expr.name) if isinstance(expr, tree.Apply) else None
        is_named = isinstance(binding, Declared | Definition) and self._level(binding) == CONSTANT
        return is_named or isinstance(expr, tree.TupleOf)

    def _add(self, node: tree.Node, role: Role, operator: str = "") -> Point:
        self.points.append(Point(len(self.points), self._module, self._unit, node, role, operator))
        return self.points[-1]

    def _wrap(self, node: tree.Node, point: Point, slot: int) -> None:
        self._staging.wrap(self._module, node.span, POINT, _SLOTS * point.number + slot)
