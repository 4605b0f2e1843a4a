"""Deciding which action a step is: which definitions under `Next` only choose among others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.explore.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Definition, Local, Namespaces, Reference, Scope, dependencies
from tlaconform.syntax.tree import Expr


class Callee(NamedTuple):
    """A use of an operator's definition."""

    reference: Reference
    definition: Definition
    """The one in effect, which the config may have put in the place of the one named."""

    @property
    def body(self) -> Expr:
        return self.definition.unit.body

    @property
    def scope(self) -> Scope:
        return self.definition.scope.bind({each.name: Local() for each in self.definition.params})

    @property
    def is_replaced(self) -> bool:
        return self.definition is not self.reference.binding


class _Survey(NamedTuple):
    """The named actions that an expression leads to."""

    chooses: bool = False
    actions: frozenset[Definition] = frozenset()
    plain: bool = False
    """One of them is reached with no update beside it."""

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
    def __init__(self, model: Model) -> None:
        self.model = model
        self._users: Counter[int] = Counter()
        self._surveyed: dict[tuple[int, Namespaces, bool], _Survey] = {}
        self._with_choices: dict[Definition, bool] = {}

    def count_users(self, next_state: Expr, scope: Scope) -> None:
        """Note which definitions under `Next` several others use; those may be helpers."""
        for binding in dependencies(map(self.model.in_effect, scope.uses(next_state))):
            if isinstance(binding, Definition) and self.model.levels.of_binding(binding) == ACTION:
                used = binding.scope.uses(binding.unit)
                self._users.update({id(each.unit) for each in used if isinstance(each, Definition)})

    def is_action(self, expr: Expr, scope: Scope) -> bool:
        return self.model.levels.of(expr, scope) >= ACTION

    def callee(self, expr: Expr, scope: Scope) -> Callee | None:
        """The operator of the user's that the expression applies, if it does."""
        reference = scope.resolve(expr)
        definition = reference and self.model.in_effect(reference.binding)
        if not reference or not isinstance(definition, Definition) or definition.module.standard:
            return None
        fits = len(definition.params) == len(reference.parts[-1].args)
        usable = fits and isinstance(definition.unit, tree.OperatorDef)
        return Callee(reference, definition) if usable else None

    def named_action(self, expr: Expr, scope: Scope) -> Callee | None:
        """The callee, unless it is a mere test or helper that is applied to primed values."""
        callee = self.callee(expr, scope)
        if callee and self.is_action(expr, scope):
            acts = self.model.levels.of_binding(callee.definition) >= ACTION
            whole = any(self.named_action(arg, scope) for arg in callee.reference.parts[-1].args)
            return callee if acts or whole or callee.is_replaced else None
        return None

    def opens(self, callee: Callee) -> bool:
        """Whether the definition chooses among named actions, so that it is no action itself."""
        survey = self._survey_of(callee)
        # A PlusCal process with one label is another name for it, and steps are named by label.
        inner = self.named_action(bare(callee.body), callee.scope)
        return survey.among_actions or (inner is not None and _is_label(inner.definition))

    def updates(self, items: list[Expr], scope: Scope) -> list[Expr]:
        """The conjuncts that may change a variable."""
        return [each for each in items if not is_unchanged(each) and self.is_action(each, scope)]

    def focus(self, items: list[Expr], scope: Scope) -> Expr | None:
        """The conjunct that names the step; None if the conjunction is a step of its own."""
        updates = self.updates(items, scope)
        surveys = [(each, self._survey(each, scope, helpers=True)) for each in updates]
        named = [each for each, survey in surveys if survey.actions]
        choosing = [each for each, survey in surveys if survey.among_actions]
        if len(updates) == 1 and alternatives(updates[0]):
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
            if isinstance(node, Expr) and self._survey(node, scope).among_actions:
                return True
        return False

    def has_choices(self, expr: Expr, scope: Scope) -> bool:
        """Whether an action picks a value with `\\E` on its way to the next state."""
        expr = bare(expr)
        if not self.is_action(expr, scope):
            return False
        callee = self.named_action(expr, scope)
        if callee is None:
            return is_exists(expr) or any(self.has_choices(*each) for each in _parts(expr, scope))
        if callee.definition not in self._with_choices:
            self._with_choices[callee.definition] = False
            found = not callee.definition.recursive and self.has_choices(callee.body, callee.scope)
            self._with_choices[callee.definition] = found
        return self._with_choices[callee.definition]

    def _survey_of(self, callee: Callee) -> _Survey:
        definition = callee.definition
        if definition.recursive or _is_label(definition):
            return _Survey()
        return self._survey(callee.body, callee.scope)

    def _survey(self, expr: Expr, scope: Scope, *, helpers: bool = False) -> _Survey:
        """With `helpers`, a definition that several actions use as a conjunct counts too."""
        key = id(expr), scope.spaces, helpers
        if key not in self._surveyed:
            self._surveyed[key] = _Survey()  # what a circular definition adds
            self._surveyed[key] = self._look_into(bare(expr), scope, helpers)
        return self._surveyed[key]

    def _look_into(self, expr: Expr, scope: Scope, helpers: bool) -> _Survey:
        if callee := self.named_action(expr, scope):
            inner = self._survey_of(callee)
            if inner.among_actions:
                return inner._replace(plain=True)
            return _Survey(False, frozenset([callee.definition]), True)
        if branches := alternatives(expr):
            found = [self._survey(each, scope, helpers=helpers) for each in branches]
            actions = frozenset(action for each in found for action in each.actions)
            return _Survey(True, actions, any(each.plain for each in found))
        if inside := enclosed(expr, scope):
            inner = self._survey(*inside, helpers=helpers)
            return inner._replace(chooses=inner.chooses or is_exists(expr))
        items = conjuncts(expr)
        focus = self.focus(items, scope) if len(items) > 1 else None
        if focus is None:
            return _Survey()
        inner = self._survey(focus, scope, helpers=helpers)
        beside = [each for each in items if each is not focus and self.is_action(each, scope)]
        if beside and not helpers and all(self._users[id(each.unit)] > 1 for each in inner.actions):
            return _Survey()
        return inner._replace(plain=inner.plain and not self.updates(beside, scope))


def _parts(expr: Expr, scope: Scope) -> Iterator[tuple[Expr, Scope]]:
    """The sub-actions through which TLC looks for the next state."""
    if inside := enclosed(expr, scope):
        yield inside
    elif isinstance(expr, tree.Junction):
        yield from ((each, scope) for each in expr.items)
    else:
        yield from ((each, scope) for each in alternatives(expr))


def _is_label(definition: Definition) -> bool:
    """Whether it starts as the translation of a PlusCal label does: `pc[self] = "Name"`."""
    first = conjuncts(definition.unit.body)[0]
    if not isinstance(first, tree.Apply) or first.name != "=":
        return False
    left, right = first.args
    counter = left.function if isinstance(left, tree.Index) else left
    return counter == tree.Apply("pc") and right == tree.String(definition.name)
