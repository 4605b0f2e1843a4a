"""Parsing TLA+: a module, every module of a file, or one expression."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tlaconform.errors import Location, ParseError
from tlaconform.garbage import collector_paused
from tlaconform.syntax.layout import run_parser
from tlaconform.syntax.limits import MAX_MODULES, check_depth
from tlaconform.syntax.lookback import with_roles
from tlaconform.syntax.precedence import bare
from tlaconform.syntax.scanner import find_module, scan
from tlaconform.syntax.source import Source
from tlaconform.syntax.tokens import Fault, Token
from tlaconform.syntax.tree import Expr, Instance, Module, walk


@collector_paused()
def parse_module(source: Source) -> Module:
    """The first module of the text. What stands before and after it is not read."""
    start = find_module(source.text)
    if start is None:
        raise ParseError(
            "expected a module, found no `---- MODULE Name ----` line",
            location=Location(source.name, 1, 1, source.line_text(1)),
            fix="start the module with that line and end it with `====`",
        )
    module: Module = _parse("module", _tokens(source, start), source)
    return module


def parse_modules(source: Source) -> list[Module]:
    """Every top-level module of the text, in order.

    SANY reads a module after the first only to import it. So a later one that does not parse is
    an error if another imports it, and otherwise a part of the prose that many files end in.
    """
    modules = [parse_module(source)]
    broken: dict[str, ParseError] = {}
    end = modules[0].span.end
    count = 1
    while (start := find_module(source.text, end)) is not None:
        if (count := count + 1) > MAX_MODULES:
            message = f"the file holds more than the limit of {MAX_MODULES:,} modules"
            raise Fault(start, message, "give modules files of their own").located(source)
        tokens = _tokens(source, start)
        end = tokens[-1].span.end
        try:
            modules.append(_parse("module", tokens, source))
        except ParseError as error:
            if len(tokens) > 1:
                broken.setdefault(tokens[1].text, error)
    if broken:
        for name in (name for module in modules for name in _imports(module)):
            if name in broken and all(module.name != name for module in modules):
                raise broken[name]
    return modules


def parse_expression(source: Source) -> Expr:
    """The one expression that the whole text is."""
    return bare(_parse("expr", _tokens(source, 0), source))


def _tokens(source: Source, start: int) -> list[Token]:
    return with_roles(scan(source.text, start, len(source.text)), source.text)


def _parse(rule: str, tokens: list[Token], source: Source) -> Any:
    try:
        root = run_parser(rule, tokens, source.text)
        check_depth(root)
    except Fault as fault:
        raise fault.located(source) from None
    return root


def _imports(module: Module) -> Iterator[str]:
    for node in walk(module):
        if isinstance(node, Module):
            yield from (extended.name for extended in node.extends)
        elif isinstance(node, Instance):
            yield node.module
