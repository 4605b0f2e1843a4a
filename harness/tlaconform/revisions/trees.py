"""Looking up a path in a git revision, through that revision's own links and submodules."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, MOST_LINKS, read_bytes, short_name

_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
"""With `GIT_DIR` set, git takes any folder that it is run in for the top of the working tree."""
_FOLDER, _LINK, _SUBMODULE = "040000", "120000", "160000"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S*\s.*?oid sha256:([0-9a-f]{64})", re.DOTALL)
_MAX_BYTES = 512 * MEGABYTE


class NotInGit(TlaconformError):
    """Git cannot say what a file held at a revision, so nothing can be said of its changes."""


class Commit(NamedTuple):
    """A commit of the repository, or of one of its submodules."""

    git_folder: Path
    hash: str
    top: Path
    """Where its files stand in the working tree."""


class Entry(NamedTuple):
    """A file, folder, link or submodule in a commit."""

    path: Path
    mode: str
    hash: str
    commit: Commit

    @property
    def is_file(self) -> bool:
        return self.mode not in (_FOLDER, _LINK, _SUBMODULE)


class Revision:
    """The files of one revision, by their paths in the working tree."""

    def __init__(self, name: str, inside: Path) -> None:
        self.name = name
        start = next(filter(Path.is_dir, (inside.absolute(), *inside.absolute().parents)))
        found = _git(start, "rev-parse", "--show-toplevel", "--absolute-git-dir")
        if found.returncode:
            raise TlaconformError(
                f"cannot look up the revision {name}",
                detail=os.fsdecode(found.stderr),
                fix="run this inside a git repository",
            )
        top, git_folder = map(Path, os.fsdecode(found.stdout).splitlines())
        self.top = top.resolve()
        named = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
        commit = Commit(git_folder, named.stdout.decode().strip(), self.top)
        if named.returncode or not _is_there(commit):
            raise TlaconformError(
                f"git knows no revision {name}",
                fix="name a commit, a branch or a tag, such as HEAD or main;"
                " in a shallow clone, fetch it first",
            )
        self._root = Entry(self.top, _FOLDER, commit.hash, commit)
        self._listings: dict[Path, dict[str, Entry]] = {}

    def find(self, path: Path) -> Entry | None:
        """The file or folder that the path led to; None if the revision has none there.

        Where the revision has no entry, as outside the repository, today's links are followed.
        """
        place, parts, links = Path(), [*reversed(path.absolute().parts)], 0
        while parts and links < MOST_LINKS:
            part = parts.pop()
            place = place.parent if part == ".." else place / part
            entry = self._entry(place)
            if entry and entry.mode == _LINK:
                target = os.fsdecode(self.content(entry))
            elif entry is None and os.path.islink(place):
                target = os.readlink(place)
            else:
                continue
            place, links = place.parent, links + 1
            parts += reversed(Path(target).parts)
        return None if parts else self._entry(place)

    def names_in(self, folder: Path) -> list[str]:
        entry = self.find(folder)
        return [*self._listing(entry)] if entry else []

    def content(self, entry: Entry) -> bytes:
        data = self._output(entry.commit, "cat-file", "blob", entry.hash)
        if not (pointer := _LFS_POINTER.match(data)):
            return data
        name = pointer[1].decode()
        stored = self._inner_path(entry.commit, f"lfs/objects/{name[:2]}/{name[2:4]}/{name}")
        if not stored.is_file():
            raise NotInGit(
                f"at {self.name} this file is in Git LFS, and its content has not been fetched",
                location=Location(short_name(str(entry.path))),
                fix=f"run `git lfs fetch origin {self.name}`",
            )
        return read_bytes(stored, limit=_MAX_BYTES)

    def lacks(self, path: Path) -> NotInGit:
        """The error for a file that is needed, and that `find` does not find."""
        is_inside = path.resolve().is_relative_to(self.top)
        why = "it was not committed" if is_inside else "it lies outside the repository"
        return NotInGit(
            f"cannot tell what this file said at {self.name}: {why}",
            location=Location(short_name(str(path))),
            fix="commit it or add it as a submodule, and compare with a later revision;"
            " or compare it with a copy, by `tlaconform diff OLD.tla NEW.tla`",
        )

    def _entry(self, place: Path) -> Entry | None:
        """What stands at a path that has no link above it."""
        if place == self.top or not place.is_relative_to(self.top):
            return self._root if place == self.top else None
        folder = self._entry(place.parent)
        return folder and self._listing(folder).get(place.name)

    def _listing(self, folder: Entry) -> dict[str, Entry]:
        if folder.mode not in (_FOLDER, _SUBMODULE):
            return {}
        if folder.path not in self._listings:
            commit = self._submodule(folder) if folder.mode == _SUBMODULE else folder.commit
            lines = self._output(commit, "ls-tree", "-z", "--full-tree", folder.hash)
            listing = {}
            for line in filter(None, os.fsdecode(lines).split("\0")):
                facts, _, name = line.partition("\t")
                mode, _, hash_ = facts.split()
                if Path(name).name == name != "..":
                    listing[name] = Entry(folder.path / name, mode, hash_, commit)
            self._listings[folder.path] = listing
        return self._listings[folder.path]

    def _submodule(self, link: Entry) -> Commit:
        """The commit that the revision has for a submodule, from any clone of it that has that."""
        for git_folder in self._clones(link):
            if _is_there(commit := Commit(git_folder, link.hash, link.path)):
                return commit
        folder = short_name(str(link.path))
        raise NotInGit(
            f"at {self.name} this submodule is at the commit {link.hash[:12]}, which is not here",
            location=Location(folder),
            fix="run `git submodule update --init --recursive`; then fetch that commit with"
            f" `git -C {folder} fetch origin {link.hash}`",
        )

    def _clones(self, link: Entry) -> Iterator[Path]:
        """Git keeps a submodule's clone even after it is moved or removed, under its name."""
        yield link.path / ".git"
        outer = link.commit
        paths = f"--blob={outer.hash}:.gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"
        for entry in os.fsdecode(_git_in(outer, "config", *paths).stdout).split("\0"):
            key, _, path = entry.partition("\n")
            if outer.top / path == link.path:
                name = key.removeprefix("submodule.").removesuffix(".path")
                yield self._inner_path(outer, f"modules/{name}")

    def _inner_path(self, commit: Commit, name: str) -> Path:
        """A path in git's own folder, which linked working trees share."""
        shared = os.fsdecode(self._output(commit, "rev-parse", "--git-common-dir"))
        return commit.git_folder.parent / shared.rstrip("\r\n") / name

    def _output(self, commit: Commit, *args: str) -> bytes:
        done = _git_in(commit, *args)
        if done.returncode:
            message = f"git cannot read the revision {self.name}"
            raise NotInGit(message, detail=os.fsdecode(done.stderr))
        return done.stdout


def _is_there(commit: Commit) -> bool:
    if not commit.git_folder.exists():
        return False
    return not _git_in(commit, "cat-file", "-e", f"{commit.hash}^{{tree}}").returncode


def _git_in(commit: Commit, *args: str) -> subprocess.CompletedProcess[bytes]:
    """The working tree is named, since that of a removed submodule is gone."""
    folder = commit.git_folder
    return _git(folder.parent, f"--git-dir={folder}", "--work-tree=.", *args)


def _git(folder: Path, *args: str) -> subprocess.CompletedProcess[bytes]:
    """Run git on the repository that holds the folder, whichever one a hook's variables name."""
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        return subprocess.run(["git", *args], cwd=folder, input=b"", capture_output=True, env=env)
    except (OSError, ValueError) as error:
        raise TlaconformError(
            f"cannot run git: {getattr(error, 'strerror', None) or error}",
            fix="install git, or compare two files with `tlaconform diff OLD.tla NEW.tla`",
        ) from None
