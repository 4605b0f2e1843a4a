"""`tlaconform doctor`: show what a run would use, and try it."""

from __future__ import annotations

import hashlib
import platform
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path

import click

from tlaconform._version import __version__
from tlaconform.cli.options import PATH
from tlaconform.errors import TlaconformError
from tlaconform.files import read_bytes
from tlaconform.folders import cache_folder
from tlaconform.report.console import say
from tlaconform.tlc.jvm import Program
from tlaconform.tlc.link import Link, LinkFailure
from tlaconform.tlc.link_values import LinkValues
from tlaconform.tlc.locate import JAR_LIMIT, Tlc, find_tlc
from tlaconform.tlc.messages import Failure
from tlaconform.tlc.recoding import Recoding
from tlaconform.tlc.run import run_tlc

_STATES = 3
_TIMEOUT = 120
_FIX = "try another jar (`tlaconform install-tlc`) or another Java (JAVA_HOME)"
_BUGS = "those that docs/tlc.md lists are mended or refused; any TLC may have others"
_TRIAL = {
    "Trial.tla": rf"""---- MODULE Trial ----
EXTENDS Naturals, TLC
VARIABLES own, n
Successor(k) == (k + 1) % {_STATES}
Init == own = 0 /\ n = 0
Next == own' = 0 /\ n' = Successor(n) /\ PrintT(<<n'>>)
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
    _show("TLC's bugs", _BUGS)
    if jar := tlc.community_modules:
        digest = hashlib.sha256(read_bytes(jar, limit=JAR_LIMIT)).hexdigest()
        _show("Modules", f"CommunityModules\n{jar}\nSHA-256 {digest}")
    else:
        _show("Modules", "no CommunityModules; `tlaconform install-tlc --current` fetches them")
    label = "Trial run"
    try:
        _try_checker(tlc)
        _show(label, f"ok, {_STATES} states")
        label = "Link"
        _try_link(tlc)
        _show(label, "ok")
    except TlaconformError as error:
        return _fail(label, error)
    return True


def _try_link(tlc: Tlc) -> None:
    """Without the link there are no operator cases, no `validate` and no budgets."""
    program = Program(tlc=tlc, files=_TRIAL)
    with ExitStack() as stack:
        try:
            link = Link(stack, program, LinkValues(Recoding(_TRIAL)), timeout=_TIMEOUT)
            link.load("Trial", ["own", "n"])
            initial = link.initial_states()
            (answer,) = link.evaluate("Successor", [[1]], must_succeed=True)
        except LinkFailure as error:
            raise _failed(error.failure) from None
    if len(initial) != 1 or answer != 2:
        raise TlaconformError("the link gave wrong answers about a tiny model", fix=_FIX)


def _try_checker(tlc: Tlc) -> None:
    printed: list[str] = []

    def keep(lines: list[str]) -> bool:
        printed.extend(lines)
        return True

    outcome = run_tlc(tlc, _TRIAL, "Trial", on_lines=keep, marker="<<", timeout=_TIMEOUT)
    _show("Java", " ".join(filter(None, [outcome.java.version, str(outcome.java)])))
    if outcome.failure:
        raise _failed(outcome.failure)
    if outcome.distinct_states != _STATES or len(printed) != _STATES:
        found = f"{outcome.distinct_states} states and {len(printed)} steps"
        raise TlaconformError(f"TLC reported {found}, not {_STATES} of each", fix=_FIX)


def _failed(failure: Failure) -> TlaconformError:
    fix = failure.fix if failure.kind in ("memory", "disk") else _FIX
    return TlaconformError("TLC failed on a tiny model", detail=failure.message, fix=fix)


def _fail(label: str, error: TlaconformError) -> bool:
    _show(label, f"FAILED: {error}")
    return False


def _show(label: str, text: str) -> None:
    say(f"{label:<12}{textwrap.indent(text, ' ' * 12).lstrip()}")
