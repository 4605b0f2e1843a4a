"""The Java code in libraries, which TLC runs in place of some operators' definitions."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from tlaconform.files import MEGABYTE, decode, read_bytes
from tlaconform.tlc.java import options_in_environment

_INDEX = "tlc2/overrides/TLCOverrides.class"
"""The class that lists a library's annotated classes. TLC reads only the first that it finds."""
_PACKAGES = ("*.class", "tlc2/module/*.class", "tlc2/overrides/*.class")
_MAX_BYTES = 512 * MEGABYTE
_NAMES_A_FILE = re.compile(
    r"(?<![^\s\"'])(@|-XX:(Flags|VMOptionsFile)=|-javaagent|-agent|-Xbootclasspath|--patch-module"
    r"|--(upgrade-)?module-path|-Djava\.ext\.dirs)"
)
_CLASS_PATH = re.compile(r"^Class-Path: (.*)", re.IGNORECASE | re.MULTILINE)


def options_name_files() -> bool:
    """Whether an option has Java read further options or further code from some file."""
    return any(map(_NAMES_A_FILE.search, options_in_environment()))


def linked_places(jars: Iterable[Path]) -> list[Path]:
    """The jars and folders that Java adds by itself, as the manifests' `Class-Path` names them."""
    given = [jar.resolve() for jar in jars]
    found = [*given]
    for jar in found:
        for entry in _manifest_class_path(jar):
            place = (jar.parent / unquote(entry).removeprefix("file:")).resolve()
            if place not in found and place.exists():
                found.append(place)
    return found[len(given) :]


def _manifest_class_path(jar: Path) -> list[str]:
    try:
        status = jar.stat()
    except OSError:
        return []
    return _read_class_path(
        jar, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    )


@lru_cache(maxsize=16)
def _read_class_path(jar: Path, version: object) -> list[str]:
    """To open TLC's jar takes as long as to parse a spec, so each `version` is read only once."""
    with suppress(KeyError, OSError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
        manifest = decode(archive.read("META-INF/MANIFEST.MF")).replace("\n ", "")
        return [entry for line in _CLASS_PATH.findall(manifest) for entry in line.split()]
    return []


def may_hold_java(place: Path) -> bool:
    """Whether this is a jar, or a folder with classes where TLC looks for them."""
    return place.is_file() or any(any(place.glob(each)) for each in _PACKAGES)


def contents(place: Path) -> Iterator[bytes]:
    """All that decides what the Java code of a jar or a folder does."""
    if place.is_file():
        yield read_bytes(place, limit=_MAX_BYTES)
    else:
        for name, data in _classes(place):
            yield from (name.encode(errors="replace"), data)


def has_index(place: Path) -> bool:
    if place.is_dir():
        return (place / _INDEX).is_file()
    if not zipfile.is_zipfile(place):
        return False
    with zipfile.ZipFile(place) as jar:
        return _INDEX in jar.namelist()


def overridden(
    place: Path, operators: Iterable[tuple[str, str]], *, only_annotated: bool = False
) -> list[str]:
    """Those of these operators, each given with its module, that have Java code there.

    A class overrides an operator by a method of its name, if the class has the module's name, or
    by an annotation that names both. Either way the names are among the class file's constants.
    """
    wanted, found = [*operators], []
    for name, data in _classes(place):
        path = PurePosixPath(name)
        is_annotated = b"Ltlc2/overrides/" in data
        if is_annotated or (not only_annotated and str(path.parent) in (".", "tlc2/module")):
            found += [
                operator
                for module, operator in wanted
                if _constant(operator) in data
                if path.stem == module or (is_annotated and _constant(module) in data)
            ]
    return found


def _constant(text: str) -> bytes:
    """A name as it stands in a class file: a tag, its length and its text."""
    return b"\x01" + len(text.encode()).to_bytes(2) + text.encode()


def _classes(place: Path) -> Iterator[tuple[str, bytes]]:
    if place.is_dir():
        for file in sorted(place.rglob("*.class")):
            yield file.relative_to(place).as_posix(), read_bytes(file, limit=_MAX_BYTES)
    elif zipfile.is_zipfile(place):
        with zipfile.ZipFile(place) as jar:
            yield from (
                (name, jar.read(name)) for name in jar.namelist() if name.endswith(".class")
            )
