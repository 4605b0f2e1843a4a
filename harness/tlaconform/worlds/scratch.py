"""The folders that drivers get, and the watchdog that clears up if this process is killed."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tlaconform.tlc import watchdog

if TYPE_CHECKING:
    from tlaconform.tlc.process import Workspace

_IN_MEMORY = "/dev/shm"
_LEAST_FREE_BYTES = 2**30


class Scratch:
    """Nothing is made until it is needed. After `close`, it can be used again."""

    def __init__(self) -> None:
        self._stack, self._owner = ExitStack(), 0
        self._workspace: Workspace | None = None
        self._folder: Path | None = None

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            from tlaconform.scheduling.actor import unscheduled
            from tlaconform.tlc.process import Workspace

            self._owner = os.getpid()
            with unscheduled():
                workspace = Workspace(_parent_folder(), _prefix(self._owner))
                self._workspace = self._stack.enter_context(workspace)
        return self._workspace

    def folder(self) -> Path:
        """That of the present driver. Each has another name, since code may cache by path."""
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="run_", dir=self.workspace.folder))
        return self._folder

    def remove_folder(self) -> None:
        """The driver has ended. A child process leaves the folder to its parent."""
        if self._folder and self._owner == os.getpid():
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder = None

    def close(self) -> None:
        self._workspace = self._folder = None
        self._stack.close()


def remove_scratch_of(pid: int) -> None:
    """Remove what a killed process has left, which its watchdog does only a moment later."""
    for folder in glob.glob(os.path.join(glob.escape(_parent_folder()), f"{_prefix(pid)}*")):
        watchdog.remove_folder(folder)


def _prefix(pid: int) -> str:
    return f"tlaconform-{os.uname().nodename if hasattr(os, 'uname') else ''}-{pid}-"


def _parent_folder() -> str:
    """No crash loses what the system has, so waiting for a disk would only cost time."""
    if "TMPDIR" not in os.environ and os.access(_IN_MEMORY, os.W_OK):
        with suppress(OSError):
            if shutil.disk_usage(_IN_MEMORY).free >= _LEAST_FREE_BYTES:
                return _IN_MEMORY
    return tempfile.gettempdir()
