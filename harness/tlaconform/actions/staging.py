"""The copies of the user's modules that TLC reads, and the way back from a line of a copy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, count
from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.syntax import tree
from tlaconform.syntax.columns import margin
from tlaconform.syntax.modules import LoadedModule, Spec, imports
from tlaconform.syntax.scanner import words
from tlaconform.syntax.source import Span
from tlaconform.values.show import show

Text = list[str | Span]
"""Generated TLA+. A span stands for that text of the module, which keeps its columns."""

POINT = "TlaconformPoint"
"""The operator of the link that can be put round an expression of the user's."""

_ASSUME = re.compile("ASSUMPTION|ASSUME")


def joined(separator: str, parts: Iterable[Text]) -> Text:
    return [piece for part in parts for piece in (separator, *part)][1:]


def applied(name: str, args: Iterable[Text]) -> Text:
    inside = joined(", ", args)
    return [name, "(", *inside, ")"] if inside else [name]


def with_axioms(text: str, nodes: Iterable[tree.Node]) -> str:
    """The text with an axiom, which TLC does not check, for each assumption among its nodes."""
    for node in nodes:
        if isinstance(node, tree.Assume) and (word := _ASSUME.match(text, node.span.start)):
            text = text[: word.start()] + "AXIOM".ljust(len(word[0])) + text[word.end() :]
    return text


class _Edit(NamedTuple):
    span: Span
    text: Text


