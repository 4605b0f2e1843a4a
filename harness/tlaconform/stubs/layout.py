"""Breaking generated Python into lines, at its brackets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

WIDTH = 88
INDENT = "    "


@dataclass(frozen=True)
class Brackets:
    opening: str
    items: tuple[Code, ...]
    closing: str

    def __str__(self) -> str:
        return f"{self.opening}{', '.join(map(str, self.items))}{self.closing}"


@dataclass(frozen=True)
class UnionCode:
    """`a | b | c`"""

    items: tuple[Code, ...]

    def __str__(self) -> str:
        return " | ".join(map(str, self.items))


Code = str | Brackets | UnionCode


def brackets(opening: str, items: Iterable[Code], closing: str) -> Brackets:
    return Brackets(opening, tuple(items), closing)


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, Brackets):
        return replace(code, opening=prefix + code.opening)
    return f"{prefix}{code}"


def laid_out(code: Code, before: str = "", after: str = "", depth: int = 0) -> str:
    """One line if it fits, else one item a line. `depth` is how far it will be indented."""
    line = f"{before}{code}{after}"
    if isinstance(code, str) or len(INDENT * depth + line) <= WIDTH or not code.items:
        return line
    if isinstance(code, UnionCode) and len(f"{INDENT * (depth + 1)}{code}") <= WIDTH:
        return f"{before}(\n{INDENT}{code}\n){after}"
    if isinstance(code, UnionCode):
        opening, closing = "(", ")"
        items = [laid_out(e, "| " * bool(at), "", depth + 1) for at, e in enumerate(code.items)]
    else:
        opening, closing = code.opening, code.closing.removeprefix(",")
        # In `frozenset[int,]` the comma would make a tuple.
        comma = "" if len(code.items) == 1 and opening.endswith("[") else ","
        items = [laid_out(each, "", comma, depth + 1) for each in code.items]
    inside = "".join(f"{INDENT}{line}\n" for item in items for line in item.split("\n"))
    return f"{before}{opening}\n{inside}{closing}{after}"


def quoted(text: str) -> str:
    """A string literal, in double quotes where that needs no escapes."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'
