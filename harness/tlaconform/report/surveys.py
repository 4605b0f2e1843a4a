"""What `parse` found, as text and as JSON data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from tlaconform.errors import Location, TlaconformError
from tlaconform.report.text import counted
from tlaconform.syntax.survey import Survey

FORMAT = 1


def surveys_data(results: Sequence[Survey]) -> dict[str, Any]:
    return {"format": FORMAT, "files": [*map(_as_json, results)]}


def listing(result: Survey) -> Iterator[str]:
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
            yield f"  {entry.line:>5}  {'LOCAL ' if entry.local else ''}{entry.signature}"


def _as_json(result: Survey) -> dict[str, object]:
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
