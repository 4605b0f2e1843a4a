"""Which definitions of a model depend on which, with the config's replacements in effect."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tlaconform.mutation.changes import TRUE
from tlaconform.mutation.mutants import DefinitionKey, definition_key
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Declared, Definition, Substituted
from tlaconform.syntax.tree import rewritten


class Dependencies:
    """The graph of which definition uses which. Most answers are sets of definitions' keys."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._uses: dict[Binding, list[Binding]] = {}

    def all_definitions(self) -> list[Definition]:
        """The definitions of the user's modules, each as its own module sees it."""
        return [
            binding
            for module in self.model.modules
            for binding in self.model.scope.spaces.scope(module).names.values()
            if isinstance(binding, Definition) and binding.module is module
        ]

    def uses(self, binding: Binding) -> list[Binding]:
        """What TLC evaluates for it directly. That leaves out fairness."""
        if binding not in self._uses:
            used: Iterable[Binding] = ()
            if self.is_replaced(binding):
                used = [self.model.in_effect(binding)]
            elif isinstance(binding, Definition) and not binding.module.standard:
                unit = rewritten(binding.unit, lambda node: TRUE if is_fairness(node) else node)
                used = binding.scope.uses(unit)
            elif isinstance(binding, Substituted):
                used = binding.scope.uses(binding.value)
            self._uses[binding] = [*dict.fromkeys(used)]
        return self._uses[binding]

    def is_replaced(self, binding: Binding) -> bool:
        return self.model.in_effect(binding) is not binding

    def closure(self, roots: Iterable[Binding], *, constants: bool = True) -> list[Binding]:
        """These and all that they use. Without `constants`, not what gives those their values."""
        found = [*dict.fromkeys(roots)]
        seen = set(found)
        for binding in found:
            if isinstance(binding, Declared) and not constants:
                continue
            new = [each for each in self.uses(binding) if each not in seen]
            seen.update(new)
            found += new
        return found

    def key_of(self, binding: Binding) -> DefinitionKey | None:
        """Where the text stands that TLC evaluates for this binding, if it is a definition."""
        if isinstance(binding, Definition) and not self.is_replaced(binding):
            return definition_key(binding.module, binding.unit)
        return None

    def behind(self, roots: Iterable[Binding], *, constants: bool = True) -> set[DefinitionKey]:
        """The keys of the definitions in the `closure` of these."""
        return {*filter(None, map(self.key_of, self.closure(roots, constants=constants)))}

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


def is_fairness(node: tree.Node) -> bool:
    return isinstance(node, tree.Subscripted) and node.kind in ("WF", "SF")
