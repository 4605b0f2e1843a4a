"""Results on disk, named by a hash of all that they depend on."""

from __future__ import annotations

import hashlib
import io
import logging
import os
import pickle
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from tlaconform._version import __version__
from tlaconform.errors import TlaconformError
from tlaconform.files import write_atomically
from tlaconform.folders import cache_folder
from tlaconform.tlc.java import options_in_environment
from tlaconform.values.model import Boolean

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_KEPT_SECONDS = 30 * 24 * 3600
_ENTRY_NAME = re.compile(r"\w+-[0-9a-f]{40}(\.lock)?")
_PLAIN_CLASSES = {("array", "array"), ("array", "_array_reconstructor")}


class CachedModel(Protocol):
    """What the cache needs to know of a `Model`, which itself uses the cache while it loads."""

    @property
    def is_cached(self) -> bool: ...
    @property
    def tools_digest(self) -> str: ...


class CacheEntry(Generic[_T]):
    """One result of a given type. A cache that is off, damaged or not writable only costs time.

    The result may be built from plain data and from this package's classes. `inputs` is all else
    that it depends on, besides the model's TLC, its Java code and Java's options.
    """

    def __init__(self, result_type: type[_T], model: CachedModel | None, *inputs: object) -> None:
        self._type = result_type
        self._is_enabled = model is None or model.is_cached
        key = ascii((_own_digest(), model and model.tools_digest, options_in_environment(), inputs))
        name = f"{result_type.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:40]}"
        self._path = cache_folder() / "results" / name

    def get(self, make: Callable[[], _T]) -> _T:
        """The stored result, or else the one that `make` gives, which is then stored."""
        with self._locked():
            result = self.load()
            if result is None:
                self.store(result := make())
            return result

    def load(self) -> _T | None:
        """The stored result, or None if it is absent or damaged."""
        if not self._is_enabled:
            return None
        try:
            checksum, _, data = self._path.read_bytes().partition(b"\n")
            result = _Unpickler(io.BytesIO(data)).load() if checksum == _checksum(data) else None
        except (OSError, pickle.UnpicklingError):
            return None
        if not isinstance(result, self._type):
            return None
        _log.debug("read %s from the cache", self._path.name)
        with suppress(OSError):
            self._path.touch()
        return result

    def store(self, result: _T) -> None:
        if self._is_enabled:
            data = pickle.dumps(result, protocol=5)
            with suppress(TlaconformError):
                write_atomically(self._path, _checksum(data) + b"\n" + data)
            _prune(self._path.parent)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Of the runs that lack this entry at one time, one works it out and the others wait."""
        with ExitStack() as stack:
            if self._is_enabled and not self._path.exists():
                from filelock import FileLock

                with suppress(OSError, NotImplementedError):
                    self._path.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(self._path.with_suffix(".lock")))
            yield


class _Unpickler(pickle.Unpickler):
    """Builds only data and this package's classes, so that an entry cannot name other code."""

    def find_class(self, module: str, name: str) -> object:
        if (module, name) in _PLAIN_CLASSES:
            return super().find_class(module, name)
        if module.startswith("tlaconform.") and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type | Boolean) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no result")


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


@cache
def _own_digest() -> str:
    """A hash of this package's files. It is the version of every entry's format and meaning."""
    digest = hashlib.sha256(__version__.encode())
    for folder, inner, files in os.walk(Path(__file__).parent.parent):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for file in sorted(files):
            with open(os.path.join(folder, file), "rb", buffering=0) as stream:  # Path is slower
                digest.update(stream.read())
    return digest.hexdigest()


@cache
def _prune(folder: Path) -> None:
    """Once in a run, remove the entries that have not been used for a month, and no other file."""
    with suppress(OSError):
        for file in folder.iterdir():
            is_entry = _ENTRY_NAME.fullmatch(file.name)
            if is_entry and file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()
