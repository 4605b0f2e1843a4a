"""Reading a TLC config: its constants, and the names under each of its other keywords."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from tlaconform.syntax.limits import MAX_DEPTH, too_deep
from tlaconform.syntax.scanner import scan
from tlaconform.syntax.source import Source, Span
from tlaconform.syntax.tokens import Fault, Token

BEHAVIOUR_KEYWORDS = ("SPECIFICATION", "INIT", "NEXT")
BOUND_KEYWORDS = ("CONSTRAINT", "ACTION_CONSTRAINT", "VIEW")
CHECK_KEYWORDS = ("INVARIANT", "PROPERTY")

_ONE_NAME = (
    *("INIT", "NEXT", "SPECIFICATION", "VIEW", "SYMMETRY", "ALIAS", "CHECK_DEADLOCK"),
    *("_PERIODIC", "_RL_REWARD"),
)
_PLURALS = {
    "CONSTANTS": "CONSTANT",
    "CONSTRAINTS": "CONSTRAINT",
    "ACTION_CONSTRAINTS": "ACTION_CONSTRAINT",
    "INVARIANTS": "INVARIANT",
    "PROPERTIES": "PROPERTY",
    "POSTCONDITIONS": "POSTCONDITION",
}
_KEYWORDS = {word: word for word in (*_ONE_NAME, *_PLURALS.values(), "_POSSIBLE")} | _PLURALS
_MAX_INTEGER = 2**31 - 1
_DEFINE_IT = "define the value in a module, as `Value == ...`, and write `{} <- Value` here"


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Assignment:
    """A constant's entry `name = value`, `name = [module] value` or `name(arguments) = value`."""

    name: str
    module: str
    text: str
    """The whole entry on one line, without comments."""
    span: Span


@dataclass(frozen=True, slots=True)
class Override:
    """A constant's entry `name <- target` or `name <- [module] target`."""

    name: str
    module: str
    target: str
    span: Span

    @property
    def text(self) -> str:
        return f"{self.name} <- {_scope(self.module)}{self.target}"


@dataclass(frozen=True)
class Config:
    """A parsed TLC config: its constants, and the names under each of its other keywords."""

    source: Source
    constants: tuple[Assignment | Override, ...]
    sections: dict[str, tuple[Word, ...]]
    """The names under each keyword but `CONSTANT` that the file has, by the keyword's singular."""

    def names(self, keyword: str) -> tuple[str, ...]:
        return tuple(word.text for word in self.sections.get(keyword, ()))


def parse_config(source: Source) -> Config:
    try:
        return _ConfigReader(source).config()
    except Fault as fault:
        raise fault.located(source) from None


def config_block(file: Source, name: str) -> Source | None:
    """What a module's file has between `---- CONFIG name ----` and `====`, on the same lines."""
    header = rf"(?m)^[ \t]*-{{4,}}+[ \t]*CONFIG[ \t]+{re.escape(name)}[ \t]*-{{4,}}[ \t]*$"
    if (found := re.search(header, file.text)) is None:
        return None
    block = re.split(r"(?m)^[ \t]*={4}", file.text[found.end() :], maxsplit=1)[0]
    return Source(file.name, "\n" * file.text.count("\n", 0, found.end()) + block)


def _scope(module: str) -> str:
    return f"[{module}] " if module else ""


