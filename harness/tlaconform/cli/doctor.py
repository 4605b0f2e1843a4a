"""`tlaconform doctor`: show what a run would use, and try it."""

from __future__ import annotations

import hashlib
import platform
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from tlaconform._version import __version__
from tlaconform.cli.options import PATH
from tlaconform.errors import TlaconformError
from tlaconform.files import read_bytes
from tlaconform.folders import cache_folder
from tlaconform.report.console import say
from tlaconform.tlc.bugs import BUGS
from tlaconform.tlc.locate import JAR_LIMIT, Tlc, find_tlc
from tlaconform.tlc.run import run_tlc

_STATES = 3
_TIMEOUT = 120
_TRIAL = {
    "Trial.tla": rf"""---- MODULE Trial ----
EXTENDS Naturals, TLC
VARIABLE n
Init == n = 0
Next == n' = (n + 1) % {_STATES} /\ PrintT(<<n'>>)
====
""",
    "Trial.cfg": "INIT Init NEXT Next\n",
}


@click.command("doctor")
@click.option("--jar", type=PATH, help="The tla2tools.jar to try.")
def command(jar: Path | None) -> int:
    """Show the Python, Java and TLC in use, and check them on a tiny model."""
    _show("tlaconform", __version__)
    _show("Python", f"{platform.python_version()}, {sys.executable}")
    healthy = [_check_cache(), _check_tlc(jar)]
    return 0 if all(healthy) else 2


def _check_cache() -> bool:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        message = f"cannot write to {folder}: {error.strerror or error}"
        fix = "set TLACONFORM_CACHE_DIR to a writable folder"
        return _fail("Cache", TlaconformError(message, fix=fix))
    _show("Cache", str(folder))
    return True


def _check_tlc(jar: Path | None) -> bool:
    try:
        tlc = find_tlc(jar)
    except TlaconformError as error:
        return _fail("TLC", error)
    _show("TLC", f"{tlc.description}\n{tlc.jar}\nSHA-256 {tlc.digest}")
    _show("Known bugs", "\n".join(_bugs(tlc)) or "none")
    if jar := tlc.community_modules:
        digest = hashlib.sha256(read_bytes(jar, limit=JAR_LIMIT)).hexdigest()
        _show("Modules", f"CommunityModules\n{jar}\nSHA-256 {digest}")
    else:
        _show("Modules", "no CommunityModules; `tlaconform install-tlc --current` fetches them")
    try:
        _try(tlc)
    except TlaconformError as error:
        return _fail("Trial run", error)
    _show("Trial run", f"ok, {_STATES} states")
    return True


def _bugs(tlc: Tlc) -> Iterator[str]:
    """The bugs of this TLC that give wrong results, by their numbers in its tracker."""
    found = [each for each in BUGS if each.is_in(tlc)]
    for bug in found:
        if not bug.is_avoided:
            yield f"{bug.issue}, which cannot be avoided: {bug.effect}"
            yield "`tlaconform install-tlc --current` fetches a TLC without it"
    if avoided := [str(each.issue) for each in found if each.is_avoided]:
        yield f"{', '.join(avoided)}, which tlaconform avoids"


def _try(tlc: Tlc) -> None:
    printed: list[str] = []

    def keep(lines: list[str]) -> bool:
        printed.extend(lines)
        return True

    outcome = run_tlc(tlc, _TRIAL, "Trial", on_lines=keep, marker="<<", timeout=_TIMEOUT)
    _show("Java", " ".join(filter(None, [outcome.java.version, str(outcome.java)])))
    fix = "try another jar (`tlaconform install-tlc`) or another Java (JAVA_HOME)"
    if failure := outcome.failure:
        if failure.kind in ("memory", "disk"):
            fix = failure.fix
        raise TlaconformError("TLC failed on a tiny model", detail=failure.message, fix=fix)
    if outcome.distinct_states != _STATES or len(printed) != _STATES:
        found = f"{outcome.distinct_states} states and {len(printed)} steps"
        raise TlaconformError(f"TLC reported {found}, not {_STATES} of each", fix=fix)


def _fail(label: str, error: TlaconformError) -> bool:
    _show(label, f"FAILED: {error}")
    return False


def _show(label: str, text: str) -> None:
    say(f"{label:<12}{textwrap.indent(text, ' ' * 12).lstrip()}")
