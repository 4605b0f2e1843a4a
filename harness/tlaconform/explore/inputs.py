"""Finding and reading the files that settings name."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.settings import Settings
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source


def read_module(file: Path | Source) -> Source:
    """The text of a module, from a `.tla` file or a saved definition page."""
    source = Source.read(file) if isinstance(file, Path) else file
    return module_from_page(source) if is_page(source) else source


def by_name(files: Iterable[Path | Source]) -> dict[str, Source]:
    """Modules or definition pages, under the names of the modules."""
    return {parse_module(source).name: source for source in map(read_module, files)}


def config_file(settings: Settings) -> Path | None:
    """The one that is named, or else the one beside the cases, or beside the spec."""
    beside = (file.with_suffix(".cfg") for file in (settings.cases, settings.spec) if file)
    return settings.config or next(filter(Path.is_file, beside), None)


def require_libraries(libraries: Iterable[Path]) -> None:
    for library in libraries:
        if not library.exists():
            fix = "name a folder of .tla files, or a jar"
            where = Location(str(library))
            raise TlaconformError("this library does not exist", location=where, fix=fix)
