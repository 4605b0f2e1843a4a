"""Read the text that TLC prints for a value."""

from __future__ import annotations

import re

from tlaconform.errors import TlaconformError
from tlaconform.values import symbolic
from tlaconform.values.model import FALSE, MAX_DEPTH, TRUE, ModelValue, Opaque, Value, function
from tlaconform.values.show import ESCAPES, show

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SIMPLE = rf"""
    [,\[\]{{}}()] | << | >> | :> | @@ | {_STRING}
  | \w++\s*+\|->                          # a field and its arrow
  | [^,\[\]{{}}()<>"|\\]{{1,1000}}+\|->   # the same, where the name holds spaces or signs
  | -?\w++ | \.\. | -> | \|-> | \\\w*+
  | <[A-Za-z][^<>]*+>                     # <expression line 3, col 1 to ...>
  | \S
"""
_INSIDE = rf"""(?: [^\[\]{{}}()<>"]++ | {_STRING} | (?<=[-:])> )*+"""
_FLAT = rf"\[{_INSIDE}\] | \{{{_INSIDE}\}} | \({_INSIDE}\) | <<{_INSIDE}>>"
"""Brackets with no others inside. They recur in many texts, so each is taken as one token."""
_simple_tokens = re.compile(rf"\s*+({_SIMPLE})", re.VERBOSE | re.DOTALL).findall
_tokens = re.compile(rf"\s*+({_FLAT} | {_SIMPLE})", re.VERBOSE | re.DOTALL).findall
_OPENERS = ("<<", "[", "{", "(")
_INTEGER = re.compile(r"-?[0-9]{1,4000}")
_NAME = re.compile(r"\w*[^\W\d]\w*")
_UNESCAPE = {escape: character for character, escape in ESCAPES.items()}
_INFIX = frozenset(["..", *symbolic.BINARY])
_END = "the end"
_CONSTANTS: dict[str, Value] = {
    "TRUE": TRUE,
    "FALSE": FALSE,
    "BOOLEAN": frozenset([FALSE, TRUE]),
    **{name: Opaque(name) for name in ("Nat", "Int", "Real", "STRING")},
}


class _Malformed(Exception):
    """The text is not a value; the argument says why."""


def read_value(text: str) -> Value:
    """The value of one text. Use a `Reader` for many."""
    return Reader().read(text)


