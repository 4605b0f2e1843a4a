"""A message diagram in a few lines of text, for the terminal.

A message has one line, where it arrives. That line also has the steps that the node then takes.
"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tlaconform.report.document import MessageDiagram, NetworkEvent, Weight
from tlaconform.report.network.events import FATES
from tlaconform.report.network.folding import Fold, folded
from tlaconform.report.text import printable
from tlaconform.report.when_and_where import instant

_MOST_LINES, _WIDTH = 28, 96
_WIDEST_NAME, _WIDEST_NOTE = 8, 40
_LINES_OF_FAILURE = 3


class _Line(NamedTuple):
    time: str
    who: str
    what: str
    note: str


def short_form(diagram: MessageDiagram) -> list[str]:
    """It is longer than `_MOST_LINES` only if the faults and the end alone are."""
    events = _without_sends(diagram)
    for most in range(_MOST_LINES, 0, -1):
        lines = [*_lines(diagram, folded(events, most))]
        if len(lines) <= _MOST_LINES:
            break
    return lines


def _without_sends(diagram: MessageDiagram) -> list[NetworkEvent]:
    """The events without handshakes, and without what a node does in answer to the line before.

    Their notes move to that line. A close that finds no socket is left out too, as nothing is lost
    by that. The failing event stays, whatever it is.
    """
    kept: list[NetworkEvent] = []
    causes: dict[int, NetworkEvent] = {}
    for event in diagram.events:
        packets = [diagram.packets[number] for number in event.packets]
        is_stray = event.kind == "loses" and not all(packet.is_message for packet in packets)
        is_handshake = any(packet.is_handshake for packet in packets)
        is_minor = is_handshake or is_stray or event.kind in ("sends", "does")
        if event.weight is Weight.FAULT or not is_minor:
            kept.append(replace(event))
        elif event.weight is Weight.CHANGE:
            cause = causes.get(event.activity)
            if cause is None or _has_notes_since(kept, cause):
                kept.append(replace(event))
            else:
                cause.steps += event.steps
                cause.shows = ", ".join(filter(None, [cause.shows, event.shows]))
                cause.weight = max(cause.weight, event.weight)
        if kept:
            causes[kept[-1].activity] = kept[-1]
    return kept


def _has_notes_since(events: Sequence[NetworkEvent], earlier: NetworkEvent) -> bool:
    """If so, a step that moved up to the earlier event would be out of order."""
    for event in reversed(events):
        if event is earlier:
            break
        if event.steps or event.shows:
            return True
    return False


def _lines(diagram: MessageDiagram, rows: Sequence[NetworkEvent | Fold]) -> Iterator[str]:
    """A fold has a line only if it hides a change. The last line counts the other folds."""
    cells = _cells(diagram, [row for row in rows if isinstance(row, NetworkEvent)])
    time_width = max((len(line.time) for line in cells), default=0)
    who_width = max((len(line.who) for line in cells), default=0)
    margin = (time_width + 2 if time_width else 0) + who_width + 2
    room = max(_WIDTH - margin, _WIDEST_NOTE)
    note_width = min(_WIDEST_NOTE, max((len(line.note) for line in cells), default=0))
    widest = max((len(line.what) for line in cells if line.note), default=0)
    what_width = min(widest, room - 2 - min(note_width, room // 2))
    routine: list[NetworkEvent] = []
    lines = iter(cells)
    for row in rows:
        if not isinstance(row, Fold):
            time, who, what, note = next(lines)
            start = f"{time:>{time_width}}  {who:<{who_width}}  "[-margin:]
            first, *rest = (
                _whole(row, what, room) if row.failure else [_fitted(what, note, what_width, room)]
            )
            yield from [start + first, *(" " * margin + line for line in rest)]
        elif row.is_routine:
            routine += row.events
        else:
            yield f"... {row.summary(diagram.packets)}"
    if routine:
        contents = Fold(routine).contents(diagram.packets)
        yield f"left out as routine: {contents}; in full under --json"
    elif len(cells) < len(rows):
        yield "the run is in full under --json"


def _cells(diagram: MessageDiagram, events: Sequence[NetworkEvent]) -> list[_Line]:
    """The time is given only where it has changed."""
    lines, before = [], instant(0)
    for event in events:
        now = instant(event.time)
        note = "" if event.failure else _note(event)
        texts = "" if now == before else now, *_who_and_what(diagram, event), note
        lines.append(_Line(*map(_in_one_line, texts)))
        before = now
    return lines


def _who_and_what(diagram: MessageDiagram, event: NetworkEvent) -> tuple[str, str]:
    names = _short_names(diagram.nodes)
    if event.kind == "sends" or not event.packets:
        detail = event.detail if event.weight is Weight.FAULT else ""
        words = f"{event.words}:" if event.packets and event.text else event.words
        return names.get(event.node, ""), " ".join(filter(None, [words, event.text, detail]))
    sender, receiver, _ = diagram.packets[event.packets[0]]
    route = f"{names.get(sender, '?')} -> {names.get(receiver, '?')}"
    if event.kind in FATES:
        return route, f"{FATES[event.kind].upper()} {event.detail}".rstrip() + f": {event.text}"
    return route, event.text


def _short_names(nodes: Sequence[str]) -> dict[str, str]:
    """Long names, such as addresses, keep only their ends if those tell them apart."""
    ends = {n: n if len(n) <= _WIDEST_NAME else f"...{n[3 - _WIDEST_NAME :]}" for n in nodes}
    if len(set(ends.values())) == len(nodes):
        return ends
    return {node: _cut(node, 3 * _WIDEST_NAME) for node in nodes}


def _note(event: NetworkEvent) -> str:
    return ", ".join(step.call for step in event.steps) or event.shows


def _fitted(what: str, note: str, what_width: int, room: int) -> str:
    """The notes are in a column, but a long message may push its note to the right."""
    if not note:
        return _cut(what, room)
    what = _cut(what, room - 2 - min(len(note), _WIDEST_NOTE, room // 2)).ljust(what_width)
    return f"{what}  {_cut(note, room - 2 - len(what))}"


def _whole(event: NetworkEvent, what: str, room: int) -> list[str]:
    """The failing event is wrapped rather than cut, since any part of it may be the wrong one."""
    steps = ", ".join(step.call for step in event.steps)
    texts = (
        what,
        steps and f"takes {steps}",
        event.shows and f"shows {event.shows}",
        f"^ {event.failure}",
    )
    return [
        line
        for text in map(_in_one_line, texts)
        for line in textwrap.wrap(text, room, subsequent_indent="  ", max_lines=_LINES_OF_FAILURE)
    ]


def _in_one_line(text: str) -> str:
    return printable(text).replace("\n", " ").replace("\t", " ")


def _cut(text: str, width: int) -> str:
    """It loses its middle, since the fields of a record are sorted and `type` comes late.

    If its first item fits, it loses only whole items.
    """
    if len(text) <= width:
        return text
    room = width - 3
    tail = text[len(text) - room // 3 :]
    if ", " not in text[:room]:
        return f"{text[: room - len(tail)]}...{tail}"
    tail = tail[tail.index(", ") :] if ", " in tail else text[text.rindex(", ") :]
    if ", " not in text[: max(0, room - len(tail))]:
        tail = ""
    return f"{text[: text.rindex(', ', 0, room - len(tail))]}, ...{tail}"
