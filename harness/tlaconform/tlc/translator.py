"""Running the PlusCal translator that every TLC jar holds."""

from __future__ import annotations

import re
from contextlib import ExitStack
from functools import partial

from tlaconform.errors import Location, TlaconformError, ToolError
from tlaconform.files import decode
from tlaconform.syntax.source import Source
from tlaconform.tlc.jvm import Jvm, Program, silent_exit
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.process import Child, TimedOut

_TRANSLATION = re.compile(r"(?s)\bBEGIN TRANSLATION[^\n]*\n(.*)\n[^\n]*\bEND TRANSLATION")
_ERROR = re.compile(r"(?s)Unrecoverable error:\s*(?:--)?(.*)")
_PLACE = re.compile(r"line (\d+), column (\d+)")


def translate(tlc: Tlc, name: str, source: Source, timeout: float) -> str:
    """The TLA+ for the algorithm in the module of this name, with which the source starts."""
    file = f"{name}.tla"
    program = Program(tlc=tlc, files={file: source.text}, arguments=["pcal.trans", "-nocfg", file])
    with ExitStack() as stack:
        jvm = Jvm(stack, program, partial(_read_all, timeout))
        said = jvm.result
        found = _TRANSLATION.search(decode((jvm.workspace.folder / file).read_bytes()))
    if "Translation completed" in said and found:
        return found[1]
    error, place = _ERROR.search(said), _PLACE.search(said)
    line, column = map(int, place.groups()) if place else (0, 0)
    raise TlaconformError(
        "the PlusCal translator rejects the algorithm",
        location=Location(source.name, line, column, source.line_text(line)),
        detail=(error[1] if error else said).strip(),
        fix="correct the algorithm there",
    )


def _read_all(timeout: float, child: Child) -> str:
    try:
        said = decode(b"".join(child.output(timeout)))
    except TimedOut:
        message = f"the PlusCal translator did not finish in {timeout:g} s"
        raise ToolError(message, fix="run `tlaconform doctor`") from None
    if "pcal.trans Version" not in said:  # it starts by naming itself
        raise silent_exit(said.splitlines(), child)
    return said
