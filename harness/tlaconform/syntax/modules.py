"""Finding and parsing the modules that a spec imports."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path

from tlaconform.errors import Location, ParseError, TlaconformError
from tlaconform.files import decode
from tlaconform.syntax.parser import parse_modules
from tlaconform.syntax.source import MAX_SOURCE_BYTES, Source
from tlaconform.syntax.tree import Instance, Module, Node, walk

MAX_IMPORT_DEPTH = 100

COMMUNITY_MODULES = frozenset(
    """BagsExt Bitwise CSV Combinatorics DifferentialEquations DyadicRationals FiniteSetsExt Folds
    Functions GraphViz Graphs HTML IOUtils Json Quorum Relation SVG SequencesExt ShiViz Statistics
    UndirectedGraphs VectorClocks""".split()  # noqa: SIM905
)
_OF_CURRENT_TLC = ("TLCExt",)

# The proof system's library. Only proofs use it, so where it is missing an empty module does.
_FOR_PROOFS = re.compile(r"TLAPS|\w+(Theorems|_theorems|Induction)(_proofs)?")
_PROOF_IMPORTS = {
    "NaturalsInduction": "Integers",
    "WellFoundedInduction": "Integers",
    "FunctionTheorems": "Integers",
    "SequenceTheorems": "Integers, Sequences",
    "FiniteSetTheorems": "Integers, FiniteSets, Sequences",
}


@dataclass(frozen=True, eq=False)
class LoadedModule:
    """A top-level module and the text that its spans point into."""

    tree: Module
    source: Source
    standard: bool = False
    """Whether the module comes with TLC, which reads its own copy."""
    written: Source | None = None
    """The text on the same lines as the user wrote it, before `Search.prepare`."""

    @property
    def name(self) -> str:
        return self.tree.name

    def locate(self, node: Node) -> Location:
        return self.as_written(self.source.locate(node.span.start))

    def as_written(self, place: Location) -> Location:
        """The same place in the user's own notation."""
        line = (self.written or self.source).line_text(place.line)
        if line == place.excerpt:
            return place
        at = place.column - 1
        pieces = SequenceMatcher(None, place.excerpt, line, autojunk=False).get_opcodes()
        columns = (
            new + (at - old if kind == "equal" else 0) + 1
            for kind, old, end, new, _ in pieces
            if old <= at < end
        )
        return replace(place, column=next(columns, 0), excerpt=line)


@dataclass(frozen=True)
class Search:
    """The places in which imported modules are looked for, in the order of these fields.

    The spec's own folder comes just before `libraries`.
    """

    replacements: Mapping[str, Source] = field(default_factory=dict)
    libraries: tuple[Path, ...] = ()
    """Folders and jars."""
    standard: Callable[[str], str | None] = lambda name: None
    prepare: Callable[[Source], Source] = lambda source: source
    """Applied to each text before it is parsed."""
    last_resort: Path | None = None
    """A library for the modules that TLC does not have either."""


@dataclass(frozen=True)
class Spec:
    """A root module with all the modules that it imports, parsed."""

    root: LoadedModule
    modules: dict[str, LoadedModule]
    """The root and all that it imports, each module after its own imports."""
    problems: list[TlaconformError]
    """What would stop TLC: missing modules, cycles, and files not named after their module."""
    emptied: tuple[str, ...] = ()
    """The proof modules that were not found, and are taken to define nothing."""

    def with_imports(self, name: str) -> list[str]:
        """The names of this module and of all that it imports, directly or not."""
        names = [name]
        for imported in names:
            names += [new for new in dict(imports(self.modules[imported].tree)) if new not in names]
        return names


def load_spec(path: Path, search: Search, *, strict: bool = True) -> Spec:
    """Parse the file and its imports. With `strict`, the first of `Spec.problems` is raised."""
    loader = _ModuleLoader(path.parent, search)
    source = search.replacements.get(path.stem)
    root = loader.add(source or Source.read(path), None if source else path.stem)
    loader.visit(root, [])
    if strict and loader.problems:
        raise loader.problems[0]
    return Spec(root, loader.done, loader.problems, tuple(loader.emptied))


def imports(module: Module) -> Iterator[tuple[str, Node]]:
    """Each top-level module that this one extends or instantiates, and where it does so."""
    found = [node for node in walk(module) if isinstance(node, Module | Instance)]
    nested = {node.name for node in found[1:] if isinstance(node, Module)}
    for node in found:
        if isinstance(node, Module):
            yield from ((name.name, name) for name in node.extends if name.name not in nested)
        elif node.module not in nested:
            yield node.module, node