class _ConfigReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = scan(source.text, 0, len(source.text))
        self.end = 0
        """Where the last token that was taken ends."""
        self.next = self._read()

    def config(self) -> Config:
        constants: list[Assignment | Override] = []
        sections: dict[str, list[Word]] = {}
        while self.next.type != "$END":
            token = self.next
            if token.text not in _KEYWORDS:
                close = get_close_matches(token.text[:40].upper(), _KEYWORDS, n=1)
                raise self._expected(
                    "a keyword such as CONSTANT, SPECIFICATION, INIT, NEXT or INVARIANT",
                    f"did you mean {close[0]}?" if close else "",
                )
            keyword = _KEYWORDS[self._take().text]
            if keyword == "CONSTANT":
                while not self._at_section_end():
                    constants.append(self._constant())
            elif keyword not in _ONE_NAME:
                names = sections.setdefault(keyword, [])
                while not self._at_section_end():
                    names.append(self._name(f"a name after {keyword}"))
            elif keyword in sections:
                raise Fault(token.span.start, f"{keyword} is given twice", "keep one of them")
            elif keyword == "CHECK_DEADLOCK" and self.next.text not in ("TRUE", "FALSE"):
                raise self._expected("TRUE or FALSE")
            else:
                sections[keyword] = [self._name(f"a name after {keyword}")]
        words = {keyword: tuple(names) for keyword, names in sections.items()}
        return Config(self.source, tuple(constants), words)

    def _constant(self) -> Assignment | Override:
        start = self.next.span.start
        name = self._operator("the name of a constant")
        if self._skip("GETS"):
            module = self._module(name)
            target = self._operator("the name of a definition", _DEFINE_IT.format(name))
            return Override(name, module, target, Span(start, self.end))
        arguments = f"({self._values(name, 'RPAREN', 0)})" if self._skip("LPAREN") else ""
        if not self._skip("EQUALS"):
            raise self._expected(f"`=` or `<-` after `{name}`")
        module = self._module(name)
        text = f"{name}{arguments} = {_scope(module)}{self._value(name, 0)}"
        if self.next.type in ("INFIX", "MINUS") and not self._at_overridden_symbol():
            raise self._expected("the next constant", _DEFINE_IT.format(name))
        return Assignment(name, module, text, Span(start, self.end))

    def _operator(self, what: str, fix: str = "") -> str:
        """A name, or a symbol such as `+`. A minus before a digit is a number's sign."""
        is_sign = self.next.text == "-" and self.source.text[self.next.span.end :][:1].isdigit()
        is_symbol = self.next.type in ("INFIX", "PREFIX", "POSTFIX", "MINUS", "NEGATIVE")
        return self._take().text if is_symbol and not is_sign else self._name(what, fix).text

    def _module(self, constant: str) -> str:
        if not self._skip("LBRACKET"):
            return ""
        module = self._name("the name of a module", _DEFINE_IT.format(constant)).text
        if not self._skip("RBRACKET"):
            raise self._expected("`]` after a module's name", _DEFINE_IT.format(constant))
        return module

    def _value(self, constant: str, depth: int) -> str:
        if depth > MAX_DEPTH // 2:
            raise too_deep(self.next.span.start)
        if self._skip("LBRACE"):
            items = "" if self._skip("RBRACE") else self._values(constant, "RBRACE", depth + 1)
            return f"{{{items}}}"
        text = self.next.text
        if self.next.type == "NUMBER":
            digits = text.lstrip("0")
            if not text.isdigit() or len(digits) > 10 or int(digits or 0) > _MAX_INTEGER:
                raise self._expected(f"a number from 0 to {_MAX_INTEGER} in decimal digits")
        elif self.next.type != "STRING" and not self._at_name():
            raise self._expected(
                "a natural number, a string, TRUE, FALSE, a model value or a set of these",
                _DEFINE_IT.format(constant),
            )
        return self._take().text

    def _values(self, constant: str, closer: str, depth: int) -> str:
        values = [self._value(constant, depth)]
        while self._skip("COMMA"):
            values.append(self._value(constant, depth))
        if not self._skip(closer):
            bracket = "}" if closer == "RBRACE" else ")"
            raise self._expected(f"`,` or `{bracket}`", _DEFINE_IT.format(constant))
        return ", ".join(values)

    def _name(self, what: str, fix: str = "") -> Word:
        """A name, which may reach into instances: `Inner!Limit`."""
        start = self.next.span.start
        parts: list[str] = []
        while not parts or self._skip("BANG"):
            if not self._at_name():
                raise self._expected(what, fix)
            parts.append(self._take().text)
        return Word("!".join(parts), Span(start, self.end))

    def _at_name(self) -> bool:
        """TLC takes a keyword of TLA+ for a name too, so a model value may be called `NEW`."""
        text = self.next.text
        word = self.next.type == "NAME" or text.isalpha() or text == "_"
        return word and text not in _KEYWORDS

    def _at_section_end(self) -> bool:
        return self.next.type == "$END" or self.next.text in _KEYWORDS

    def _at_overridden_symbol(self) -> bool:
        """Tells `++ <- Join` from the `..` of `N = 1..3`."""
        after = scan(self.source.text, self.next.span.end, len(self.source.text))
        return any(token.type in ("GETS", "EQUALS") for token in islice(after, 1))

    def _read(self) -> Token:
        """The next token, spelled as the file spells it."""
        token = next(self.tokens, None)
        if token is None:
            return Token("$END", "", Span(self.end, self.end))
        if token.type == "FAULT":
            raise Fault(token.span.start, token.text)
        return Token(token.type, self.source[token.span], token.span)

    def _take(self) -> Token:
        taken = self.next
        self.end = taken.span.end
        self.next = self._read()
        return taken

    def _skip(self, kind: str) -> bool:
        return self.next.type == kind and bool(self._take())

    def _expected(self, what: str, fix: str = "") -> Fault:
        found = f"`{self.next.text[:40]}`" if self.next.text else "the end of the file"
        return Fault(self.next.span.start, f"expected {what}, found {found}", fix)
