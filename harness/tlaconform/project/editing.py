"""Adding suites to a `pyproject.toml`, which keeps its comments, its line ends and its layout."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_bytes

Suites = Mapping[str, Mapping[str, object]]
"""The keys of each suite, by its name."""
_PARENTS = ("tool", "tlaconform", "suites")
_BYTE_ORDER_MARK = "\ufeff"
_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")


def with_suites(project: Path, suites: Suites) -> bytes:
    """What the file holds once it has these suites too. It need not exist yet."""
    data = read_bytes(project, limit=16 * MEGABYTE) if project.exists() else b""
    try:
        old = data.decode()
        mark = _BYTE_ORDER_MARK if old.startswith(_BYTE_ORDER_MARK) else ""
        new = _extended(old.removeprefix(mark), suites)
        tomllib.loads(new)
    except (ValueError, TOMLKitError) as error:
        raise TlaconformError(
            f"cannot add a suite to this file: {error}",
            location=Location(str(project)),
            detail=_tables(suites),
            fix="save it as UTF-8 and run this again, or add these lines by hand",
        ) from None
    if "\r\n" in old and not _BARE_LINE_FEED.search(old):
        new = _BARE_LINE_FEED.sub("\r\n", new)
    return (mark + new).encode()


def _extended(text: str, suites: Suites) -> str:
    """New tables go at the end: elsewhere they would part a comment from the heading below it."""
    document = tomlkit.parse(text)
    table: Any = document
    for name in _PARENTS:
        if isinstance(table, InlineTable):
            table.setdefault(name, tomlkit.inline_table())
        table = table.get(name, {})
    if isinstance(table, InlineTable):  # nothing can be added to it from outside
        table.update(suites)
        return document.as_string()
    if not text:
        return _tables(suites)
    return text + ("\n" if text.endswith("\n") else "\n\n") + _tables(suites)


def _tables(suites: Suites) -> str:
    return tomlkit.dumps({"tool": {"tlaconform": {"suites": suites}}})
