"""Bringing the definitions of one block up to date. What the user wrote is never replaced."""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import libcst as cst

from tlaconform.stubs import docstrings
from tlaconform.stubs.entries import Entry, code_of, entries_of
from tlaconform.stubs.imports import bound_names
from tlaconform.stubs.pieces import Piece

_REMOVED = "removed from the spec"
_PARAMETERS = "the parameters changed in the spec; the signature is now"
_TYPES = "the types changed in the spec; the signature is now"
_VALUE = "you edited this, and it changed in the spec; it is now"
_NO_VALUE = "TLC no longer gives one value for this; as a function it is"
_NOTED_LINES = 40


class Change(NamedTuple):
    verb: str
    """`added`, `updated`, `refreshed` (only the docstring) or `marked`."""
    piece: str
    kind: str


class Merger:
    def __init__(self, module: cst.Module, unsure: Collection[str] | None) -> None:
        """If TLC failed, types are left as they are, and so is all that is in `unsure`."""
        self.unchecked: list[str] = []
        """The constants whose values TLC did not give this time."""
        self.changes: list[Change] = []
        self.notes: list[str] = []
        """What is marked for the user to settle, now or earlier."""
        self._module, self._unsure = module, unsure

    def merge(
        self, entries: list[Entry], pieces: Sequence[Piece], bound: Collection[str], depth: int = 0
    ) -> list[Entry]:
        """`bound` has all the names that the block defines, in whatever way."""
        entries = list(entries)
        position = next((n for n, each in enumerate(entries) if not each.is_preamble), len(entries))
        matched: list[Entry] = []
        for piece in pieces:
            at = _find(entries, piece, pieces)
            if at is not None:
                entries[at] = self._updated(entries[at], piece, depth)
                matched.append(entries[at])
                position = at + 1
            elif not piece.is_needless(bound):
                if not matched and piece.kind in ("function", "driver"):
                    position = len(entries)
                entries.insert(position, self._new(piece, depth))
                matched.append(entries[position])
                self.changes.append(Change("added", piece.name, piece.kind))
                position += 1
        ours = set(map(id, matched))
        inner = {name for piece in pieces for branch in piece.inner for name in branch}
        return [e if id(e) in ours or e.name in inner else self._left_over(e) for e in entries]

    def _new(self, piece: Piece, depth: int) -> Entry:
        entry = self._parsed(piece)
        entry = self._documented(entry, piece.docstring, depth)
        if entry.block and piece.methods:
            methods = [self._new(each, depth + 1).node for each in piece.methods]
            entry = entry.with_block([*entry.block.body, *methods])
        blank = [cst.EmptyLine(indent=False)] * (1 if depth else 2)
        return replace(entry, node=entry.node.with_changes(leading_lines=blank))

    def _updated(self, entry: Entry, piece: Piece, depth: int) -> Entry:
        before, old, stamp = entry, entry.stamp, piece.stamp
        is_function = isinstance(entry.node, cst.FunctionDef)
        is_guess = self._unsure is not None and piece.kind != "constant"
        if old and is_guess and entry.is_constant:
            self.unchecked.append(entry.name)
        if entry.note.startswith(_REMOVED):
            entry = entry.with_note("")
        if piece.kind == "driver":
            entry = self._with_methods(entry, piece, depth)
        elif is_function != (piece.kind == "function"):
            entry = _noted_as_other_kind(entry, piece)
            stamp = (old or stamp)._replace(text=stamp.text)
        elif old and is_guess and old.params == stamp.params:
            stamp = old._replace(text=stamp.text)
        elif old or is_function:
            entry = self._reconciled(entry, piece)
        if old and (old != stamp or entry.docstring != before.docstring):
            text = docstrings.refreshed(before.docstring, piece.text, stamp)
            entry = self._documented(entry, text, depth)
        elif is_function and entry.block and not entry.docstring and piece.kind != "type":
            entry = self._documented(entry, piece.docstring, depth)
        self._report(before, entry, piece.kind)
        return entry

    def _reconciled(self, entry: Entry, piece: Piece) -> Entry:
        """Take a change of the spec over where that loses nothing, and else note it."""
        old, new, own = entry.stamp, piece.stamp, entry.stamp_now
        is_function = isinstance(entry.node, cst.FunctionDef)
        if own.code == new.code:
            return entry.with_note("")
        if entry.is_untouched and (entry.is_unimplemented or not is_function):
            return entry.with_code_of(self._parsed(piece)).with_note("")
        is_changed = old is not None and old.code != new.code
        if not is_function:
            return entry.with_note(f"{_VALUE}\n{_excerpt(piece)}") if is_changed else entry
        is_renamed = (old is not None and old.params != new.params) or (
            is_changed and entry.note == _PARAMETERS
        )
        if own.params != new.params and (is_renamed or not _can_be_called(entry, piece)):
            return entry.with_note(f"{_PARAMETERS}\n{piece.head}")
        if is_changed and (entry.is_untouched or entry.note == _TYPES):
            return entry.with_note(f"{_TYPES}\n{piece.head}")
        is_settled = own.params == new.params and entry.note == _PARAMETERS
        return entry.with_note("") if is_settled else entry

    def _with_methods(self, entry: Entry, piece: Piece, depth: int) -> Entry:
        if entry.block is None or not isinstance(entry.node, cst.ClassDef):
            return entry
        # A stub would hide a method that the class inherits.
        bound = self._inherited(entry.node)
        methods = self.merge(entries_of(entry.block.body), piece.methods, bound, depth + 1)
        return entry.with_block([line for each in methods for line in each.statements])

    def _inherited(self, node: cst.ClassDef, seen: tuple[cst.ClassDef, ...] = ()) -> set[str]:
        """The names in a class, and in those of its bases that this file defines."""
        tree = ast.parse(code_of(node)).body[0]
        names = bound_names(tree.body if isinstance(tree, ast.ClassDef) else [])
        bases = {code_of(each.value) for each in node.bases}
        for each in self._module.body:
            if isinstance(each, cst.ClassDef) and each.name.value in bases and each not in seen:
                names |= self._inherited(each, (*seen, each))
        return names

    def _left_over(self, entry: Entry) -> Entry:
        """A type may have its use in the user's code, so only the rest is marked."""
        is_code = isinstance(entry.node, cst.FunctionDef) or entry.is_constant
        if not (is_code and entry.stamp) or entry.name in (self._unsure or ()):
            return entry
        marked = entry.with_note(f"{_REMOVED}; delete it, or its docstring's last line to keep it")
        self._report(entry, marked, "function")
        return marked

    def _report(self, before: Entry, after: Entry, kind: str) -> None:
        if after.note:
            self.notes.append(f"{after.name}: {after.note.partition(';')[0]}")
        if kind == "driver" or all(
            map(cst.CSTNode.deep_equals, before.statements, after.statements)
        ):
            return
        if after.note and before.comments_above != after.comments_above:
            self.changes.append(Change("marked", after.name, kind))
        else:
            is_same = before.stamp_now.code == after.stamp_now.code
            self.changes.append(Change("refreshed" if is_same else "updated", after.name, kind))

    def _documented(self, entry: Entry, docstring: str, depth: int) -> Entry:
        indent = self._module.default_indent * (depth + bool(entry.block))
        source = docstrings.literal(docstring, indent)
        return entry.with_docstring(source.replace("\n", self._module.default_newline))

    def _parsed(self, piece: Piece) -> Entry:
        return entries_of(cst.parse_module(piece.source).body)[0]


