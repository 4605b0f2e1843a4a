"""Noticing writes that go through none of Python's functions, as those of `mmap` and of `dbm`."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from types import FrameType

from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import FILES, Access, Effect
from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.places import origin_of

_MOST_LINES, _MOST_FILES, _MOST_BYTES = 500, 50, 2**20
"""How many lines of a call are watched, and how much of the folder is read after each."""
_open, _pread, _scandir = real.copy_of(os.open), real.copy_of(os.pread), real.copy_of(os.scandir)


class UnseenWrites:
    """Reads a driver's folder after each line of the user's. A change is then an effect."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._descriptors: dict[int, int] = {}
        """By inode. None is ever closed, as that would drop the process's locks on its file."""
        self._contents: dict[str, bytes] | None = None
        self._lines = 0

    def watch(self, actor: Actor) -> None:
        """Watch the call that an actor is about to make."""
        self._contents, self._lines = None, 0

        def on_frame(frame: FrameType) -> Callable[[FrameType], None] | None:
            is_watched = origin_of(frame).is_users or "mmap" in frame.f_globals
            return (lambda _: self._on_line(actor)) if is_watched else None

        actor.tracing.on_frame = on_frame

    def note_seen_effect(self) -> None:
        """The next change has a known cause."""
        self._contents = None

    def _on_line(self, actor: Actor) -> None:
        self._lines += 1
        if self._lines > _MOST_LINES or (on_effect := actor.scheduler.on_effect) is None:
            return
        before, now = self._contents, self._read()
        if before is not None and before != now:
            name = min(name for name in before | now if before.get(name) != now.get(name))
            on_effect(actor, Effect(FILES, Access.WRITE, f"goes on from a change of {name}"))
        self._contents = now

    def _read(self) -> dict[str, bytes]:
        """It runs very often, so it uses the system's functions without their replacements."""
        contents: dict[str, bytes] = {}
        folders = [self._folder]
        while folders and len(contents) < _MOST_FILES:
            try:
                for entry in [*_scandir(folders.pop())][:_MOST_FILES]:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        contents[entry.path[len(self._folder) + 1 :]] = self._start_of(entry)
            except OSError:
                continue
        return contents

    def _start_of(self, file: os.DirEntry[str]) -> bytes:
        if (inode := file.inode()) not in self._descriptors:
            self._descriptors[inode] = _open(file.path, os.O_RDONLY)
        size = min(os.fstat(self._descriptors[inode]).st_size, _MOST_BYTES)
        return _pread(self._descriptors[inode], size, 0)
