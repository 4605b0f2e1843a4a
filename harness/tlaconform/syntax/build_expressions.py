"""The nodes for the grammar's rules of expressions. Each method gets its rule's symbols."""

from __future__ import annotations

from dataclasses import replace
from operator import itemgetter
from typing import Any

from tlaconform.syntax import tree
from tlaconform.syntax.limits import MAX_DIGITS
from tlaconform.syntax.precedence import Parenthesized, applied, bare, fold
from tlaconform.syntax.quirks import refuse_false_bound, unreadable
from tlaconform.syntax.source import Span
from tlaconform.syntax.tokens import Fault
from tlaconform.syntax.tree import Apply, Bound, Expr

Symbols = list[Any]
"""Tokens, nodes and lists of them; `None` for each symbol of an optional part that is absent."""

_BASES = {"b": 2, "o": 8, "h": 16}


def covering(symbols: Symbols) -> Span:
    """From the first of the symbols to the last that is present."""
    first, last = symbols[0], symbols[-1]
    if last is None:
        last = next(symbol for symbol in reversed(symbols) if symbol is not None)
    if type(first) is list:
        first = first[0]
    if type(last) is list:
        last = last[-1]
    return tuple.__new__(Span, (first.span[0], last.span[1]))  # half the cost of Span(...)


def all_bare(exprs: list[Expr] | None) -> tuple[Expr, ...]:
    return tuple(map(bare, exprs or ()))


def _texts(tokens: Symbols | None) -> tuple[str, ...]:
    return tuple(token.text for token in tokens or ())


