"""The quantifiers of the rewritten `Next`, whose sets the link may narrow; see `tlc/focus.py`."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tlaconform.actions.cloning import copied, rebuilt_exists
from tlaconform.actions.staging import Text
from tlaconform.errors import Location
from tlaconform.syntax import tree
from tlaconform.syntax.names import Scope
from tlaconform.syntax.printer import print_expression


@dataclass(frozen=True, eq=False)
class Quantifier:
    """One name that an `\\E` binds, or one tuple of names."""

    number: int
    bound: tree.Bound
    domain: tree.Expr
    scope: Scope
    """The scope of the domain."""
    body: tree.Expr

    @property
    def name(self) -> str:
        names = ", ".join(self.bound.names)
        return f"<<{names}>>" if self.bound.is_tuple else names

    @property
    def location(self) -> Location:
        where = self.scope.module.locate(self.domain)
        return Location(where.file, where.line)

    def __str__(self) -> str:
        return f"{self.name} \\in {print_expression(self.domain)}"


class Quantifiers(list[Quantifier]):
    """Numbers the quantifiers as they are rewritten. Unless it `narrows`, their sets stay whole."""

    def __init__(self, prefix: str, *, narrows: bool) -> None:
        self._among, self.narrows = f"{prefix}Among", narrows
        self.operators = [(self._among, 2)] if narrows else []
        """What the wrapper defines for them, and variants hand down."""

    def add(self, expr: tree.Quantifier, scope: Scope) -> list[Quantifier]:
        first = len(self)
        for bound in expr.bounds:
            groups = [bound.names] if bound.is_tuple else [(name,) for name in bound.names]
            for names in groups if bound.domain else ():
                own = replace(bound, names=names)
                self.append(Quantifier(len(self), own, bound.domain or expr, scope, expr.body))
        return self[first:]

    def rebuilt(self, expr: tree.Quantifier, added: list[Quantifier], body: Text) -> Text:
        """The expression with another body. `added` is what `add` gave for it."""
        if not (self.narrows and added):
            return rebuilt_exists(expr, body)
        for each in reversed(added):
            narrowed = [f"{self._among}({each.number}, ", *copied(each.domain), ")"]
            body = [f"(\\E {each.name} \\in ", *narrowed, " : ", *body, ")"]
        return body
