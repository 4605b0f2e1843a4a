"""Where TLC confuses a constant or a variable with what an instance puts in its place.

If a module and one that it instantiates both extend `Base`, TLC has one copy of each name of `Base`
for the two. With `INSTANCE M WITH N <- 5` that goes wrong in two ways. A definition of `Base` that
TLC has evaluated at the start keeps the outer `N` inside the instance. And an operator that is
passed to the instance gets the inner `N`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.names import (
    Binding,
    Declared,
    Definition,
    Instantiated,
    Scope,
    dependencies,
)


class Rebinding:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._scopes = {each.name: model.scope.spaces.scope(each) for each in model.modules}
        self._rebound: dict[int, set[Binding]] = {}
        """By the identity of an `INSTANCE`, the shared names that it gives another meaning."""
        self._instances: list[tree.Instance] = []
        if any(name.name in self._scopes for each in model.modules for name in each.tree.extends):
            for node, scope in self._nodes():
                if isinstance(node, tree.Instance) and (rebound := self._rebound_by(node, scope)):
                    self._rebound[id(node)] = rebound
                    self._instances.append(node)

    def unfit_for_folding(self) -> list[str]:
        """The definitions that TLC must evaluate at each use."""
        return sorted(
            {
                each.name
                for instance in self._instances
                for each in self._used(self._scopes[instance.module].names.values())
                if isinstance(each, Definition)
                and not each.params
                and self._model.levels.of_binding(each) == CONSTANT
                and not self._rebound[id(instance)].isdisjoint(self._used([each]))
            }
        )

    def refuse_captured_operators(self) -> None:
        """Raise an error for an operator that would be read with an instance's names."""
        for node, scope in self._nodes() if self._rebound else ():
            operators, receivers = self._passed_operators(node, scope)
            for operator in operators:
                uses = self._used(scope.uses(operator))
                for name in filter(self._rebound_round(receivers).__contains__, uses):
                    assert isinstance(name, Declared)
                    raise TlaconformError(
                        f"TLC would evaluate this operator with the instance's {name.param.name},"
                        " and not with this module's",
                        location=scope.module.locate(operator if operator.span.end else node),
                        detail=f"both get {name.param.name} from the module {name.module.name},"
                        " and no version of TLC keeps the two apart",
                        fix="pass a function in place of the operator, or let the instantiated"
                        f" module declare {name.param.name} itself",
                    )

    def _nodes(self) -> Iterator[tuple[tree.Node, Scope]]:
        for scope in self._scopes.values():
            yield from with_scopes(scope.module.tree, scope)

    def _used(self, bindings: Iterable[Binding]) -> list[Binding]:
        return dependencies(bindings, self._in_effect)

    def _in_effect(self, binding: Binding) -> Binding:
        """An instance's substitution goes before the value that the config gives a constant."""
        is_plain = isinstance(binding, Declared) and not binding.param.arity
        return binding if is_plain else self._model.in_effect(binding)

    def _parameters(self, instance: tree.Instance) -> Iterator[tuple[Declared, tree.Expr]]:
        """Each constant and variable of the instantiated module, with what takes its place."""
        given = {each.name: each.value for each in instance.substitutions}
        inside = self._scopes.get(instance.module)
        for name, binding in inside.names.items() if inside else ():
            if isinstance(binding, Declared):
                yield binding, given.get(name, tree.Apply(name))

    def _rebound_by(self, instance: tree.Instance, scope: Scope) -> set[Binding]:
        outside = (scope, self._model.scope)
        return {
            declared
            for declared, value in self._parameters(instance)
            if any(each.lookup(declared.param.name) is declared for each in outside)
            and not (isinstance(value, tree.Apply) and scope.lookup(value.name) is declared)
        }

    def _passed_operators(
        self, node: tree.Node, scope: Scope
    ) -> tuple[list[tree.Expr], list[Binding]]:
        """The operators that a node passes as arguments, and the definitions that get them."""
        if isinstance(node, tree.Instance):
            operators = [value for each, value in self._parameters(node) if each.param.arity]
            return operators, [*Instantiated(node, scope).members.values()] if operators else []
        if isinstance(node, tree.Apply | tree.Selection):
            callee = scope.binding_of(node)
            last = node.parts[-1] if isinstance(node, tree.Selection) else node
            if isinstance(callee, Definition):
                pairs = zip(callee.params, last.args, strict=False)
                if operators := [arg for param, arg in pairs if param.arity]:
                    return operators, [*filter(_takes_operator, self._used([callee]))]
        return [], []

    def _rebound_round(self, receivers: Iterable[Binding]) -> set[Binding]:
        """What the instances that hold these definitions give another meaning."""
        rebound: set[Binding] = set()
        for receiver in receivers:
            instance = receiver.scope.spaces.instance if isinstance(receiver, Definition) else None
            while instance:
                rebound |= self._rebound.get(id(instance.unit), set())
                instance = instance.scope.spaces.instance
        return rebound


def _takes_operator(binding: Binding) -> bool:
    return isinstance(binding, Definition) and any(each.arity for each in binding.params)


def with_scopes(
    node: tree.Node,
    scope: Scope,
    children: Callable[[tree.Node], Iterable[tree.Node]] = tree.children,
) -> Iterator[tuple[tree.Node, Scope]]:
    """Each node under this one, with the definitions of the `LET`s round it and in it."""
    scope = scope.let(node.units) if isinstance(node, tree.Let) else scope
    yield node, scope
    for child in children(node):
        yield from with_scopes(child, scope, children)
