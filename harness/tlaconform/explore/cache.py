"""TLC's results on disk, named by a hash of all that they depend on."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tlaconform._version import __version__
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically
from tlaconform.folders import cache_folder
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour, dump_trace, load_trace
from tlaconform.traces.graph import Graph

if TYPE_CHECKING:
    from tlaconform.explore.model import Model

_B = TypeVar("_B", Graph, Evaluation)
_KEPT_SECONDS = 30 * 24 * 3600
_PRODUCERS = ("syntax", "values", "tlc", "traces", "explore")


@cache
def _own_digest() -> str:
    """Installs from git share a version number, so the code that shapes results counts too."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(__version__.encode())
    for name in _PRODUCERS:
        for folder, inner, files in os.walk(package / name):
            inner[:] = sorted(set(inner) - {"__pycache__"})
            for file in sorted(files):
                digest.update(Path(folder, file).read_bytes())
    return digest.hexdigest()


class Entry:
    """One result. A cache that is off, damaged or not writable only costs time."""

    def __init__(self, model: Model, kind: str, inputs: object) -> None:
        self._path = _file_for(kind, (model.tools_digest, inputs))
        self._enabled = model.is_cached

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Of the runs that lack this entry at one time, one works it out and the others wait."""
        with ExitStack() as stack:
            if self._enabled and not self._path.exists():
                from filelock import FileLock

                with suppress(OSError, NotImplementedError):
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(self._path.with_suffix(".lock")))
            yield

    def load(self, kind: type[_B]) -> _B | None:
        if not self._enabled or (text := _read(self._path)) is None:
            return None
        try:
            behaviour = load_trace(str(self._path), text)
        except TlaconformError:
            return None
        return behaviour if isinstance(behaviour, kind) else None

    def store(self, behaviour: Behaviour) -> None:
        if self._enabled:
            _write(self._path, dump_trace(behaviour))


def remembered_text(kind: str, inputs: object, make: Callable[[], str]) -> str:
    """A text that depends on these inputs alone, from the cache if it was made before."""
    path = _file_for(kind, inputs)
    if (text := _read(path)) is None:
        _write(path, text := make())
    return text


def _file_for(kind: str, inputs: object) -> Path:
    key = hashlib.sha256(ascii((_own_digest(), inputs)).encode())
    return cache_folder() / "results" / f"{kind}-{key.hexdigest()[:40]}"


def _read(path: Path) -> str | None:
    """The text of an entry, or None if it is absent or damaged."""
    try:
        checksum, _, data = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if checksum != hashlib.sha256(data).hexdigest().encode():
        return None
    with suppress(OSError):
        path.touch()
    return data.decode()


def _write(path: Path, text: str) -> None:
    data = text.encode()
    with suppress(TlaconformError):
        write_atomically(path, hashlib.sha256(data).hexdigest().encode() + b"\n" + data)
    _prune(path.parent)


@cache
def _prune(folder: Path) -> None:
    """Once in a run, remove what has not been used for a month."""
    with suppress(OSError):
        for file in folder.iterdir():
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
