"""Saying in the words of TLA+ what the parser found and what it expected."""

from __future__ import annotations

from typing import Any

from lark.parsers.lalr_analysis import Shift

from tlaconform.syntax.advice import slip
from tlaconform.syntax.tokens import FIXED, Fault, Token

_WORDS = {kind: f"`{text}`" for kind, text in FIXED.values()} | {
    "NAME": "a name",
    "FIELD": "a field, as in `name |-> value`",
    "DASHES": "`----`",
    "FOOTER": "the module's closing `====`",
    "STEP": "a proof step",
    "DEFINITION": "a definition",
    "INFIX": "an operator",
    "$END": "the end of the expression",
}
# What could go on with a complete expression, or is one spelling of many, is not worth listing.
_NOT_LISTED = {"JUNCTION", "MINUS", "POSTFIX", "PREFIX", "NEGATIVE", "BOX_PROVE", "LOCAL"}
_CALLABLE_SYMBOLS = {"INFIX", "MEMBER", "EQUALS", "POSTFIX", "NEGATIVE"}
_CLOSERS = {"RPAREN": "LPAREN", "RBRACKET": "LBRACKET", "RBRACE": "LBRACE", "RANGLE": "LANGLE"}


def unexpected(token: Token, state: Any, text: str, bullet: Token | None = None) -> Fault:
    """The error for a token that the parser cannot take in this state.

    With `bullet`, the token's column ends the item of that bullet, but the item is not complete.
    """
    if token.type == "FAULT":
        return Fault(token.span.start, token.text, slip(token, text))
    accepted = accepted_types(state)
    if stray := _stray_operator(accepted, state, text):
        return stray
    message = f"expected {_expected(accepted)}, found {_describe(token, text)}"
    if bullet:
        fix = _alignment_advice(token, bullet, _unclosed(accepted, state, text))
    else:
        fix = slip(token, text) or _advice(token, accepted, state, text)
    return Fault(token.span.start, message, fix)


def _stray_operator(accepted: set[str], state: Any, text: str) -> Fault | None:
    """The parser took an operator for the start of a call such as `+(a, b)`, and it is none."""
    if "LPAREN" in accepted and accepted <= {"LPAREN", "RPAREN", "COMMA"}:
        last = state.value_stack[-1]
        if isinstance(last, Token) and last.type in _CALLABLE_SYMBOLS:
            message = f"expected an expression, found {_describe(last, text)}"
            return Fault(last.span.start, message, slip(last, text))
    return None


def _advice(token: Token, accepted: set[str], state: Any, text: str) -> str:
    if token.type == "NAME" and "DEFINITION" in accepted:
        if _mid_line(token, text) and not text[token.span.end :].lstrip(" ").startswith("="):
            return "an operator or a comma may be missing before it"
        return f"to define it, write `{token.text[:40]} == ...`; otherwise an operator is missing"
    if token.type == "IS" or (token.type == "DEFINITION" and _mid_line(token, text)):
        return "`==` makes a definition; equality is written `=`"
    if token.type == "RBRACKET" and "RBRACKET_SUB" in accepted:
        return "an action in brackets needs a subscript, as in `[][Next]_vars`"
    return _unclosed(accepted, state, text)


def _alignment_advice(token: Token, bullet: Token, unclosed: str) -> str:
    if token.type in ("DEFINITION", "FOOTER"):
        return unclosed
    rule = f"an item must stay to the right of its `{bullet.text}`"
    return f"{unclosed}, or indent this line: {rule}" if unclosed else f"finish the item; {rule}"


def _mid_line(token: Token, text: str) -> bool:
    return bool(text[text.rfind("\n", 0, token.span.start) + 1 : token.span.start].strip())


def _describe(token: Token, text: str) -> str:
    if token.type == "$END":
        return "the end of the text"
    written = text[token.span.start : min(token.span.end, token.span.start + 40)]
    if token.type == "DEFINITION":
        return f"a definition that starts with `{written}`"
    return f"`{written}`"


def accepted_types(state: Any) -> set[str]:
    """The types of token that could come next. LALR's table lists more, so each is tried."""
    table = state.parse_conf.states

    def shifts(kind: str) -> bool:
        stack = list(state.state_stack)
        while kind in table[stack[-1]]:
            action, rule = table[stack[-1]][kind]
            if action is Shift:
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(table[stack[-1]][rule.origin.name][1])
            if kind == "$END" and stack[-1] == state.parse_conf.end_state:
                return True
        return False

    return {kind for kind in table[state.position] if kind.isupper() and shifts(kind)}


def _expected(accepted: set[str]) -> str:
    if "LIST_START" in accepted:
        return "an expression"
    if {"INFIX", "DOT"} <= accepted:
        accepted = accepted - {"DOT", "LBRACKET", "LPAREN", "BANG", "MEMBER", "EQUALS"}
    if "NAME" in accepted:
        accepted = accepted - {"BOX", "BLANK"}
    if "RANGLE" in accepted:
        accepted = accepted - {"RANGLE_SUB"}
    if "FOOTER" in accepted:
        accepted = accepted & {"FOOTER", "DEFINITION", "INFIX", "COMMA"}
    words = sorted({_WORDS[kind] for kind in accepted - _NOT_LISTED if kind in _WORDS})
    *others, last = words or ["the next item of the list"]
    return f"{', '.join(others)} or {last}" if others else last


def _unclosed(accepted: set[str], state: Any, text: str) -> str:
    """Advice that points at the bracket that is still open, if closing it would fit here."""
    openers = {_CLOSERS[kind] for kind in accepted & _CLOSERS.keys()}
    for value in reversed(state.value_stack):
        if isinstance(value, Token) and value.type in openers:
            line = text.count("\n", 0, value.span.start) + 1
            return f"close the `{value.text}` of line {line}"
    return ""
