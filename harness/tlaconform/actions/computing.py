"""Whether a step computes with a value that it chooses, so that no state need show that value."""

from __future__ import annotations

from tlaconform.actions.accesses import AccessReader, TooLarge
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.terms import Chosen, Known, Selected
from tlaconform.actions.unfolding import Unfolder
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.names import Scope

_HARMLESS = frozenset(["=", "#", "<", ">", "<=", ">=", "\\in", "\\notin", "Append", ":>"])
"""The operators that only compare a value, or store it as it is."""
_CHOICE = Chosen("the choice")


def is_computed_with(quantifier: Quantifier, model: Model) -> bool:
    """That holds for `d` in `now' = now + d`, and not for `b` in `b > last /\\ last' = b`."""
    finder = _Finder(Unfolder(model))
    scope = quantifier.scope.bind({name: Known(term=_CHOICE) for name in quantifier.bound.names})
    try:
        finder.read(quantifier.body, scope)
    except (TooLarge, RecursionError):
        return True
    return finder.has_found


class _Finder(AccessReader):
    has_found = False

    def read(self, expr: tree.Expr, scope: Scope, fed: str = "") -> None:
        inner, inside = self._unfolder.unfolded(expr, scope)
        if isinstance(inner, tree.Apply) and inner.name not in _HARMLESS:
            self.has_found |= any(self._is_choice(operand, inside) for operand in inner.args)
        super().read(expr, scope, fed)

    def _is_choice(self, expr: tree.Expr, scope: Scope) -> bool:
        term = self._unfolder.term(expr, scope)
        while isinstance(term, Selected):
            term = term.whole
        return term == _CHOICE
