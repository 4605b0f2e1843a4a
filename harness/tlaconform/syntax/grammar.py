"""Lark's LALR parser for TLA+, set up from the stored tables."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from lark.grammar import NonTerminal
from lark.parsers.lalr_analysis import IntParseTable, Reduce, Shift
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from tlaconform.syntax.build_expressions import Symbols
from tlaconform.syntax.build_proofs import ProofBuilder
from tlaconform.syntax.build_units import UnitBuilder
from tlaconform.syntax.tables import TABLES

_Build = Callable[[Symbols], Any]


class TreeBuilder(UnitBuilder, ProofBuilder):
    """A method for each rule of the grammar. Lark calls it as soon as the rule is complete."""


class _Rule:
    """What lark's parser needs of a rule. It is hashed by identity, which is much faster."""

    __slots__ = ("expansion", "origin")

    def __init__(self, name: str, symbols: str) -> None:
        self.origin = NonTerminal(sys.intern(name))
        self.expansion = symbols.split()


def start_parsing(rule: str) -> Any:
    """A fresh lark `ParserState` for that rule, to feed tokens to."""
    table, callbacks = _load()
    return ParserState(ParseConf(table, callbacks, rule), None)  # type: ignore[arg-type]


@cache
def _load() -> tuple[IntParseTable, dict[Any, Any]]:
    """The automaton, and the builder's method for each of its rules."""
    stored = json.loads(TABLES.read_bytes())
    builder = TreeBuilder()
    callbacks = {
        _Rule(name, symbols): _padded(getattr(builder, method), absent)
        for name, symbols, method, absent in stored["rules"]
    }
    rules = list(callbacks)
    lookaheads = [list(map(sys.intern, names.split())) for names in stored["lookaheads"]]
    states: dict[int, dict[str, Any]] = {}
    for number, pairs in enumerate(stored["states"]):
        row = states[number] = {}
        for action, symbols in pairs:
            entry = (Shift, action) if action >= 0 else (Reduce, rules[~action])
            row.update(dict.fromkeys(lookaheads[symbols], entry))
    starts = {name: start for name, start, _ in stored["starts"]}
    ends = {name: end for name, _, end in stored["starts"]}
    return IntParseTable(states, starts, ends), callbacks  # type: ignore[no-untyped-call]


def _padded(build: _Build, absent: list[int]) -> _Build:
    """Wrap a builder's method so that it gets `None` for each absent symbol of an optional part."""

    def pad_and_build(symbols: Symbols) -> Any:
        for place in absent:
            symbols.insert(place, None)
        return build(symbols)

    return pad_and_build if absent else build
