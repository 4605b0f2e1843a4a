"""Folding a flat chain of operators and operands into a tree, by SANY's rules."""

from __future__ import annotations

from typing import Any

from tlaconform.syntax.operators import OPERATORS, OperatorSymbol
from tlaconform.syntax.quirks import unreadable
from tlaconform.syntax.source import Span
from tlaconform.syntax.tokens import Fault, Token
from tlaconform.syntax.tree import Apply, Expr, Junction, Label, node

_FLAT = ("/\\", "\\/", "\\X")
_PRIME = OPERATORS["'"]
_NEGATIVE = OPERATORS["-."]
_Pending = list[tuple[OperatorSymbol, Token, int]]
"""The operators that wait for operands, each with its token and the number that it takes."""


@node
class Parenthesized(Expr):
    """Parentheses. They last only until the parent is built, whose span must take them in."""

    inner: Expr


def bare(expr: Expr) -> Expr:
    return expr.inner if type(expr) is Parenthesized else expr


def fold(chain: list[Any]) -> Expr:
    """The tree of a chain in which an operator token is prefix unless an operand precedes it."""
    operands: list[Expr] = []
    pending: _Pending = []
    after_operand = False
    for item in chain:
        if type(item) is not Token:
            if pending and pending[-1][0].high == _PRIME.high:
                _check_postfix(item, pending[-1][0])
            operands.append(item)
            after_operand = True
        elif after_operand:
            _push_infix(item, pending, operands)
            after_operand = False
        elif item.text != "-":
            pending.append((OPERATORS[item.text], item, 1))
        elif pending and pending[-1][0].binds_tighter_than(_NEGATIVE):
            raise unreadable(item.span.start, f"a negative operand after `{pending[-1][1].text}`")
        else:
            pending.append((_NEGATIVE, item, 1))
    if type(last := operands[-1]) is Label:
        _check_label(last, pending[-1][0])
    while pending:
        _reduce(pending, operands)
    return operands[0]


def _push_infix(token: Token, pending: _Pending, operands: list[Expr]) -> None:
    right = OPERATORS[token.text]
    while pending:
        left, first, count = pending[-1]
        if left == right and left.name in _FLAT:
            pending[-1] = (left, first, count + 1)
            return
        if right.low > left.high:
            break
        if not (left.low > right.high or (left == right and left.chains)):
            raise _conflict(token.span.start, left.name, right.name)
        _reduce(pending, operands)
    pending.append((right, token, 2))


def _reduce(pending: _Pending, operands: list[Expr]) -> None:
    operator, token, count = pending.pop()
    taken = operands[-count:]
    span = Span((token if count == 1 else taken[0]).span.start, taken[-1].span.end)
    operands[-count:] = [applied(operator.name, tuple(map(bare, taken)), span)]


def applied(name: str, args: tuple[Expr, ...], span: Span) -> Expr:
    if name == "/\\":
        return Junction("/\\", args, span=span)
    if name == "\\/":
        return Junction("\\/", args, span=span)
    return Apply(name, args, span=span)


def _conflict(offset: int, left: str, right: str) -> Fault:
    return Fault(
        offset,
        f"`{left}` and `{right}` need parentheses: neither binds tighter",
        "put parentheses around the part that is meant to come first",
    )


def _check_postfix(operand: Expr, before: OperatorSymbol) -> None:
    """The grammar has given the prime to `x` in `ENABLED x'`, but the two ranges overlap."""
    if isinstance(operand, Apply) and operand.name in OPERATORS:
        operator = OPERATORS[operand.name]
        if operator.fixity == "postfix":
            raise _conflict(operand.span.end - 1, before.name, operator.name)


def _check_label(label: Label, before: OperatorSymbol) -> None:
    """A label reaches as far right as it can, which must not regroup `a * lab :: b + c`."""
    body = label.body
    if isinstance(body, Apply) and len(body.args) == 2 and body.name in OPERATORS:
        unbracketed = body.span.end == label.span.end
        if unbracketed and before.binds_tighter_than(OPERATORS[body.name]):
            raise Fault(
                label.span.start,
                f"the label `{label.name}` changes how `{before.name}` and `{body.name}` group",
                "put parentheses around the label and its expression",
            )
