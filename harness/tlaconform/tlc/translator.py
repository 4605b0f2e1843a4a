"""Running the PlusCal translator that every TLC jar holds."""

from __future__ import annotations

import re

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import decode
from tlaconform.syntax.source import Source
from tlaconform.tlc.locate import Tlc
from tlaconform.tlc.run import run_tool

_TRANSLATION = re.compile(r"(?s)\bBEGIN TRANSLATION[^\n]*\n(.*)\n[^\n]*\bEND TRANSLATION")
_ERROR = re.compile(r"(?s)Unrecoverable error:\s*(?:--)?(.*)")
_PLACE = re.compile(r"line (\d+), column (\d+)")


def translate(tlc: Tlc, name: str, source: Source, timeout: float) -> str:
    """The TLA+ for the algorithm in the module of this name, with which the source starts."""
    file = f"{name}.tla"
    said, written = run_tool(tlc, ["pcal.trans", "-nocfg", file], {file: source.text}, timeout)
    found = _TRANSLATION.search(decode(written[file]))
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
