"""Reading the TLA+ set of a driver's `nodes`."""

from __future__ import annotations

import re

from tlaconform.errors import Location, ParseError, TlaconformError, suggestion
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.names import Binding, Declared, Definition, free_names
from tlaconform.syntax.operators import BUILT_IN
from tlaconform.syntax.parser import parse_expression
from tlaconform.syntax.source import Source

A_SET = "give a set of the spec, such as Workers or '1..N'"


def parse_node_set(text: str, model: Model) -> tuple[str, tree.Expr]:
    """The text in ASCII, and its tree. It is an error if that is no constant expression."""
    try:
        source = to_ascii(Source("nodes", text))
        expr = parse_expression(source)
    except ParseError as error:
        message = f"the set of nodes does not parse: {error.message}"
        raise TlaconformError(message, detail=text, fix=A_SET) from None
    _require_constant(expr, model)
    return source.text.strip(), expr


def _require_constant(expr: tree.Expr, model: Model) -> None:
    where = Location(model.spec.root.source.name)
    for name in sorted(free_names(expr) - BUILT_IN):
        if re.fullmatch(r"\w+", name) and model.scope.lookup(name) is None:
            known = [e for e, binding in model.scope.names.items() if _may_be_set(binding, model)]
            raise TlaconformError(
                f"the set of nodes names {name}, and the spec has no such constant or definition",
                location=where,
                fix=suggestion(name, known) or A_SET,
            )
    if model.levels.of(expr, model.scope) != CONSTANT:
        message = "the set of nodes depends on a variable, and must be the same in every state"
        raise TlaconformError(message, location=where, fix=A_SET)
    if isinstance(expr, tree.Apply) and not expr.args:
        binding = model.scope.lookup(expr.name)
        if isinstance(binding, Definition) and binding.params:
            message = f"{expr.name} has parameters, so it is no set of nodes"
            raise TlaconformError(message, location=where, fix="give its arguments too")


def _may_be_set(binding: Binding, model: Model) -> bool:
    is_own = isinstance(binding, Definition) and not binding.module.standard
    is_named = is_own or isinstance(binding, Declared)
    return is_named and model.levels.of_binding(binding) == CONSTANT
