"""Cutting a PlusCal algorithm into the texts of its declarations and labels, to quote them.

Nothing is parsed here. A piece that is not found is left out, and the caller does without it.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tlaconform.syntax.columns import margin
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.scanner import comment_end

_ALGORITHM = re.compile(r"--(?:fair\s+)?algorithm\s+\w")
_NOT_CODE = re.compile(r'\(\*|\*\)|\\\*.*|"(?:[^"\\\n]|\\.)*"')
_DECLARATION = re.compile(r"\b(?:fair\s*\+?\s*)?(?:process\b\s*\(?|procedure\b)\s*(\w+)")
_LABEL = re.compile(r"(?:[;{})]|\b(?:begin|do|then|else|either|or)\b)\s*(\w+)\s*:(?![=:>])")
_END = re.compile(r"\bend\s+(?:process|procedure|algorithm)\b")


class RoutineText(NamedTuple):
    """The PlusCal text of a `process` declaration or a procedure."""

    heading: str
    """What precedes its body, with its local variables."""
    labels: dict[str, str]
    """The text from each label up to the next, in the order in which they are written."""


def algorithm_text(module: LoadedModule) -> str:
    """The module as it was written, from the line on which its algorithm starts; or nothing."""
    text = (module.written or module.source).text
    found = _ALGORITHM.search(text)
    return margin(text, found.start()) + text[found.start() :] if found else ""


def routine_text(module: LoadedModule, name: str, labels: Sequence[str]) -> RoutineText:
    """The text of the routine that has this name and these labels in the translation."""
    text = algorithm_text(module)
    code = _code_of(text)
    # The `process` of `end process` declares nothing.
    declarations = _DECLARATION.finditer(_END.sub(lambda end: " " * len(end[0]), code))
    starts = {declaration[1]: declaration.start() for declaration in declarations}
    start = starts.get(_as_written(name, [*starts]))
    if start is None:
        return RoutineText("", {})
    limit = min((other for other in starts.values() if other > start), default=len(code))
    written = {match[1]: match.start(1) for match in _LABEL.finditer(code, start, limit)}
    spellings = {_as_written(label, [*written]): label for label in labels}
    places = sorted((written[spelling], label) for spelling, label in spellings.items() if spelling)
    if len(places) < len(labels):
        return RoutineText("", {})
    ends = [*places, (_end(code, start, places[-1][0], limit), "")]
    heading = re.sub(r"(\bbegin|\{)\s*$", "", code[start : places[0][0]])
    return RoutineText(
        _piece(text, code, start, start + len(heading)),
        {label: _piece(text, code, at, end) for (at, label), (end, _) in pairwise(ends)},
    )


def _as_written(name: str, written: list[str]) -> str:
    """The author's spelling of a name. In a clash, the translator makes `a_` or `a_p` of `a`."""
    return max(
        (label for label in written if f"{name}_".startswith(f"{label}_")), key=len, default=""
    )


def _code_of(text: str) -> str:
    """The algorithm at the same offsets, with blanks for comments and quotes for strings."""
    code = ""
    while (found := _NOT_CODE.search(text, len(code))) and found[0] != "*)":
        start, end = found.span()
        if found[0] == "(*":
            end = comment_end(text, start, len(text)) or len(text)
        filler = '"' if found[0].startswith('"') else " "
        code += text[len(code) : start] + re.sub(".", filler, text[start:end])
    return code + text[len(code) : found.start() if found else None]


def _end(code: str, start: int, last_label: int, limit: int) -> int:
    """Where the body of a routine ends: at `end process`, or at the brace that closes it."""
    if found := _END.search(code, last_label, limit):
        return found.start()
    depth = code.count("{", start, last_label) - code.count("}", start, last_label)
    for at in range(last_label, limit):
        depth += (code[at] == "{") - (code[at] == "}")
        if not depth:
            return at
    return limit


def _piece(text: str, code: str, start: int, end: int) -> str:
    """The text between two offsets. Comments under its last line are about what follows."""
    last = start + len(code[start:end].rstrip())
    piece = text[start:last] + text[last:end].partition("\n")[0]
    return textwrap.dedent((margin(text, start) + piece).expandtabs()).rstrip()
