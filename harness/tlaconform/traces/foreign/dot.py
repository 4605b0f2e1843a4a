"""The graph that TLC writes with `-dump dot`."""

from __future__ import annotations

import re

from tlaconform.traces.foreign.json_values import Malformed
from tlaconform.traces.foreign.recording import RecordedState, RecordedStep, Recording
from tlaconform.traces.foreign.tlc_text import TlcText

_OPENING = re.compile(r"\s*+(?:strict )?digraph\b")
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_START = re.compile(r"^[ \t]*+(-?\d++)(?: -> (-?\d++))?", re.MULTILINE)
_REST = re.compile(rf'[ \t]*+(?:\[((?:[^\]"]++|{_QUOTED})*+)\]|;)', re.DOTALL)
_ATTRIBUTE = re.compile(rf"\b(\w++) ?= ?({_QUOTED}|\w++)", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)")
_CLOSING = re.compile(r"^\}\}?\s*+\Z", re.MULTILINE)
_NOT_TLCS = "this step is not written as TLC writes one"


def is_dot(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_dot(name: str, text: str) -> Recording:
    if not _CLOSING.search(text):
        raise Malformed("it is cut short", text.count("\n", 0, len(text) - 1) + 1)
    dump = _Dump(Recording(name, "TLC", is_graph=True))
    line, counted, position = 1, 0, 0
    while start := _START.search(text, position):
        if (arrow := text.find("->", position, start.start())) >= 0:
            raise Malformed(_NOT_TLCS, text.count("\n", 0, arrow) + 1)
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        rest = _REST.match(text, start.end())
        if not rest:
            raise Malformed("this is neither a state nor a step", line)
        if start[2]:
            dump.edge(start[1], start[2], rest[1] or "", line)
        else:
            dump.node(start[1], rest[1] or "", line)
        position = rest.end()
    if (arrow := text.find("->", position)) >= 0:
        raise Malformed(_NOT_TLCS, text.count("\n", 0, arrow) + 1)
    return dump.finish()


def _attributes(text: str) -> dict[str, str]:
    return {
        key: _ESCAPE.sub(_unescaped, value[1:-1]) if value[0] == '"' else value
        for key, value in _ATTRIBUTE.findall(text)
    }


def _unescaped(found: re.Match[str]) -> str:
    return "\n" if found[1] == "n" else found[1]


class _Dump:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._text = TlcText()
        self._numbers: dict[str, int] = {}
        self._edges: dict[tuple[str, str, str], int] = {}
        self._edge_labels: dict[str, str | None] = {}
        """By the text of an edge's attributes; None for stuttering, which TLC adds by itself."""
        self._parents: dict[str, str] = {}
        self._coloured: dict[str, RecordedState] = {}
        """The results of stopped steps. Any of them may also be a state of the model."""

    def edge(self, source: str, target: str, attributes: str, line: int) -> None:
        if attributes not in self._edge_labels:
            found = _attributes(attributes)
            is_added = found.get("style") == "dashed"
            self._edge_labels[attributes] = None if is_added else found.get("label", "")
        if (said := self._edge_labels[attributes]) is not None:
            self._edges.setdefault((source, target, said), line)
            self._parents.setdefault(target, source)

    def node(self, key: str, attributes: str, line: int) -> None:
        found, recording = _attributes(attributes), self._recording
        if key in self._numbers:
            return
        state = self._text.state(found.get("tooltip") or found.get("label", ""), line)
        if "fillcolor" in found:
            self._coloured[key] = state
            return
        if "tooltip" in found and found["tooltip"] != found.get("label"):
            shown = self._text.state(found.get("label", ""), line)
            if not shown.values.items() <= state.values.items():
                recording.lacks = "shows its states through an ALIAS"
        self._numbers[key] = len(recording.states)
        if found.get("style") == "filled":
            recording.start(state)
        else:
            recording.states.append(self._completed(key, state, "tooltip" in found))

    def _completed(self, key: str, state: RecordedState, whole: bool) -> RecordedState:
        """The state with all its variables, of which `-difftrace` prints only those that change."""
        parent = self._numbers.get(self._parents.get(key, ""), self._numbers[key])
        if whole or parent == self._numbers[key]:
            return state
        return state._replace(values=self._recording.states[parent].values | state.values)

    def finish(self) -> Recording:
        recording, numbers = self._recording, self._numbers
        for key in [key for key in self._coloured if key not in numbers]:
            numbers[key] = len(recording.states)
            recording.outside.add(numbers[key])
            recording.states.append(self._coloured[key])
        for (source, target, said), line in self._edges.items():
            if missing := {source, target} - numbers.keys():
                raise Malformed(f"the state {min(missing)[:30]} of this step is missing", line)
            # A second line gives the place of the constraint or the guard that stops the step.
            label, _, place = said.partition("\n")
            step = RecordedStep(numbers[source], numbers[target], self._text.label(label), line)
            recording.steps.append(step._replace(is_stopped=bool(place)))
        if not recording.initial:
            raise Malformed("the graph has no initial state")
        return recording
