"""Modules whose PlusCal algorithm has not been translated. They are read as if it had been."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tlaconform.project.cache import CacheEntry
from tlaconform.syntax import tree
from tlaconform.syntax.comments import comments_from
from tlaconform.syntax.modules import LoadedModule, Search, Spec
from tlaconform.syntax.names import Namespaces
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.scanner import scan
from tlaconform.syntax.source import Source, Span
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.translator import translate

_ALGORITHM = re.compile(r"--(?:fair\s+)?algorithm\s+\w")
_TIMEOUT = 120.0


class Algorithm(NamedTuple):
    module: LoadedModule
    comment: Span
    """The comment that holds the algorithm."""
    place: Span
    """The comment that the translation takes the place of."""


def untranslated(spec: Spec) -> Iterator[Algorithm]:
    """The algorithms of those modules that know neither an `Init` nor a `Next`."""
    for module in spec.modules.values():
        if not module.standard and _ALGORITHM.search(module.source.text):
            names = Namespaces(spec).scope(module).names
            if "Init" not in names and "Next" not in names and (found := _algorithm_of(module)):
                yield found


def with_translations(spec: Spec, load: Callable[[Search], Spec], search: Search, tlc: Tlc) -> Spec:
    """The spec that `load` gave for `search`, with each of its algorithms translated."""
    sources: dict[Source | None, Source] = {
        each.module.written: _translated(each, tlc) for each in untranslated(spec)
    }
    if not sources:
        return spec
    return load(replace(search, prepare=lambda each: sources.get(each) or search.prepare(each)))


def _algorithm_of(module: LoadedModule) -> Algorithm | None:
    """The translation follows the algorithm, unless there are markers for it further down."""
    source, algorithm = module.source, None
    for token in scan(source.text, *module.tree.span):
        comments = comments_from(source, token.span.end)
        if algorithm is None:
            blocks = (each for each in comments if source[each].startswith("(*"))
            algorithm = next((each for each in blocks if _ALGORITHM.search(source[each])), None)
        elif markers := [each for each in comments if "BEGIN TRANSLATION" in source[each]]:
            return Algorithm(module, algorithm, markers[0])
    return Algorithm(module, algorithm, algorithm) if algorithm else None


def _translated(algorithm: Algorithm, tlc: Tlc) -> Source:
    """The module's file with the translation in it, and with every other line where it was.

    Each definition takes one line. That of a label stands where the label does, so that messages
    point into the algorithm.
    """
    module, (start, end) = algorithm.module, algorithm.place
    source, header = module.source, module.tree.span.start
    alone = Source(source.name, "\n" * source.text.count("\n", 0, header) + source.text[header:])
    written = source[algorithm.place].split("\n")
    lines, at = [""] * len(written), 0
    for unit in _units(tlc, module.name, alone):
        name = getattr(unit, "name", "")
        label = re.compile(rf"(?<!\w){re.escape(name)}\s*:(?![=:])")
        later = (n for n in range(at, len(lines)) if name and label.search(written[n]))
        at = len(lines) - 1 if name in ("Terminating", "Next") else next(later, at)
        lines[at] += f" {_on_one_line(unit)} "
    # The algorithm goes too, or current SANY would look for the markers of its translation.
    first, last = algorithm.comment
    text = source.text[:first] + re.sub(r"\S", " ", source.text[first:last]) + source.text[last:]
    return Source(source.name, text[:start] + "\n".join(lines) + text[end:])


@lru_cache(maxsize=16)
def _units(tlc: Tlc, name: str, source: Source) -> tuple[tree.Unit, ...]:
    entry = CacheEntry(str, None, "translation", tlc.digest, source.text)
    text = entry.get(lambda: translate(tlc, name, source, _TIMEOUT))
    module = Source(f"the translation of {source.name}", f"---- MODULE {name} ----\n{text}\n====")
    return parse_module(module).units


def _on_one_line(unit: tree.Unit) -> str:
    def without_bullets(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Junction):
            return replace(node, bulleted=False) if node.items[1:] else node.items[0]
        return node

    return " ".join(map(str.strip, print_unit(tree.rewritten(unit, without_bullets)).split("\n")))
