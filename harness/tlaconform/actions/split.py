"""Reading the expressions under `Next`: their branches, and the definitions that they call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import (
    Binding,
    Definition,
    Instantiated,
    Local,
    Reference,
    Scope,
    Substituted,
    dependencies,
    free_names,
)
from tlaconform.syntax.tree import Expr

NO_NAMES: frozenset[str] = frozenset()


class Callee(NamedTuple):
    """A use of an operator's definition."""

    reference: Reference
    definition: Definition
    """The definition in effect. The config or an instance may have replaced the one named."""
    scope: Scope
    """The scope of its body."""
    instance_params: list[tuple[tree.Param, ...]]
    """The parameters of each instance on the way to it."""

    @property
    def name(self) -> str:
        """The name that the caller uses, without that of an instance."""
        return self.reference.parts[-1].name

    @property
    def body(self) -> Expr:
        return self.definition.unit.body

    @property
    def is_replaced(self) -> bool:
        return self.definition is not self.reference.binding

    @property
    def is_substituted(self) -> bool:
        """Whether the name is that of a constant, for which `INSTANCE ... WITH` gives an action."""
        return isinstance(self.reference.binding, Substituted)

    @property
    def is_inline(self) -> bool:
        """Whether that action is written out after `WITH`, and has no definition of its own."""
        return isinstance(self.definition, _InlineAction)


@dataclass(eq=False)
class _InlineAction(Definition):
    """An action that stands after `WITH`, as if it were defined where the instance is."""

    uses_instance_params: bool = False


def bare(expr: Expr) -> Expr:
    """The expression without labels, and without the bullet of a list of one."""
    while isinstance(expr, tree.Label) or (isinstance(expr, tree.Junction) and len(expr.items) < 2):
        expr = expr.body if isinstance(expr, tree.Label) else expr.items[0]
    return expr


def conjuncts(expr: Expr) -> list[Expr]:
    expr = bare(expr)
    if isinstance(expr, tree.Junction) and expr.op == "/\\":
        return [each for item in expr.items for each in conjuncts(item)]
    return [expr]


def alternatives(expr: Expr) -> tuple[Expr, ...]:
    """The branches of a disjunction, an `IF` or a `CASE`; nothing for any other expression."""
    if isinstance(expr, tree.Junction) and expr.op == "\\/":
        return expr.items
    if isinstance(expr, tree.If):
        return expr.then, expr.otherwise
    if isinstance(expr, tree.Case):
        return (*(arm.value for arm in expr.arms), *filter(None, [expr.other]))
    return ()


def conditions(expr: Expr) -> list[Expr]:
    """What decides among the branches of an `IF` or a `CASE`."""
    if isinstance(expr, tree.Case):
        return [arm.guard for arm in expr.arms]
    return [expr.condition] if isinstance(expr, tree.If) else []


def memberships(expr: tree.Quantifier) -> list[Expr]:
    """`x \\in S` for each name that a quantifier binds, or each tuple of names."""
    found: list[Expr] = []
    for bound in expr.bounds:
        names = tuple(map(tree.Apply, bound.names))
        for element in [tree.TupleOf(names)] if bound.is_tuple else names:
            found += [tree.Apply("\\in", (element, bound.domain))] if bound.domain else []
    return found


def is_exists(expr: Expr) -> bool:
    return isinstance(expr, tree.Quantifier) and expr.kind == "\\E"


def bound_names(expr: Expr) -> frozenset[str]:
    """The names that an existential binds; none for any other expression."""
    bounds = expr.bounds if isinstance(expr, tree.Quantifier) and is_exists(expr) else ()
    return frozenset(name for bound in bounds for name in bound.names)


def is_unchanged(expr: Expr) -> bool:
    return isinstance(expr, tree.Apply) and expr.name == "UNCHANGED"


def enclosed(expr: Expr, scope: Scope) -> tuple[Expr, Scope] | None:
    """The body of an existential or a `LET`, with its scope."""
    if isinstance(expr, tree.Let):
        return expr.body, scope.let(expr.units)
    if isinstance(expr, tree.Quantifier) and is_exists(expr):
        return expr.body, scope.bind_bounds(expr.bounds)
    return None


