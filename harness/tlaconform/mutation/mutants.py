"""The mutants of a definition: what each is called, how it is shown, and its module's text."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from tlaconform.mutation.changes import Change, changes
from tlaconform.mutation.results import Mutant
from tlaconform.syntax import tree
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.normal import fingerprint
from tlaconform.syntax.printer import print_expression, print_unit
from tlaconform.syntax.scanner import words
from tlaconform.syntax.source import Source
from tlaconform.syntax.tree import rewritten
from tlaconform.values.show import show

Unit = tree.OperatorDef | tree.FunctionDef
DefinitionKey = tuple[str, int]
"""A module's text and an offset in it: one definition, whichever suite has loaded it."""


def definition_key(module: LoadedModule, unit: tree.Node) -> DefinitionKey:
    return module.source.text, unit.span.start


@dataclass(frozen=True, eq=False)
class Target:
    """A definition that can be mutated."""

    module: LoadedModule
    unit: Unit
    subtracts: bool
    in_replacement: bool

    @property
    def key(self) -> DefinitionKey:
        return definition_key(self.module, self.unit)

    @cached_property
    def mutations(self) -> list[Mutation]:
        """Changes that give the same tree are one mutant."""
        original = fingerprint(self.unit)
        found: dict[str, Mutation] = {}
        for change in changes(self.unit, subtracts=self.subtracts):
            unit = change.applied_to(self.unit)
            if (changed := fingerprint(unit)) != original and changed not in found:
                digest = hashlib.sha256(f"{original}{changed}".encode()).hexdigest()[:8]
                found[changed] = Mutation(self._described(change, digest), self, change, unit)
        return sorted(
            found.values(),
            key=lambda each: (each.mutant.location.line, each.mutant.location.column),
        )

    def _described(self, change: Change, digest: str) -> Mutant:
        old, new = _swapped_arms(change) or (change.old, change.new)
        shown = change.removed or old
        return Mutant(
            id=f"{self.module.name}.{self.unit.name}.{digest}",
            module=self.module.name,
            definition=self.unit.name,
            location=self.module.locate(shown),
            kind=change.kind,
            before=_one_line(shown),
            after="" if change.removed else _one_line(new),
            in_replacement=self.in_replacement,
        )


@dataclass(frozen=True, eq=False)
class Mutation:
    """A mutant, with what it takes to run it."""

    mutant: Mutant
    target: Target
    change: Change
    unit: Unit
    """The changed definition."""

    def source(self) -> Source:
        """The module's file with the changed definition.

        TLC orders strings by where it first read them, and `CHOOSE` follows that order. So the
        original's words come first: no mutant is caught merely for having moved a word.
        """
        source, span = self.target.module.source, self.target.unit.span
        kept = ", ".join(map(show, dict.fromkeys(words(source, span))))
        name = "Mutated_words"
        while name in source.text:
            name += "x"
        column = source.locate(span.end).column - 1
        text = f"LOCAL {name}{self.target.module.name} == <<{kept}>>\n{print_unit(self.unit)}\n"
        rest = " " * column + source.text[span.end :]
        return replace(source, text=source.text[: span.start] + text + rest)


def _swapped_arms(change: Change) -> tuple[tree.Node, tree.Node] | None:
    """Of a long `CASE`, only the two arms that differ."""
    old, new = change.old, change.new
    if not (isinstance(old, tree.Case) and isinstance(new, tree.Case)):
        return None
    moved = [at for at, arm in enumerate(old.arms) if arm != new.arms[at]]

    def cut(case: tree.Case) -> tree.Case:
        arms = tuple(case.arms[at] for at in moved)
        other = case.other if old.other != new.other else None
        return tree.Case(arms, other, span=old.arms[moved[0]].guard.span)

    return cut(old), cut(new)


def _one_line(node: tree.Node) -> str:
    node = rewritten(
        node, lambda n: replace(n, bulleted=False) if isinstance(n, tree.Junction) else n
    )
    if isinstance(node, tree.Expr):
        text = print_expression(node)
    else:
        assert isinstance(node, tree.Update)
        text = print_expression(tree.Except(tree.At(), (node,))).removeprefix("[@ EXCEPT ")[:-1]
    return " ".join(line.strip() for line in text.splitlines())
