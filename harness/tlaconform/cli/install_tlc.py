"""`tlaconform install-tlc`: fetch the official TLC release, or current TLC and its modules."""

from __future__ import annotations

import os
import re
from urllib.parse import urljoin

import click

from tlaconform.report.console import say
from tlaconform.tlc.install import (
    COMMUNITY_URL,
    CURRENT_URL,
    RELEASE_DIGEST,
    RELEASE_URL,
    Download,
    find_installed,
    has_community_modules,
    install,
    install_current,
)
from tlaconform.tlc.locate import installed_community_modules


def _checksum(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", text):
        raise click.BadParameter("a SHA-256 is 64 hexadecimal digits")
    return text and text.lower()


@click.command("install-tlc")
@click.option("--current", is_flag=True, help="Fetch current TLC and the CommunityModules.")
@click.option("--url", metavar="URL", help="A mirror, or another release with --sha256.")
@click.option(
    "--sha256", metavar="HEX", callback=_checksum, help="The checksum that TLC must have."
)
@click.option(
    "--modules-url",
    metavar="URL",
    help="A mirror of the CommunityModules.  [default: beside --url]",
)
@click.option(
    "--modules-sha256", metavar="HEX", callback=_checksum, help="The checksum that they must have."
)
def command(
    current: bool,
    url: str | None,
    sha256: str | None,
    modules_url: str | None,
    modules_sha256: str | None,
) -> int:
    """Download TLC 2.19, verify its checksum, and use it from now on.

    The files that --current fetches change under one address, so their checksums are printed, and
    are verified only if you give them.
    """
    if current:
        beside = urljoin(url, installed_community_modules().name) if url else COMMUNITY_URL
        tlc = Download(CURRENT_URL if url is None else url, sha256)
        _current(tlc, Download(beside if modules_url is None else modules_url, modules_sha256))
    elif modules_url is not None or modules_sha256:
        raise click.UsageError("--modules-url and --modules-sha256 need --current")
    else:
        _release(RELEASE_URL if url is None else url, sha256 or RELEASE_DIGEST)
    if os.environ.get("TLA2TOOLS_JAR"):
        say("TLA2TOOLS_JAR is set and takes precedence. Unset it to use this jar.")
    return 0


def _release(url: str, digest: str) -> None:
    if tlc := find_installed(digest):
        say(f"TLC {tlc.version} is already installed: {tlc.jar}")
    else:
        say(f"Downloading {url}")
        tlc = install(url, digest)
        say(f"Installed TLC {tlc.version}, checksum verified: {tlc.jar}")


def _current(tlc: Download, modules: Download) -> None:
    found = tlc.digest and find_installed(tlc.digest)
    if found and modules.digest and has_community_modules(modules.digest):
        say(f"Both are already installed, in {found.jar.parent}")
        return
    say(f"Downloading {tlc.url}\nDownloading {modules.url}")
    installed, digest = install_current(tlc, modules)
    say(f"Installed TLC {installed.version}: {installed.jar}")
    say(f"  SHA-256 {installed.digest}, {_trust(tlc)}")
    say(f"Installed the CommunityModules: {installed_community_modules()}")
    say(f"  SHA-256 {digest}, {_trust(modules)}")
    if not (tlc.digest and modules.digest):
        say("To insist on these very files elsewhere, add:")
        say(f"  --sha256 {installed.digest} --modules-sha256 {digest}")


def _trust(download: Download) -> str:
    return "verified" if download.digest else "not verified"
