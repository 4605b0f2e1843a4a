"""Which definitions of a model depend on which, with the config's replacements in effect."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tlaconform.mutation.changes import TRUE
from tlaconform.mutation.mutants import Place, place_of
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Declared, Definition, Substituted
from tlaconform.syntax.tree import rewritten


class Reach:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._uses: dict[Binding, list[Binding]] = {}

    def uses(self, binding: Binding) -> list[Binding]:
        """What TLC evaluates for it directly. That leaves out fairness."""
        if binding not in self._uses:
            used: Iterable[Binding] = ()
            if self.is_replaced(binding):
                used = [self.model.in_effect(binding)]
            elif isinstance(binding, Definition) and not binding.module.standard:
                used = binding.scope.uses(rewritten(binding.unit, _without_fairness))
            elif isinstance(binding, Substituted):
                used = binding.scope.uses(binding.value)
            self._uses[binding] = [*dict.fromkeys(used)]
        return self._uses[binding]

    def is_replaced(self, binding: Binding) -> bool:
        return self.model.in_effect(binding) is not binding

    def closure(self, roots: Iterable[Binding], *, constants: bool = True) -> list[Binding]:
        found = [*dict.fromkeys(roots)]
        seen = set(found)
        for binding in found:
            if isinstance(binding, Declared) and not constants:
                continue
            new = [each for each in self.uses(binding) if each not in seen]
            seen.update(new)
            found += new
        return found

    def place(self, binding: Binding) -> Place | None:
        """Where the text stands that TLC evaluates for this binding, if it is a definition."""
        if isinstance(binding, Definition) and not self.is_replaced(binding):
            return place_of(binding.module, binding.unit)
        return None

    def places(self, roots: Iterable[Binding]) -> set[Place]:
        """The definitions that these depend on, themselves included."""
        return {*filter(None, map(self.place, self.closure(roots)))}

    def own_places(self, roots: Iterable[Binding]) -> set[Place]:
        """The same without the definitions that only give the constants their values."""
        return {*filter(None, map(self.place, self.closure(roots, constants=False)))}

    def named(self, *keywords: str) -> Iterator[Binding]:
        """What the config names after these keywords."""
        for keyword in keywords:
            yield from filter(None, map(self.model.binding_of, self.model.config.names(keyword)))

    def used_by(self, kind: type[tree.Assume | tree.Theorem]) -> Iterator[Binding]:
        """What the modules' assumptions, or their theorems, speak of."""
        for module in self.model.modules:
            scope = self.model.scope.spaces.scope(module)
            for unit in tree.units_of(module.tree):
                if isinstance(unit, kind):
                    yield from scope.uses(unit)


def _without_fairness(node: tree.Node) -> tree.Node:
    return TRUE if isinstance(node, tree.Subscripted) and node.kind in ("WF", "SF") else node
