"""Rewriting an action so that each `\\E` in it stores its pick in one of TLC's registers."""

from __future__ import annotations

from tlaconform.actions import cloning
from tlaconform.actions.cloning import Cloner, conjoined, copied
from tlaconform.actions.quantifiers import Quantifiers
from tlaconform.actions.sites import Site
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


class PickRecorder:
    """Rewrites one action. A pick's register holds `<<value>>`, or `<<>>` in other branches."""

    def __init__(
        self, splitter: Splitter, cloner: Cloner, quantifiers: Quantifiers, site: Site
    ) -> None:
        self._quantifiers, self._site = quantifiers, site
        self._splitter = splitter
        self._cloner = cloner
        self._prefix = cloner.staging.prefix
        self._names = site.picks
        """The name that each register stands for. The rewrite appends to this list."""

    def rewrite(self, expr: tree.Expr, scope: Scope) -> Text:
        expr = bare(expr)
        if not self._splitter.has_choices(expr, scope):
            return copied(expr)
        if callee := self._splitter.named_action(expr, scope):
            return self.call(callee, scope)
        if isinstance(expr, tree.Let):
            body, inside = expr.body, scope.let(expr.units)
            return self._cloner.let(expr, lambda: self.rewrite(body, inside))
        if isinstance(expr, tree.Quantifier):
            return self._exists(expr, scope)
        if alternatives(expr):
            return self._choice(expr, scope)
        return conjoined([self.rewrite(each, scope) for each in conjuncts(expr)])

    def call(self, callee: Callee, scope: Scope) -> Text:
        body = self.rewrite(callee.body, callee.scope)
        operators = [(f"{self._prefix}Set", 2), *self._quantifiers.operators]
        return self._cloner.call(callee, scope, body, (), operators)

    def _exists(self, expr: tree.Quantifier, scope: Scope) -> Text:
        stores, added = [], self._quantifiers.add(expr, scope)
        self._site.picking += added
        for name in (name for bound in expr.bounds for name in bound.names):
            stores.append(self._store(len(self._names), [[name]]))
            self._names.append(name)
        body = self.rewrite(expr.body, scope.bind_bounds(expr.bounds))
        return self._quantifiers.rebuilt(expr, added, conjoined([body, *stores]))

    def _choice(self, expr: tree.Expr, scope: Scope) -> Text:
        start, branches = len(self._names), []
        for each in alternatives(expr):
            first = len(self._names)
            branches.append((self.rewrite(each, scope), range(first, len(self._names))))
        texts = []
        for text, own in branches:  # what another branch picked earlier is still in its register
            others = (index for index in range(start, len(self._names)) if index not in own)
            texts.append(conjoined([text, *(self._store(index, []) for index in others)]))
        return cloning.rebuilt_choice(expr, texts)

    def _store(self, index: int, items: list[Text]) -> Text:
        return stored(self._prefix, CALL_REGISTER + 1 + index, items)