class ExpressionBuilder:
    same = staticmethod(itemgetter(0))

    def first(self, s: Symbols) -> Symbols:
        return s

    def more(self, s: Symbols) -> Symbols:
        items: Symbols = s[0]
        items.append(s[-1])
        return items

    def pair(self, s: Symbols) -> Symbols:
        return [s[0], s[-1]]

    start_chain = first

    def extend_chain(self, s: Symbols) -> Symbols:
        chain: Symbols = s[0]
        chain += s[1:]
        return chain

    def fold(self, s: Symbols) -> Expr:
        return fold(self.more(s))

    def name(self, s: Symbols) -> Expr:
        return Apply(s[0].text, span=s[0].span)

    def operator_argument(self, s: Symbols) -> Expr:
        start, end = s[0].span
        if s[0].text == "\\X" and end - start > 1:  # as `×`, it is read
            raise unreadable(start, "`\\X` as an argument", "write `LAMBDA S, T : S \\X T`")
        return self.name(s)

    def number(self, s: Symbols) -> Expr:
        text, span = s[0].text, s[0].span
        if len(text) > MAX_DIGITS:
            raise Fault(span.start, f"this number is longer than the limit of {MAX_DIGITS} digits")
        value = int(text[2:], _BASES[text[1].lower()]) if text[0] == "\\" else int(text)
        return tree.Number(value, span=span)

    def decimal(self, s: Symbols) -> Expr:
        return tree.Decimal(s[0].text, span=s[0].span)

    def string(self, s: Symbols) -> Expr:
        return tree.String(s[0].text, span=s[0].span)

    def at(self, s: Symbols) -> Expr:
        return tree.At(span=s[0].span)

    def group(self, s: Symbols) -> Expr:
        return Parenthesized(bare(s[1]), span=covering(s))

    def arguments(self, s: Symbols) -> tree.Selector:
        return tree.Selector("", all_bare(s[1]), span=covering(s))

    def call(self, s: Symbols) -> Expr:
        return Apply(s[0].text, s[1].args, span=covering(s))

    def nonfix_call(self, s: Symbols) -> Expr:
        return applied(s[0].text, s[1].args, covering(s))

    def selector(self, s: Symbols) -> tree.Selector:
        return tree.Selector(s[0].text, span=s[0].span)

    def selection(self, s: Symbols) -> Expr:
        return tree.Selection(tuple(s[0]), span=covering(s))

    def postfix(self, s: Symbols) -> Expr:
        return Apply(s[1].text, (bare(s[0]),), span=covering(s))

    def field_access(self, s: Symbols) -> Expr:
        return tree.FieldAccess(bare(s[0]), s[2].text, span=covering(s))

    def index(self, s: Symbols) -> Expr:
        refuse_false_bound(s[2])
        return tree.Index(bare(s[0]), all_bare(s[2]), span=covering(s))

    def bullet_list(self, s: Symbols) -> Expr:
        return tree.Junction(s[0].text, all_bare(s[1]), bulleted=True, span=covering(s[:2]))

    def if_then_else(self, s: Symbols) -> Expr:
        return tree.If(bare(s[1]), bare(s[3]), bare(s[5]), span=covering(s))

    def arm(self, s: Symbols) -> tree.Arm:
        return tree.Arm(bare(s[0]), bare(s[2]), span=covering(s))

    def case(self, s: Symbols) -> Expr:
        return tree.Case(tuple(s[1]), s[-1] and bare(s[-1]), span=covering(s))

    def let(self, s: Symbols) -> Expr:
        return tree.Let(tuple(s[1]), bare(s[3]), span=covering(s))

    def lambda_(self, s: Symbols) -> Expr:
        return tree.Lambda(tuple(s[1]), bare(s[3]), span=covering(s))

    def label_head(self, s: Symbols) -> Bound:
        return Bound((s[0].text, *_texts(s[2])), None, span=covering(s))

    def selected_label_head(self, s: Symbols) -> Bound:
        """SANY lets `I!name(x) ::` pass for the label `name(x)`."""
        return replace(self.label_head(s[2:]), span=covering(s))

    def label(self, s: Symbols) -> Expr:
        return tree.Label(s[0].names[0], s[0].names[1:], bare(s[1]), span=covering(s))

    def quantifier(self, s: Symbols) -> Expr:
        return tree.Quantifier(s[0].text, tuple(s[1]), bare(s[3]), span=covering(s))

    def choose(self, s: Symbols) -> Expr:
        bound = self.tuple_bound(s[1:4]) if s[3] else s[1]
        return tree.Choose(bound, bare(s[5]), span=covering(s))

    def unbounded(self, s: Symbols) -> list[Bound]:
        return [Bound(_texts(s[0]), None, span=covering(s))]

    def bound(self, s: Symbols) -> Bound:
        return Bound(_texts(s[0]), bare(s[2]), span=covering(s))

    def pattern(self, s: Symbols) -> Bound:
        return Bound(_texts(s), None, span=covering(s))

    def tuple_pattern(self, s: Symbols) -> Bound:
        return Bound(_texts(s[1]), None, is_tuple=True, span=covering(s))

    def tuple_bound(self, s: Symbols) -> Bound:
        return Bound(s[0].names, bare(s[2]), s[0].is_tuple, span=covering(s))

    def set_of(self, s: Symbols) -> Expr:
        refuse_false_bound(s[1] or [], first=1)
        return tree.SetOf(all_bare(s[1]), span=covering(s))

    def tuple_of(self, s: Symbols) -> Expr:
        return tree.TupleOf(all_bare(s[1]), span=covering(s))

    def comprehension(self, s: Symbols) -> Expr:
        _, head, colon, rest, _ = s
        if bound := _as_bound(head):
            if len(rest) > 1:
                raise Fault(rest[1].span.start, "`{x \\in S : ...}` takes one condition")
            return tree.SetFilter(bound, bare(rest[0]), span=covering(s))
        if isinstance(head, Apply) and head.name == "\\in":
            raise Fault(
                colon.span.start,
                "expected a name or a tuple of names before the `\\in` of `{x \\in S : ...}`",
                "for a set of truth values, put parentheses around what stands before `:`",
            )
        return tree.SetMap(bare(head), _as_bounds(rest), span=covering(s))

    def function_of(self, s: Symbols) -> Expr:
        return tree.FunctionOf(_as_bounds(s[1]), bare(s[3]), span=covering(s))

    def function_set(self, s: Symbols) -> Expr:
        if _as_bound(s[1]):
            fix = "a function is written `[x \\in S |-> e]`, and a set of functions `[S -> T]`"
            raise Fault(s[2].span.start, "expected `|->` after a bound, found `->`", fix)
        refuse_false_bound(s[1:2])
        return tree.FunctionSet(bare(s[1]), bare(s[3]), span=covering(s))

    def field(self, s: Symbols) -> tree.Field:
        return tree.Field(s[0].text, bare(s[2]), span=covering(s))

    def record_of(self, s: Symbols) -> Expr:
        return tree.RecordOf(tuple(s[1]), span=covering(s))

    def record_set(self, s: Symbols) -> Expr:
        return tree.RecordSet(tuple(s[1]), span=covering(s))

    def except_(self, s: Symbols) -> Expr:
        return tree.Except(bare(s[1]), tuple(s[3]), span=covering(s))

    def update(self, s: Symbols) -> tree.Update:
        return tree.Update(tuple(s[1]), bare(s[3]), span=covering(s))

    def field_key(self, s: Symbols) -> tree.Key:
        return tree.Key(s[1].text, span=covering(s))

    def index_key(self, s: Symbols) -> tree.Key:
        return tree.Key("", all_bare(s[1]), span=covering(s))

    def angle_action(self, s: Symbols) -> Expr:
        return tree.Subscripted("angle", bare(s[1]), bare(s[3]), span=covering(s))

    def box_action(self, s: Symbols) -> Expr:
        refuse_false_bound(s[1:2])
        return tree.Subscripted("box", bare(s[1]), bare(s[3]), span=covering(s))

    def fairness(self, s: Symbols) -> Expr:
        keyword, subscript, _, action, _ = s
        if action is None:
            subscript, action = _split_fairness(subscript)
        return tree.Subscripted(keyword.text[:2], bare(action), bare(subscript), span=covering(s))