class Staging:
    """Collects additions to the modules. They bring no new words but unused names.

    TLC orders strings by where it first read them, even as identifiers, and `CHOOSE` follows that
    order. So an addition repeats only what stands before it, and the wrapper is read last.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.prefix = "Tc_"
        """No name in any module starts with it."""
        while any(self.prefix in module.source.text for module in spec.modules.values()):
            self.prefix += "x"
        self.root = f"{self.prefix}Root"
        self.wrapper = f"{self.prefix}Wrapper"
        self._numbers = count(1)
        self._edits: dict[str, list[_Edit]] = defaultdict(list)
        self._lines: dict[str, list[int]] = {}
        """By module, the user's line for each staged one, or 0."""
        self._stand_ins: dict[tuple[str, str], str] = {}
        """By module and by operator of the link, the name that the operator has there."""
        self._wraps: dict[str, dict[tuple[Span, str], None]] = defaultdict(dict)
        """By module, the expressions to apply those to, each with the text to put before it."""
        self.recoded: Collection[str] = ()
        """The characters for which TLC is given others, of one byte each."""
        self._drop_proofs()

    def fresh(self, stem: str = "") -> str:
        """A name that nothing else has."""
        return f"{self.prefix}{stem}{next(self._numbers)}"

    def insert(self, module: LoadedModule, offset: int, text: Text) -> None:
        self._edits[module.name].append(_Edit(Span(offset, offset), text))

    def declare(self, module: LoadedModule, text: Text) -> None:
        """Put a definition where all those of the module see it."""
        units = module.tree.units
        self.insert(
            module, units[0].span.start if units else module.tree.extends[-1].span.end, text
        )

    def wrap(self, module: LoadedModule, span: Span, operator: str, *numbers: int) -> None:
        """Apply an operator of the link to an expression, wherever its text is copied.

        The `numbers` are its first arguments. An import would change the order of words. So each
        module gets a stand-in that does nothing, and the config puts the operator in its place.
        """
        if (module.name, operator) not in self._stand_ins:
            name = self._stand_ins[module.name, operator] = self.fresh()
            params = [self.fresh() for _ in range(len(numbers) + 1)]
            self.declare(module, [f" {name}({', '.join(params)}) == {params[-1]} "])
        first = "".join(f"{number}, " for number in numbers)
        self._wraps[module.name][span, f"{self._stand_ins[module.name, operator]}({first}"] = None

    def export(self, names: Collection[str]) -> None:
        """Drop `LOCAL` from these definitions of the root, so that the wrapper sees them."""
        for unit in self.spec.root.tree.units:
            if isinstance(unit, tree.OperatorDef) and unit.local and unit.name in names:
                keyword = Span(unit.span.start, unit.span.start + len("LOCAL"))
                if _Edit(keyword, []) not in (edits := self._edits[self.spec.root.name]):
                    edits.append(_Edit(keyword, []))

    def files(self, wrapper: str, config: str) -> dict[str, str]:
        """All that TLC reads, given the text of the wrapper module and of the config."""
        for (module_name, operator), name in self._stand_ins.items():
            config += f"CONSTANT {name} <- [{module_name}] {operator}\n"
        files = {f"{self.wrapper}.tla": wrapper, f"{self.root}.cfg": config}
        depth: dict[str, int] = {}
        for module in self.spec.modules.values():
            depth[module.name] = 1 + max((depth[n] for n, _ in imports(module.tree)), default=0)
            if not module.standard:
                files[f"{module.name}.tla"] = self._render(module)
        # SANY reads imports level by level, so the wrapper hangs below the deepest of them.
        below = self.wrapper
        for level in range(depth[self.spec.root.name]):
            name = f"{self.prefix}Level{level}"
            files[f"{name}.tla"] = f"---- MODULE {name} ----\nEXTENDS {below}\n====\n"
            below = name
        extends = f"EXTENDS {self.spec.root.name}, {below}"
        return files | {f"{self.root}.tla": f"---- MODULE {self.root} ----\n{extends}\n====\n"}

    def locate(self, module: str, line: int, column: int) -> Location | None:
        """Where the user wrote what TLC read there; None for what we wrote."""
        if (offset := self.offset(module, line, column)) is None:
            return None
        return self.spec.modules[module].as_written(self.spec.modules[module].source.locate(offset))

    def offset(self, module: str, line: int, column: int) -> int | None:
        """The same as a position in the text of the module."""
        lines = self._lines.get(module, [])
        if not 0 < line <= len(lines) or not lines[line - 1]:
            return None
        source = self.spec.modules[module].source
        text = source.line_text(lines[line - 1])
        # TLC counts a tab up to the next multiple of 8, and an emoji as two characters.
        units = [c * (1 + (c > "\uffff" and c not in self.recoded)) for c in text]
        widths = (len(each.expandtabs()) for each in accumulate(units, initial=""))
        column = next((end for end, width in enumerate(widths) if width >= column), 1)
        return source.line_starts[lines[line - 1] - 1] + max(column, 1) - 1

    def _render(self, module: LoadedModule) -> str:
        pieces: Text = []
        position = module.tree.span.start
        for span, text in sorted(self._edits[module.name], key=lambda edit: edit.span):
            pieces += [Span(position, span.start), *text]
            position = span.end
        pieces.append(Span(position, module.tree.span.end))
        lines: list[str] = []
        origins = self._lines[module.name] = []
        for piece in pieces:
            if isinstance(piece, Span):
                for origin, line in self._copy(module, piece):
                    lines.append(line)
                    origins.append(origin)
            elif origins and not origins[-1]:
                lines[-1] += piece
            else:
                lines.append(piece)
                origins.append(0)
        return "\n".join(lines) + "\n"

    def _copy(self, module: LoadedModule, span: Span) -> Iterator[tuple[int, str]]:
        """The span's text on lines of its own, so that bullets stay aligned, with their numbers."""
        source = module.source
        brackets: list[tuple[int, int, str]] = []
        for inner, opening in self._wraps[module.name]:
            if span.start < inner.start and inner.end < span.end:
                brackets += [
                    (inner.start, -inner.end, opening),
                    (inner.end, -len(source.text), ")"),
                ]
        brackets.sort(key=lambda each: each[:2])  # at one place: the ends, then the outermost
        start = span.start
        for end, _, bracket in [*brackets, (span.end, 0, "")]:
            lines = (margin(source.text, start) + source.text[start:end]).split("\n")
            yield from enumerate(lines, source.line_of(start))
            if bracket:
                yield 0, margin(source.text, end) + bracket
            start = end

    def _drop_proofs(self) -> None:
        """TLC ignores theorems, and their proofs need modules and syntax that it may lack."""
        units = [
            (module, unit)
            for module in self.spec.modules.values()
            if not module.standard
            for unit in tree.units_of(module.tree)
        ]
        if not any(isinstance(unit, tree.Theorem | tree.UseOrHide) for _, unit in units):
            return
        in_use = {
            node.name
            for _, unit in units
            if not isinstance(unit, tree.Theorem | tree.UseOrHide)
            for node in tree.walk(unit)
            if isinstance(node, tree.Apply)
        }
        for module, unit in units:
            span = unit.span
            if isinstance(unit, tree.Theorem) and unit.name in in_use:
                if unit.proof is None:
                    continue
                span = unit.proof.span
            elif not isinstance(unit, tree.Theorem | tree.UseOrHide):
                continue
            kept = ", ".join(map(show, dict.fromkeys(words(module.source, span))))
            self._edits[module.name].append(_Edit(span, [f"LOCAL {self.fresh()} == <<{kept}>>"]))
