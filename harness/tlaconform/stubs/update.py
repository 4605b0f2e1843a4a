"""From a plan and the file as it is to the file as it should be."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import libcst as cst

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_bytes
from tlaconform.inference.usage import Layout
from tlaconform.stubs.constructions import misfits
from tlaconform.stubs.entries import FileEntry, code_of, entries_of
from tlaconform.stubs.imports import bound_names, used_names, with_imports
from tlaconform.stubs.marks import mark_in
from tlaconform.stubs.merge import StubEdit, StubMerger
from tlaconform.stubs.plan import StubPlan
from tlaconform.stubs.stub import render
from tlaconform.values.names import python_name


@dataclass(frozen=True)
class FileUpdate:
    """The new content of a file of stubs, and what has changed in it."""

    content: bytes
    is_needed: bool
    changes: list[StubEdit]
    notes: list[str]
    """What is marked in the file for the user to settle."""
    unchecked: list[str]
    """The constants whose values TLC did not give this time."""


def read_python(path: Path) -> cst.Module | None:
    """The parsed file; None if there is nothing in it yet."""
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
    return _with_first_mark_in_place(module)


def updated(existing: cst.Module | None, plan: StubPlan) -> FileUpdate:
    with warnings.catch_warnings(action="ignore"):  # about the user's code, at each parse
        module = existing or cst.parse_module(render("header.py", module=plan.module))
        before = ast.parse(module.code)
        merger, entries = _merged(module, before, plan)
        # A type of ours stays while anything uses it, or the spec has it and the file had it too.
        wanted = {stub.name for stub in plan.stubs} & bound_names(before.body)
        entries = _without_unused_types(entries, wanted)
        result = _with_entries(module, entries)
        if result.code != module.code:
            result = _with_entries(module, _spaced(entries)).with_changes(has_trailing_newline=True)
            result = with_imports(result, before)
    kept = {entry.name for entry in entries}
    return FileUpdate(
        result.code.encode(result.encoding, errors="backslashreplace"),
        existing is None or result.code != module.code,
        [change for change in merger.changes if change.kind != "type" or change.stub in kept],
        merger.notes,
        merger.unchecked,
    )


def suite_driver(module: cst.Module | None, names: Iterable[str]) -> str | None:
    """The first of these names under which the driver's methods can go into the file.

    That rules out a function that makes the driver, and a subclass of a class in the file.
    """
    body = ast.parse(module.code).body if module else []
    classes = {
        statement.name: statement for statement in body if isinstance(statement, ast.ClassDef)
    }
    for name in names:
        if name in classes and classes.keys().isdisjoint(map(ast.unparse, classes[name].bases)):
            return name
        if name.isidentifier() and name not in bound_names(body) and name[0].isupper():
            return name
    return None


def record_classes(module: cst.Module | None) -> dict[Layout, str]:
    """The classes that we wrote for records, by their attributes in snake_case."""
    classes = {}
    for entry in entries_of(module.body if module else ()):
        if entry.block and entry.stamp and isinstance(entry.node, cst.ClassDef):
            fields = (
                member.name for member in entries_of(entry.block.body) if member.is_assignment
            )
            classes[tuple(sorted(map(python_name, fields)))] = entry.name
    return classes


def _merged(
    module: cst.Module, before: ast.Module, plan: StubPlan
) -> tuple[StubMerger, list[FileEntry]]:
    """Make every change that leaves the dataclasses and the code that builds them in step."""
    held: set[str] = set()
    while True:
        merger = StubMerger(module, plan.unsure, held)
        entries = merger.merge(entries_of(module.body), plan.stubs, bound_names(before.body))
        changed = {change.stub for change in merger.changes if change.verb in ("added", "updated")}
        broken = misfits(ast.parse(_with_entries(module, entries).code)) if changed else set()
        culprits = {user if user in changed else record for user, record in broken} & changed
        if culprits <= held:
            return merger, entries
        held |= culprits


def _with_first_mark_in_place(module: cst.Module) -> cst.Module:
    """The comments above the first definition are read as the file's, even a mark of ours."""
    for at, line in enumerate(module.header if module.body else ()):
        if line.comment and mark_in(line.comment.value):
            first = module.body[0].with_changes(leading_lines=module.header[at:])
            return module.with_changes(header=module.header[:at], body=[first, *module.body[1:]])
    return module


def _with_entries(module: cst.Module, entries: list[FileEntry]) -> cst.Module:
    return module.with_changes(body=[line for entry in entries for line in entry.statements])


def _spaced(entries: list[FileEntry]) -> list[FileEntry]:
    """Linters want one blank line between the imports and an assignment."""
    first = next((entry for entry in entries if not entry.is_preamble), None)
    if first is None or not first.stamp or first.comments_above:
        return entries
    blank = [cst.EmptyLine()] * (1 if first.is_assignment else 2)
    spaced = replace(first, node=first.node.with_changes(leading_lines=blank))
    return [spaced if entry is first else entry for entry in entries]


def _without_unused_types(entries: list[FileEntry], wanted: set[str]) -> list[FileEntry]:
    spare = {e.name: e for e in entries if e.name not in wanted and e.is_bare_type}
    needed = [entry for entry in entries if spare.get(entry.name) is not entry]
    for entry in needed if spare else ():
        names = used_names(ast.parse(code_of(entry.node)))
        needed += [spare.pop(name) for name in names if name in spare]
    return [entry for entry in entries if spare.get(entry.name) is not entry]


def _unusable(message: str, where: Location) -> TlaconformError:
    return TlaconformError(message, location=where, fix="correct it; the file was left as it is")
