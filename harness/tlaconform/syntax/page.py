"""A module put together from a saved definition page.

Such a page is plain text. Its first line names the module. Each entry has a heading such as
`Name · operator`, and holds that definition among lines of prose. The entries come in any order,
and `LET` definitions have entries too, besides standing in the definitions that own them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from tlaconform.errors import Location, ParseError
from tlaconform.syntax import tree
from tlaconform.syntax.assembly import LooseUnit, assemble
from tlaconform.syntax.names import free_names
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.scanner import find_module, scan
from tlaconform.syntax.source import Source, Span

MAX_ENTRIES = 1000
MAX_CHARACTERS = 1_000_000

_HEADING = re.compile(r"^(\S++) · ([A-Za-z]++(?: [A-Za-z]++)?)[ \t]*+$", re.MULTILINE)
_STRING_OR_HARD_SPACE = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|[\xa0\u2007\u202f]')
_DEFINITION = re.compile(r"^(\w++)(?:\([^()\n]*+\))? *+(?:==|≜)", re.MULTILINE)
_NAME = re.compile(r"[0-9_]*+[A-Za-z]\w*", re.ASCII)
_DECLARED = ("CONSTANT", "VARIABLE")
_ENDS_AN_OPERAND = {
    *("NAME", "NUMBER", "DECIMAL", "STRING", "AT", "POSTFIX"),
    *("RPAREN", "RBRACKET", "RBRACE", "RANGLE"),
}


@dataclass(frozen=True)
class _PageEntry:
    name: str
    where: Location
    text: str
    has_footer: bool
    """Whether prose follows the definition."""


def is_page(source: Source) -> bool:
    """Whether the text is a definition page and not a module."""
    text = source.text
    return "·" in text and find_module(text) is None and bool(_HEADING.search(_plain(text)))


def module_from_page(source: Source) -> Source:
    """The page's top-level definitions, verbatim, each after those that it uses.

    The page shows no `EXTENDS`, so the module extends the standard modules that it needs.
    """
    if not is_page(source):
        raise ParseError(
            "this is not a definition page",
            location=Location(source.name),
            fix="save the page as plain text, with its headings such as `Name · operator`",
        )
    source = Source(source.name, _plain(source.text))
    name = _module_name(source)
    return Source(f"{name}.tla", assemble(name, _top_level(_entries(source))))


def _plain(text: str) -> str:
    """Text that is copied from a browser may have no-break spaces where the page has spaces."""
    return _STRING_OR_HARD_SPACE.sub(lambda found: found[1] or " ", text)


def _module_name(source: Source) -> str:
    for candidate in (source.text.lstrip().partition("\n")[0].strip(), PurePath(source.name).stem):
        if _NAME.fullmatch(candidate):
            return candidate
    raise ParseError(
        "the page does not name its module",
        location=Location(source.name, 1),
        fix="put the module's name alone on the first line",
    )


def _entries(source: Source) -> list[_PageEntry]:
    headings = list(_HEADING.finditer(source.text))
    if len(headings) > MAX_ENTRIES or len(source.text) > MAX_CHARACTERS:
        raise ParseError(
            f"the page is over the limit of {MAX_ENTRIES:,} entries"
            f" or {MAX_CHARACTERS:,} characters",
            location=Location(source.name),
            fix="keep the entries of one module on a page",
        )
    _refuse_lost_definition(source, 0, headings[0].start())
    ends = [*(heading.start() for heading in headings[1:]), len(source.text)]
    entries = [_entry(source, heading, end) for heading, end in zip(headings, ends, strict=True)]
    *others, last = entries
    if others and all(entry.has_footer for entry in others) and not last.has_footer:
        raise ParseError(
            f"the page is cut short in the entry of {last.name}",
            location=last.where,
            fix="save the whole page again",
        )
    return entries


def _entry(source: Source, heading: re.Match[str], end: int) -> _PageEntry:
    name, kind = heading[1], heading[2].upper()
    spelled = re.escape(name)
    start = re.compile(
        rf"^(?:LOCAL |ASSUME |AXIOM |THEOREM |LEMMA )?"
        rf"(?:{spelled}\s*+(?:==|≜|[(\[])|(?:\w++ *+)?{spelled} *+\w*+ *+(?:==|≜))",
        re.MULTILINE,
    )
    if found := start.search(source.text, heading.end(), end):
        span = Span(found.start(), _definition_end(source.text, found.start(), end))
        _refuse_lost_definition(source, span.end, end)
        has_footer = bool(source.text[span.end : end].strip())
        return _PageEntry(name, source.locate(span.start), source[span], has_footer)
    if kind in _DECLARED:
        declared = re.compile(rf"{spelled}\([_, ]++\)").search(source.text, heading.end(), end)
        _refuse_lost_definition(source, heading.end(), end)
        text = f"{kind} {declared[0] if declared else name}"
        return _PageEntry(name, source.locate(heading.start()), text, has_footer=True)
    raise ParseError(
        f"the entry of {name} has no definition",
        location=source.locate(heading.start()),
        fix="save the whole page again, as plain text",
    )


def _refuse_lost_definition(source: Source, start: int, end: int) -> None:
    """A definition in what should be prose would be left out of the module without a word."""
    if found := _DEFINITION.search(source.text, start, end):
        raise ParseError(
            f"the definition of {found[1]} has no heading",
            location=source.locate(found.start()),
            fix=f"put the line `{found[1]} · operator` above it",
        )


def _definition_end(text: str, start: int, end: int) -> int:
    """Prose resumes with a word in the first column, where an operator would have to come."""
    lets = 0
    complete = False
    for token in scan(text, start, end):
        at = token.span.start
        is_word = token.type in ("NAME", "FAULT") and text[at : at + 1].isprintable()
        if complete and not lets and is_word and text[at - 1] == "\n":
            end = at
            break
        lets += (token.type == "LET") - (token.type == "IN")
        complete = token.type in _ENDS_AN_OPERAND
    return start + len(text[start:end].rstrip())


def _top_level(entries: list[_PageEntry]) -> list[LooseUnit]:
    """The entries but those that repeat a `LET` definition word for word and are not needed."""
    parsed = [(entry, _parse(entry)) for entry in entries]
    names = {entry.name for entry in entries}
    nested = {
        _wording(piece.text, unit.span)
        for _, piece in parsed
        if isinstance(piece, LooseUnit)
        for node in tree.walk(piece.unit)
        if isinstance(node, tree.Let)
        for unit in node.units
        if getattr(unit, "name", "") in names
    }
    repeats = {e for e in entries if _wording(e.text, Span(0, len(e.text))) in nested}
    others = [p for entry, p in parsed if entry not in repeats and isinstance(p, LooseUnit)]
    wanted = {name for p in others for name in free_names(p.unit)} - {p.name for p in others}
    pieces: dict[str, LooseUnit] = {}
    for entry, piece in parsed:
        if entry in repeats and entry.name not in wanted:
            continue
        if isinstance(piece, ParseError):
            raise piece
        if pieces.setdefault(entry.name, piece).unit != piece.unit:
            raise ParseError(
                f"the page defines {entry.name} twice, differently",
                location=entry.where,
                fix="keep the entries of one module on a page",
            )
    return list(pieces.values())


def _wording(text: str, span: Span) -> tuple[tuple[str, str], ...]:
    return tuple((token.type, token.text) for token in scan(text, *span))


def _parse(entry: _PageEntry) -> LooseUnit | ParseError:
    """The error is returned, as a `LET` definition may lose its alignment in its own entry."""
    wrapped = Source(entry.where.file, f"---- MODULE Entry ----\n{entry.text}\n====")
    try:
        units = parse_module(wrapped).units
    except ParseError as error:
        where = error.location
        if where is None or where.line == len(wrapped.line_starts):  # the page has no `====`
            message = f"the definition of {entry.name} is not complete"
            return ParseError(message, location=entry.where, fix="save the whole page again")
        error.location = replace(where, line=where.line + entry.where.line - 2)
        return error
    if len(units) != 1:
        return ParseError(f"expected {entry.name} alone in its entry", location=entry.where)
    return LooseUnit(entry.name, units[0], wrapped.text, entry.where)
