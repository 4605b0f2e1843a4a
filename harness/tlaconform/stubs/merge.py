"""Bringing the definitions of one block up to date. What the user wrote is never replaced."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import libcst as cst

from tlaconform.drivers.members import ALWAYS, assigned_values
from tlaconform.drivers.naming import method_names
from tlaconform.statespace.declarations import CONDITIONAL, RETURNS
from tlaconform.stubs import docstrings, marks
from tlaconform.stubs.entries import FileEntry, Statement, code_of, entries_of
from tlaconform.stubs.imports import bound_names
from tlaconform.stubs.stub import Stub


class StubEdit(NamedTuple):
    verb: str
    """`added`, `updated`, `refreshed` (only the docstring) or `marked`."""
    stub: str
    kind: str


class StubMerger:
    """Merges stubs into a file. If TLC failed, types stay as they are, as do `unsure` names.

    The `held` classes and constants also stay as they are, so that the file still imports.
    """

    def __init__(
        self, module: cst.Module, unsure: Collection[str] | None, held: Collection[str] = ()
    ) -> None:
        self.unchecked: list[str] = []
        """The constants whose values TLC did not give this time."""
        self.changes: list[StubEdit] = []
        self.notes: list[str] = []
        """What is marked for the user to settle, now or earlier."""
        self._module, self._unsure, self._held = module, unsure, held

    def merge(
        self,
        entries: list[FileEntry],
        stubs: Sequence[Stub],
        bound: set[str],
        depth: int = 0,
        spared: Collection[str] = (),
    ) -> list[FileEntry]:
        """The entries of a block with the stubs merged in. `bound` has all the block's names."""
        entries = list(entries)
        position = next(
            (n for n, other in enumerate(entries) if not other.is_preamble), len(entries)
        )
        matched: list[FileEntry] = []
        for stub in stubs:
            at = position_of(entries, stub, stubs)
            is_held = not depth and (stub.name if at is None else entries[at].name) in self._held
            if at is not None:
                old = entries[at]
                entries[at] = (
                    self._held_back(old, stub) if is_held else self._updated(old, stub, depth)
                )
                matched.append(entries[at])
                position = at + 1
            elif is_held:
                self.notes.append(f"{stub.name}: it is added once the marked classes are settled")
            elif not stub.is_needless(bound):
                if not matched and stub.kind in ("function", "driver"):
                    position = len(entries)
                entries.insert(position, self._new(stub, depth))
                matched.append(entries[position])
                self.changes.append(StubEdit("added", stub.name, stub.kind))
                position += 1
        ours = set(map(id, matched))
        kept = {name for stub in stubs for branch in stub.inner for name in branch}.union(spared)
        return [e if id(e) in ours or e.name in kept else self._left_over(e) for e in entries]

    def _new(self, stub: Stub, depth: int) -> FileEntry:
        entry = self._documented(self._parsed(stub), stub.docstring, depth)
        if entry.block and stub.methods:
            methods = [
                node for method in stub.methods for node in self._new_methods(method, depth + 1)
            ]
            advice = [cst.Comment(f"# {line}".rstrip()) for line in stub.advice.splitlines()]
            blank_line = cst.EmptyLine(indent=False)
            lines = [blank_line, *(cst.EmptyLine(comment=line) for line in advice), blank_line]
            methods[0] = methods[0].with_changes(leading_lines=lines)
            attributes = [
                cst.parse_statement(code).with_changes(leading_lines=[blank_line])
                for code in stub.attributes
            ]
            entry = entry.with_block([*entry.block.body, *attributes, *methods])
        blank = [cst.EmptyLine(indent=False)] * (1 if depth else 2)
        return replace(entry, node=entry.node.with_changes(leading_lines=blank))

    def _new_methods(self, stub: Stub, depth: int) -> Iterator[Statement]:
        """A method and its helpers. These get no stamp, so that later runs leave them alone."""
        yield self._new(stub, depth).node
        for helper in stub.helpers:
            node = self._documented(self._parsed(helper), helper.text, depth).node
            yield node.with_changes(leading_lines=[cst.EmptyLine(indent=False)])

    def _updated(self, entry: FileEntry, stub: Stub, depth: int) -> FileEntry:
        before, old, stamp = entry, entry.stamp, stub.stamp
        is_function = isinstance(entry.node, cst.FunctionDef)
        is_guess = self._unsure is not None and stub.kind != "constant"
        if old and is_guess and entry.is_constant:
            self.unchecked.append(entry.name)
        if entry.mark == marks.REMOVED:
            entry = entry.with_mark("")
        if stub.kind == "driver":
            entry = self._with_methods(entry, stub, depth)
        elif is_function != (stub.kind == "function"):
            entry = _marked_as_other_kind(entry, stub)
            stamp = (old or stamp)._replace(text=stamp.text)
        elif old and is_guess and old.params == stamp.params:
            stamp = old._replace(text=stamp.text)
        elif old or is_function:
            entry = self._reconciled(entry, stub)
        if old and (old != stamp or entry.docstring != before.docstring):
            text = docstrings.refreshed(before.docstring, stub.text, stamp)
            entry = self._documented(entry, text, depth)
        elif is_function and entry.block and not entry.docstring and stub.kind != "type":
            entry = self._documented(entry, stub.docstring, depth)
        self._report(before, entry, stub.kind)
        return entry

    def _held_back(self, entry: FileEntry, stub: Stub) -> FileEntry:
        """Its stamp stays too, so the change is still there to be made at the next run."""
        mark = marks.STILL_BUILT if stub.kind == "type" else marks.NEEDS_CLASS
        marked = entry.with_mark(mark, _excerpt(stub))
        self._report(entry, marked, stub.kind)
        return marked

    def _reconciled(self, entry: FileEntry, stub: Stub) -> FileEntry:
        """Apply a change of the spec if that loses nothing of the user's, or else mark it."""
        old, new, own = entry.stamp, stub.stamp, entry.stamp_now
        is_function = isinstance(entry.node, cst.FunctionDef)
        if own.code == new.code:
            return entry.with_mark("")
        if entry.is_untouched and (entry.is_unimplemented or not is_function):
            return entry.with_code_of(self._parsed(stub)).with_mark("")
        is_changed = old is not None and old.code != new.code
        if not is_function:
            return entry.with_mark(marks.VALUE, _excerpt(stub)) if is_changed else entry
        is_marked = is_changed and entry.mark == marks.PARAMETERS
        is_renamed = is_marked or (old is not None and old.params != new.params)
        if own.params != new.params and (is_renamed or not _can_be_called(entry, stub)):
            return entry.with_mark(marks.PARAMETERS, stub.head)
        if is_changed and (entry.is_untouched or entry.mark == marks.TYPES):
            return entry.with_mark(marks.TYPES, stub.head)
        is_settled = own.params == new.params and entry.mark == marks.PARAMETERS
        return entry.with_mark("") if is_settled else entry

    def _with_methods(self, entry: FileEntry, stub: Stub, depth: int) -> FileEntry:
        if entry.block is None or not isinstance(entry.node, cst.ClassDef):
            return entry
        # A stub would hide a method that the class inherits.
        members = [*class_members(self._module, entry.node)]
        bound = bound_names(members) | _declared_needless(members) | stub.spared
        entries = entries_of(entry.block.body)
        methods = self.merge(entries, stub.methods, bound, depth + 1, stub.spared)
        return entry.with_block([line for method in methods for line in method.statements])

    def _left_over(self, entry: FileEntry) -> FileEntry:
        """Mark a definition that the spec has lost. A type stays, as the user may need it."""
        is_code = isinstance(entry.node, cst.FunctionDef) or entry.is_constant
        if not (is_code and entry.stamp) or entry.name in (self._unsure or ()):
            return entry
        marked = entry.with_mark(marks.REMOVED)
        self._report(entry, marked, "function")
        return marked

    def _report(self, before: FileEntry, after: FileEntry, kind: str) -> None:
        if after.mark:
            self.notes.append(f"{after.name}: {after.mark.partition(';')[0]}")
        equal = map(cst.CSTNode.deep_equals, before.statements, after.statements)
        if kind == "driver" or all(equal):
            return
        if after.mark and before.comments_above != after.comments_above:
            self.changes.append(StubEdit("marked", after.name, kind))
        else:
            is_same = before.stamp_now.code == after.stamp_now.code
            self.changes.append(StubEdit("refreshed" if is_same else "updated", after.name, kind))

    def _documented(self, entry: FileEntry, docstring: str, depth: int) -> FileEntry:
        indent = self._module.default_indent * (depth + bool(entry.block))
        source = docstrings.literal(docstring, indent)
        return entry.with_docstring(source.replace("\n", self._module.default_newline))

    def _parsed(self, stub: Stub) -> FileEntry:
        return entries_of(cst.parse_module(stub.source).body)[0]


