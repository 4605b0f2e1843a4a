"""`tlaconform parse`: check the syntax of modules and configs, and list what they define."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

import click

from tlaconform.errors import Location, ParseError, TlaconformError
from tlaconform.files import write_atomically
from tlaconform.report.text import counted, printable
from tlaconform.syntax.config import Config, parse_config
from tlaconform.syntax.modules import Search, imports, load_spec
from tlaconform.syntax.outline import Outline, outline, unknown_names
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.parser import parse_modules
from tlaconform.syntax.source import Source
from tlaconform.tlc.locate import find_tlc

JSON_FORMAT = 1
_MAX_UNKNOWN_NAMES = 20

_PATH = click.Path(path_type=Path, readable=False)


@dataclass
class _Parsed:
    path: Path
    modules: list[Outline] = field(default_factory=list)
    config: Config | None = None
    warnings: list[TlaconformError] = field(default_factory=list)
    error: TlaconformError | None = None


@click.command("parse")
@click.argument("files", nargs=-1, required=True, type=_PATH)
@click.option("--json", "json_file", type=_PATH, metavar="FILE", help="Write the result as JSON.")
@click.option(
    "--library",
    "libraries",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR_OR_JAR",
    help="Also look for imported modules here.",
)
@click.option("--jar", type=_PATH, metavar="FILE", help="Take the standard modules of this TLC.")
def command(
    files: tuple[Path, ...], json_file: Path | None, libraries: tuple[Path, ...], jar: Path | None
) -> int:
    """Check the syntax of modules, configs or definition pages, and list the definitions.

    Exits with 1 on a syntax error. A missing import, an unknown name or a file that is not named
    after its module is a warning. Java is not needed.
    """
    if json_file and json_file.is_file():
        _refuse_to_replace(json_file, files)
    search = Search(libraries=libraries, standard=find_tlc(jar).module_text)
    results = []
    for path in files:
        results.append(result := _parse(path, search))
        if result.error:
            click.echo(printable(f"error: {result.error}"), err=True)
        else:
            click.echo(printable("\n".join(_listing(result))))
        for warning in result.warnings:
            click.echo(printable(f"warning: {warning}"), err=True)
    if json_file:
        document = {"format": JSON_FORMAT, "files": [_as_json(result) for result in results]}
        write_atomically(json_file, json.dumps(document, indent=2) + "\n")
    errors = [result.error for result in results if result.error]
    if len(files) > 1:
        click.echo(f"{len(files) - len(errors)} of {len(files)} files are valid")
    return 1 if any(isinstance(error, ParseError) for error in errors) else 2 if errors else 0


def _refuse_to_replace(json_file: Path, files: tuple[Path, ...]) -> None:
    """In `parse --json *.tla`, the first module would be taken for the output."""
    is_input = any(path.exists() and path.samefile(json_file) for path in files)
    if is_input or json_file.suffix.lower() in (".tla", ".cfg"):
        raise TlaconformError(
            "the JSON would replace a module, a config or a page",
            location=Location(str(json_file)),
            fix="give --json another file",
        )


def _parse(path: Path, search: Search) -> _Parsed:
    try:
        source = Source.read(path)
        if path.suffix.lower() == ".cfg":
            return _Parsed(path, config=parse_config(source))
        if page := is_page(source):
            source = module_from_page(source)
        modules = [outline(module, source) for module in parse_modules(source)]
    except TlaconformError as error:
        return _Parsed(path, error=error)
    has_neighbours = path.is_file() and not page
    return _Parsed(path, modules, warnings=_warnings(path, search) if has_neighbours else [])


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


def _listing(result: _Parsed) -> Iterator[str]:
    if config := result.config:
        is_empty = not (config.constants or config.sections)
        yield f"{result.path}: {'an empty' if is_empty else 'a valid'} config"
        yield from (f"  CONSTANT {constant.text}" for constant in config.constants)
        yield from (f"  {' '.join((key, *config.names(key)))}" for key in config.sections)
    for module in result.modules:
        count = counted(len(module.definitions), "definition")
        yield f"{result.path}: module {module.name}, {count}"
        for keyword, names in (
            ("EXTENDS", module.extends),
            ("CONSTANTS", module.constants),
            ("VARIABLES", module.variables),
        ):
            if names:
                yield f"  {keyword} {', '.join(names)}"
        for entry in module.definitions:
            yield f"  {entry.line:>5}  {'LOCAL ' * entry.local}{entry.signature}"


def _as_json(result: _Parsed) -> dict[str, object]:
    config = result.config
    return {
        "file": str(result.path),
        "valid": result.error is None,
        "modules": [asdict(module) for module in result.modules],
        "config": config
        and {
            "CONSTANT": [constant.text for constant in config.constants],
            **{keyword: config.names(keyword) for keyword in config.sections},
        },
        "error": result.error and _problem(result.error),
        "warnings": [_problem(warning) for warning in result.warnings],
    }


def _problem(problem: TlaconformError) -> dict[str, object]:
    where = problem.location or Location("")
    position = {"file": where.file, "line": where.line, "column": where.column}
    return {"message": problem.message, **position, "fix": problem.fix}
