"""Where a spec could meet one of TLC's known bugs, and what keeps it from doing so.

Each way round costs time, so it is used only where the text of the spec calls for it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from tlaconform.explore.temporal import safety_uses
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION, STATE
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import Binding, Declared, Definition, Scope, Substituted, dependencies
from tlaconform.tlc import bugs

_NO_CACHED_ARGUMENTS = "-Dtlc2.value.impl.LazyValue.off=true"
_MAKERS_OF_FUNCTIONS = tree.FunctionOf | tree.FunctionDef


class Workarounds:
    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def java_options(self) -> list[str]:
        is_needed = bugs.CACHED_ARGUMENT.is_in(self._model.tlc) and self._passes_unknown_value()
        return [_NO_CACHED_ARGUMENTS] if is_needed else []

    @property
    def notices(self) -> list[str]:
        """One for each bug that the spec could meet, and that there is no way round."""
        bug, tlc = bugs.ENABLED_IN_INSTANCE, self._model.tlc
        if not (bug.is_in(tlc) and self._has_primed_lambda_under_enabled()):
            return []
        return [
            f"this spec may meet bug {bug.issue} of TLC {tlc.version}: {bug.effect};"
            " `tlaconform install-tlc --current` fetches a TLC without it"
        ]

    def lazy_functions(self) -> Iterator[tuple[LoadedModule, tree.Expr]]:
        """Each `f` in `[f EXCEPT ...]` that may be a function which TLC has not yet worked out.

        TLC keeps the changes to such a function in a list, which it can lose or damage. The value
        of a variable is safe, except while the initial predicate is still making it.
        """
        model = self._model
        if not (bugs.LOST_EXCEPT.is_in(model.tlc) or bugs.SHARED_EXCEPT.is_in(model.tlc)):
            return
        nodes = (node for module in model.modules for node in tree.walk(module.tree))
        if "Bags" not in model.spec.modules and not any(
            isinstance(n, _MAKERS_OF_FUNCTIONS) for n in nodes
        ):
            return
        initial = {id(each.unit) for each in self._initial}
        for module in model.modules:
            names = model.scope.spaces.scope(module).names
            variables = {
                n for n, each in names.items() if isinstance(each, Declared) and each.is_variable
            }
            for unit in tree.units_of(module.tree):
                safe = set() if id(unit) in initial else variables
                yield from ((module, base) for base in _unsafe_bases(unit, safe))

    def _passes_unknown_value(self) -> bool:
        """Whether an operator gets a value that TLC may still be choosing, such as `x'`.

        TLC would keep the first choice as the value of the parameter. It chooses only in a formula,
        so `y' = Sum(x')` is safe.
        """
        levels = self._model.levels
        for definition in self._in_use:
            unknown = STATE if definition in self._initial else ACTION
            if levels.of_binding(definition) >= unknown and any(
                levels.of(arg, scope) >= unknown
                for node, scope in _with_scopes(definition.unit, definition.scope, _formulas_in)
                for arg in self._lazy_parts(node, scope)
            ):
                return True
        return False

    def _lazy_parts(self, node: tree.Node, scope: Scope) -> list[tree.Expr]:
        """The expressions in a node that TLC evaluates at their first use, and then remembers."""
        if isinstance(node, tree.Let):
            definitions = (each for each in node.units if isinstance(each, tree.OperatorDef))
            return [each.body for each in definitions if not each.params]
        if isinstance(node, tree.Apply | tree.Selection):
            binding = scope.binding_of(node)
            binding = binding and self._model.in_effect(binding)
            if binding and not (isinstance(binding, Definition) and binding.module.standard):
                parts = node.parts if isinstance(node, tree.Selection) else (node,)
                return [arg for part in parts for arg in part.args]
        return []

    def _has_primed_lambda_under_enabled(self) -> bool:
        levels = self._model.levels
        enabled = [
            used
            for definition in self._in_use
            for node, scope in _with_scopes(definition.unit, definition.scope)
            if isinstance(node, tree.Apply) and node.name == "ENABLED"
            for used in scope.uses(node)
        ]
        return any(
            isinstance(node, tree.Lambda) and levels.of(node, scope) == ACTION
            for each in dependencies(enabled, self._model.in_effect)
            if isinstance(each, Definition) and each.scope.spaces.instance
            for node, scope in _with_scopes(each.unit, each.scope)
        )

    @cached_property
    def _in_use(self) -> list[Definition]:
        """The user's definitions that the config's formulas are built from."""
        model = self._model
        keywords = ("INIT", "NEXT", "SPECIFICATION", "INVARIANT", "CONSTRAINT", "ACTION_CONSTRAINT")
        roots = (model.binding_of(name) for each in keywords for name in model.config.names(each))
        found = dependencies([*filter(None, roots), *safety_uses(model)], model.in_effect)
        return [each for each in found if isinstance(each, Definition) and not each.module.standard]

    @cached_property
    def _initial(self) -> set[Definition]:
        """The definitions that the initial predicate is built from."""
        model = self._model
        names = (*model.config.names("INIT"), *model.config.names("SPECIFICATION"))
        found: list[Binding] = [model.in_effect(b) for b in map(model.binding_of, names) if b]
        for binding in found:
            if isinstance(binding, Definition | Substituted):
                uses = (
                    binding.uses
                    if isinstance(binding, Definition)
                    else binding.scope.uses(binding.value)
                )
                for each in map(model.in_effect, uses):
                    if each not in found and model.levels.of_binding(each) != ACTION:
                        found.append(each)
        return {each for each in found if isinstance(each, Definition)}


def _with_scopes(
    node: tree.Node,
    scope: Scope,
    children: Callable[[tree.Node], Iterable[tree.Node]] = tree.children,
) -> Iterator[tuple[tree.Node, Scope]]:
    """Each node under this one, with the definitions of the `LET`s round it and in it."""
    scope = scope.let(node.units) if isinstance(node, tree.Let) else scope
    yield node, scope
    for child in children(node):
        yield from _with_scopes(child, scope, children)


def _formulas_in(node: tree.Node) -> Iterable[tree.Node]:
    """The children in which TLC may give a variable its value."""
    is_comparison = isinstance(node, tree.Apply) and node.name in ("=", "#", "\\in", "\\subseteq")
    return () if is_comparison else tree.children(node)


def _unsafe_bases(node: tree.Node, safe: set[str]) -> Iterator[tree.Expr]:
    """What each `EXCEPT` under the node changes, unless that is a part of a safe name or `@`."""
    if isinstance(node, tree.Except):
        whole = node.base
        while isinstance(whole, tree.Index | tree.FieldAccess):
            whole = whole.function if isinstance(whole, tree.Index) else whole.record
        name = (
            "@"
            if isinstance(whole, tree.At)
            else whole.name
            if isinstance(whole, tree.Apply)
            else ""
        )
        if name not in safe:
            yield node.base
        yield from _unsafe_bases(node.base, safe)
        for update in node.updates:  # `@` is a part of the base, which is worked out by now
            yield from _unsafe_bases(update, safe | {"@"})
    else:
        for child in tree.children(node):
            yield from _unsafe_bases(child, safe)
