"""Rewriting an action so that each `\\E` in it stores its pick in one of TLC's registers."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.actions import cloning
from tlaconform.actions.cloning import Cloner, conjoined, copied
from tlaconform.actions.named_choices import Nameable, as_choice
from tlaconform.actions.quantifiers import Quantifier, Quantifiers
from tlaconform.actions.split import Callee, Splitter, alternatives, bare, conjuncts
from tlaconform.actions.staging import Text, joined
from tlaconform.syntax import tree
from tlaconform.syntax.names import Scope

CALL_REGISTER = 900
"""Far above those that specs use. The registers after it hold the picks inside an action."""
BARE_CALL_REGISTER = CALL_REGISTER - 1
"""Where a branch leaves its label if the wrapper is yet to add the values of step expressions."""


def stored(prefix: str, register: int, items: list[Text]) -> Text:
    return [f"{prefix}Set({register}, <<", *joined(", ", items), ">>)"]


class Wanted(NamedTuple):
    """Which `\\E`s in an expression store their picks."""

    names: frozenset[str]
    """Those that bind these names, even in a guard."""
    picks_all: bool = True
    """And all that have primes."""


class PickRecorder:
    """Rewrites one action. A pick's register holds `<<value>>`, or `<<>>` in other branches."""

    def __init__(
        self,
        splitter: Splitter,
        nameable: Nameable,
        cloner: Cloner,
        quantifiers: Quantifiers,
        first_register: int,
    ) -> None:
        self._splitter, self._nameable = splitter, nameable
        self._cloner, self._quantifiers = cloner, quantifiers
        self._prefix, self._first_register = cloner.staging.prefix, first_register
        self.names: list[str] = []
        """The name that each register stands for. The rewrite appends to this list."""
        self.picking: list[Quantifier] = []
        """The quantifiers that bind those."""

    @property
    def picks(self) -> list[Text]:
        """What reads each of the `names` from its register."""
        count = len(self.names)
        return [[f"{self._prefix}Get({self._first_register + index})"] for index in range(count)]

    def rewrite(self, expr: tree.Expr, scope: Scope, wanted: Wanted) -> Text:
        expr = bare(expr)
        wanted = self._within(expr, scope, wanted)
        if not (wanted.picks_all or wanted.names):
            return copied(expr)
        if callee := self._nameable.callee(expr, scope):
            return self.call(callee, scope, wanted)
        if isinstance(expr, tree.Let):
            body, inside = expr.body, scope.let(expr.units)
            return self._cloner.let(expr, lambda: self.rewrite(body, inside, wanted))
        if isinstance(expr, tree.Quantifier):
            return self._exists(expr, scope, wanted)
        if alternatives(choice := as_choice(expr)):
            return self._choice(choice, scope, wanted)
        return conjoined(self.conjunction(conjuncts(expr), scope, wanted))

    def conjunction(
        self,
        items: list[tree.Expr],
        scope: Scope,
        wanted: Wanted,
        done: tuple[tree.Expr, Text] | None = None,
    ) -> list[Text]:
        """The conjuncts, of which the caller may have `done` one. The first to bind a name has it.

        Once each variable has its value, TLC stops at the first witness of an `\\E`. So a guard
        picks before any update, but only where TLC would get to it, as it may have no value else.
        """
        guards: list[Text] = []
        rest: list[Text] = []
        for at, item in enumerate(items):
            first = len(self.names)
            text = done[1] if done and item is done[0] else self.rewrite(item, scope, wanted)
            own = range(first, len(self.names))
            wanted = wanted._replace(names=wanted.names.difference(self.names[first:]))
            if (done and item is done[0]) or self._splitter.is_action(item, scope):
                rest.append(text)
            elif rest and own:
                before = conjoined([*map(copied, items[:at])])
                cleared = conjoined([self._store(index, []) for index in own])
                guards.append(["(IF ENABLED ", *before, " THEN ", *text, " ELSE ", *cleared, ")"])
                rest.append(copied(item))
            else:
                (rest or guards).append(text)
        return guards + rest

    def call(self, callee: Callee, scope: Scope, wanted: Wanted) -> Text:
        body = self.rewrite(callee.body, callee.scope, wanted)
        operators = [(f"{self._prefix}Set", 2), *self._quantifiers.operators]
        return self._cloner.call(callee, scope, body, (), operators)

    def _within(self, expr: tree.Expr, scope: Scope, wanted: Wanted) -> Wanted:
        """As much of what is wanted as the expression has."""
        names, picks_all = wanted
        picks_all = picks_all and bool(self._splitter.choices(expr, scope))
        names = names and names & self._nameable.within(expr, scope, picks_all=picks_all)
        return Wanted(names, picks_all)

    def _exists(self, expr: tree.Quantifier, scope: Scope, wanted: Wanted) -> Text:
        bound = (name for bound in expr.bounds for name in bound.names)
        picked = [name for name in bound if wanted.picks_all or name in wanted.names]
        stores, added = [], self._quantifiers.add(expr, scope) if picked else []
        self.picking += [each for each in added if set(each.bound.names).issubset(picked)]
        for name in picked:
            stores.append(self._store(len(self.names), [[name]]))
            self.names.append(name)
        wanted = wanted._replace(names=wanted.names.difference(picked))
        body = self.rewrite(expr.body, scope.bind_bounds(expr.bounds), wanted)
        return self._quantifiers.rebuilt(expr, added, conjoined([body, *stores]))

    def _choice(self, expr: tree.Expr, scope: Scope, wanted: Wanted) -> Text:
        start, branches = len(self.names), []
        for each in alternatives(expr):
            first = len(self.names)
            branches.append((self.rewrite(each, scope, wanted), range(first, len(self.names))))
        texts = []
        for text, own in branches:  # what another branch picked earlier is still in its register
            others = (index for index in range(start, len(self.names)) if index not in own)
            texts.append(conjoined([text, *(self._store(index, []) for index in others)]))
        return cloning.rebuilt_choice(expr, texts)

    def _store(self, index: int, items: list[Text]) -> Text:
        return stored(self._prefix, self._first_register + index, items)
