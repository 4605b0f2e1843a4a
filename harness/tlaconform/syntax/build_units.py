"""The nodes for the grammar's rules of modules, declarations and definitions."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

from tlaconform.syntax import tree
from tlaconform.syntax.build_expressions import ExpressionBuilder, Symbols, covering
from tlaconform.syntax.precedence import bare
from tlaconform.syntax.quirks import unreadable
from tlaconform.syntax.tree import Param, Unit

Signature = tuple[str, tuple[Param, ...]]


class UnitBuilder(ExpressionBuilder):
    def module(self, s: Symbols) -> Unit:
        _, name, _, _, extends, units, _ = s
        for before, unit in pairwise(units or ()):
            if isinstance(before, tree.Module) and isinstance(unit, tree.Theorem) and unit.name:
                what = "a named theorem right after a nested module"
                raise unreadable(unit.span.start, what, "put a line of `----` between them")
        return tree.Module(
            name.text,
            tuple(tree.Apply(token.text, span=token.span) for token in extends or ()),
            tuple(unit for unit in units or () if isinstance(unit, Unit)),
            span=covering(s),
        )

    def declaration(self, s: Symbols) -> Unit:
        return tree.Declaration(s[0].text, tuple(s[1]), span=covering(s))

    def local(self, s: Symbols) -> Any:
        return replace(s[1], local=True, span=covering(s))

    def assume(self, s: Symbols) -> Unit:
        name = s[2].text if s[2] else ""
        return tree.Assume(name, bare(s[4]), s[0].text == "AXIOM", span=covering(s))

    def operator_def(self, s: Symbols) -> Unit:
        name, params = s[1]
        return tree.OperatorDef(name, params, bare(s[3]), span=covering(s))

    def function_def(self, s: Symbols) -> Unit:
        return tree.FunctionDef(s[1].text, tuple(s[3]), bare(s[6]), span=covering(s))

    def named_instance(self, s: Symbols) -> Any:
        name, params = s[1]
        return replace(s[3], name=name, params=params, span=covering(s))

    def instance(self, s: Symbols) -> Unit:
        return tree.Instance(s[1].text, tuple(s[3] or ()), span=covering(s))

    def substitution(self, s: Symbols) -> tree.Substitution:
        return tree.Substitution(s[0].text, bare(s[2]), span=covering(s))

    def signature(self, s: Symbols) -> Signature:
        return s[0].text, tuple(s[2] or ())

    def prefix_signature(self, s: Symbols) -> Signature:
        return s[0].text, (self.plain_param(s[1:]),)

    def infix_signature(self, s: Symbols) -> Signature:
        return s[1].text, (self.plain_param(s), self.plain_param(s[2:]))

    def postfix_signature(self, s: Symbols) -> Signature:
        return s[1].text, (self.plain_param(s),)

    def plain_param(self, s: Symbols) -> Param:
        return Param(s[0].text, span=s[0].span)

    def operator_param(self, s: Symbols) -> Param:
        return Param(s[0].text, len(s[2]), span=covering(s))

    def prefix_param(self, s: Symbols) -> Param:
        return Param(s[0].text, 1, span=covering(s))

    def symbol_param(self, s: Symbols) -> Param:
        return Param(s[1].text, len(s) - 1, span=covering(s))
