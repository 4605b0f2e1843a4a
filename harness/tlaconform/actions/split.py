"""How far the chain of a step goes: which definitions under `Next` branch into named actions.

The chain goes on below the step's action, which `action_rule.py` picks from it. Drivers have
methods for definitions at any depth, and the innermost one is called. So a longer or a shorter
chain would change how they bind.
"""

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
    Namespaces,
    Reference,
    Scope,
    Substituted,
    dependencies,
    free_names,
)
from tlaconform.syntax.tree import Expr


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


class _ActionsBelow(NamedTuple):
    """The named actions that an expression leads to."""

    chooses: bool = False
    actions: frozenset[Definition] = frozenset()
    plain: bool = False
    """One of the actions is reached with no update beside it."""

    @property
    def among_actions(self) -> bool:
        # `\E m \in S : x' = m /\ Send(m)` is one action that uses a helper.
        return self.chooses and (self.plain or len(self.actions) > 1)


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


def is_exists(expr: Expr) -> bool:
    return isinstance(expr, tree.Quantifier) and expr.kind == "\\E"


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
    """Tells which definitions the expressions under `Next` call, and which of those branch."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._level = model.levels.of_binding
        self._users: dict[int, list[Definition]] = defaultdict(list)
        """By the `id` of a definition's tree, the action that holds each of its uses."""
        self._substitutes: dict[Substituted, Binding] = {}
        self._known_actions: dict[tuple[int, Namespaces, bool], _ActionsBelow] = {}
        self._with_choices: dict[Definition, bool] = {}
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

    def branches_into_actions(self, callee: Callee) -> bool:
        """Whether the definition chooses among named actions, so that chains go on below it."""
        return self._actions_in(callee).among_actions or self.is_process(callee)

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

    def naming_conjunct(self, items: list[Expr], scope: Scope) -> Expr | None:
        """The conjunct that names the step; None if the conjunction is a step of its own."""
        updates = self.updates(items, scope)
        below = [(each, self._actions_below(each, scope, helpers=True)) for each in updates]
        named = [each for each, found in below if found.actions]
        choosing = [each for each, found in below if found.among_actions]
        if len(updates) == 1 and (alternatives(updates[0]) or self.callee(updates[0], scope)):
            return updates[0]
        for candidates in (choosing, named):
            if candidates:
                return candidates[0] if len(candidates) == 1 else None
        return None

    def joins_choices(self, expr: Expr, scope: Scope) -> bool:
        """Whether a step of its own has whole choices among named actions inside it."""
        for node in tree.walk(expr):
            if isinstance(node, tree.Apply) and node.name == "\\cdot":
                return True
            if isinstance(node, Expr) and self._actions_below(node, scope).among_actions:
                return True
        return False

    def has_choices(self, expr: Expr, scope: Scope) -> bool:
        """Whether an action picks a value with `\\E` on its way to the next state."""
        expr = bare(expr)
        if not self.is_action(expr, scope):
            return False
        callee = self.named_action(expr, scope)
        if callee is None:
            return is_exists(expr) or any(starmap(self.has_choices, sub_actions(expr, scope)))
        if callee.definition not in self._with_choices:
            self._with_choices[callee.definition] = False
            found = self.can_enter(callee) and self.has_choices(callee.body, callee.scope)
            self._with_choices[callee.definition] = found
        return self._with_choices[callee.definition]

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

    def _actions_in(self, callee: Callee) -> _ActionsBelow:
        if not self.can_enter(callee):
            return _ActionsBelow()
        return self._actions_below(callee.body, callee.scope)

    def _actions_below(self, expr: Expr, scope: Scope, *, helpers: bool = False) -> _ActionsBelow:
        """The named actions below an expression. `helpers` counts those like `Send(m)` too."""
        key = id(expr), scope.spaces, helpers
        if key not in self._known_actions:
            self._known_actions[key] = _ActionsBelow()  # what a circular definition adds
            self._known_actions[key] = self._find_actions(bare(expr), scope, helpers)
        return self._known_actions[key]

    def _find_actions(self, expr: Expr, scope: Scope, helpers: bool) -> _ActionsBelow:
        if callee := self.named_action(expr, scope):
            inner = self._actions_in(callee)
            if inner.among_actions:
                return inner._replace(plain=True)
            return _ActionsBelow(False, frozenset([callee.definition]), True)
        if branches := alternatives(expr):
            found = [self._actions_below(each, scope, helpers=helpers) for each in branches]
            actions = frozenset(action for each in found for action in each.actions)
            return _ActionsBelow(True, actions, any(each.plain for each in found))
        if isinstance(expr, tree.Subscripted):
            return self._actions_below(expr.action, scope, helpers=helpers)
        if inside := enclosed(expr, scope):
            inner = self._actions_below(*inside, helpers=helpers)
            return inner._replace(chooses=inner.chooses or is_exists(expr))
        return self._below_conjunction(conjuncts(expr), scope, helpers)

    def _below_conjunction(self, items: list[Expr], scope: Scope, helpers: bool) -> _ActionsBelow:
        focus = self.naming_conjunct(items, scope) if len(items) > 1 else None
        if focus is None:
            return _ActionsBelow()
        inner = self._actions_below(focus, scope, helpers=helpers)
        beside = [each for each in items if each is not focus and self.is_action(each, scope)]
        lists_actions = inner.plain and len(inner.actions) > 1
        if beside and not (helpers or lists_actions) and all(map(self._is_helper, inner.actions)):
            return _ActionsBelow()
        joined = not inner.chooses and not all(map(keeps_variable, self.updates(beside, scope)))
        return inner._replace(plain=inner.plain and not joined)

    def _is_helper(self, definition: Definition) -> bool:
        """Whether it looks like `Send(m)`, a part of several actions."""
        users = {id(each) for each in self._users[id(definition.unit)]}
        return bool(definition.params) and len(users) > 1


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
