"""Having lark compile the grammar to LALR tables, which the package holds ready made.

After a change to `tla.lark`, run `python -m tlaconform.syntax.tables`; a test fails until then.

Lark's own cache would not do. Each new machine would compile the grammar, which takes half as long
as a small cached check, and the cache is a pickle that may run any code. The tables are plain JSON,
and the same for each version of lark.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import Lexer
from lark.parsers.lalr_analysis import Shift

from tlaconform.files import write_atomically

GRAMMAR = Path(__file__).with_name("tla.lark")
TABLES = Path(__file__).with_name("tla.tables.json")
_STARTS = ["module", "expr"]


def compile_tables() -> str:
    """The text of the tables, which is the same for the same grammar.

    A rule is its name, its symbols, the builder's method, and where absent symbols stand.
    A state lists pairs of an action and a set of lookaheads. An action from 0 up shifts to that
    state; a negative one reduces by the rule whose number is its complement.
    """
    parser = lark.Lark(
        GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        lexer=_NoLexer,
        start=_STARTS,
        keep_all_tokens=True,
    )
    conf: Any = parser.parse_interactive(start=_STARTS[0]).parser_state.parse_conf
    table = conf.parse_table
    rules = {rule: number for number, rule in enumerate(sorted(parser.rules, key=str))}
    numbers = _number_states(table)
    lookaheads: dict[str, int] = {}
    states = []
    for state in numbers:
        symbols = defaultdict(list)
        for symbol, (kind, target) in sorted(table.states[state].items()):
            symbols[numbers[target] if kind is Shift else ~rules[target]].append(symbol)
        states.append(
            [
                (action, lookaheads.setdefault(" ".join(names), len(lookaheads)))
                for action, names in symbols.items()
            ]
        )
    sections = {
        "starts": [
            (name, numbers[table.start_states[name]], numbers[table.end_states[name]])
            for name in _STARTS
        ],
        "rules": [_describe(rule) for rule in rules],
        "lookaheads": list(lookaheads),
        "states": states,
    }
    parts = (f'"{name}": [\n{_lines(rows)}\n]' for name, rows in sections.items())
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _number_states(table: Any) -> dict[int, int]:
    """Lark's own numbers depend on the order of sets, which differs from run to run."""
    order = [table.start_states[name] for name in _STARTS]
    for state in order:
        for _, (kind, target) in sorted(table.states[state].items()):
            if kind is Shift and target not in order:
                order.append(target)
    return {state: number for number, state in enumerate(order)}


def _describe(rule: Rule) -> tuple[str, str, str, list[int]]:
    method = rule.alias or rule.options.template_source or rule.origin.name
    absent = [place for place, empty in enumerate(rule.options.empty_indices) if empty]
    return rule.origin.name, " ".join(symbol.name for symbol in rule.expansion), method, absent


def _lines(rows: Any) -> str:
    return ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)


class _NoLexer(Lexer):
    """Tokens are fed by hand, since the parser's state decides what a bullet is."""

    def __init__(self, *_: object) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[lark.Token]:
        return iter(())


if __name__ == "__main__":
    write_atomically(TABLES, compile_tables())
