"""The user's file of mutants that are equivalent to the spec, each with its reason."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, parse_toml, read_text
from tlaconform.mutation.mutants import Target
from tlaconform.mutation.results import BadMark, Judgement, Mutant

FILE_NAME = "equivalent-mutants.toml"
FORMAT = 1
OWN_TABLE, REPLACEMENT_TABLE = "equivalent", "equivalent-in-replacement"
"""Marks for a text that `--module` brings stand apart, so that neither kind looks stale."""

_ID = re.compile(r"(\w+)\.(.+)\.[0-9a-f]{8}")
_EXAMPLE = (
    f'under [{OWN_TABLE}], write "Module.Definition.0123abcd" = "the reason", with the quotes'
)


@dataclass(frozen=True)
class Mark:
    id: str
    module: str
    definition: str
    reason: str
    in_replacement: bool
    location: Location


class Marks:
    """The marks of a file, which need not exist."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._text = read_text(file, limit=16 * MEGABYTE) if file.exists() else None
        self._marks = [] if self._text is None else [*self._read(self._text)]
        self._by_id = {mark.id: mark for mark in self._marks}

    def applied(self, mutant: Mutant, judgement: Judgement) -> Judgement:
        mark = self._by_id.get(mutant.id)
        if mark and judgement.status == "survived":
            return Judgement("equivalent", mark.reason)
        return judgement

    def bad(
        self, targets: Collection[Target], judgements: dict[Mutant, Judgement], *, all_suites: bool
    ) -> Iterator[BadMark]:
        """A mark is stale only if the text that it speaks of takes part in this run."""
        caught = {mutant.id: each for mutant, each in judgements.items() if each.status == "caught"}
        for mark in self._marks:
            if judgement := caught.get(mark.id):
                message = f"it is not equivalent, since {judgement.suite} catches it"
                yield BadMark(mark.id, mark.location, "caught", f"{message}: {judgement.reason}")
            elif why := _why_stale(mark, targets, all_suites):
                yield BadMark(mark.id, mark.location, "stale", why)

    def _read(self, text: str) -> Iterator[Mark]:
        document = parse_toml(text, self.file, _EXAMPLE)
        version = document.pop("format", None)
        if type(version) is not int or version != FORMAT:
            message = f"this file does not say that it has format {FORMAT}"
            fix = f"start it with `format = {FORMAT}`, or upgrade tlaconform if it is newer"
            raise TlaconformError(message, location=self._locate("format"), fix=fix)
        for table, entries in document.items():
            if table not in (OWN_TABLE, REPLACEMENT_TABLE) or not isinstance(entries, dict):
                message = f"{table} is not one of the tables {OWN_TABLE} and {REPLACEMENT_TABLE}"
                raise TlaconformError(message, location=self._locate(table), fix=_EXAMPLE)
            for name, reason in entries.items():
                where, parts = self._locate(name), _ID.fullmatch(name)
                if not parts:
                    message = f"{name} is not the id of a mutant"
                    raise TlaconformError(message, location=where, fix=_EXAMPLE)
                if not isinstance(reason, str) or not reason.strip():
                    fix = "say in a string why the mutant means the same as the spec"
                    raise TlaconformError(f"{name} has no reason", location=where, fix=fix)
                yield Mark(name, parts[1], parts[2], reason, table == REPLACEMENT_TABLE, where)

    def _locate(self, word: str) -> Location:
        text = self._text or ""
        offset = text.find(word)
        return Location(str(self.file), text.count("\n", 0, offset) + 1 if offset >= 0 else 0)


def _why_stale(mark: Mark, targets: Collection[Target], all_suites: bool) -> str:
    in_module = [each for each in targets if each.module.name == mark.module]
    if not in_module:
        missing = all_suites and not mark.in_replacement
        return f"no suite has a module {mark.module}" if missing else ""
    if all(each.in_replacement != mark.in_replacement for each in in_module):
        return ""
    named = [each for each in in_module if each.unit.name == mark.definition]
    if not named:
        return f"{mark.module} no longer defines {mark.definition}"
    if all(each.mutant.id != mark.id for target in named for each in target.mutations):
        return f"{mark.definition} has changed, and has no such mutant"
    return ""
