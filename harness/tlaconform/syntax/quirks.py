"""Forms that the TLA+ language allows and that SANY, and so TLC, cannot read.

They are refused here too, with the way around each, since TLC's own message names neither.
"""

from __future__ import annotations

from tlaconform.syntax.operators import OPERATORS
from tlaconform.syntax.tokens import Fault
from tlaconform.syntax.tree import Apply, Expr, Junction, TupleOf


def unreadable(offset: int, what: str, fix: str = "put parentheses around it") -> Fault:
    return Fault(offset, f"TLC cannot read {what}", fix)


def refuse_false_bound(exprs: list[Expr], *, first: int = 0) -> None:
    """After a bracket, SANY takes `x, y \\in S` for a bound whatever follows.

    `first` is the position of the first expression for which that is so.
    """
    for position, expr in enumerate(exprs):
        if not _is_name(expr):
            if position >= first and _starts_as_bound(expr, tuples=position == 0):
                raise unreadable(expr.span.start, "`\\in` here, where it looks like a bound")
            return


def _is_name(expr: Expr) -> bool:
    return type(expr) is Apply and not expr.args


def _starts_as_bound(expr: Expr, *, tuples: bool) -> bool:
    start = expr.span.start
    while isinstance(expr, Apply | Junction):
        name = expr.name if isinstance(expr, Apply) else expr.op
        operands = expr.args if isinstance(expr, Apply) else expr.items
        if name not in OPERATORS or not operands or operands[0].span.start != start:
            break
        expr = operands[0]
        if name == "\\in":
            return _is_name(expr) or (tuples and isinstance(expr, TupleOf))
    return False
