"""`tlaconform install-tlc`: fetch the official TLC release."""

from __future__ import annotations

import os
import re

import click

from tlaconform.report.console import say


@click.command("install-tlc")
@click.option("--url", metavar="URL", help="A mirror, or another release with --sha256.")
@click.option("--sha256", metavar="HEX", help="The checksum that the jar at --url must have.")
def command(url: str | None, sha256: str | None) -> int:
    """Download TLC 2.19, verify its checksum, and use it from now on."""
    from tlaconform.tlc.install import RELEASE_DIGEST, RELEASE_URL, find_installed, install

    if sha256 is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
        raise click.BadParameter("a SHA-256 is 64 hexadecimal digits", param_hint="--sha256")
    digest = (sha256 or RELEASE_DIGEST).lower()
    if tlc := find_installed(digest):
        say(f"TLC {tlc.version} is already installed: {tlc.jar}")
    else:
        source = RELEASE_URL if url is None else url
        say(f"Downloading {source}")
        tlc = install(source, digest)
        say(f"Installed TLC {tlc.version}, checksum verified: {tlc.jar}")
    if os.environ.get("TLA2TOOLS_JAR"):
        say("TLA2TOOLS_JAR is set and takes precedence. Unset it to use this jar.")
    return 0