def missing_module(name: str, location: Location) -> TlaconformError:
    """The error for an import that no place has, with the way to get a well-known module."""
    message = f"cannot find the module {name}"
    fix = f"put {name}.tla beside the spec, or name its folder or jar with --library"
    if name in COMMUNITY_MODULES:
        message += ", which is one of the CommunityModules"
        fix = "run `tlaconform install-tlc --current`, or name their jar with --library"
    elif name in _OF_CURRENT_TLC:
        message += ", which comes with current TLC"
        fix = "run `tlaconform install-tlc --current`, or name such a TLC with --jar"
    return TlaconformError(message, location=location, fix=fix)


@lru_cache(maxsize=64)
def parsed(source: Source) -> list[Module]:
    """The modules of a text. A run parses each text once, however many models it is in."""
    return parse_modules(source)


class _ModuleLoader:
    def __init__(self, folder: Path, search: Search) -> None:
        self.search = search
        self.places = (folder, *search.libraries)
        self.done: dict[str, LoadedModule] = {}
        self.companions: dict[str, LoadedModule] = {}
        """Modules that stand after the first in a file."""
        self.problems: list[TlaconformError] = []
        self.emptied: list[str] = []

    def add(self, source: Source, expected: str | None, *, standard: bool = False) -> LoadedModule:
        prepared = self.search.prepare(source)
        try:
            trees = parsed(prepared)
        except ParseError:
            parsed(source)  # raises the same error in the user's own notation
            raise
        first, *others = (LoadedModule(tree, prepared, standard, source) for tree in trees)
        self.companions.update((other.name, other) for other in others)
        if expected not in (None, first.name):
            self._problem(
                f"the module is named {first.name}, but its file is named {expected}",
                first.locate(first.tree),
                f"rename the file to {first.name}.tla, or the module to {expected}",
            )
        return first

    def visit(self, module: LoadedModule, importers: list[str]) -> None:
        chain = [*importers, module.name]
        for name, node in imports(module.tree):
            if name in chain:
                cycle = " -> ".join([*chain[chain.index(name) :], name])
                fix = "move what they share into a module that both extend"
                self._problem(f"modules import in a cycle: {cycle}", module.locate(node), fix)
            elif name in self.done:
                continue
            elif len(chain) > MAX_IMPORT_DEPTH:
                message = f"imports nest deeper than the limit of {MAX_IMPORT_DEPTH} modules"
                self._problem(message, module.locate(node), "import the modules side by side")
            elif found := self._find(name):
                self.visit(found, chain)
            else:
                self.problems.append(missing_module(name, module.locate(node)))
        self.done[module.name] = module

    def _find(self, name: str) -> LoadedModule | None:
        if name in self.search.replacements:
            return self.add(self.search.replacements[name], None)
        if name in self.companions:
            return self.companions[name]
        for place in self.places:
            if source := _read_from(place, f"{name}.tla"):
                return self.add(source, name)
        if (text := self.search.standard(name)) is not None:
            return self.add(Source(f"{name}.tla", text), name, standard=True)
        if (last := self.search.last_resort) and (source := _read_from(last, f"{name}.tla")):
            return self.add(source, name)
        if _FOR_PROOFS.fullmatch(name):
            self.emptied.append(name)
            extends = f"EXTENDS {_PROOF_IMPORTS[name]}" if name in _PROOF_IMPORTS else ""
            text = f"---- MODULE {name} ----\n{extends}\n===="
            return self.add(Source(f"{name}.tla", text), name)
        return None

    def _problem(self, message: str, location: Location, fix: str) -> None:
        self.problems.append(TlaconformError(message, location=location, fix=fix))


def _read_from(place: Path, file_name: str) -> Source | None:
    if place.is_dir():
        path = place / file_name
        return Source.read(path) if path.is_file() else None
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(place) as jar:
            if file_name not in jar.namelist():
                return None
            with jar.open(file_name) as member:
                return Source(str(place / file_name), decode(member.read(MAX_SOURCE_BYTES)))
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise TlaconformError(
            f"cannot read this library: {getattr(error, 'strerror', None) or error}",
            location=Location(str(place)),
            fix="name a folder of .tla files, or a jar",
        ) from None
