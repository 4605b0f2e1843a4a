"""Downloading TLC and the CommunityModules. Nothing else in the package uses the network."""

from __future__ import annotations

import hashlib
import http.client
import io
import urllib.error
import urllib.request
import zipfile
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.files import MEGABYTE, write_atomically
from tlaconform.tlc.locate import (
    JAR_LIMIT,
    Tlc,
    installed_community_modules,
    installed_jar,
    read_jar,
)

RELEASE_URL = "https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar"
RELEASE_DIGEST = "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88"

CURRENT_URL = "https://github.com/tlaplus/tlaplus/releases/download/v1.8.0/tla2tools.jar"
COMMUNITY_URL = (
    "https://github.com/tlaplus/CommunityModules/releases/latest/download/CommunityModules-deps.jar"
)

_SILENT_SECONDS = 30
_RETRY = "try again, name a mirror with --url, or download the jar and set TLA2TOOLS_JAR"


class Download(NamedTuple):
    url: str
    digest: str | None
    """The SHA-256 that it must have, if the user has pinned one."""


def find_installed(digest: str) -> Tlc | None:
    """The installed TLC, if it is the one with this SHA-256."""
    try:
        tlc = read_jar(installed_jar().read_bytes(), installed_jar(), "install-tlc")
    except OSError:
        return None
    return tlc if tlc and tlc.digest == digest else None


def install(url: str, digest: str) -> Tlc:
    """Install the jar at `url` if it has this SHA-256. Otherwise an earlier one stays as it is."""
    tlc, data = _fetch_tlc(url, digest)
    write_atomically(tlc.jar, data)
    return tlc


def install_current(tlc: Download, modules: Download) -> tuple[Tlc, str]:
    """Install TLC and the CommunityModules, or neither. Gives the SHA-256 of the second too."""
    found, data = _fetch_tlc(*tlc)
    library = _fetch(*modules, "--modules-sha256")
    if not _holds_modules(library):
        raise TlaconformError(
            f"{modules.url} is not a jar of TLA+ modules, so nothing was installed",
            fix="give the address of CommunityModules-deps.jar with --modules-url",
        )
    write_atomically(installed_community_modules(), library)
    write_atomically(found.jar, data)
    return found, hashlib.sha256(library).hexdigest()


def has_community_modules(digest: str) -> bool:
    """Whether the installed CommunityModules are those with this SHA-256."""
    try:
        return hashlib.sha256(installed_community_modules().read_bytes()).hexdigest() == digest
    except OSError:
        return False


def _fetch_tlc(url: str, digest: str | None) -> tuple[Tlc, bytes]:
    data = _fetch(url, digest, "--sha256")
    tlc = read_jar(data, installed_jar(), "install-tlc")
    if tlc is None:
        raise TlaconformError(
            f"{url} is not a TLC jar, so nothing was installed",
            fix="give the address of a tla2tools.jar",
        )
    return tlc, data


def _fetch(url: str, digest: str | None, option: str) -> bytes:
    data = _download(url)
    if digest not in (None, found := hashlib.sha256(data).hexdigest()):
        raise TlaconformError(
            f"the download of {url} has the wrong checksum, so nothing was installed",
            detail=f"expected {digest}\nfound    {found}",
            fix=f"try again; for another release, give its checksum with {option}",
        )
    return data


def _holds_modules(data: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as jar:
            return any(name.endswith(".tla") and "/" not in name for name in jar.namelist())
    except zipfile.BadZipFile:
        return False


def _download(url: str) -> bytes:
    if not url.lower().startswith(("https://", "http://")):
        raise TlaconformError(
            f"{url} is not an http or https address",
            fix="to use a jar that you already have, set TLA2TOOLS_JAR",
        )
    data = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=_SILENT_SECONDS) as response:
            while len(data) <= JAR_LIMIT and (chunk := response.read(MEGABYTE)):
                data += chunk
            missing = response.length
    except urllib.error.HTTPError as error:
        error.close()
        problem = f"the server answered {error.code} {error.reason}"
    except (OSError, ValueError, http.client.HTTPException) as error:
        problem = str(getattr(error, "reason", error))
    else:
        if len(data) > JAR_LIMIT:
            problem = f"it is larger than the limit of {JAR_LIMIT // MEGABYTE} MB"
        elif missing:
            problem = "the connection closed before the end"
        else:
            return bytes(data)
    raise TlaconformError(f"cannot download {url}: {problem}", fix=_RETRY)