def class_members(
    module: cst.Module, node: cst.ClassDef, seen: tuple[cst.ClassDef, ...] = ()
) -> Iterator[ast.stmt]:
    """The statements in a class, and in those of its bases that this file defines."""
    tree = ast.parse(code_of(node)).body[0]
    yield from tree.body if isinstance(tree, ast.ClassDef) else []
    bases = {code_of(base.value) for base in node.bases}
    for statement in module.body:
        if (
            isinstance(statement, cst.ClassDef)
            and statement.name.value in bases
            and statement not in seen
        ):
            yield from class_members(module, statement, (*seen, statement))


def _declared_needless(members: list[ast.stmt]) -> set[str]:
    """The methods that a driver can do without, given its `returns`, `internal` and `never`."""
    needless = {"state"} if any(assigned_values(members, RETURNS)) else set()
    for value in (value for name in CONDITIONAL for value in assigned_values(members, name)):
        with suppress(ValueError, TypeError):  # it is no literal
            declared = ast.literal_eval(value)
            names = [declared] if isinstance(declared, str) else declared
            conditions = declared if isinstance(declared, dict) else {}
            always = (name for name in names if conditions.get(name) in ALWAYS)
            needless.update(method for name in always for method in method_names(name))
    return needless


def _marked_as_other_kind(entry: FileEntry, stub: Stub) -> FileEntry:
    """Mark where a constant has become a function, or the reverse, and no longer fits."""
    if isinstance(entry.node, cst.FunctionDef):
        fits = stub.kind == "type" or _can_be_called(entry, stub)
        return entry.with_mark("" if fits else marks.PARAMETERS, f"def {entry.name}():")
    is_changed = entry.stamp is not None and entry.stamp.text != stub.stamp.text
    return entry.with_mark(marks.NO_VALUE, stub.head) if is_changed else entry