def _split_fairness(call: Expr) -> tuple[Expr, Expr]:
    """In `WF_vars(A)`, the subscript has been read as a call with the action as its argument."""
    last = call.parts[-1] if isinstance(call, tree.Selection) else call
    if not (isinstance(last, Apply) and len(last.args) == 1):
        raise Fault(call.span.end, "expected one action in parentheses, as in `WF_vars(Next)`")
    name = Apply(last.name, span=Span(last.span.start, last.span.start + len(last.name)))
    if isinstance(call, tree.Selection):
        span = Span(call.span.start, name.span.end)
        return tree.Selection((*call.parts[:-1], name), span=span), last.args[0]
    return name, last.args[0]


def _as_name(expr: Expr) -> str:
    """The identifier that this expression is, or nothing."""
    return expr.name if isinstance(expr, Apply) and not expr.args and expr.name[0] != "<" else ""


def _as_bound(expr: Expr) -> Bound | None:
    if not (isinstance(expr, Apply) and expr.name == "\\in" and len(expr.args) == 2):
        return None
    pattern, domain = expr.args
    items = pattern.items if isinstance(pattern, tree.TupleOf) else (pattern,)
    names = tuple(map(_as_name, items))
    if not (names and all(names)):
        return None
    return Bound(names, domain, isinstance(pattern, tree.TupleOf), span=expr.span)


def _as_bounds(exprs: list[Expr]) -> tuple[Bound, ...]:
    """`x, y \\in S, z \\in T`, which has been read as three expressions."""
    bounds = []
    waiting: list[Expr] = []
    for expr in exprs:
        bound = _as_bound(expr)
        if bound and not (waiting and bound.is_tuple):
            names = (*map(_as_name, waiting), *bound.names)
            bounds.append(replace(bound, names=names, span=covering([*waiting, bound])))
            waiting = []
        elif _as_name(expr) and expr is not exprs[-1]:
            waiting.append(expr)
        else:
            raise Fault(expr.span.start, "expected a bound, as in `x \\in S` or `<<x, y>> \\in S`")
    return tuple(bounds)
