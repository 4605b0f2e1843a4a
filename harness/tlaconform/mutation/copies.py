"""A mutant beside the original: renamed copies of its definition and of all that depends on it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import cast

from tlaconform.actions.staging import Staging
from tlaconform.mutation.baseline import Baseline, case_sources
from tlaconform.mutation.mutants import Candidate, Place, Unit
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Definition, free_names
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.tree import rewritten


class Copier:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._reach = reach = baseline.reach
        subjects = baseline.compared.values()
        self._bindings = reach.closure(each.definition for each in subjects)
        self._users: dict[Binding, list[Binding]] = defaultdict(list)
        for user in self._bindings:
            for used in reach.uses(user):
                self._users[used].append(user)
        self._behind_cases = {each.name: reach.places(case_sources(each)) for each in subjects}
        self._dependents: dict[Place, list[Binding]] = {}

    def operators(self, place: Place) -> list[str]:
        """The operators on which a copy shows all that a change there does; its own comes first.

        The others need a run of their own: their cases move, or the change would reach them
        through an instance or the config, or TLC may refuse it for an assumption.
        """
        baseline = self._baseline
        copyable = all(map(self._can_copy, self.dependents(place)))
        if not copyable or place in baseline.taken_for_granted:
            return []
        names = [name for name in baseline.affected(place) if place not in self._behind_cases[name]]
        compared = baseline.compared
        return sorted(names, key=lambda name: self._reach.place(compared[name].definition) != place)

    def dependents(self, place: Place) -> list[Binding]:
        """The definition there, and all that uses it on the way up to a compared operator."""
        if place not in self._dependents:
            found = [each for each in self._bindings if self._reach.place(each) == place]
            for binding in found:
                found += [each for each in self._users[binding] if each not in found]
            self._dependents[place] = found
        return self._dependents[place]

    def copy(self, candidate: Candidate, names: list[str], staging: Staging) -> dict[Binding, str]:
        """Stage the copies that these operators need, and give the new name of each original."""
        place = candidate.target.place
        needed = set(self._reach.closure(self._baseline.compared[n].definition for n in names))
        renamed = {each: staging.fresh() for each in self.dependents(place) if each in needed}
        for binding, name in renamed.items():
            definition = cast("Definition", binding)
            unit = candidate.unit if self._reach.place(binding) == place else definition.unit
            copy = _renamed(unit, name, definition, renamed)
            text = print_unit(staging.with_eager_excepts(definition.module, copy))
            staging.insert(definition.module, definition.unit.span.end, [text, " "])
            if definition.recursive:
                declared = tree.Declaration(
                    "RECURSIVE", (tree.Param(name, len(definition.params)),)
                )
                staging.insert(
                    definition.module, _declared_at(definition), [print_unit(declared), " "]
                )
        return renamed

    def _can_copy(self, binding: Binding) -> bool:
        model = self._baseline.model
        if not isinstance(binding, Definition) or self._reach.is_replaced(binding):
            return False
        in_java = any((each / f"{binding.module.name}.class").exists() for each in model.class_path)
        return (
            binding.scope.spaces is model.scope.spaces
            and not in_java
            and not any(map(_escapes_renaming, tree.walk(binding.unit)))
        )


def _escapes_renaming(node: tree.Node) -> bool:
    """An instance in a `LET` picks up names unseen, and `Op!1` is no use of all of `Op`."""
    return isinstance(node, tree.Instance | tree.Selector)


def _renamed(unit: Unit, name: str, original: Definition, renamed: dict[Binding, str]) -> Unit:
    bindings = {each: original.scope.lookup(each) for each in free_names(unit)}
    names = {old: renamed[each] for old, each in bindings.items() if each in renamed}
    # In `I!Op`, `Op` is the instance's. Spans tell, since a part with new arguments is a new node.
    selections = (node for node in tree.walk(unit) if isinstance(node, tree.Selection))
    members = {part.span for each in selections for part in each.parts}

    def rename(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Apply) and node.name in names and node.span not in members:
            return replace(node, name=names[node.name])
        return node

    return replace(rewritten(unit, rename), name=name)


def _declared_at(definition: Definition) -> int:
    return next(
        unit.span.end
        for unit in definition.module.tree.units
        if isinstance(unit, tree.Declaration)
        and any(param.name == definition.name for param in unit.names)
    )
