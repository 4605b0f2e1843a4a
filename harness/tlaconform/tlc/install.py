"""Downloading a TLC release. Nothing else in the package uses the network."""

from __future__ import annotations

import hashlib
import http.client
import urllib.error
import urllib.request

from tlaconform.errors import TlaconformError
from tlaconform.files import MEGABYTE, write_atomically
from tlaconform.tlc.locate import JAR_LIMIT, Tlc, installed_jar, read_jar

RELEASE_URL = "https://github.com/tlaplus/tlaplus/releases/download/v1.7.4/tla2tools.jar"
RELEASE_DIGEST = "936a262061c914694dfd669a543be24573c45d5aa0ff20a8b96b23d01e050e88"

_SILENT_SECONDS = 30
_RETRY = "try again, name a mirror with --url, or download the jar and set TLA2TOOLS_JAR"


def find_installed(digest: str) -> Tlc | None:
    """The installed TLC, if it is the one with this SHA-256."""
    try:
        tlc = read_jar(installed_jar().read_bytes(), installed_jar(), "install-tlc")
    except OSError:
        return None
    return tlc if tlc and tlc.digest == digest else None


def install(url: str, digest: str) -> Tlc:
    """Install the jar at `url` if it has this SHA-256. Otherwise an earlier one stays as it is."""
    data = _download(url)
    if (found := hashlib.sha256(data).hexdigest()) != digest:
        raise TlaconformError(
            "the download has the wrong checksum, so nothing was installed",
            detail=f"expected {digest}\nfound    {found}",
            fix="try again; for another release, give its checksum with --sha256",
        )
    tlc = read_jar(data, installed_jar(), "install-tlc")
    if tlc is None:
        raise TlaconformError(
            f"{url} is not a TLC jar, so nothing was installed",
            fix="give the address of a tla2tools.jar",
        )
    write_atomically(tlc.jar, data)
    return tlc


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