def _noted_as_other_kind(entry: Entry, piece: Piece) -> Entry:
    """A function does for a constant, and a constant for a function, while the spec allows it."""
    if isinstance(entry.node, cst.FunctionDef):
        fits = piece.kind == "type" or _can_be_called(entry, piece)
        return entry.with_note("" if fits else f"{_PARAMETERS}\ndef {entry.name}():")
    is_changed = entry.stamp is not None and entry.stamp.text != piece.stamp.text
    return entry.with_note(f"{_NO_VALUE}\n{piece.head}") if is_changed else entry


def _find(entries: list[Entry], piece: Piece, pieces: Sequence[Piece]) -> int | None:
    """The last definition of a name is the one that counts."""
    places = {each.name: at for at, each in enumerate(entries) if each.name}
    others = set(piece.other_names) - {each.name for each in pieces}
    for name in (piece.name, *sorted(others)):
        if name in places:
            return places[name]
    drivers = (at for at, each in enumerate(entries) if piece.kind == "driver" and _is_driver(each))
    return next(drivers, None)


def _is_driver(entry: Entry) -> bool:
    """Whether it is a driver that the user renamed, or wrote without us."""
    methods = entries_of(entry.block.body) if entry.block else []
    return isinstance(entry.node, cst.ClassDef) and any(
        each.name == "state" and (each.stamp or "Driver" in entry.name) for each in methods
    )


def _can_be_called(entry: Entry, piece: Piece) -> bool:
    """Whether the function takes as many arguments by position as the spec gives."""
    own, new = (ast.parse(code).body[0] for code in (code_of(entry.node), piece.source))
    if piece.name == "__init__" or not isinstance(own, ast.FunctionDef | ast.AsyncFunctionDef):
        return True
    wanted = (
        new.args
        if isinstance(new, ast.FunctionDef)
        else ast.arguments([], [], None, [], [], None, [])
    )
    choices = {each.arg for each in wanted.kwonlyargs}
    most = sum(each.arg not in choices for each in (*own.args.posonlyargs, *own.args.args))
    least = most - len(own.args.defaults)
    return least <= len(wanted.args) and (len(wanted.args) <= most or own.args.vararg is not None)


def _excerpt(piece: Piece) -> str:
    lines = [*piece.head.split("\n"), *(f"    {line}" for line in piece.block)]
    return "\n".join(lines[:_NOTED_LINES] + ["..."] * (len(lines) > _NOTED_LINES))
