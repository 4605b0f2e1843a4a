"""Sorting what TLC prints in `-tool` mode into marked lines, its messages and the rest."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass

_ERROR, _BUG, _WARNING, _STATE = 1, 2, 3, 4
_FINISHED = 2186
_SANY_START, _SANY_END = 2220, 2219
_KEPT_LINES = 400

# A message may hold others, and those may start in the middle of a line.
_START = re.compile(r"@!@!@STARTMSG (-?\d+):(\d) @!@!@$")
_END = re.compile(r"@!@!@ENDMSG -?\d+ @!@!@")


@dataclass(frozen=True, slots=True)
class Message:
    """One of TLC's numbered messages."""

    codes: tuple[int, ...]
    """Its own number, then those of the messages inside it."""
    severity: int
    text: str

    @property
    def is_error(self) -> bool:
        return self.severity in (_ERROR, _BUG)

    @property
    def is_warning(self) -> bool:
        return self.severity == _WARNING

    @property
    def is_state(self) -> bool:
        return self.severity == _STATE


class Output:
    """Takes TLC's output in chunks of any size. Only a bounded part of it is kept."""

    def __init__(self, marker: str, *, stops_at_error: bool = True) -> None:
        self._stops_at_error = stops_at_error
        self.messages: list[Message] = []
        self.parser_lines: list[str] = []
        """What SANY printed."""
        self.other_lines: deque[str] = deque(maxlen=_KEPT_LINES)
        """The last lines outside any message: Java's complaints and the spec's own prints."""
        self.failed = False
        self._marker = marker
        self._partial = bytearray()
        self._parsing = False
        self._warned: set[str] = set()
        self._depth = 0
        self._codes: list[int] = []
        self._severity = 0
        self._text: list[str] = []

    @property
    def finished(self) -> bool:
        """Whether TLC said its last word. It does so after an error too."""
        return any(message.codes[0] == _FINISHED for message in self.messages)

    def feed(self, chunk: bytes) -> list[str]:
        """The marked lines that `chunk` completes, by default up to TLC's first error."""
        cut = chunk.rfind(b"\n")
        if cut < 0:
            self._partial += chunk
            return []
        text = (self._partial + chunk[:cut]).decode(errors="replace")
        self._partial = bytearray(chunk[cut + 1 :])
        if "\r" in text:
            text = text.replace("\r\n", "\n").removesuffix("\r")
        lines = text.split("\n")
        marker = self._marker
        all_marked = text.startswith(marker) and text.count("\n" + marker) == len(lines) - 1
        if all_marked and not self._depth:
            return [] if self.failed and self._stops_at_error else lines
        marked = []
        for line in lines:
            if self._depth or not line.startswith(marker):
                self._read(line)
            elif not (self.failed and self._stops_at_error):
                marked.append(line)
        return marked

    def forget_errors(self) -> None:
        """Drop the errors so far, for a TLC that goes on after them."""
        self.messages = [message for message in self.messages if not message.is_error]
        self.failed = False

    def close(self) -> None:
        """Keep what a dying TLC left unfinished. Half a marked line is never delivered."""
        if self._partial:
            self._read(self._partial.decode(errors="replace"))
        if self._depth:
            self._end_message()

    def _read(self, line: str) -> None:
        if self._depth and (end := _END.match(line)):
            self._depth -= 1
            if not self._depth:
                self._end_message()
                return
            line = line[end.end() :]
        if start := _START.search(line):
            if self._depth:
                self._text.append(line[: start.start()])
            else:
                self._severity = int(start[2])
                self.failed |= self._severity in (_ERROR, _BUG)
                self._keep(line[: start.start()])
            self._codes.append(int(start[1]))
            self._depth += 1
        elif self._depth:
            self._text.append(line)
        else:
            self._keep(line)

    def _keep(self, line: str) -> None:
        if line:
            self.other_lines.append(line)
            if self._parsing and len(self.parser_lines) < 100 * _KEPT_LINES:
                self.parser_lines.append(line)

    def _end_message(self) -> None:
        message = Message(tuple(self._codes), self._severity, "\n".join(self._text).strip())
        self._depth, self._codes, self._text = 0, [], []
        if message.codes[0] in (_SANY_START, _SANY_END):
            self._parsing = message.codes[0] == _SANY_START
        if message.is_warning:
            if message.text in self._warned or len(self._warned) >= _KEPT_LINES:
                return
            self._warned.add(message.text)
        self.messages.append(message)
