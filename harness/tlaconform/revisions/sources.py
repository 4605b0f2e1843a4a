"""What a model's files say, read without TLC and without insisting that all of them are there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import Location
from tlaconform.project.inputs import by_name
from tlaconform.project.settings import Settings
from tlaconform.syntax.config import Config
from tlaconform.syntax.modules import Search, Spec, imports, load_spec
from tlaconform.syntax.source import Source


def load_modules(settings: Settings) -> Spec:
    """The modules that TLC would read. One that is missing is among the `problems`."""
    replacements = by_name(settings.modules)
    if settings.cases and settings.spec.stem not in replacements and settings.spec.is_file():
        replacements[settings.spec.stem] = Source.read(settings.spec)
    places = (*([settings.spec.parent] if settings.cases else []), *settings.libraries)
    search = Search(replacements, tuple(filter(Path.exists, places)))
    return load_spec(settings.cases or settings.spec, search, strict=False)


def missing_imports(spec: Spec) -> Iterator[tuple[str, Location]]:
    """Each module that was not found, and where it is imported."""
    for module in spec.modules.values():
        for name, node in imports(module.tree):
            if name not in spec.modules:
                yield name, module.locate(node)


def config_entries(config: Config) -> dict[str, str]:
    """What the config says of each constant and under each keyword, whatever its layout."""
    entries: dict[str, list[str]] = {}
    for constant in config.constants:
        entries.setdefault(f"CONSTANT {constant.name}", []).append(constant.text)
    entries |= {keyword: [*config.names(keyword)] for keyword in config.sections}
    return {key: ", ".join(sorted(set(texts))) for key, texts in entries.items() if texts}


def moved(
    settings: Settings, file: Callable[[Path], Path], library: Callable[[Path], Path]
) -> Settings:
    """The same settings with other paths."""
    return replace(
        settings,
        spec=file(settings.spec),
        config=settings.config and file(settings.config),
        cases=settings.cases and file(settings.cases),
        modules=tuple(file(each) if isinstance(each, Path) else each for each in settings.modules),
        libraries=tuple(map(library, settings.libraries)),
    )
