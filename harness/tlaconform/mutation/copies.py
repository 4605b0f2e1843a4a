"""A mutant beside the original: renamed copies of its definition and of all that depends on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from tlaconform.actions.staging import Staging
from tlaconform.mutation.baseline import Baseline, case_sources
from tlaconform.mutation.mutants import DefinitionKey, Mutation, Unit
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.names import BY_NAME, Binding, Definition, free_names
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.tree import rewritten


class Copier:
    """Stages mutants as copies, so that one TLC can hold many of them beside the spec."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._dependencies = dependencies = baseline.dependencies
        subjects = baseline.compared.values()
        bindings = dependencies.closure(each.definition for each in subjects)
        self._users: dict[Binding, list[Binding]] = defaultdict(list)
        self._by_key: dict[DefinitionKey | None, list[Binding]] = defaultdict(list)
        for user in bindings:
            self._by_key[dependencies.key_of(user)].append(user)
            for used in dependencies.uses(user):
                self._users[used].append(user)
        self._behind_cases = {s.name: dependencies.behind(case_sources(s)) for s in subjects}
        self._uncopyable = {each for each in bindings if not self._can_copy(each)}

    def operators(self, key: DefinitionKey) -> list[str]:
        """The operators on which a copy shows the whole effect of changing a definition.

        The definition itself comes first. Others need a run of their own: their cases move, the
        change reaches them through an instance or the config, or it may break an assumption.
        """
        baseline = self._baseline
        if self._uncopyable.intersection(self.dependents(key)) or key in baseline.assumed:
            return []
        names = [name for name in baseline.affected(key) if key not in self._behind_cases[name]]
        itself = self._by_key[key]
        return sorted(names, key=lambda name: baseline.compared[name].definition not in itself)

    def dependents(self, key: DefinitionKey) -> list[Binding]:
        """A definition, and all that uses it on the way up to a compared operator."""
        found = [*self._by_key[key]]
        for binding in found:
            found += [each for each in self._users[binding] if each not in found]
        return found

    def copy(self, mutation: Mutation, names: list[str], staging: Staging) -> dict[str, Expression]:
        """Stage the copies that these operators need. For each, give what applies its copy."""
        key, subjects = mutation.target.key, [self._baseline.compared[name] for name in names]
        needed = set(self._dependencies.closure(each.definition for each in subjects))
        renamed = {each: staging.fresh() for each in self.dependents(key) if each in needed}
        copies = {}
        for original in cast("Iterable[Definition]", renamed):
            unit = mutation.unit if self._dependencies.key_of(original) == key else original.unit
            copies[original] = Definition(_renamed(unit, original, renamed), original.scope)
            _stage_after(original, copies[original].unit, staging)
        return {
            each.name: replace(each, definition=copies[each.definition]).application(staging.prefix)
            for each in subjects
        }

    def _can_copy(self, binding: Binding) -> bool:
        model = self._baseline.model
        if not isinstance(binding, Definition) or self._dependencies.is_replaced(binding):
            return False
        in_java = any((each / f"{binding.module.name}.class").exists() for each in model.class_path)
        return (
            binding.scope.spaces is model.scope.spaces
            and not in_java
            and not any(map(_escapes_renaming, tree.walk(binding.unit)))
        )


def _escapes_renaming(node: tree.Node) -> bool:
    """An instance in a `LET` and a string can use a name unseen, and `Op!1` uses a part of `Op`."""
    is_by_name = isinstance(node, tree.Apply) and node.name == BY_NAME
    return is_by_name or isinstance(node, tree.Instance | tree.Selector)


def _renamed(unit: Unit, original: Definition, renamed: dict[Binding, str]) -> Unit:
    bindings = {each: original.scope.lookup(each) for each in free_names(unit)}
    names = {old: renamed[each] for old, each in bindings.items() if each in renamed}
    # In `I!Op`, `Op` is the instance's. Spans tell, since a part with new arguments is a new node.
    selections = (node for node in tree.walk(unit) if isinstance(node, tree.Selection))
    members = {part.span for each in selections for part in each.parts}

    def rename(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Apply) and node.name in names and node.span not in members:
            return replace(node, name=names[node.name])
        return node

    return replace(rewritten(unit, rename), name=renamed[original])


def _stage_after(original: Definition, copy: Unit, staging: Staging) -> None:
    module = original.module
    text = print_unit(copy)
    staging.insert(module, original.unit.span.end, [text, " "])
    if original.recursive:
        declared = tree.Declaration("RECURSIVE", (tree.Param(copy.name, len(original.params)),))
        staging.insert(module, _declared_at(original), [print_unit(declared), " "])


def _declared_at(definition: Definition) -> int:
    return next(
        unit.span.end
        for unit in definition.module.tree.units
        if isinstance(unit, tree.Declaration)
        and any(param.name == definition.name for param in unit.names)
    )
