"""Keeping the parameters of a PlusCal macro apart from the names in the macros that it calls.

The translator expands a call inside a macro first. It then puts the outer macro's arguments into
the whole text, so a name of the inner macro is replaced too if a parameter is spelt alike (its
issue 1224). It cannot do that once each parameter has a name that occurs nowhere else.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import chain, count
from string import ascii_letters
from typing import NamedTuple

from tlaconform.syntax.scanner import scan
from tlaconform.syntax.source import Source
from tlaconform.syntax.tokens import FIXED, Token


class Parameter(NamedTuple):
    macro: str
    name: str
    places: tuple[int, ...]
    """The offsets at which the macro's own text has the name, the first in its heading."""
    is_in_callee: bool
    """Whether a macro that this one calls has the name too, and not as its own parameter."""


def clashing_parameters(source: Source) -> list[Parameter]:
    """The macros' parameters that may be spelt like another name in their reach."""
    tokens = [*scan(source.text, 0, len(source.text))]
    brought: dict[str, set[str]] = {}
    """By macro, the names that its expansion brings along."""
    found = []
    for macro, params, words in _macros(tokens):
        in_callees = {name for word, _ in words for name in brought.get(word.text, ())}
        for name in params:
            uses = [(word, after) for word, after in words if word.text == name]
            if name in brought:  # a macro may have the same name
                uses = [(word, after) for word, after in uses if after.type != "LPAREN"]
            if name in in_callees or any(after.type in ("MEMBER", "EQUALS") for _, after in uses):
                places = tuple(word.span.start for word, _ in uses)
                found.append(Parameter(macro, name, places, name in in_callees))
        brought[macro] = in_callees | {word.text for word, _ in words} - set(params)
    return found


def renamed(source: Source, parameters: Collection[Parameter]) -> tuple[Source, dict[str, str]]:
    """The algorithm with unused names for these parameters, and the new name for each old one.

    A new name is as long as the old one where possible, so that bullets stay aligned.
    """
    taken = {token.text for token in scan(source.text, 0, len(source.text))} | FIXED.keys()
    new_names: dict[str, str] = {}
    for name in dict.fromkeys(parameter.name for parameter in parameters):
        letters = ascii_letters if len(name) == 1 else ""
        candidates = chain(letters, (f"q{number:0{len(name) - 1}}" for number in count()))
        new_names[name] = next(candidate for candidate in candidates if candidate not in taken)
        taken.add(new_names[name])
    text = source.text
    places = ((start, parameter.name) for parameter in parameters for start in parameter.places)
    for start, name in sorted(places, reverse=True):
        text = text[:start] + new_names[name] + text[start + len(name) :]
    return Source(source.name, text), new_names


def _macros(tokens: list[Token]) -> Iterator[tuple[str, list[str], list[tuple[Token, Token]]]]:
    """Each macro's name and parameters, and the names in its text, each with the next token."""
    for start in range(1, len(tokens) - 3):
        before, keyword, name, opener = tokens[start - 1 : start + 3]
        is_heading = (keyword.type, keyword.text, opener.type) == ("NAME", "macro", "LPAREN")
        if not is_heading or before.text == "end":
            continue
        text = tokens[start + 2 :]
        closer = next((at for at, token in enumerate(text) if token.type == "RPAREN"), 0)
        params = [token.text for token in text[:closer] if token.type == "NAME"]
        text = text[: _end_of_body(text, closer + 1)]
        triples = zip(text, text[1:], text[2:], strict=False)
        yield name.text, params, [triple[1:] for triple in triples if _is_variable(*triple)]


def _end_of_body(tokens: list[Token], start: int) -> int:
    """The position after the `end macro`, or after the brace that closes the one at the start."""
    has_braces = any(token.type == "LBRACE" for token in tokens[start : start + 1])
    depth = 0
    for at, token in enumerate(tokens[start:], start):
        depth += (token.type == "LBRACE") - (token.type == "RBRACE")
        if not depth if has_braces else (token.type, token.text) == ("NAME", "macro"):
            return at + 1
    return len(tokens)


def _is_variable(before: Token, word: Token, after: Token) -> bool:
    """Whether the translator would put an argument in the word's place. It spares record fields."""
    is_field = before.type in ("LBRACKET", "COMMA") and after.type in ("COLON", "MAPS_TO")
    return word.type == "NAME" and before.type != "DOT" and not is_field