class Splitter:
    """Tells which definitions the expressions under `Next` call, and what those are like."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._level = model.levels.of_binding
        self._users: dict[int, list[Definition]] = defaultdict(list)
        """By the `id` of a definition's tree, the action that holds each of its uses."""
        self._substitutes: dict[Substituted, Binding] = {}
        self._choices: dict[Definition, frozenset[str]] = {}
        self._recursive: dict[Definition, bool] = {}

    def count_users(self, next_state: Expr, scope: Scope) -> None:
        """Note which definitions under `Next` several others use; those may be helpers."""
        for binding in dependencies(scope.uses(next_state), self.model.in_effect):
            if isinstance(binding, Definition) and self._level(binding) == ACTION:
                for each in binding.scope.uses(binding.unit):
                    if isinstance(each, Definition):
                        self._users[id(each.unit)].append(binding)

    def is_shared(self, callee: Callee) -> bool:
        """Whether several definitions use it, as they do a helper. `Next` does not count."""
        users = self._users[id(callee.definition.unit)]
        return len({id(each.unit) for each in users if each.name != "Next"}) > 1

    def is_used_once(self, callee: Callee) -> bool:
        return len(self._users[id(callee.definition.unit)]) < 2

    def is_action(self, expr: Expr, scope: Scope) -> bool:
        return self.model.levels.of(expr, scope) >= ACTION

    def callee(self, expr: Expr, scope: Scope) -> Callee | None:
        """The operator of the user's that the expression applies, if it does."""
        reference = scope.resolve(expr)
        if reference is None:
            return None
        definition = self.model.in_effect(reference.binding)
        if isinstance(definition, Substituted) and self._level(definition) == ACTION:
            definition = self._substitute(definition, reference.parts[-1])
        if not isinstance(definition, Definition) or definition.module.standard:
            return None
        *instances, last = reference.parts
        declared = [_instance_params(instances[: end + 1], scope) for end in range(len(instances))]
        given = [len(part.args) for part in reference.parts]
        fits = given == [*map(len, declared), len(definition.params)]
        if not fits or not isinstance(definition.unit, tree.OperatorDef):
            return None
        pairs = zip(definition.params, last.args, strict=True)
        params = {param.name: Local(self.model.levels.of(arg, scope)) for param, arg in pairs}
        return Callee(reference, definition, definition.scope.bind(params), declared)

    def is_recursive(self, callee: Callee) -> bool:
        """Whether it uses itself, also by mistake or through what the config replaces."""
        own = callee.definition
        used = dependencies(own.uses, self.model.in_effect)
        return any(
            isinstance(each, Definition) and each.unit is own.unit and each.scope is own.scope
            for each in used
        )

    def can_enter(self, callee: Callee) -> bool:
        """Whether a variant of its body can be written, and be called in its place."""
        if callee.is_substituted:
            # The config puts the variant into the instance, so the root module must see it.
            definition = callee.definition
            start = definition.unit.span.start
            at_top = any(unit.span.start == start for unit in definition.module.tree.units)
            in_sight = at_top and definition.scope.spaces is self.model.scope.spaces
            if not in_sight or getattr(definition, "uses_instance_params", False):
                return False
        if callee.definition not in self._recursive:
            self._recursive[callee.definition] = self.is_recursive(callee)
        return not self._recursive[callee.definition]

    def is_value(self, param: tree.Param, arg: Expr, scope: Scope) -> bool:
        """Whether an argument is neither an operator nor an action. `x'` is a value."""
        return not param.arity and not (self.is_action(arg, scope) and _may_be_formula(arg))

    def named_action(self, expr: Expr, scope: Scope) -> Callee | None:
        """The callee, unless it is a mere test or helper that is applied to primed values."""
        callee = self.callee(expr, scope)
        if callee and self.is_action(expr, scope):
            acts = self._level(callee.definition) >= ACTION
            args = callee.reference.parts[-1].args
            whole = any(_may_be_formula(arg) and self.is_action(arg, scope) for arg in args)
            return callee if acts or whole or callee.is_replaced else None
        return None

    def is_process(self, callee: Callee) -> bool:
        """Whether it is a PlusCal process with one label, and so another name for that label."""
        inner = self.named_action(bare(callee.body), callee.scope)
        return inner is not None and _is_label(inner.definition)

    def is_stutter(self, callee: Callee) -> bool:
        """Whether it is a bare `UNCHANGED` under a name, or PlusCal's `Terminating`."""
        if callee.definition.name == "Terminating":
            return not self.updates(conjuncts(callee.body), callee.scope)
        return is_unchanged(bare(callee.body))

    def updates(self, items: list[Expr], scope: Scope) -> list[Expr]:
        """The conjuncts that may change a variable."""
        return [each for each in items if not is_unchanged(each) and self.is_action(each, scope)]

    def choices(self, expr: Expr, scope: Scope) -> frozenset[str]:
        """The names whose values an action picks with `\\E` on its way to the next state."""
        expr = bare(expr)
        if not self.is_action(expr, scope):
            return NO_NAMES
        callee = self.named_action(expr, scope)
        if callee is None:
            return bound_names(expr).union(*starmap(self.choices, sub_actions(expr, scope)))
        if callee.definition not in self._choices:
            self._choices[callee.definition] = NO_NAMES
            if self.can_enter(callee):
                self._choices[callee.definition] = self.choices(callee.body, callee.scope)
        return self._choices[callee.definition]

    def _substitute(self, binding: Substituted, use: tree.Apply) -> Binding:
        """The definition of the action that an instance puts in the place of a constant."""
        if binding not in self._substitutes:
            value, statement = bare(binding.value), binding.statement
            named = binding.scope.resolve(value)
            found = named and self.model.in_effect(named.binding)
            is_name = named and (use.args or named.parts == (tree.Apply(named.parts[0].name),))
            if is_name and isinstance(found, Substituted):
                found = self._substitute(found, use)
            elif not (is_name and isinstance(found, Definition)):
                uses_params = any(each.name in free_names(value) for each in statement.params)
                action = value if isinstance(value, tree.Lambda) else tree.Lambda((), value)
                unit = tree.OperatorDef(use.name, action.params, action.body, span=statement.span)
                found = _InlineAction(unit, binding.scope, uses_instance_params=uses_params)
            self._substitutes[binding] = found
        return self._substitutes[binding]


