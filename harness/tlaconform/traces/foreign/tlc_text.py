"""What TLC prints: counterexamples, plain or under `-tool`, and the files of `-simulate`."""

from __future__ import annotations

import re

from tlaconform.errors import TlaconformError
from tlaconform.traces.foreign.json_values import Malformed
from tlaconform.traces.foreign.recording import RecordedAction, RecordedState, Recording
from tlaconform.values.loose import Loose
from tlaconform.values.read import Reader

_HEADER = re.compile(
    r"""^[ \t]*+(?:
        (?:\d{1,9}:\ )?Back\ to\ state\ (?P<back>\d{1,9})\b[:.]?(?P<back_label>.*)
      | (?:(?:State|STATE)\ )?(?P<number>\d{1,9}):(?P<label>\ (?:<.*|Stuttering|Back\ to\ .*))
      | (?:State|STATE)\ (?P<unlabelled>\d{1,9}):
      | (?:\\\*(?P<comment>.*)\n)?STATE_(?P<simulated>\d{1,9})\ ==
      | .*\bby\ the\ initial\ state:
    )[ \t]*+$""",
    re.VERBOSE | re.MULTILINE,
)
_BODY_END = re.compile(r"\n[ \t]*+(?:\n|@!@!@|====)")
_VARIABLE = re.compile(r"(?:^[ \t]*+/\\ |\A)(\w+) =\s", re.MULTILINE)
_PLACE = re.compile(r"\bline \d+, col \d+ to line \d+, col \d+ of module (\w+)>")
_CALL = re.compile(r"([\w!]+)(?:\((.*)\))?", re.DOTALL)
_BANNER = re.compile(r"^TLC2 Version (\S+)", re.MULTILINE)
_ENDING = re.compile(r"states generated|^Finished|^====", re.MULTILINE)
_NO_NAMES = ("Action", "UnnamedAction", "Unknown")


class TlcText:
    """Reads states and labels as TLC prints them."""

    def __init__(self) -> None:
        self._reader = Reader()
        self._labels: dict[str, RecordedAction | None] = {}

    def state(self, text: str, line: int) -> RecordedState:
        before, *pieces = _VARIABLE.split(text.strip())
        if before:
            raise Malformed(f"expected `variable = value`, found {before[:40]!r}", line)
        values: dict[str, Loose] = {}
        for name, value in zip(pieces[::2], pieces[1::2], strict=True):
            if name in values:
                raise Malformed(f"a state gives {name} twice", line)
            try:
                values[name] = self._reader.read(value.strip())
            except TlaconformError as error:
                raise Malformed(f"{name} is cut short or damaged: {error.message}", line) from None
        return RecordedState(values, line)

    def label(self, text: str) -> RecordedAction | None:
        """`Put` or `Put(1,"a")`; None for a step that TLC has no name for."""
        if text not in self._labels:
            found = _CALL.fullmatch(text.strip())
            named = found and found[1] not in _NO_NAMES
            self._labels[text] = self._call(found[1], found[2]) if found and named else None
        return self._labels[text]

    def _call(self, name: str, arguments: str | None) -> RecordedAction | None:
        if arguments is None:
            return RecordedAction(name)
        try:
            args = self._reader.read(f"<<{arguments}>>")
        except TlaconformError:  # an operator as an argument
            return None
        return RecordedAction(name, args) if isinstance(args, tuple) else None


def is_tlc_text(text: str) -> bool:
    return bool(_BANNER.search(text) or _HEADER.search(text))


def read_tlc_text(name: str, text: str) -> Recording:
    headers = list(_HEADER.finditer(text))
    if not headers:
        raise Malformed("this output of TLC holds no behaviour: it found no error, or is cut short")
    banner = _BANNER.search(text)
    if (banner or headers[-1]["simulated"]) and not _ENDING.search(text, headers[-1].end()):
        raise Malformed("it is cut short", text.count("\n", 0, len(text) - 1) + 1)
    if len(headers) > 1 and all(header["unlabelled"] for header in headers) and not banner:
        raise Malformed("it lists states but no steps, as `-dump` does without `dot`")
    reading = _Behaviours(Recording(name, f"TLC {banner[1]}" if banner else "TLC"))
    line, position = 1, 0
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(text)], strict=True):
        line, position = line + text.count("\n", position, header.end()), header.end()
        stop = _BODY_END.search(text, position, end)
        reading.add(header, text[position : stop.start() if stop else end], line, bool(stop))
    return reading.recording


class _Behaviours:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._text = TlcText()
        self._states: list[RecordedState] = []
        """The states of the behaviour that is being read."""

    def add(self, header: re.Match[str], body: str, line: int, ended: bool) -> None:
        said = header["label"] or header["back_label"] or header["comment"] or ""
        numbers = header.group("back", "number", "unlabelled", "simulated")
        number = int(next(filter(None, numbers), 1))
        if header["back"] or said.startswith(" Back"):
            if not 0 < number <= len(self._states):
                raise Malformed(f"there is no state {number} to go back to", line)
            state = self._states[number - 1]._replace(line=line)
            self.recording.extend(state, self._label(said), closes_loop=True)
            self._states = []
        elif number not in (1, len(self._states) + 1):
            raise Malformed(f"state {len(self._states) + 1} is missing before state {number}", line)
        elif said != " Stuttering":
            self._state(self._text.state(body, line), number, said, ended)

    def _state(self, state: RecordedState, number: int, said: str, ended: bool) -> None:
        """`-difftrace` leaves out variables. Versions differ on which, so none is filled in."""
        first = self._states[0].values if number > 1 else {}
        if not (first or state.values) or (not ended and first.keys() - state.values.keys()):
            raise Malformed(f"state {number} is cut short", state.line)
        if number == 1:
            self._states = [state]
            self.recording.start(state)
        else:
            self._states.append(state)
            self.recording.extend(state, self._label(said))

    def _label(self, said: str) -> RecordedAction | None:
        place = _PLACE.search(said)
        if not place:
            return None
        self.recording.module = self.recording.module or place[1]
        return self._text.label(said[: place.start()].partition("<")[2])
