"""Reading files as people save them, and writing them so that nothing is ever half written."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import stat
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webencodings

from tlaconform.errors import Location, TlaconformError, ToolError

MEGABYTE = 1 << 20
MOST_LINKS = 40
"""How many symbolic links a path may lead through, as on Linux. More are taken for a loop."""
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_LATIN_1 = "tlaconform-latin-1"
"""The name of the error handler that reads a byte as Latin-1."""


def _read_as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error(_LATIN_1, _read_as_latin_1)


def read_bytes(path: Path, *, limit: int) -> bytes:
    """The file's content, refused without reading on when it is over `limit` bytes."""
    try:
        with path.open("rb") as stream:
            data = b"" if (size := os.fstat(stream.fileno()).st_size) > limit else stream.read(size)
            # A pipe or a device has no size, so keep reading, but never past the limit.
            while size <= limit and (more := stream.read(max(MEGABYTE, len(data)))):
                data += more
                size = len(data)
    except (OSError, ValueError) as error:
        raise TlaconformError(
            f"cannot read this file: {getattr(error, 'strerror', None) or error}",
            location=Location(str(path)),
            fix="check the path and its permissions",
        ) from None
    if size > limit:
        raise TlaconformError(
            f"the file is larger than the limit of {limit // MEGABYTE} MB",
            location=Location(str(path)),
            fix="check that it is the right file, or split it",
        )
    return data


def read_text(path: Path, *, limit: int) -> str:
    """The file's text, decoded as `decode` does."""
    return decode(read_bytes(path, limit=limit))


def decode(data: bytes) -> str:
    """Text with `\\n` line ends. A byte order mark names the encoding, which is otherwise UTF-8.

    A byte that does not fit is read as Latin-1.
    """
    text: str = webencodings.decode(data, "utf-8", errors=_LATIN_1)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def short_name(file: str) -> str:
    """A file's path from the current folder if it lies in there, and otherwise as it was given."""
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file


def parse_toml(text: str, file: Path, fix: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        where = Location(str(file), int(line[1]) if line else 0)
        raise TlaconformError(f"this is not valid TOML: {error}", location=where, fix=fix) from None


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device, or one such as /dev/stdout that may lead to a file."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _descriptor(path: Path) -> int | None:
    """The open file of this process that a path names, directly or through links."""
    name = os.path.abspath(path)
    for _ in range(MOST_LINKS):
        if found := _DESCRIPTOR.fullmatch(name):
            return int(found[1])
        if not os.path.islink(name):
            break
        name = os.path.normpath(os.path.join(os.path.dirname(name), os.readlink(name)))
    return None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, or leave it as it was and say why."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    draft = target.parent / f".tlaconform-{os.urandom(6).hex()}.tmp"
    try:
        with writing(path):
            if is_stream(path):
                _add_to_stream(path, data)
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _add_to_stream(path: Path, data: bytes) -> None:
    """To open /dev/stdout anew would write over what its file holds, as after `>> build.log`."""
    descriptor = _descriptor(path)
    with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
        stream.write(data)


@contextlib.contextmanager
def writing(path: str | Path, what: str = "file") -> Iterator[None]:
    """Name the file in an error from within. The system's own does not, as on a full disk."""
    try:
        yield
    except OSError as error:
        raise write_error(error, path, what) from None


def write_error(error: OSError, path: str | Path, what: str) -> TlaconformError:
    return TlaconformError(
        f"cannot write this {what}: {error.strerror or error}",
        location=Location(str(path)),
        fix="choose a folder that exists, is writable and has free space",
    )


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    try:
        folder = tempfile.TemporaryDirectory(prefix="tlaconform-", ignore_cleanup_errors=True)
    except OSError as error:
        raise temporary_files_error(error) from None
    with folder as name:
        yield Path(name)


def temporary_files_error(error: OSError) -> ToolError:
    return ToolError(
        f"cannot write TLC's temporary files: {error.strerror or error}",
        location=Location(str(error.filename or tempfile.tempdir or "TMPDIR")),
        fix="free some space, or set TMPDIR to a writable folder",
    )
