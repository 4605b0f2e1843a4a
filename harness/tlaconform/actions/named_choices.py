"""The `\\E`s that are choices only if something names them, such as the quorum in a guard.

Each witness of a choice makes a call of its own. To record them all would multiply the transitions
of every spec by values that hardly any code is told.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from tlaconform.actions.sites import Scoped, Site
from tlaconform.actions.split import (
    NO_NAMES,
    Callee,
    Splitter,
    bare,
    bound_names,
    conjuncts,
    sub_actions,
)
from tlaconform.statespace.declarations import is_action_name
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition, Scope
from tlaconform.values.names import python_name


class Nameable:
    """Finds the names that could be made choices.

    `picks_all` says that each `\\E` with primes in the expression is a choice anyway.
    """

    def __init__(self, splitter: Splitter) -> None:
        self._splitter = splitter
        self._in_definition: dict[tuple[Definition, bool], frozenset[str]] = {}

    def by_site(self, sites: Sequence[Site], entries: Collection[str]) -> dict[int, frozenset[str]]:
        """By the number of a site, the further choices that some `NAME`s or `ACTION.NAME`s give it.

        A word that means an argument or a choice already keeps that meaning.
        """
        found, offering = {}, {site.entry for site in sites}
        for number, site in enumerate(sites):
            words = set() if site in offering else set(_free_words(site, entries))
            if words and (names := [n for n in self.at(site) if words & spellings([n])]):
                found[number] = frozenset(names)
        return found

    def within(self, expr: tree.Expr, scope: Scope, *, picks_all: bool) -> frozenset[str]:
        """The names that an `\\E` binds where the expression holds only if it has a witness.

        A name means the outermost `\\E` that binds it, and one with primes before any guard.
        """
        expr = bare(expr)
        picked = self._splitter.choices(expr, scope) if picks_all else NO_NAMES
        picks_all = bool(picked)
        if callee := self.callee(expr, scope):
            key = callee.definition, picks_all
            if key not in self._in_definition:
                found = self.within(callee.body, callee.scope, picks_all=picks_all)
                self._in_definition[key] = found
            return self._in_definition[key]
        parts = sub_actions(as_choice(expr), scope)
        inner = NO_NAMES.union(*(self.within(*part, picks_all=picks_all) for part in parts))
        if conjuncts(expr)[1:]:
            return inner - picked
        return inner - bound_names(expr) if picks_all else inner | bound_names(expr)

    def callee(self, expr: tree.Expr, scope: Scope) -> Callee | None:
        """The action or the guard to look into. A library's guard may be Java code to TLC."""
        splitter = self._splitter
        if splitter.is_action(expr, scope):
            callee = splitter.named_action(expr, scope)
        elif callee := splitter.callee(expr, scope):
            callee = None if splitter.model.is_in_library(callee.definition.module) else callee
        return callee if callee and splitter.can_enter(callee) else None

    def at(self, site: Site) -> frozenset[str]:
        """The names in a branch, and in the conjuncts beside the way to it."""
        found: list[Scoped] = [*site.context.conjuncts]
        own = self.within(*found.pop(), picks_all=True) if found else NO_NAMES
        beside = NO_NAMES.union(*(self.within(*each, picks_all=False) for each in found))
        return own | beside.difference(site.picks)


def as_choice(expr: tree.Expr) -> tree.Expr:
    """An implication as an `IF`, whose branches are where its choices can be."""
    if isinstance(expr, tree.Apply) and expr.name == "=>":
        return tree.If(expr.args[0], expr.args[1], tree.Apply("TRUE"))
    return expr


def spellings(names: Iterable[str]) -> set[str]:
    """The words by which a method or a log may mean these names."""
    return {word for name in names for word in (name, python_name(name, ["self"]))}


def _free_words(site: Site, entries: Iterable[str]) -> Iterator[str]:
    for entry in entries:
        owner, _, word = entry.rpartition(".")
        named = (action for action, _ in site.frames if is_action_name(owner, [action.name]))
        for action in named if owner else [site.action]:
            if word not in spellings([*action.params, *dict(site.choices)]):
                yield word
