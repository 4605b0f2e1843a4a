"""From a plan and the file as it is to the file as it should be."""

from __future__ import annotations

import ast
import warnings
from dataclasses import dataclass
from pathlib import Path

import libcst as cst

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_bytes
from tlaconform.stubs.entries import Entry, code_of, entries_of
from tlaconform.stubs.imports import bound_names, used_names, with_imports
from tlaconform.stubs.merge import Change, Merger, is_untouched_type
from tlaconform.stubs.pieces import render
from tlaconform.stubs.plan import Plan


@dataclass(frozen=True)
class Update:
    content: bytes
    is_needed: bool
    changes: list[Change]
    notes: list[str]
    """What is marked in the file for the user to settle."""


def read_python(path: Path) -> cst.Module | None:
    """None if there is nothing in the file yet."""
    data = read_bytes(path, limit=16 * MEGABYTE) if path.is_file() or path.is_dir() else b""
    if not data.strip():
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
        module = cst.parse_module(data)
    except SyntaxError as error:
        excerpt = (error.text or "").rstrip()
        where = Location(str(path), error.lineno or 0, error.offset or 0, excerpt)
        raise _unusable(f"this is not valid Python: {error.msg}", where) from None
    except (ValueError, RecursionError, MemoryError, cst.ParserSyntaxError) as error:
        raise _unusable(f"cannot read this as Python: {error}", Location(str(path))) from None
    if module.bytes.split() != data.split():
        raise _unusable("cannot edit this file without changing its text", Location(str(path)))
    return module


def updated(existing: cst.Module | None, plan: Plan) -> Update:
    with warnings.catch_warnings(action="ignore"):  # about the user's code, at each parse
        module = existing or cst.parse_module(render("header.py", module=plan.module))
        before, merger = ast.parse(module.code), Merger(module)
        entries = merger.merge(entries_of(module.body), plan.pieces, bound_names(before.body))
        # A type of ours stays while anything uses it, or the spec has it and the file had it too.
        wanted = {each.name for each in plan.pieces} & bound_names(before.body)
        entries = _without_unused_types(entries, wanted)
        result = module.with_changes(body=[line for each in entries for line in each.statements])
        if result.code != module.code:
            result = with_imports(result.with_changes(has_trailing_newline=True), before)
    kept = {each.name for each in entries}
    return Update(
        result.code.encode(result.encoding, errors="backslashreplace"),
        existing is None or result.code != module.code,
        [each for each in merger.changes if each.kind != "type" or each.piece in kept],
        merger.notes,
    )


def _without_unused_types(entries: list[Entry], wanted: set[str]) -> list[Entry]:
    spare = {
        e.name: e for e in entries if e.name not in wanted and e.stamp and is_untouched_type(e)
    }
    needed = [each for each in entries if spare.get(each.name) is not each]
    for entry in needed if spare else ():
        names = used_names(ast.parse(code_of(entry.node)))
        needed += [spare.pop(name) for name in names if name in spare]
    return [each for each in entries if spare.get(each.name) is not each]


def _unusable(message: str, where: Location) -> TlaconformError:
    return TlaconformError(message, location=where, fix="correct it; the file was left as it is")