class Reader:
    """Reads each distinct text once, and gives one object for equal values and parts."""

    def __init__(self) -> None:
        self._texts: dict[str, Value] = {}
        self._atoms = dict(_CONSTANTS)
        """The value of each token that is one by itself."""
        self._fields: dict[str, str] = {}
        self._shared: dict[Value, Value] = {}
        self._tokens: list[str] = []
        """What is left of the text being read, backwards: the next token is the last."""

    def read(self, text: str) -> Value:
        """The value that TLC printed as `text`, on one line or several."""
        value = self._texts.get(text)
        if value is None:
            self._tokens = [_END, *reversed(_tokens(text.rstrip()))]
            try:
                value = self._expression(0)
                self._expect(_END)
            except _Malformed as error:
                excerpt = text if len(text) <= 200 else text[:200] + "..."
                raise TlaconformError(
                    f"cannot read a TLA+ value: {error}", detail=excerpt
                ) from None
            self._texts[text] = value
        return value

    def _expression(self, depth: int, infix: frozenset[str] = _INFIX) -> Value:
        tokens = self._tokens
        token = tokens.pop()
        value = self._atoms.get(token)
        if value is None:
            if depth >= MAX_DEPTH:
                raise _Malformed(f"it is nested more than {MAX_DEPTH} deep")
            value = self._primary(token, depth + 1)
            value = self._shared.setdefault(value, value)
        while tokens[-1] in infix:
            value = self._infix(value, depth + 1)
            value = self._shared.setdefault(value, value)
        return value

    def _infix(self, left: Value, depth: int) -> Value:
        symbol = self._tokens.pop()
        if symbol != "..":
            return symbolic.binary(symbol, left, self._operand(depth))
        right = self._expression(depth, frozenset())
        if not (isinstance(left, int) and isinstance(right, int)):
            raise _Malformed("`..` needs two integers")
        return symbolic.interval(left, right)

    def _operand(self, depth: int) -> Value:
        """What a set operator applies to. TLC 2.15 prints `SUBSET 1..7` with no parentheses."""
        return self._expression(depth, frozenset([".."]))

    def _primary(self, token: str, depth: int) -> Value:
        if token == "<<":
            return tuple(self._elements(">>", depth))
        if token == "[":
            return self._bracketed(depth)
        if token == "(":
            return self._parenthesised(depth)
        if token == "{":
            return self._formula("{", "}") or frozenset(self._elements("}", depth))
        if token == "SUBSET":
            return symbolic.subsets(self._operand(depth))
        if token == "UNION":
            return symbolic.union(self._operand(depth))
        if token == "Seq":
            if self._tokens[-1].startswith("("):
                return Opaque(f"Seq({show(self._operand(depth))})")
            return ModelValue(token)
        if token.startswith(_OPENERS):
            self._tokens += reversed(_simple_tokens(token))
            value = self._primary(self._tokens.pop(), depth)
        else:
            value = _atom(token)
        value = self._atoms[token] = self._shared.setdefault(value, value)
        return value

    def _elements(self, closer: str, depth: int) -> list[Value]:
        tokens = self._tokens
        elements = []
        if tokens[-1] != closer:
            elements.append(self._expression(depth))
            while tokens[-1] == ",":
                tokens.pop()
                elements.append(self._expression(depth))
        self._expect(closer)
        return elements

    def _bracketed(self, depth: int) -> Value:
        """A record, a set of records or of functions, or a function given by a formula."""
        tokens = self._tokens
        if tokens[-1].endswith("|->"):
            return self._record(depth)
        if tokens[-2:-1] == [":"]:
            return self._record_set(depth)
        if formula := self._formula("[", "]"):
            return formula
        domain = self._expression(depth)
        self._expect("->")
        codomain = self._expression(depth)
        self._expect("]")
        return symbolic.functions(domain, codomain)

    def _record(self, depth: int) -> Value:
        tokens, names = self._tokens, self._fields
        fields: dict[str, Value] = {}
        while True:
            token = tokens.pop()
            name = names.get(token)
            if name is None:
                if not token.endswith("|->"):
                    raise _Malformed(f"expected a field, found {token}")
                name = names[token] = token.removesuffix("|->").rstrip()
            if name in fields:
                raise _Malformed(f"the field {name} is there twice")
            fields[name] = self._expression(depth)
            if tokens[-1] != ",":
                self._expect("]")
                return function(fields)
            tokens.pop()

    def _record_set(self, depth: int) -> Value:
        tokens = self._tokens
        fields: dict[str, Value] = {}
        while True:
            name = tokens.pop()
            if not _NAME.fullmatch(name) or name in fields:
                raise _Malformed(f"expected a new field, found {name}")
            self._expect(":")
            fields[name] = self._expression(depth)
            if tokens[-1] != ",":
                self._expect("]")
                return symbolic.records(tuple(fields.items()))
            tokens.pop()

    def _parenthesised(self, depth: int) -> Value:
        """A function as `(k :> v @@ ...)`, a Cartesian product, or mere parentheses."""
        tokens = self._tokens
        value = self._expression(depth)
        if tokens[-1] == ":>":
            tokens.pop()
            pairs = {value: self._expression(depth)}
            while tokens[-1] == "@@":
                tokens.pop()
                key = self._expression(depth)
                self._expect(":>")
                pairs.setdefault(key, self._expression(depth))  # as `@@` does, keep the first
            value = function(pairs)
        elif tokens[-1] == "\\X":
            factors = [value]
            while tokens[-1] == "\\X":
                tokens.pop()
                factors.append(self._expression(depth))
            value = symbolic.tuples(tuple(factors))
        self._expect(")")
        return value

    def _formula(self, opener: str, closer: str) -> Opaque | None:
        r"""Take `{x \in S : <expression>}` or `[x \in S |-> <expression>]`, if that is next."""
        tokens = self._tokens
        if not _binds_names(tokens):
            return None
        taken, level = [opener], 1
        while level:
            if tokens[-1] == _END:
                raise _Malformed(f"expected {closer}, found {_END}")
            taken.append(tokens.pop())
            level += (taken[-1] == opener) - (taken[-1] == closer)
        if not taken[-2].startswith("<expression"):
            raise _Malformed(f"expected <expression ...>, found {taken[-2]}")
        return Opaque(opener + " ".join(taken[1:-1]) + closer)

    def _expect(self, wanted: str) -> None:
        token = self._tokens.pop()
        if token != wanted:
            raise _Malformed(f"expected {wanted}, found {token}")


def _binds_names(tokens: list[str]) -> bool:
    r"""Whether the next tokens are `x \in`, `x, y \in` or `<<x, y>> \in`."""
    after = len(tokens) - 2
    while after > 1 and tokens[after] == "," and tokens[after + 1].isidentifier():
        after -= 2
    return after > 0 and tokens[after] == "\\in"


def _atom(token: str) -> Value:
    if _INTEGER.fullmatch(token):
        return int(token)
    if len(token) > 1 and token[0] == '"':
        return re.sub(r"\\.", lambda match: _UNESCAPE.get(match[0], match[0]), token[1:-1])
    if _NAME.fullmatch(token):
        return ModelValue(token)
    if len(token) > 2 and token[0] == "<":
        return Opaque(token)
    raise _Malformed(f"expected a value, found {token}")
