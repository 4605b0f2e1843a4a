"""Writing lines for a person: in colour and within the width on a terminal, plain elsewhere."""

from __future__ import annotations

import os
import re
import shutil
import sys
import textwrap
import time
from itertools import accumulate
from typing import TextIO

from tlaconform.files import write_error
from tlaconform.report.text import printable

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_NARROWEST = 20
_WORKFLOW_COMMAND = re.compile(r"^(\s*):(?=:)|#(?=#(?:vso)?\[)")
"""A CI runner obeys a line that starts with `::` or holds `##[`."""
_TERMINAL_SECONDS, _PLAIN_SECONDS = 0.2, 5.0


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _inert(line: str) -> str:
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[1] or ''}\\x{ord(found[0][-1]):x}", line)


class Console:
    """Writes lines to a stream. With `plain`, the environment has no say in colour or width."""

    def __init__(self, stream: TextIO | None = None, *, plain: bool = False) -> None:
        self._stream = stream or sys.stdout
        terminal = is_terminal(self._stream)
        wanted = terminal or os.environ.get("FORCE_COLOR", "") not in ("", "0")
        self._colours = wanted and not (plain or os.environ.get("NO_COLOR"))
        self.width: int | None = None
        """None for a pipe, whose lines stay whole."""
        columns = os.environ.get("COLUMNS", "")  # readline exports 80 where it finds no terminal
        if not plain and (terminal or (columns.isdigit() and columns != "80")):
            self.width = max(_NARROWEST, shutil.get_terminal_size().columns)

    def line(self, text: str = "", indent: int = 0, style: str = "", *, wrap: bool = True) -> None:
        """Write any text safely. Without `wrap`, its lines stay whole, to be copied."""
        shown = []
        for part in printable(text).split("\n"):
            margin = " " * indent
            lines = [margin + part]
            if wrap and self.width and len(lines[0]) > self.width:
                lines = textwrap.wrap(
                    part,
                    self.width,
                    initial_indent=margin,
                    subsequent_indent=margin + "  ",
                    break_on_hyphens=False,
                )
            for line in map(_inert, lines):
                if self._colours and style:
                    line = f"\x1b[{_CODES[style]}m{line}\x1b[0m"
                shown.append(line.rstrip() + "\n")
        try:
            self._stream.write("".join(shown))
            self._stream.flush()
        except BrokenPipeError:  # its reader has seen enough, which needs no message
            raise
        except OSError as error:
            raise write_error(error, getattr(self._stream, "name", "<output>"), "output") from None

    def table(
        self, rows: list[list[str]], numbers: list[bool], styles: list[str], indent: int = 0
    ) -> None:
        """The first row is the heading. `numbers` is by column, and `styles` by row.

        If the table is too wide, a last column of text goes under its rows. If that is not enough,
        the table becomes a list.
        """
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        ends = [indent + end - 2 for end in accumulate(width + 2 for width in widths)]
        fitting = sum(self.width is None or end <= self.width for end in ends)
        is_list = fitting < len(widths) - (0 if numbers[-1] else 1)
        headings = rows[0]
        for row, style in zip(rows, styles, strict=True):
            if not is_list:
                cells = zip(row[:fitting], widths, numbers, strict=False)
                padded = (c.rjust(width) if right else c.ljust(width) for c, width, right in cells)
                self.line("  ".join(padded).rstrip(), indent, style)
                if fitting < len(row) and row[-1] and row is not headings:
                    self.line(f"{headings[-1]}: {row[-1]}", indent + 2, "dim")
            elif row is not headings:
                labelled = [
                    f"{cell} {heading}" if is_number else f"{heading}: {cell}"
                    for cell, heading, is_number in zip(row, headings, numbers, strict=True)
                    if cell
                ]
                self.line(f"{row[0]}: {', '.join(labelled[1:])}", indent, style)


def say(text: str) -> None:
    """Print text with its lines whole."""
    Console().line(text, wrap=False)


def complain(text: str) -> None:
    """Print text with its lines whole, on the standard error stream."""
    Console(sys.stderr).line(text, wrap=False)


class ProgressLine:
    """Shows progress in one line that a terminal rewrites, or else in a line now and then."""

    def __init__(self, name: str, stream: TextIO | None = None) -> None:
        self._name, self._stream = name, stream or sys.stderr
        self._terminal = is_terminal(self._stream)
        self._interval = _TERMINAL_SECONDS if self._terminal else _PLAIN_SECONDS
        self._shown_at = time.monotonic()
        self._stage: tuple[str, float, int] = "", 0.0, 0
        self._done, self._advanced_at = 0, 0.0
        self._visible = False

    def __call__(self, what: str, done: int, total: int = 0) -> None:
        now = time.monotonic()
        if what != self._stage[0]:
            self._stage = what, now, done
        if done != self._done:
            self._done, self._advanced_at = done, now
        if now - self._shown_at < self._interval:
            return
        self._shown_at, (_, start, done_at_start) = now, self._stage
        text = f"{self._name}: {done:,}{f' of {total:,}' if total else ''} {what}"
        is_stuck = now - self._advanced_at > self._advanced_at - start
        if total > done > done_at_start and not is_stuck:
            seconds = (total - done) * (now - start) / (done - done_at_start)
            left = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
            text += f", about {left} left"
        text = _inert(printable(text).replace("\n", " "))
        if self._terminal:
            text, self._visible = f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K", True
        self._stream.write(text if self._terminal else text + "\n")
        self._stream.flush()

    def close(self) -> None:
        if self._visible:
            self._stream.write("\r\x1b[K")
            self._stream.flush()
            self._visible = False
