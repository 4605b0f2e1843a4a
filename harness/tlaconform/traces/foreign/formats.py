"""Telling the trace formats apart by their content."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from tlaconform.errors import Location, TlaconformError
from tlaconform.traces.foreign.apalache import is_apalache_module, read_apalache_module
from tlaconform.traces.foreign.dot import is_dot, read_dot
from tlaconform.traces.foreign.itf import embedded_graph
from tlaconform.traces.foreign.itf_reader import is_itf, read_itf
from tlaconform.traces.foreign.json_values import Malformed, expect, parse_json
from tlaconform.traces.foreign.recording import Recording
from tlaconform.traces.foreign.tlc_json import is_tlc_json, read_tlc_json
from tlaconform.traces.foreign.tlc_text import is_tlc_text, read_tlc_text
from tlaconform.traces.foreign.toolbox import is_toolbox_trace, read_toolbox_trace
from tlaconform.traces.format import Behaviour, load_trace, read_trace_text

_OUR_OPENING = re.compile(r'\s*+\{\s*+"type"\s*+:\s*+"tlaconform-trace"')
_LOG_OPENING = re.compile(r'\s*+\{[^\n]{0,200}?"(?:action|state|tlaconform-log)"[^\n]*+\n\s*+\{"')
_FIX = (
    "give a whole trace of `tlaconform trace`, ITF, a counterexample of TLC, the Toolbox or"
    " Apalache, or TLC's dump or simulation"
)


def read_any_trace(path: Path) -> Behaviour | Recording:
    """A trace of ours as it is, and another tool's as far as it goes without the spec."""
    name, text = str(path), read_trace_text(path)
    try:
        found = _read(name, text)
        if isinstance(found, Recording) and not found.states[0].values:
            raise Malformed("its first state has no variables")
    except Malformed as error:
        message, where = f"cannot read this trace: {error}", Location(name, error.line)
        raise TlaconformError(message, location=where, fix=_FIX) from None
    return found


def _read(name: str, text: str) -> Behaviour | Recording:
    if _OUR_OPENING.match(text):
        return load_trace(name, text)
    if is_dot(text):
        return read_dot(name, text)
    if is_toolbox_trace(text):
        return read_toolbox_trace(name, text)
    if text.lstrip().startswith(("{", "[")):
        try:
            document = parse_json(text)
        except Malformed:
            if _LOG_OPENING.match(text):
                raise Malformed("it looks like a log, which `tlaconform validate` checks") from None
            if not is_tlc_text(text):
                raise
        else:
            return _read_json(name, text, expect(document, dict, "the trace"))
    if is_tlc_text(text):
        return read_tlc_text(name, text)
    if is_apalache_module(text):
        return read_apalache_module(name, text)
    raise Malformed("its format is unknown" if text.strip() else "it is empty")


def _read_json(name: str, text: str, document: dict[str, Any]) -> Behaviour | Recording:
    if document.get("type") == "tlaconform-trace":
        return load_trace(name, text)
    if is_tlc_json(document):
        return read_tlc_json(name, document)
    if not is_itf(document):
        raise Malformed("it is JSON, but has neither `states` nor `counterexample`")
    if graph := embedded_graph(name, document):
        return graph
    recording = read_itf(name, document)
    if "tlaconform" in document.get("#meta", {}):
        recording.notices.append(
            "the states were changed after the export, so they are replayed, not the graph in #meta"
        )
    return recording
