"""Finding and reading the files that settings name."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.syntax.config import config_block
from tlaconform.syntax.modules import Search, Spec, parsed
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.source import Source
from tlaconform.tlc.locate import Tlc


def read_module(file: Path | Source) -> Source:
    """The text of a module, from a `.tla` file or a saved definition page."""
    source = Source.read(file) if isinstance(file, Path) else file
    return module_from_page(source) if is_page(source) else source


def by_name(files: Iterable[Path | Source]) -> dict[str, Source]:
    """Modules or definition pages, under the names of the modules."""
    return {parsed(source)[0].name: source for source in map(read_module, files)}


def read_config(settings: Settings, spec: Spec) -> Source | None:
    """The config that is named, or else that of the cases, or else that of the spec.

    A module's config is the `.cfg` beside it, or else a `CONFIG` block in its file.
    """
    if (named := settings.config) and named.suffix.lower() != ".tla":
        return Source.read(named)
    if named:
        if block := config_block(Source.read(named), named.stem):
            return block
        fix = f"name a .cfg file, or add `---- CONFIG {named.stem} ----` after the module"
        where = Location(str(named))
        raise TlaconformError("this module has no CONFIG block", location=where, fix=fix)
    for file in filter(None, (settings.cases, settings.spec)):
        if file.with_suffix(".cfg").is_file():
            return Source.read(file.with_suffix(".cfg"))
        module = spec.modules.get(file.stem)
        if module and (block := config_block(module.written or module.source, file.stem)):
            return block
    return None


def require_libraries(libraries: Iterable[Path]) -> None:
    for library in libraries:
        if not library.exists():
            fix = "name a folder of .tla files, or a jar"
            where = Location(str(library))
            raise TlaconformError("this library does not exist", location=where, fix=fix)


def search_with(tlc: Tlc, libraries: Iterable[Path] = ()) -> Search:
    """Where imports come from: these libraries, this TLC, and the installed CommunityModules."""
    community = tlc.community_modules
    return Search(libraries=tuple(libraries), standard=tlc.module_text, last_resort=community)
