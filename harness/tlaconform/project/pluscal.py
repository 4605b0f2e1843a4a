"""Modules with a PlusCal algorithm. Each is read as if it had just been translated, or refused."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.project import macros
from tlaconform.project.cache import CacheEntry
from tlaconform.project.translations import first_outdated
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import algorithm_to_ascii, with_letters
from tlaconform.syntax.comments import comments_from
from tlaconform.syntax.modules import LoadedModule, Search, Spec
from tlaconform.syntax.names import Namespaces, Scope, free_names
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.scanner import find_module, scan
from tlaconform.syntax.source import Source, Span
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.translator import RejectedAlgorithm, translate

_ALGORITHM = re.compile(r"--(?:fair\s+)?algorithm\s+\w")
_OPTIONS = re.compile(r"\bPlusCal\s+options\s*\([^)]*\)")
_BEGIN, _END = (re.compile(rf"\b{word} +TRANSLATION\b") for word in ("BEGIN", "END"))
_TIMEOUT = 120.0
_OR_BY_HAND = "or, if the TLA+ is edited by hand and is the spec, delete the line BEGIN TRANSLATION"


class Algorithm(NamedTuple):
    module: LoadedModule
    comment: Span
    """The comment that holds the algorithm, or the text outside the module that does."""
    place: Span
    """The comment that the translation takes the place of, or that it stands after."""
    is_translated: bool

    @property
    def source(self) -> Source:
        """The algorithm alone, in ASCII and on its own lines, and the translator's options."""
        source = self.module.source
        found = _ALGORITHM.search(source.text, *self.comment)
        assert found is not None
        code = source.text[found.start() : self.comment.end].removesuffix("*)")
        text = re.sub(r"\S", " ", source.text[: found.start()]) + code
        options = _OPTIONS.search(source.text)
        return algorithm_to_ascii(Source(source.name, f"{text}\n{options[0] if options else ''}"))

    @property
    def symbols(self) -> list[str]:
        """What it says, without layout and comments. That takes no translator."""
        source = self.source
        return [source[token.span] for token in scan(source.text, 0, len(source.text))]


class TranslationError(TlaconformError):
    """An algorithm that has no translation in its file cannot be translated."""


def algorithms(spec: Spec) -> Iterator[Algorithm]:
    """The algorithms of the modules. One beside an `Init` or `Next` by hand is only a comment."""
    for module in spec.modules.values():
        if not module.standard and _ALGORITHM.search(module.source.text):
            names, found = Namespaces(spec).scope(module).names, _algorithm_of(module)
            if found and (found.is_translated or not {"Init", "Next"} & names.keys()):
                yield found


def untranslated(spec: Spec) -> Iterator[Algorithm]:
    return (algorithm for algorithm in algorithms(spec) if not algorithm.is_translated)


def with_translations(spec: Spec, load: Callable[[Search], Spec], search: Search, tlc: Tlc) -> Spec:
    """The spec that `load` gave for `search`, with a current translation of each algorithm.

    The algorithms themselves are gone from its text. So a variant of that text, such as a mutant,
    is not taken for stale, and current SANY does not look for the markers of a translation.
    """
    texts: dict[Source | None, Source] = {}
    for algorithm in sorted(algorithms(spec), key=lambda found: not found.is_translated):
        module, (start, end) = algorithm.module, algorithm.comment
        text = texts.get(module.written, module.source).text
        text = text[:start] + re.sub(r"\S", " ", text[start:end]) + text[end:]
        if algorithm.is_translated:
            _require_current(algorithm, spec, tlc)
        else:
            start, end = algorithm.place
            text = text[:start] + _on_the_same_lines(algorithm, spec, tlc) + text[end:]
        texts[module.written] = Source(module.source.name, text)
    if not texts:
        return spec
    return load(replace(search, prepare=lambda each: texts.get(each) or search.prepare(each)))


def _algorithm_of(module: LoadedModule) -> Algorithm | None:
    """The translation follows the algorithm, unless there are markers for it."""
    source, span = module.source, module.tree.span
    tokens = scan(source.text, *span)
    comments = [comment for token in tokens for comment in comments_from(source, token.span.end)]
    blocks = (
        block for block in comments if source[block].startswith("(*") and block.end < span.end
    )
    algorithm = next((block for block in blocks if _ALGORITHM.search(source[block])), None)
    markers = [comment for comment in comments if comment != algorithm and comment.end < span.end]
    ends = [marker for marker in markers if _END.search(source[marker])]
    # Prose that speaks of both markers is none, nor is a lone one above the algorithm.
    begins = [m for m in markers if _BEGIN.search(source[m]) and m not in ends]
    begin = next((m for m in reversed(begins) if ends and m < ends[-1]), None)
    begin = begin or next((m for m in begins if algorithm and m > algorithm), None)
    if begin is None:
        return algorithm and Algorithm(module, algorithm, algorithm, is_translated=False)
    end = next((marker.start for marker in ends if marker > begin), span.end)
    is_translated = any(begin.end <= unit.span.start < end for unit in module.tree.units)
    if algorithm is None and is_translated:
        algorithm = next(
            filter(lambda part: _ALGORITHM.search(source[part]), _around(module)), None
        )
    return algorithm and Algorithm(module, algorithm, begin, is_translated)


def _around(module: LoadedModule) -> Iterator[Span]:
    """The text before the first module of a file and after it, where an algorithm may stand too."""
    text, (start, end) = module.source.text, module.tree.span
    if find_module(text) == start:
        yield from (Span(0, start), Span(end, find_module(text, end) or len(text)))


