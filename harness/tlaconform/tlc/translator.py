"""Running the PlusCal translator that every TLC jar holds."""

from __future__ import annotations

import re
from contextlib import ExitStack
from functools import partial

from tlaconform.errors import Location, ToolError
from tlaconform.files import decode
from tlaconform.syntax.source import Source
from tlaconform.tlc.jvm import Jvm, Program, silent_exit
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.process import Child, TimedOut

_TRANSLATION = re.compile(r"(?s)\bBEGIN TRANSLATION[^\n]*\n(.*)\n[^\n]*\bEND TRANSLATION")
_ERROR = re.compile(r"(?s)Unrecoverable error:\s*(?:--)?(.*)")
_PLACE = re.compile(r"line (\d+), column (\d+)")


class RejectedAlgorithm(Exception):
    """Its text is what the translator has said."""

    def __init__(self, said: str, location: Location) -> None:
        super().__init__(said)
        self.location = location


def translate(tlc: Tlc, source: Source, timeout: float, *, adds_labels: bool) -> str:
    """The TLA+ for a source that holds nothing but an algorithm and its options."""
    file, text = "Algorithm.tla", f"{source.text}\n\\* BEGIN TRANSLATION\n\\* END TRANSLATION\n"
    options = ["-nocfg", "-label"] if adds_labels else ["-nocfg"]
    arguments = ["pcal.trans", *options, file]
    program = Program(tlc=tlc, files={file: text}, arguments=arguments)
    with ExitStack() as stack:
        jvm = Jvm(stack, program, partial(_read_all, timeout))
        said = jvm.result
        found = _TRANSLATION.search(decode((jvm.workspace.folder / file).read_bytes()))
    if "Translation completed" in said and found:
        return found[1]
    error, place = _ERROR.search(said), _PLACE.search(said)
    line, column = map(int, place.groups()) if place else (0, 0)
    location = Location(source.name, line, column, source.line_text(line))
    raise RejectedAlgorithm((error[1] if error else said).strip(), location)


def _read_all(timeout: float, child: Child) -> str:
    try:
        said = decode(b"".join(child.output(timeout)))
    except TimedOut:
        message = f"the PlusCal translator did not finish in {timeout:g} s"
        raise ToolError(message, fix="run `tlaconform doctor`") from None
    if "pcal.trans Version" not in said:  # it starts by naming itself
        raise silent_exit(said.splitlines(), child)
    return said
