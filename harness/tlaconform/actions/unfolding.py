"""Looking through definitions, parameters and `LET`s, to what an expression comes down to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.actions.sites import Scoped
from tlaconform.actions.split import bare
from tlaconform.actions.terms import Built, Chosen, Keys, Known, Term, Written, selected
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.names import Binding, Declared, Definition, Scope, Substituted
from tlaconform.syntax.tree import Expr
from tlaconform.values.model import Value

_MOST_STEPS = 100
"""A config can make a definition use itself, which no `RECURSIVE` then tells."""


class Place(NamedTuple):
    """A variable, or a part of one."""

    variable: str
    keys: Keys = ()

    def at(self, *keys: Term | None) -> Place:
        return Place(self.variable, (*self.keys, *keys))


class Unfolder:
    def __init__(self, model: Model) -> None:
        self.model = model

    def binding(self, expr: Expr, scope: Scope) -> Binding | None:
        """What a name stands for under the config."""
        reference = scope.resolve(expr)
        return reference and self.model.in_effect(reference.binding)

    def operands(self, expr: Expr, scope: Scope, *names: str) -> tuple[Expr, ...]:
        """The operands, if it applies one of these operators of TLA+ or its standard modules."""
        if not (isinstance(expr, tree.Apply) and expr.name in names):
            return ()
        found = self.binding(expr, scope)
        is_standard = isinstance(found, Definition) and found.module.standard
        return expr.args if found is None or is_standard else ()

    def unfolded(self, expr: Expr, scope: Scope) -> Scoped:
        """An expression with the same value that is no `LET`, parameter or plain definition."""
        for _ in range(_MOST_STEPS):
            if (inner := self.inside(expr := bare(expr), scope)) is None:
                break
            expr, scope = inner
        return expr, scope

    def term(self, expr: Expr, scope: Scope) -> Term | None:
        expr = bare(expr)
        binding = self.binding(expr, scope)
        if isinstance(binding, Known) and binding.term:
            return (binding.argument and self.term(*binding.argument)) or binding.term
        if isinstance(binding, Declared) and not (binding.is_variable or binding.param.arity):
            return Chosen(binding)
        if inner := self.inside(expr, scope):
            return self.term(*inner)
        if isinstance(expr, tree.Number | tree.String):
            return Written(expr.value)
        if isinstance(expr, tree.FieldAccess):
            return selected(self.term(expr.record, scope), expr.name)
        if isinstance(expr, tree.Index) and isinstance(key := self.key(expr.args, scope), Written):
            return selected(self.term(expr.function, scope), key.value)
        items = [(key, self.term(item, scope)) for key, item in _items(expr)]
        known = tuple((key, term) for key, term in items if term)
        return Built(known) if items and len(known) == len(items) else None

    def key(self, args: tuple[Expr, ...], scope: Scope) -> Term | None:
        """The term of what stands between the brackets of `f[a]` or `f[a, b]`."""
        return self.term(args[0] if len(args) == 1 else tree.TupleOf(args), scope)

    def terms_inside(self, expr: Expr, scope: Scope) -> Iterator[tuple[tuple[Value, ...], Term]]:
        """The terms that a value of the expression tells, each with the keys that lead to it."""
        if term := self.term(expr, scope):
            yield (), term
        expr, scope = self.unfolded(expr, scope)
        for key, item in _items(expr):
            yield from (((key, *keys), term) for keys, term in self.terms_inside(item, scope))

    def place(self, expr: Expr, scope: Scope) -> tuple[Place, list[Scoped]] | None:
        """The place that the expression reads, primed or not, and the text of its keys."""
        expr, scope = self.unfolded(expr, scope)
        if isinstance(binding := self.binding(expr, scope), Declared) and binding.is_variable:
            return Place(binding.param.name), []
        if variable := self.primed_variable(expr, scope):
            return Place(variable), []
        if isinstance(expr, tree.FieldAccess) and (whole := self.place(expr.record, scope)):
            return whole[0].at(Written(expr.name)), whole[1]
        if isinstance(expr, tree.Index) and (whole := self.place(expr.function, scope)):
            keys = [*whole[1], *((arg, scope) for arg in expr.args)]
            return whole[0].at(self.key(expr.args, scope)), keys
        return None

    def variable(self, expr: Expr, scope: Scope) -> str | None:
        """The variable that the expression is, without a prime."""
        binding = self.binding(*self.unfolded(expr, scope))
        return binding.param.name if isinstance(binding, Declared) and binding.is_variable else None

    def primed_variable(self, expr: Expr, scope: Scope) -> str | None:
        expr, scope = self.unfolded(expr, scope)
        operands = self.operands(expr, scope, "'")
        return self.variable(operands[0], scope) if operands else None

    def inside(self, expr: Expr, scope: Scope) -> Scoped | None:
        """What one `LET`, parameter or use of a definition stands for."""
        if isinstance(expr, tree.Let):
            return expr.body, scope.let(expr.units)
        reference = scope.resolve(expr)
        if reference is None or any(instance.args for instance in reference.parts[:-1]):
            return None
        binding, args = self.model.in_effect(reference.binding), reference.parts[-1].args
        if isinstance(binding, Known) and not args:
            return binding.argument
        if isinstance(binding, Substituted) and not args:
            return binding.value, binding.scope
        if not (isinstance(binding, Definition) and self._is_plain(binding)):
            return None
        if len(args) != len(binding.params):  # it is passed as an operator
            return None
        pairs = zip(binding.params, args, strict=True)
        level = self.model.levels.of
        params = {param.name: Known(level(arg, scope), (arg, scope)) for param, arg in pairs}
        return binding.unit.body, binding.scope.bind(params)

    def _is_plain(self, definition: Definition) -> bool:
        """Whether its text is all that it means. Java code may replace a constant operator."""
        model = self.model
        may_be_java = definition.params and model.class_path
        if may_be_java and model.levels.of_binding(definition) == CONSTANT:
            return False
        is_operator = isinstance(definition.unit, tree.OperatorDef)
        is_foreign = definition.module.standard or model.is_in_library(definition.module)
        return is_operator and not (definition.recursive or is_foreign)


def _items(expr: Expr) -> list[tuple[Value, Expr]]:
    if isinstance(expr, tree.RecordOf):
        return [(field.name, field.value) for field in expr.fields]
    return [*enumerate(expr.items, 1)] if isinstance(expr, tree.TupleOf) else []
