"""Whether an expression is a constant, speaks of a state, of a step, or of whole behaviours."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from tlaconform.syntax import tree
from tlaconform.syntax.names import (
    Binding,
    Declared,
    Definition,
    Local,
    Scope,
    Substituted,
    free_names,
)

CONSTANT, STATE, ACTION, TEMPORAL = range(4)

_OPERATORS = {
    **dict.fromkeys(("'", "UNCHANGED", "\\cdot"), ACTION),
    **dict.fromkeys(("[]", "<>", "~>", "-+->"), TEMPORAL),
}


class _Summary(NamedTuple):
    """All that a node's level depends on, apart from its scope."""

    node: tree.Node
    """It is held so that no other node gets its `id`."""
    level: int
    """The level that its own operators give it."""
    uses: list[tree.Apply | tree.Selection | tree.Let]
    """Its free names, and each `LET` in it that has an instance."""


class Levels:
    """Gives an upper bound on an expression's level: even an argument that is ignored counts."""

    def __init__(self, in_effect: Callable[[Binding], Binding] = lambda binding: binding) -> None:
        self._in_effect = in_effect
        """Gives what a config puts in the place of a binding."""
        self._known: dict[Binding, int] = {}
        self._open: dict[Binding, bool] = {}
        """The bindings being worked out, and whether each has turned out to be recursive."""
        self._summaries: dict[int, _Summary] = {}
        """By the `id` of a node. To split `Next` is to ask about each in many scopes."""

    def of(self, node: tree.Node, scope: Scope) -> int:
        if id(node) not in self._summaries:
            self._summaries[id(node)] = _summary(node)
        _, level, uses = self._summaries[id(node)]
        for use in uses:
            if isinstance(use, tree.Let):
                level = max(level, self.of(use.body, scope.let(use.units)))
            else:
                level = max(level, self.of_binding(scope.binding_of(use)))
        return level

    def of_binding(self, binding: Binding | None) -> int:
        if binding is None:
            return CONSTANT
        if binding in self._open:
            self._open[binding] = True
        elif binding not in self._known:
            self._known[binding], self._open[binding] = CONSTANT, False
            settled = len(self._known)
            level = self._known[binding] = self._work_out(self._in_effect(binding))
            if self._open.pop(binding) and level > CONSTANT:
                while len(self._known) > settled:  # these may have taken it for a constant
                    self._known.popitem()
        return self._known[binding]

    def _work_out(self, binding: Binding) -> int:
        if isinstance(binding, Definition):
            return CONSTANT if binding.module.standard else self.of(binding.unit, binding.scope)
        if isinstance(binding, Substituted):
            return self.of(binding.value, binding.scope)
        if isinstance(binding, Declared):
            return STATE if binding.is_variable else CONSTANT
        return binding.level if isinstance(binding, Local) else CONSTANT


def _summary(node: tree.Node) -> _Summary:
    free = free_names(node)
    level = CONSTANT
    uses: list[tree.Apply | tree.Selection | tree.Let] = []
    stack = [node]
    while stack:
        current = stack.pop()
        inner = tree.children(current)
        if isinstance(current, tree.Apply) and current.name == "ENABLED":
            level = max(level, STATE)
            continue
        if isinstance(current, tree.Subscripted):
            level = max(level, TEMPORAL if current.kind in ("WF", "SF") else ACTION)
        elif isinstance(current, tree.Quantifier) and current.kind in ("\\AA", "\\EE"):
            level = TEMPORAL
        elif isinstance(current, tree.Let) and tree.Instance in map(type, current.units):
            uses.append(current)
        elif isinstance(current, tree.Apply | tree.Selection):
            parts = current.parts if isinstance(current, tree.Selection) else (current,)
            inner = [arg for part in parts for arg in part.args]
            if isinstance(parts[0], tree.Apply) and parts[0].name in free:
                uses.append(current)
                level = max(level, _OPERATORS.get(parts[0].name, CONSTANT))
        stack += inner
    return _Summary(node, level, uses)