def sub_actions(expr: Expr, scope: Scope) -> Iterator[tuple[Expr, Scope]]:
    """The sub-actions through which TLC looks for the next state."""
    if inside := enclosed(expr, scope):
        yield inside
    elif isinstance(expr, tree.Junction):
        yield from ((each, scope) for each in expr.items)
    else:
        yield from ((each, scope) for each in alternatives(expr))


def keeps_variable(expr: Expr) -> bool:
    """Whether it reads `x' = x`."""
    left, right = expr.args if isinstance(expr, tree.Apply) and expr.name == "=" else (expr, expr)
    return left == tree.Apply("'", (right,))


def _instance_params(parts: list[tree.Apply], scope: Scope) -> tuple[tree.Param, ...]:
    binding = scope.binding_of(tree.Selection(tuple(parts)))
    unit = binding.unit if isinstance(binding, Instantiated) else None
    return unit.params if isinstance(unit, tree.Instance) else ()


def _may_be_formula(expr: Expr) -> bool:
    if isinstance(expr, tree.Apply):
        return expr.name not in ("'", "+", "-")
    return not isinstance(expr, tree.Index | tree.FieldAccess | tree.TupleOf | tree.RecordOf)


def _is_label(definition: Definition) -> bool:
    """Whether it starts as the translation of a PlusCal label does: `pc[self] = "Name"`."""
    first = conjuncts(definition.unit.body)[0]
    if not isinstance(first, tree.Apply) or first.name != "=":
        return False
    left, right = first.args
    counter = left.function if isinstance(left, tree.Index) else left
    return counter == tree.Apply("pc") and right == tree.String(definition.name)
