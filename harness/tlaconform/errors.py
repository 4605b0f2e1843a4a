"""The errors that users see: a message, a place and a fix, never a traceback."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_OPTION = re.compile(r"(?<!\S)--[a-z][a-z0-9-]*")
_QUOTED = re.compile(r"`[^`]*`")
_commands_options: list[frozenset[str]] = []


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a user's file. Lines and columns start at 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0
    excerpt: str = ""
    """The text of that line, for drawing a caret under the column."""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class TlaconformError(Exception):
    """Something could not run. The command line prints it and exits with 2."""

    def __init__(
        self,
        message: str,
        *,
        location: Location | None = None,
        detail: str = "",
        fix: str = "",
    ) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.detail = detail
        self.fix = fix

    @property
    def fix(self) -> str:
        """What to do: those clauses between semicolons that the running command can follow."""
        clauses = self._fix.split("; ")
        usable = [each for each in clauses if _is_usable(each)]
        return self._fix if usable == clauses else "; ".join(usable).removeprefix("or ")

    @fix.setter
    def fix(self, text: str) -> None:
        self._fix = text

    @property
    def headline(self) -> str:
        """The place and the message, for quoting the error in a notice."""
        return f"{self.location}: {self.message}" if self.location else self.message

    def __str__(self) -> str:
        where, lines = self.location, [self.headline]
        if where and where.excerpt:
            lines += _caret(where)
        lines += [f"  {line}".rstrip() for line in self.detail.splitlines()]
        if self.fix:
            lines.append(f"  fix: {self.fix}")
        return "\n".join(lines)


class ParseError(TlaconformError):
    """Text that is not TLA+, or not a TLC config."""


class ToolError(TlaconformError):
    """Java, TLC or the disk is at fault, and would be with any spec."""


class TooLargeToList(TlaconformError):
    """A model for nodes has too many states, so TLC must follow the code through it."""


class BeyondConstraints(TlaconformError):
    """Nodes may have left the listed states. To decide that, TLC must follow them."""


class StepTimeoutError(TlaconformError):
    """The user's code did not return in time."""


@contextmanager
def advice_for(options: Iterable[str]) -> Iterator[None]:
    """Let fixes name only these options, which are those of the command that is running.

    Most errors can come up in several commands. An option between backquotes is a part of a whole
    command, such as `tlaconform install-tlc --current`, and is always named.
    """
    _commands_options.append(frozenset(options))
    try:
        yield
    finally:
        _commands_options.pop()


def _is_usable(clause: str) -> bool:
    named = _OPTION.findall(_QUOTED.sub("", clause))
    return not _commands_options or _commands_options[-1].issuperset(named)


def closest(word: str, known: Iterable[str]) -> str:
    """The known word that was probably meant, or nothing if none is close.

    This is generous, since it only words a hint. A check that refuses a name for being like
    another decides an exit code, and so has a stricter measure that suits its own names.
    """
    import difflib

    words = list(known)
    close = [other for other in words if other.lower() == word.lower() and other != word]
    return next(iter(close or difflib.get_close_matches(word, words, n=1)), "")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A fix that names the closest known word, or nothing if none is close."""
    return f"did you mean {meant}?" if (meant := closest(word, known)) else ""


def _caret(where: Location) -> list[str]:
    """The line, cut to a window around the column, and a caret under that column."""
    start = max(0, where.column - 80)
    text = where.excerpt[start : start + 160]
    if not where.column:
        return [f"    {text.expandtabs()}"]
    indent = len(text[: where.column - 1 - start].expandtabs())
    return [f"    {text.expandtabs()}", f"    {' ' * indent}^"]
