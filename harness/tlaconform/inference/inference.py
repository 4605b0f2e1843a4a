"""A term for each definition, constant and variable, from how the spec uses it.

This only suggests annotations, and arguments to try. It computes no value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tlaconform.actions.split import alternatives
from tlaconform.inference import terms
from tlaconform.inference.standard import standard_term
from tlaconform.inference.terms import Part, Slot, Term, Trait
from tlaconform.inference.usage import Usage
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Binding, Declared, Definition, Local, Scope, Substituted
from tlaconform.values.model import Fn, Value

_AT = "@"


@dataclass(eq=False)
class _BoundName(Local):
    term: Term = field(default_factory=Term)


class Inference:
    """Infers a term for each name of a spec by unification, much as a type checker would.

    `constants` has the values of some names, and `sets` those of some expressions such as `1..N`.
    """

    def __init__(
        self,
        model: Model,
        constants: Mapping[str, Value],
        sets: Mapping[tree.Expr, Value] | None = None,
    ) -> None:
        self.model = model
        self.uses: dict[Binding, list[Term]] = defaultdict(list)
        """For each constant or definition, the term of each of its uses."""
        self._constants, self._sets = constants, sets or {}
        self._terms: dict[Binding, Term] = {}
        self._unfinished: set[Binding] = set()
        self._bound: dict[tuple[str, str], list[tuple[int, Term]]] = defaultdict(list)
        self._assuming = True
        for module in model.modules:
            for unit in module.tree.units:
                if isinstance(unit, tree.Assume):
                    self._test(unit.body, model.scope.spaces.scope(module))
        self._assuming = False
        for binding in model.scope.names.values():
            if isinstance(binding, Definition) and not binding.module.standard:
                self.of(binding)

    def of(self, binding: Declared | Definition) -> Term:
        if binding not in self._terms:
            self._terms[binding] = term = Term()
            self._unfinished.add(binding)
            term.unify(self._work_out(binding))
            self._unfinished.remove(binding)
        return self._terms[binding]

    def usage(self, constant: Declared) -> Usage:
        """What the assumptions say of a constant, and then each of its uses."""
        return Usage([self.of(constant), *self.uses[constant]])

    def parameters(self, definition: Definition, term: Term, count: int) -> list[Term]:
        """The term of each parameter, within that of a definition or of one use of it."""
        if isinstance(definition.unit, tree.OperatorDef):
            return [term.part(Slot.ARGUMENTS).part(at + 1) for at in range(count)]
        key = term.part(Slot.KEY)
        return [key] if count == 1 else [key.part(at + 1) for at in range(count)]

    def bound_in(self, module: str, unit: tree.Unit, name: str) -> list[Term]:
        """The terms of the parameters and bound variables of this name in a definition."""
        found = self._bound[module, name]
        return [term for at, term in found if unit.span.start <= at < unit.span.end]

    def _work_out(self, binding: Declared | Definition) -> Term:
        name = binding.param.name if isinstance(binding, Declared) else binding.name
        if name in self._constants and self.model.scope.lookup(name) is binding:
            return terms.term_of(self._constants[name])
        if isinstance(binding, Declared):
            return Term(Trait.SHARED if binding.is_variable else Trait.OPEN)
        unit, scope = binding.unit, binding.scope
        if isinstance(unit, tree.FunctionDef):
            return self._infer(tree.FunctionOf(unit.bounds, unit.body), scope)
        if not unit.params:
            return self._infer(unit.body, scope)
        term = self._infer(tree.Lambda(unit.params, unit.body), scope)
        if self._is_generic(binding):
            term.part(Slot.ARGUMENTS).unify(Term(Trait.GIVEN))
        return term

    def _is_generic(self, definition: Definition) -> bool:
        """Whether each use gets a term of its own. An action's arguments are what `Next` gives."""
        is_top_level = definition.scope.parent is None
        return is_top_level and self.model.levels.of_binding(definition) < ACTION

    def _named(self, binding: Binding | None, name: str) -> Term:
        if binding and not isinstance(replacing := self.model.in_effect(binding), Local):
            binding = replacing
        if isinstance(binding, _BoundName):
            return binding.term
        if isinstance(binding, Substituted):
            return self._infer(binding.value, binding.scope)
        if binding is None or (isinstance(binding, Definition) and binding.module.standard):
            return standard_term(name)
        if not isinstance(binding, Declared | Definition):
            return Term()
        term = self.of(binding)
        if isinstance(binding, Declared):
            generic = not self._assuming  # one constant may stand for "nothing" of every kind
        else:
            generic = self._is_generic(binding) and binding not in self._unfinished
        self.uses[binding].append(term.copy() if generic else term)
        return self.uses[binding][-1]

    def _infer(self, expr: tree.Expr, scope: Scope) -> Term:
        term = self._from_text(expr, scope)
        if not self._sets:
            return term
        match expr:
            case tree.Apply("%", (_, modulus)) if (known := remainders(modulus)) in self._sets:
                terms.constant_set(terms.set_of(term), self._sets[known])
                term.root.traits.add(Trait.BOUND)
            case tree.Index(function, (key,)) if isinstance(table := self._sets.get(function), Fn):
                keys = terms.term_of(frozenset(argument for argument, _ in table.items()))
                self._infer(key, scope).unify(keys.part(Slot.ELEMENT))
        return terms.constant_set(term, self._sets.get(expr))

    def _from_text(self, expr: tree.Expr, scope: Scope) -> Term:
        match expr:
            case tree.Number():
                return terms.term_of(expr.value)
            case tree.String():
                return terms.string(expr.value)
            case tree.At():
                return self._named(scope.lookup(_AT), _AT)
            case tree.Apply(name="\\X"):
                return terms.set_of(terms.tuple_of([self._element(e, scope) for e in expr.args]))
            case tree.Apply() | tree.Selection():
                return self._applied(expr, scope)
            case tree.Junction():
                return terms.either([self._test(item, scope) for item in expr.items])
            case tree.Quantifier():
                return self._test(expr.body, self._bind(expr.bounds, scope)[1])
            case tree.Subscripted():
                return self._test(expr.action, scope)
            case tree.Choose() | tree.SetFilter():
                return self._filtered(expr, scope)
            case tree.If(condition):
                return self._conditional([condition], expr, scope)
            case tree.Case(arms):
                return self._conditional([arm.guard for arm in arms], expr, scope)
            case tree.Let():
                return self._infer(expr.body, scope.let(expr.units))
            case tree.Label():
                return self._infer(expr.body, scope)
            case tree.Lambda():
                params = {param.name: self._new(param.name, param, scope) for param in expr.params}
                result = self._infer(expr.body, scope.bind(params))
                return terms.operator_of([param.term for param in params.values()], result)
        return self._structure(expr, scope)

    def _structure(self, expr: tree.Expr, scope: Scope) -> Term:
        match expr:
            case tree.SetOf():
                return terms.set_of(self._either(expr.items, scope))
            case tree.SetMap():
                return terms.set_of(self._infer(expr.body, self._bind(expr.bounds, scope)[1]))
            case tree.TupleOf():
                return terms.tuple_of([self._infer(item, scope) for item in expr.items])
            case tree.FunctionOf():
                keys, inner = self._bind(expr.bounds, scope)
                traits = _sequence_on(expr.bounds[0].domain) if len(keys) == 1 else []
                return terms.function_of(_one(keys), self._infer(expr.body, inner), *traits)
            case tree.FunctionSet():
                key, value = (self._element(side, scope) for side in (expr.domain, expr.codomain))
                traits = [Trait.DOMAIN, *_sequence_on(expr.domain)]
                return terms.set_of(terms.function_of(key, value, *traits))
            case tree.RecordOf():
                return terms.written_out({f.name: self._infer(f.value, scope) for f in expr.fields})
            case tree.RecordSet():
                fields: dict[Part, Term]
                fields = {f.name: self._element(f.value, scope) for f in expr.fields}
                return terms.set_of(terms.written_out(fields))
            case tree.FieldAccess():
                return self._infer(expr.record, scope).part(expr.name)
            case tree.Index():
                return self._at(self._infer(expr.function, scope), expr.args, scope)
            case tree.Except():
                return self._except(expr, scope)
        return Term(Trait.OPEN)

    def _filtered(self, expr: tree.Choose | tree.SetFilter, scope: Scope) -> Term:
        (element,), inner = self._bind([expr.bound], scope)
        if isinstance(expr, tree.Choose) and expr.bound.domain is None:
            return Term(Trait.OPEN)  # the idiom for a value unlike any other
        self._test(expr.body, inner)
        return element if isinstance(expr, tree.Choose) else terms.set_of(element)

    def _conditional(self, guards: list[tree.Expr], expr: tree.Expr, scope: Scope) -> Term:
        for guard in guards:
            self._test(guard, scope)
        return self._either(alternatives(expr), scope)

    def _except(self, expr: tree.Except, scope: Scope) -> Term:
        base = self._infer(expr.base, scope)
        for update in expr.updates:
            old = base
            for step in update.path:
                old = old.part(step.name) if step.name else self._at(old, step.args, scope)
            old.unify(self._infer(update.value, scope.bind({_AT: _BoundName(term=old)})))
        return base

    def _applied(self, use: tree.Apply | tree.Selection, scope: Scope) -> Term:
        last = use.parts[-1] if isinstance(use, tree.Selection) else use
        reference = scope.resolve(use)
        if not isinstance(last, tree.Apply) or (last is not use and reference is None):
            return Term(Trait.OPEN)
        term = self._named(reference.binding if reference else None, last.name)
        if not last.args:
            return term
        term.part(Slot.ARGUMENTS).unify(terms.tuple_of([self._infer(a, scope) for a in last.args]))
        return term.part(Slot.RESULT)

    def _at(self, function: Term, args: tuple[tree.Expr, ...], scope: Scope) -> Term:
        if len(args) == 1 and isinstance(args[0], tree.Number):
            return function.part(args[0].value)
        entry = terms.function_of(_one([self._infer(arg, scope) for arg in args]), value := Term())
        function.unify(entry)
        return value

    def _bind(self, bounds: Iterable[tree.Bound], scope: Scope) -> tuple[list[Term], Scope]:
        """The term of each element that the bounds draw, and the scope that has their names."""
        drawn = []
        for bound in bounds:
            names = {name: self._new(name, bound, scope) for name in bound.names}
            own = [local.term for local in names.values()]
            for term in [terms.tuple_of(own)] if bound.is_tuple else own:
                drawn.append(term.unify(self._element(bound.domain, scope)))
                if term.root.members:
                    term.root.traits.add(Trait.BOUND)
            scope = scope.bind(names)
        return drawn, scope

    def _new(self, name: str, node: tree.Node, scope: Scope) -> _BoundName:
        bound = _BoundName()
        bound.term.names.add(name)
        self._bound[scope.module.name, name].append((node.span.start, bound.term))
        return bound

    def _element(self, expr: tree.Expr | None, scope: Scope) -> Term:
        return self._infer(expr, scope).part(Slot.ELEMENT) if expr else Term(Trait.OPEN)

    def _either(self, exprs: Iterable[tree.Expr], scope: Scope) -> Term:
        return terms.either([self._infer(expr, scope) for expr in exprs])

    def _test(self, expr: tree.Expr, scope: Scope) -> Term:
        self._infer(expr, scope).unify(Term(Trait.BOOLEAN))
        return Term(Trait.BOOLEAN)


def remainders(modulus: tree.Expr) -> tree.Expr:
    """The set of all that `x % modulus` may be."""
    return tree.Apply("..", (tree.Number(0), tree.Apply("-", (modulus, tree.Number(1)))))


def _one(keys: list[Term]) -> Term:
    return keys[0] if len(keys) == 1 else terms.tuple_of(keys)


def _sequence_on(domain: tree.Expr | None) -> list[Trait]:
    match domain:
        case tree.Apply(name="..", args=(tree.Number(value=1), _)):
            return [Trait.SEQUENCE]
    return []