def position_of(entries: list[FileEntry], stub: Stub, stubs: Sequence[Stub]) -> int | None:
    """The position of the stub's definition. Of several with one name, the last counts."""
    places = {entry.name: at for at, entry in enumerate(entries) if entry.name}
    others = set(stub.other_names) - {other.name for other in stubs}
    for name in (stub.name, *sorted(others)):
        if name in places:
            return places[name]
    return _find_driver(entries, stub) if stub.kind == "driver" else None


def _find_driver(entries: list[FileEntry], stub: Stub) -> int | None:
    """The position of a driver that the user renamed, or wrote without us."""
    actions = {name for method in stub.methods for name in method.other_names} - {
        "__init__",
        "state",
    }
    likely = []
    for at, entry in enumerate(entries):
        body = entry.block.body if entry.block and isinstance(entry.node, cst.ClassDef) else ()
        methods = {entry.name: entry for entry in entries_of(body)}
        shows = methods.get("state") or methods.get(RETURNS)
        if shows and (shows.stamp or "Driver" in entry.name):
            return at
        if shows and not actions.isdisjoint(methods):
            likely.append(at)
    return likely[0] if len(likely) == 1 else None


def _can_be_called(entry: FileEntry, stub: Stub) -> bool:
    """Whether the function takes the spec's arguments. A method may leave some to the code."""
    own, new = (ast.parse(code).body[0] for code in (code_of(entry.node), stub.source))
    if stub.name == "__init__" or not isinstance(own, ast.FunctionDef | ast.AsyncFunctionDef):
        return True
    wanted = ast.arguments([], [], None, [], [], None, [])
    if isinstance(new, ast.FunctionDef):
        wanted = new.args
    choices = {arg.arg for arg in wanted.kwonlyargs}
    choices |= stub.guard_choices - {arg.arg for arg in wanted.args}
    most = sum(arg.arg not in choices for arg in (*own.args.posonlyargs, *own.args.args))
    least = most - len(own.args.defaults)
    is_method = any(arg.arg == "self" for arg in wanted.args[:1])
    takes_all = len(wanted.args) <= most or own.args.vararg is not None
    return least <= len(wanted.args) and (takes_all or is_method)


def _excerpt(stub: Stub) -> str:
    return "\n".join([stub.head, *(f"    {line}" for line in stub.block)])
