"""A document as text, for the terminal and for the formats that quote the terminal."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable

from tlaconform.report import layout
from tlaconform.report.console import Console
from tlaconform.report.document import (
    Block,
    Cell,
    Chapter,
    Code,
    Command,
    Differences,
    Document,
    Edit,
    Finding,
    Findings,
    Lines,
    MessageDiagram,
    Paragraph,
    Problem,
    Replacement,
    Rule,
    Section,
    Table,
    Timeline,
    Tone,
    Trace,
    Values,
    View,
    plain,
    shown,
)
from tlaconform.report.network.short_form import short_form
from tlaconform.report.text import counted
from tlaconform.report.why import why_lines

_STYLES: dict[Tone, str] = {"agree": "green", "disagree": "red", "error": "yellow", "quiet": "dim"}
_MARKERS = {"": "", "gaps": "- ", "notices": "notice: "}
_LONG_FINDINGS_SHOWN = 10


class Terminal:
    """Prints a document, or its chapters one by one as a run goes on."""

    def __init__(self, view: View, out: Console | None = None) -> None:
        """With `out`, the errors go there too."""
        self._view = view
        self._out, self._errors = out or Console(), out or Console(sys.stderr)
        self._has_printed = False
        self._wants_blank_line = False

    def document(self, document: Document) -> None:
        for chapter in document.chapters:
            self.chapter(chapter)
        self.ending(document)

    def chapter(self, chapter: Chapter) -> None:
        if blocks := [*shown(chapter.blocks, self._view)]:
            if not chapter.is_alone:
                tag = f": {chapter.tag.text}" if chapter.tag else ""
                self._line(f"== {chapter.title}{tag}", 0, "bold")
            self.blocks(blocks)
            self._wants_blank_line = True

    def ending(self, document: Document) -> None:
        """All that follows the chapters."""
        self.blocks([*document.overview, Paragraph(document.verdict, document.tone)])

    def blocks(self, blocks: Iterable[Block], indent: int = 0) -> None:
        for block in shown(blocks, self._view):
            self._block(block, indent)

    def _block(self, block: Block, indent: int) -> None:
        match block:
            case Paragraph(text, tone):
                self._line(plain(text), indent, _STYLES.get(tone, ""))
            case Lines(items, style):
                for item in items:
                    self._lines(f"{_MARKERS[style]}{plain(item)}".split("\n"), indent)
            case Code(text):
                self._line(text, indent, wrap=False)
            case Command(label, text):
                self._line(f"{label}: {text}", indent, wrap=False)
            case Problem(error):
                self._errors.line(f"error: {error}", wrap=False)
            case Table():
                self._table(block, indent)
            case Values():
                self._lines(layout.values(block), indent)
            case Differences():
                self._lines(layout.differences(block), indent)
            case Trace():
                self._lines(layout.trace(block), indent)
            case Rule(why):
                self._lines(why_lines(why), indent)
            case Timeline():
                self._line("\n".join(layout.timeline(block)), indent, wrap=False)
            case MessageDiagram():
                self._line("\n".join(short_form(block)), indent, wrap=False)
            case Edit():
                self._line("\n".join(layout.edit(block)), indent, wrap=False)
            case Replacement():
                self._lines(layout.replacement(block, self._view), indent)
            case Section(title, blocks, note):
                self._line(f"{title} ({note}):" if note else f"{title}:", indent)
                self.blocks(blocks, indent + 2)
            case Findings():
                self._findings(block, indent)
            case _:
                raise TypeError(f"only the page can show a {type(block).__name__}")

    def _findings(self, findings: Findings, indent: int) -> None:
        is_cut = findings.are_long and self._view is View.BRIEF
        count = _LONG_FINDINGS_SHOWN if is_cut else len(findings.items)
        for finding in findings.items[:count]:
            self._finding(finding, indent)
            self._wants_blank_line = findings.are_long or findings.are_spaced
        if others := findings.items[count:]:
            more = counted(len(others), f"more {findings.noun}")
            headlines = Lines([finding.headline for finding in others])
            self._block(Section(f"and {more}, in full under --full", [headlines]), indent)

    def _finding(self, finding: Finding, indent: int) -> None:
        if finding.label:
            self._line(f"{finding.label} {plain(finding.headline)}", indent, "red")
        else:
            self._line(plain(finding.headline), indent)
        self.blocks(finding.blocks, indent + 2)

    def _table(self, table: Table, indent: int) -> None:
        columns = [column for column in table.columns if column.heading]
        rows = [[cell for cell in row if isinstance(cell, Cell)] for row in table.rows]
        self._start_line()
        self._out.table(
            [[column.heading for column in columns], *([plain(c.text) for c in r] for r in rows)],
            numbers=[column.is_number for column in columns],
            styles=["dim", *(_STYLES.get(row[0].tone, "") for row in rows)],
            indent=indent,
        )

    def _lines(self, lines: Iterable[str], indent: int) -> None:
        """A line's own indent holds for what is wrapped too."""
        for line in lines:
            text = line.lstrip()
            self._line(text, indent + len(line) - len(text))

    def _line(self, text: str, indent: int, style: str = "", *, wrap: bool = True) -> None:
        self._start_line()
        self._out.line(text, indent, style, wrap=wrap)

    def _start_line(self) -> None:
        if self._wants_blank_line and self._has_printed:
            self._out.line()
        self._has_printed, self._wants_blank_line = True, False


def as_text(blocks: Iterable[Block], view: View = View.FULL) -> str:
    """The blocks as the terminal shows them, without colour and with whole lines."""
    stream = io.StringIO()
    Terminal(view, Console(stream, plain=True)).blocks(blocks)
    return stream.getvalue().rstrip()


def document_text(document: Document, view: View) -> str:
    """The same for a whole document."""
    stream = io.StringIO()
    Terminal(view, Console(stream, plain=True)).document(document)
    return stream.getvalue().rstrip()
