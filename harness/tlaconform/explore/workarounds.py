"""The bugs of TLC that only the text of a spec shows, and what keeps the spec from meeting them.

Most bugs are mended in TLC itself (`tlc/link_classes/tlaconform/mends`). The ways round these cost
time, so each is used only where the spec calls for it.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from tlaconform.errors import TlaconformError
from tlaconform.explore.rebinding import Rebinding, with_scopes
from tlaconform.explore.temporal import safety_uses
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION, STATE
from tlaconform.syntax.names import (
    Binding,
    Definition,
    Scope,
    Substituted,
    dependencies,
    free_names,
)
from tlaconform.tlc.bugs import NEWEST, is_older_than

_BUG_798_FIXED = "2023.09.23"
"""Until then, TLC remembers the value of an argument for longer than it holds."""
_PRIMED_LEVEL_FIXED = "2021.05.08"
_LEVEL = tree.Apply("TLCGet", (tree.String("level"),))
_NO_CACHED_ARGUMENTS = "-Dtlc2.value.impl.LazyValue.off=true"
_NOT_FOLDED = "-Dtlaconform.notFolded"
"""Is read by Instances.java."""


class Workarounds:
    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def java_options(self) -> list[str]:
        """What TLC must be started with. It is an error if nothing keeps it from a wrong result."""
        rebinding = Rebinding(self._model)
        rebinding.refuse_captured_operators()
        self._refuse_primed_level()
        options = []
        if names := rebinding.unfit_for_folding():
            options.append(f"{_NOT_FOLDED}={','.join(names)}")
        if is_older_than(self._model.tlc, _BUG_798_FIXED) and (
            self._passes_unknown_value() or self._reads_argument_in_two_states()
        ):
            options.append(_NO_CACHED_ARGUMENTS)
        return options

    def _refuse_primed_level(self) -> None:
        """Older TLC gives `TLCGet("level")` the same value under a prime."""
        model = self._model
        is_used = any("TLCGet" in module.source.text for module in model.modules)
        if not (is_used and is_older_than(model.tlc, _PRIMED_LEVEL_FIXED)):
            return
        for definition in self._in_use:
            for node, scope in with_scopes(definition.unit, definition.scope):
                if isinstance(node, tree.Apply) and node.name == "'":
                    used = dependencies(scope.uses(node), model.in_effect)
                    units = (each.unit for each in used if isinstance(each, Definition))
                    if any(_LEVEL in tree.walk(each) for each in (node, *units)):
                        raise TlaconformError(
                            f'TLC {model.tlc.version} gets TLCGet("level") wrong under a prime',
                            location=definition.module.locate(node),
                            fix=f'write TLCGet("level") + 1, or use a newer TLC: {NEWEST}',
                        )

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
                for node, scope in with_scopes(definition.unit, definition.scope, _formulas_in)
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

    def _reads_argument_in_two_states(self) -> bool:
        """Whether `<<A>>_e`, or `UNCHANGED e` under `ENABLED`, may have a parameter in `e`.

        TLC would use the parameter's value in the first state for the second too.
        """
        nodes = [(node, each) for each in self._in_use for node in tree.walk(each.unit)]
        has_enabled = any(isinstance(n, tree.Apply) and n.name == "ENABLED" for n, _ in nodes)
        for node, definition in nodes:
            if isinstance(node, tree.Subscripted) and (has_enabled or node.kind == "angle"):
                operand = node.subscript
            elif has_enabled and isinstance(node, tree.Apply) and node.name == "UNCHANGED":
                operand = node.args[0]
            else:
                continue
            if not free_names(operand) <= free_names(definition.unit):
                return True
        return False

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


def _formulas_in(node: tree.Node) -> Iterable[tree.Node]:
    """The children in which TLC may give a variable its value."""
    is_comparison = isinstance(node, tree.Apply) and node.name in ("=", "#", "\\in", "\\subseteq")
    return () if is_comparison else tree.children(node)
