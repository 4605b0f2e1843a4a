"""Files as they were at a git revision, copied to a private folder. The repository is only read."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.files import short_name, temporary_folder, write_atomically, writing
from tlaconform.project.settings import Settings
from tlaconform.revisions.results import Diff, OtherWitness
from tlaconform.revisions.sources import missing_imports, moved
from tlaconform.revisions.trees import Entry, NotInGit, Revision
from tlaconform.syntax.modules import Spec

_READ_BY_TLC = (".tla", ".cfg", ".class")
_PACKAGES = ("tlc2/module", "tlc2/overrides")
"""Where TLC looks for Java classes, apart from the folder itself."""


class Checkout:
    """A copy of files at one revision. Methods map a path of the working tree to its copy."""

    def __init__(self, git: Revision, folder: Path) -> None:
        self._git, self._folder = git, folder
        self.revision, self.top = git.name, git.top
        self._filled: set[Path] = set()
        self._as_now: set[Path] = set()
        """The libraries that git does not hold."""

    def file(self, path: Path) -> Path | None:
        """The copy of a file, with the modules and configs beside it; None if there was none."""
        folder, entry = self._git.find(path.parent), self._git.find(path)
        if not (folder and entry and entry.is_file):
            return None
        copy = self._filled_copy(folder) / path.name
        if not copy.exists():
            write_atomically(copy, self._git.content(entry))
        return copy

    def required_file(self, path: Path) -> Path:
        """To take a file as it is now would hide each change to it."""
        if copy := self.file(path):
            return copy
        raise self._git.lacks(path)

    def library(self, path: Path) -> Path:
        """The copy of a folder or a jar. One that git does not hold is taken as it is, like TLC."""
        entry = self._git.find(path)
        if entry is None:
            self._as_now.add(path)
            return path
        return self.required_file(path) if entry.is_file else self._filled_copy(entry)

    def settings(self, settings: Settings) -> Settings:
        """The same model as it was then."""
        return moved(settings, self.required_file, self.library)

    def require_imports(self, then: Spec, now: Spec) -> None:
        """Say why the revision lacks a module that it imports, if today's spec has its file."""
        for name, _ in missing_imports(then):
            if name in now.modules and (file := Path(now.modules[name].source.name)).is_file():
                self.required_file(file)

    def rename_in(self, diff: Diff) -> None:
        """Have the findings name a copy as git does, `REV:PATH`, and say what has no copy."""
        diff.notices += (
            f"git does not hold {short_name(str(library))} at {self.revision},"
            " so that library is taken as it is now"
            for library in sorted(filter(Path.exists, self._as_now))
        )
        diff.notices = [*map(self._named, diff.notices)]
        diff.changes = [
            replace(each, location=replace(each.location, file=self._named(each.location.file)))
            for each in diff.changes
        ]
        for comparison in diff.comparisons:
            for error in comparison.errors:
                self.rename_in_error(error)
            comparison.witnesses = [
                replace(each, detail=self._named(each.detail))
                if isinstance(each, OtherWitness)
                else each
                for each in comparison.witnesses
            ]

    def rename_in_error(self, error: TlaconformError) -> None:
        error.message, error.detail = self._named(error.message), self._named(error.detail)
        if error.location:
            error.location = replace(error.location, file=self._named(error.location.file))

    def _named(self, text: str) -> str:
        return text.replace(f"{self._folder}{os.sep}", f"{self.revision}:")

    def _filled_copy(self, folder: Entry) -> Path:
        copy = self._folder / folder.path.relative_to(self.top)
        if copy not in self._filled:
            self._filled.add(copy)
            with writing(copy, "folder"):
                copy.mkdir(parents=True, exist_ok=True)
            for place in Path(), *map(Path, _PACKAGES):
                self._copy_files(folder.path / place, copy / place)
        return copy

    def _copy_files(self, folder: Path, copy: Path) -> None:
        """One that git cannot give is an error only if it turns out to be needed."""
        for name in self._git.names_in(folder):
            with suppress(NotInGit):
                entry = self._git.find(folder / name) if name.endswith(_READ_BY_TLC) else None
                if entry and entry.is_file:
                    write_atomically(copy / name, self._git.content(entry))


@contextmanager
def checked_out(revision: str, inside: Path) -> Iterator[Checkout]:
    """A temporary checkout of a revision. `inside` is any path in the repository."""
    with temporary_folder() as folder:
        checkout = Checkout(Revision(revision, inside), folder)
        try:
            yield checkout
        except TlaconformError as error:
            checkout.rename_in_error(error)
            raise
