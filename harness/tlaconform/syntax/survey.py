"""What one file holds, and what is wrong with it. No problem stops the other files."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.syntax.config import Config, parse_config
from tlaconform.syntax.modules import Search, imports, load_spec
from tlaconform.syntax.outline import Outline, outline, unknown_names
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.parser import parse_modules
from tlaconform.syntax.source import Source

_MAX_UNKNOWN_NAMES = 20


@dataclass
class Survey:
    """What `parse` found in one file: its modules or its config, and its problems."""

    path: Path
    modules: list[Outline] = field(default_factory=list)
    config: Config | None = None
    warnings: list[TlaconformError] = field(default_factory=list)
    error: TlaconformError | None = None


def survey(path: Path, search: Search) -> Survey:
    try:
        source = Source.read(path)
        if path.suffix.lower() == ".cfg":
            return Survey(path, config=parse_config(source))
        if page := is_page(source):
            source = module_from_page(source)
        modules = [outline(module, source) for module in parse_modules(source)]
    except TlaconformError as error:
        return Survey(path, error=error)
    has_neighbours = path.is_file() and not page
    return Survey(path, modules, warnings=_warnings(path, search) if has_neighbours else [])


def _warnings(path: Path, search: Search) -> list[TlaconformError]:
    try:
        spec = load_spec(path, search, strict=False)
    except TlaconformError as error:  # in an imported module, which is not the one being judged
        return [error]
    # Where an import is missing, any name could be one of its.
    wanted = {name for module in spec.modules.values() for name, _ in imports(module.tree)}
    unknown = unknown_names(spec) if wanted <= spec.modules.keys() else iter(())
    warnings = [*spec.problems, *islice(unknown, _MAX_UNKNOWN_NAMES)]
    if next(unknown, None):
        message = f"only the first {_MAX_UNKNOWN_NAMES} unknown names are listed"
        warnings.append(TlaconformError(message, location=Location(str(path))))
    return warnings
