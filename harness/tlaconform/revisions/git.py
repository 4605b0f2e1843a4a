"""Files as they were at a git revision, copied to a private folder. The repository is only read."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.files import temporary_folder, write_atomically, writing
from tlaconform.project.settings import Settings
from tlaconform.revisions.results import Diff, OtherWitness
from tlaconform.revisions.sources import moved

_READ_BY_TLC = (".tla", ".cfg", ".class")
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
"""With `GIT_DIR` set, git takes any folder that it is run in for the top of the working tree."""
_FOUND = re.compile(rb"([0-9a-f]+) (blob|tree) (\d+)\n")
_ELSEWHERE = re.compile(rb"(symlink|dangling|loop|notdir) (\d+)\n")


class Checkout:
    """A copy of files at one revision. Methods map a path of the working tree to its copy."""

    def __init__(self, revision: str, inside: Path, folder: Path) -> None:
        self.revision, self._folder = revision, folder
        start = next(filter(Path.is_dir, (inside.absolute(), *inside.absolute().parents)))
        top = _git(start, "rev-parse", "--show-toplevel")
        if top.returncode:
            raise TlaconformError(
                f"cannot look up the revision {revision}",
                detail=os.fsdecode(top.stderr),
                fix="run this inside a git repository",
            )
        self.top = Path(os.fsdecode(top.stdout.rstrip(b"\r\n"))).resolve()
        named = _git(self.top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        if named.returncode or not self._read([named.stdout.decode().strip() + ":"])[0]:
            raise TlaconformError(
                f"git knows no revision {revision}",
                fix="name a commit, a branch or a tag, such as HEAD or main;"
                " in a shallow clone, fetch it first",
            )
        self._commit = named.stdout.decode().strip()
        self._copied: dict[str, bool] = {}

    def file(self, path: Path) -> Path | None:
        """The copy of a file, with the modules and configs beside it; None if git lacks it."""
        name = self._name(path)
        if name is None or not self.folder(path.parent):
            return None
        if not (self._folder / name).exists():
            self._copy([name])
        return self._folder / name if (self._folder / name).is_file() else None

    def folder(self, path: Path) -> Path | None:
        name = self._name(path.resolve())
        if name is None:
            return None
        if name not in self._copied:
            found = self._read([f"{self._commit}:{name}"])[0]
            self._copied[name] = found is not None and found[1] == "tree"
            if found and self._copied[name]:
                with writing(self._folder / name, "folder"):
                    (self._folder / name).mkdir(parents=True, exist_ok=True)
                listing = _git(self.top, "ls-tree", "-z", "--name-only", found[0]).stdout
                files = (each for each in os.fsdecode(listing).split("\0") if _is_plain(each))
                self._copy([f"{name}/{each}".lstrip("/") for each in files])
        return self._folder / name if self._copied[name] else None

    def settings(self, settings: Settings) -> Settings:
        """The same model as it was then. What git does not hold is taken as it is now."""
        return moved(settings, lambda p: self.file(p) or p, lambda p: self.folder(p) or p)

    def rename_in(self, diff: Diff) -> None:
        """Have the findings name a copy as git does, `REV:PATH`."""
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

    def _name(self, path: Path) -> str | None:
        """The path from the top of the repository; None outside it."""
        whole = Path(os.path.normpath(path.parent.resolve() / path.name))
        if not whole.is_relative_to(self.top) or "\n" in str(whole):
            return None
        return "/".join(whole.relative_to(self.top).parts)

    def _copy(self, names: list[str]) -> None:
        found = self._read([f"{self._commit}:{name}" for name in names])
        for name, each in zip(names, found, strict=True):
            if each and each[1] == "blob":
                write_atomically(self._folder / name, each[2])
            elif each and each[1] == "symlink":  # to a file outside the repository
                target = self.top / os.fsdecode(each[2])
                if target.is_file():
                    write_atomically(self._folder / name, target.read_bytes())

    def _read(self, objects: list[str]) -> list[tuple[str, str, bytes] | None]:
        """The hash, the type and the content of each, through symbolic links."""
        asked = os.fsencode("".join(f"{each}\n" for each in objects))
        done = _git(self.top, "cat-file", "--batch", "--follow-symlinks", given=asked)
        if done.returncode:
            message = f"git cannot read the revision {self.revision}"
            raise TlaconformError(message, detail=os.fsdecode(done.stderr))
        output, at = done.stdout, 0
        found: list[tuple[str, str, bytes] | None] = []
        for _ in objects:
            if header := _FOUND.match(output, at) or _ELSEWHERE.match(output, at):
                *_, kind, length = header.groups()
                at = header.end() + int(length) + 1
                found.append((header[1].decode(), kind.decode(), output[header.end() : at - 1]))
            else:
                at = output.index(b"\n", at) + 1
                found.append(None)
        return found


@contextmanager
def checked_out(revision: str, inside: Path) -> Iterator[Checkout]:
    """A temporary checkout of a revision. `inside` is any path in the repository."""
    with temporary_folder() as folder:
        checkout = Checkout(revision, inside, folder)
        try:
            yield checkout
        except TlaconformError as error:
            checkout.rename_in_error(error)
            raise


def _is_plain(name: str) -> bool:
    return name.endswith(_READ_BY_TLC) and Path(name).name == name and "\n" not in name


def _git(folder: Path, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run git on the repository that holds the folder, whichever one a hook's variables name."""
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        return subprocess.run(["git", *args], cwd=folder, input=given, capture_output=True, env=env)
    except (OSError, ValueError) as error:
        raise TlaconformError(
            f"cannot run git: {getattr(error, 'strerror', None) or error}",
            fix="install git, or compare two files with `tlaconform diff OLD.tla NEW.tla`",
        ) from None
