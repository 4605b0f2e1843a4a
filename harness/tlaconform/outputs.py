"""The kinds of file that commands write. A file is only ever replaced by one of its own kind."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, decode, is_stream, write_atomically, writing

_OPENING_BYTES = 4096
_MAX_BYTES = 256 * MEGABYTE
_GZIP = b"\x1f\x8b"


class ExistingFile:
    """A file that stands where an output is to go. Only as much is read as it takes to know it."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))

    @cached_property
    def is_empty(self) -> bool:
        return self.path.stat().st_size < _OPENING_BYTES and not self.path.read_bytes().strip()

    @cached_property
    def text(self) -> str:
        return self._read(_MAX_BYTES)

    @cached_property
    def document(self) -> dict[str, Any]:
        """The JSON object that it holds, however a formatter has laid that out; empty if none."""
        return _json_object(self.text) if self.starts(r"\{") else {}

    def starts(self, pattern: str) -> bool:
        """A file is known by its opening even if it is cut short or has a merge conflict."""
        return bool(re.match(pattern, self._opening.lstrip(), re.DOTALL))

    @cached_property
    def _opening(self) -> str:
        return self._read(_OPENING_BYTES)

    def _read(self, size: int) -> str:
        with self.path.open("rb") as stream:
            if not stream.peek().startswith(_GZIP):
                return decode(stream.read(size))
            try:
                return decode(zlib.decompressobj(wbits=31).decompress(stream.read(size), size))
            except zlib.error:
                return ""


class FileKind(NamedTuple):
    name: str
    """With its article, as in "a trace"."""
    matches: Callable[[ExistingFile], bool]


def _json_object(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _is_trace(file: ExistingFile) -> bool:
    opening = r'\{\s*"type":\s*"tlaconform-trace"'
    return file.starts(opening) or file.document.get("type") == "tlaconform-trace"


def _is_itf_export(file: ExistingFile) -> bool:
    if file.starts(r'\{\s*"#meta":\s*\{\s*"description":\s*"Created by tlaconform"'):
        return True
    return isinstance(meta := file.document.get("#meta"), dict) and "tlaconform" in meta


def _is_lock(file: ExistingFile) -> bool:
    opening = r'\{\s*"format":\s*\d+,\s*"module":\s*"\w+",\s*"definitions":'
    return file.starts(opening) or file.document.keys() - {"context"} == {
        "format",
        "module",
        "definitions",
    }


def _is_json_report(file: ExistingFile) -> bool:
    match file.document:
        case {"format": int(), "verdict": _, **others}:
            return not others.keys().isdisjoint(["suites", "error", "log", "logs", "runs"])
        case {"format": int(), "behaviour": "same" | "differs" | "unknown"}:
            return True
        case {"format": int(), "files": list(files), **others}:
            is_survey = all(isinstance(entry, dict) and "modules" in entry for entry in files)
            return is_survey and others.keys() <= {"errors"}
    return False


def _is_log(file: ExistingFile) -> bool:
    return file.starts(r'\{"(format": \d+, ")?(action|state|call)": ') or not (
        _json_object(file.text.partition("\n")[0]).keys().isdisjoint(["action", "state"])
    )


def _is_python(file: ExistingFile) -> bool:
    """The parser cannot tell, as much JSON and TOML is valid Python."""
    is_stubs = file.starts('"""The Python side of the TLA')
    return is_stubs or file.path.suffix in (".py", ".pyi", ".pyw")


TRACE = FileKind("a trace", _is_trace)
ITF_EXPORT = FileKind("an ITF export", _is_itf_export)
LOCK = FileKind("a lock file", _is_lock)
JSON_REPORT = FileKind("a JSON report", _is_json_report)
JUNIT_REPORT = FileKind(
    "a JUnit report", lambda file: file.starts(r'<\?xml[^>]*>\s*<testsuites name="tlaconform"')
)
HTML_REPORT = FileKind(
    "an HTML report", lambda file: file.starts(r"<!doctype html>.* · tlaconform</title>")
)
LOG = FileKind("a log", _is_log)
PYTHON = FileKind("Python code", _is_python)
_KINDS = TRACE, ITF_EXPORT, LOCK, JSON_REPORT, JUNIT_REPORT, HTML_REPORT, LOG, PYTHON


def is_of_kind(path: Path, kind: FileKind) -> bool:
    with writing(path):
        return path.is_file() and kind.matches(ExistingFile(path))


def require_replaceable(path: Path, kind: FileKind, writer: str = "this command") -> None:
    """Refuse a path that leads to a file of another kind. Call this before the work begins.

    `writer` is what names the path, such as an option. An empty file or a stream loses nothing.
    """
    with writing(path):
        if is_stream(path) or not path.is_file():
            return
        file = ExistingFile(path)
        if file.is_empty or kind.matches(file):
            return
        other = next((known.name for known in _KINDS if known.matches(file)), None)
    found = f"{path} holds {other}" if other else f"{path} is something else"
    raise TlaconformError(
        f"{writer} would replace this file with {kind.name}, but {found}",
        location=Location(str(path)),
        fix="name another file to write; or delete this one, if you mean to lose it",
    )


def write_output(path: Path, kind: FileKind, content: str | bytes) -> None:
    """Write a file that the user named. The check is made again, as the work may have been long."""
    require_replaceable(path, kind)
    write_atomically(path, content)


def json_text(data: object) -> str:
    return json.dumps(data, indent=2) + "\n"
