"""The error trace that the TLA+ Toolbox exports: a sequence with a record for each state."""

from __future__ import annotations

import re

from tlaconform.errors import TlaconformError
from tlaconform.traces.foreign.json_values import Malformed
from tlaconform.traces.foreign.recording import RecordedState, Recording
from tlaconform.traces.foreign.tlc_text import TlcText
from tlaconform.values.model import Fn
from tlaconform.values.read import read_value
from tlaconform.values.show import sorted_items

_OPENING = re.compile(r"\s*+<<\s*+\[")
# The Toolbox does not escape the quotes in a name such as `Fill("big")`, so this is no TLA+.
_HEADER = re.compile(
    r"""_TEAction \s*+ \|-> \s*+ \[
        \s*+ position \s*+ \|-> \s*+ (?P<position>\d{1,9}) \s*+ ,
        \s*+ name \s*+ \|-> \s*+ "(?P<name>(?:(?!_TEAction).){0,10000}?)" \s*+ ,
        \s*+ location \s*+ \|-> \s*+ "(?P<location>[^"]*+)" \s*+ \] \s*+ ,""",
    re.VERBOSE | re.DOTALL,
)
_MODULE = re.compile(r" of module (\w+)")


def is_toolbox_trace(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_toolbox_trace(name: str, text: str) -> Recording:
    """Exported without its headers, the trace names no actions."""
    try:
        records = read_value(_HEADER.sub("", text))
    except TlaconformError as error:
        raise Malformed(f"it is cut short or damaged: {error.message}") from None
    headers, states = list(_HEADER.finditer(text)), []
    for record in records if isinstance(records, tuple) else ():
        if not isinstance(record, Fn):
            raise Malformed("each of its states must be a record")
        states.append(RecordedState({str(key): value for key, value in sorted_items(record)}))
    if any("_TEAction" in state.values for state in states) or len(headers) not in (0, len(states)):
        raise Malformed("the _TEAction of a state is missing or damaged")
    if not states:
        raise Malformed("it is no sequence of states")
    recording, labels = Recording(name, "TLC"), TlcText()
    line, counted = 1, 0
    for number, state in enumerate(states, 1):
        label = None
        if header := headers[number - 1] if headers else None:
            line, counted = line + text.count("\n", counted, header.start()), header.start()
            if int(header["position"]) != number:
                raise Malformed(f"state {number} is missing before state {header[1]}", line)
            state, label = state._replace(line=line), labels.label(header["name"])
            if module := _MODULE.search(header["location"]):
                recording.module = recording.module or module[1]
        if number == 1:
            recording.start(state)
        else:
            recording.extend(state, label)
    return recording