def _require_current(algorithm: Algorithm, spec: Spec, tlc: Tlc) -> None:
    module = algorithm.module
    try:
        current = _translation(algorithm, spec, tlc)
    except TranslationError as error:
        fix = f"{error.fix}, and translate it again; {_OR_BY_HAND}"
        raise TlaconformError(
            error.message, location=error.location, detail=error.detail, fix=fix
        ) from None
    if (outdated := first_outdated(module.tree.units, current)) is None:
        return
    name = getattr(outdated, "name", "")
    namesakes = (unit for unit in module.tree.units if name and getattr(unit, "name", "") == name)
    start = next((unit.span.start for unit in namesakes), algorithm.place.start)
    message = "the translation is not that of the PlusCal algorithm as it stands"
    fix = "translate it again, or delete the translation, as tlaconform can do without"
    clashes = [p for p in macros.clashing_parameters(algorithm.source) if p.is_in_callee]
    if clashes and not first_outdated(module.tree.units, _units(algorithm, algorithm.source, tlc)):
        names = " or ".join(f"{clash.name} of the macro {clash.macro}" for clash in clashes)
        message = "the PlusCal translator has put a macro's argument into a macro that it calls"
        fix = f"rename the parameter {names}, and translate the algorithm again"
    raise TlaconformError(
        message,
        location=module.as_written(module.source.locate(start)),
        detail=f"the algorithm says:\n{print_unit(outdated)}",
        fix=f"{fix}; {_OR_BY_HAND}",
    )


def _on_the_same_lines(algorithm: Algorithm, spec: Spec, tlc: Tlc) -> str:
    """The translation on as many lines as its place has, so that no other line moves.

    Each definition takes one line. That of a label stands where the label does, so that messages
    point into the algorithm.
    """
    written = algorithm.module.source[algorithm.place].split("\n")
    lines, at = [""] * len(written), 0
    for unit in _translation(algorithm, spec, tlc):
        name = getattr(unit, "name", "")
        label = re.compile(rf"(?<!\w){re.escape(name)}\s*:(?![=:])")
        later = (n for n in range(at, len(lines)) if name and label.search(written[n]))
        at = len(lines) - 1 if name in ("Terminating", "Next") else next(later, at)
        lines[at] += f" {_on_one_line(unit)} "
    return "\n".join(lines)


def _translation(algorithm: Algorithm, spec: Spec, tlc: Tlc) -> tuple[tree.Unit, ...]:
    """The algorithm's definitions, in which a macro's argument replaces only its own parameter."""
    source = algorithm.source
    scope = Namespaces(spec).scope(algorithm.module)
    clashing = macros.clashing_parameters(source)
    units = _units(algorithm, macros.renamed(source, clashing)[0], tlc)
    for parameter in clashing[:]:
        # A name that nothing else declares does mean the parameter of the macro around it.
        if unknown := _unknown_uses(parameter.name, units, scope):
            others = [other for other in clashing if other is not parameter]
            attempt = _units(algorithm, macros.renamed(source, others)[0], tlc)
            if _unknown_uses(parameter.name, attempt, scope) < unknown:
                clashing, units = others, attempt
    _, new_names = macros.renamed(source, clashing)
    nodes = [node for unit in units for node in tree.walk(unit)]
    bound = {name for node in nodes if isinstance(node, tree.Bound) for name in node.names}
    bound |= {node.name for node in nodes if isinstance(node, tree.OperatorDef)}
    for macro, name, places, _ in sorted(clashing, key=lambda p: p.is_in_callee):
        if new_names[name] in bound:
            raise TranslationError(
                f"the macro {macro} binds its own parameter {name} again, which the PlusCal"
                " translator gets wrong",
                location=algorithm.module.as_written(source.locate(places[0])),
                fix="give the variable of the `with` another name",
            )
    return units


def _unknown_uses(name: str, units: tuple[tree.Unit, ...], scope: Scope) -> int:
    """How often the definitions use a name where nothing declares it."""
    if scope.let(units).lookup(name):
        return 0
    nodes = (node for unit in units if name in free_names(unit) for node in tree.walk(unit))
    return sum(isinstance(node, tree.Apply) and node.name == name for node in nodes)


def _units(algorithm: Algorithm, source: Source, tlc: Tlc) -> tuple[tree.Unit, ...]:
    """What the translator makes of a text of the algorithm."""
    try:
        # A translation that is there may have been made with the option that adds labels.
        return _translated(tlc, source, adds_labels=algorithm.is_translated)
    except RejectedAlgorithm as error:
        place = algorithm.module.as_written(error.location)
        raise TranslationError(
            "the PlusCal translator rejects the algorithm",
            location=place,
            detail=str(error),
            fix="correct the algorithm there",
        ) from None


@lru_cache(maxsize=16)
def _translated(tlc: Tlc, source: Source, *, adds_labels: bool) -> tuple[tree.Unit, ...]:
    entry = CacheEntry(str, None, "translation", tlc.digest, source.text, adds_labels)
    text = entry.get(lambda: translate(tlc, source, _TIMEOUT, adds_labels=adds_labels))
    module = Source(f"the translation of {source.name}", f"---- MODULE M ----\n{text}\n====")

    def as_written(node: tree.Node) -> tree.Node:
        return tree.String(with_letters(node.value)) if isinstance(node, tree.String) else node

    return tree.rewritten(parse_module(module), as_written).units


def _on_one_line(unit: tree.Unit) -> str:
    def without_bullets(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Junction):
            return replace(node, bulleted=False) if node.items[1:] else node.items[0]
        return node

    return " ".join(map(str.strip, print_unit(tree.rewritten(unit, without_bullets)).split("\n")))
