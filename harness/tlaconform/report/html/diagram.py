"""Where the marks and arrows of a message diagram go.

A height is the number of a row, and a position across is a percentage of all lanes. The browser
turns those into pixels, so an arrow keeps its ends when text wraps or a state is unfolded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from tlaconform.judging.mismatch import differing
from tlaconform.report.document import MessageDiagram, NetworkEvent, Packet, Side, TakenStep, Weight
from tlaconform.report.html.limits import Limits
from tlaconform.report.html.tables import StateTable, side_by_side
from tlaconform.report.network.folding import Fold, folded
from tlaconform.report.states import changes
from tlaconform.report.when_and_where import instant
from tlaconform.values.show import show

_SHORT_OF_LANE = 0.3
"""How far from a lane, in lanes, the marks of the network and the stubs of arrows end."""
_STRETCHES = {"is killed": "down", "ends": "down", "is stalled": "stalled"}
"""What a node is from such an event until its next one."""
_ELEMENTS_WIDTH = 160
_LETTERS_OF_LANE, _LETTERS_OF_ALL_LANES = 9, 38


class Line(NamedTuple):
    """The way of a packet. It is a loop if both ends are in one lane, and a stub if in one row."""

    kind: str
    """`plain`, `telling`, `faint`, `troubled`, `lost` or `pending`."""
    first_row: int
    start: float
    end: float


class Stretch(NamedTuple):
    """Rows in which a node is `down`, `stalled` or `cut-off`."""

    kind: str
    x: float
    first_row: int
    last_row: int


class ShownStep(NamedTuple):
    call: str
    changes: str
    table: Callable[[], StateTable] | None
    """Made when it is drawn. Only the last steps of a long run have one."""


@dataclass
class Row:
    event: NetworkEvent | None
    """None for a fold."""
    time: str
    """Empty if the clock has not moved since the row before."""
    classes: list[str]
    summary: str = ""
    """What a fold holds."""
    marks: Sequence[float] = ()
    steps: Sequence[ShownStep] = ()
    lines: list[Line] = field(default_factory=list)
    """Those that end in this row."""


class Layout(NamedTuple):
    lanes: dict[str, float]
    rows: list[Row]
    stretches: list[Stretch]

    @property
    def name_length(self) -> str:
        """`very-long` names are turned to fit their lanes, and `long` ones in a narrow window."""
        longest = max(map(len, self.lanes))
        if longest > min(_LETTERS_OF_LANE, _LETTERS_OF_ALL_LANES // len(self.lanes)):
            return "very-long"
        return "long" if longest > 2 else "short"

    def has(self, kind: str) -> bool:
        """Whether the legend needs to explain this class of rows or of lines."""
        return any(kind in [*row.classes, *(line.kind for line in row.lines)] for row in self.rows)


def lay_out(limits: Limits, diagram: MessageDiagram) -> Layout:
    width = 100 / len(diagram.nodes)
    lanes = {node: round((at + 0.5) * width, 2) for at, node in enumerate(diagram.nodes)}
    items = folded(diagram.events, limits.entries // 2)[-limits.entries * 2 :]
    groups = [item.events if isinstance(item, Fold) else [item] for item in items]
    steps_left = sum(len(item.steps) for item in items if isinstance(item, NetworkEvent))
    rows, before = [], ""
    for item, events in zip(items, groups, strict=True):
        now = instant(events[0].time)
        time, before = "" if now == before else now, now
        if isinstance(item, Fold):
            label = "routine" if item.is_routine else "left out"
            rows.append(Row(None, time, ["fold"], f"{label}: {item.summary(diagram.packets)}"))
            continue
        steps_left -= len(item.steps)
        steps = [
            _step(limits, item, step, has_table=steps_left < limits.steps) for step in item.steps
        ]
        classes = _classes(diagram, item)
        rows.append(Row(item, time, classes, marks=_marks(diagram, lanes, item), steps=steps))
    for number, line in _lines(diagram, lanes, rows, groups):
        if line not in rows[number].lines:
            rows[number].lines.append(line)
    return Layout(lanes, rows, [*_stretches(lanes, groups)])


def _classes(diagram: MessageDiagram, event: NetworkEvent) -> list[str]:
    classes = [event.kind.replace(" ", "-")]
    packets = [diagram.packets[number] for number in event.packets]
    if event.failure or event.kind == "raises":
        classes.append("failing")
    elif event.weight < Weight.CHANGE and not all(packet.is_message for packet in packets):
        classes.append("faint")
    return classes


def _marks(diagram: MessageDiagram, lanes: dict[str, float], event: NetworkEvent) -> list[float]:
    if event.node:
        return [lanes[event.node]]
    if not event.packets:
        return []
    packet = diagram.packets[event.packets[0]]
    if event.kind == "resets":
        return [lanes[node] for node in (packet.sender, packet.receiver) if node]
    if not packet.sender:
        return []
    if event.kind == "loses" and packet.receiver:
        return [_beside(lanes, packet.receiver, packet.sender)]
    return [_beside(lanes, packet.sender, packet.receiver)]


def _beside(lanes: dict[str, float], node: str, towards: str) -> float:
    """A position next to a node's lane, on the side of another node; else on its right."""
    step = _SHORT_OF_LANE * 100 / len(lanes)
    return round(lanes[node] + (-step if lanes.get(towards, 100) < lanes[node] else step), 2)


def _lines(
    diagram: MessageDiagram,
    lanes: dict[str, float],
    rows: Sequence[Row],
    groups: Sequence[Sequence[NetworkEvent]],
) -> Iterator[tuple[int, Line]]:
    """Each with the row that it ends in. Of an arrow with an end in a fold, that end is its row."""
    sent: dict[int, int] = {}
    ended, troubled = set[int](), set[int]()
    for row, events in enumerate(groups):
        for event, number in _by_packet(events):
            packet = diagram.packets[number]
            if event.kind == "sends":
                sent[number] = row
            elif event.kind in ("delays", "duplicates"):
                troubled.add(number)
            else:
                ended.add(number)
                first, ends = sent.get(number, row), _marks(diagram, lanes, event)
                kind = _kind(packet, event, is_troubled=number in troubled)
                has_visible_end = rows[row].event or (rows[first].event and kind != "lost")
                if packet.sender and has_visible_end:
                    yield row, Line(kind, first, lanes[packet.sender], ends[-1])
    for number, row in sent.items():
        if number not in ended and rows[row].event:
            sender, receiver, _ = diagram.packets[number]
            yield row, Line("pending", row, lanes[sender], _beside(lanes, sender, receiver))


def _by_packet(events: Sequence[NetworkEvent]) -> list[tuple[NetworkEvent, int]]:
    return [(event, number) for event in events for number in event.packets]


def _kind(packet: Packet, end: NetworkEvent, *, is_troubled: bool) -> str:
    if end.kind != "receives":
        return "lost"
    if is_troubled:
        return "troubled"
    if not packet.is_message:
        return "faint"
    return "telling" if end.weight > Weight.ROUTINE else "plain"


def _stretches(
    lanes: dict[str, float], groups: Sequence[Sequence[NetworkEvent]]
) -> Iterator[Stretch]:
    """One that does not end lasts beyond the last row."""
    begun: dict[tuple[str, str], int] = {}
    """The first row, by kind and node."""
    for row, events in enumerate(groups):
        for event in events:
            is_partition = event.kind in ("is cut off", "is joined")
            for kind, node in [*begun]:
                if is_partition if kind == "cut-off" else node == event.node:
                    yield Stretch(kind, lanes[node], begun.pop((kind, node)), row)
            if event.kind in _STRETCHES:
                begun[_STRETCHES[event.kind], event.node] = row
            begun |= {("cut-off", node): row for node in event.cut_off}
    for (kind, node), first in begun.items():
        yield Stretch(kind, lanes[node], first, len(groups))


def _step(limits: Limits, event: NetworkEvent, step: TakenStep, *, has_table: bool) -> ShownStep:
    if not step.after:
        return ShownStep(step.call, "", None)
    table = partial(side_by_side, limits, step.before, [Side("after", step.after)])
    return ShownStep(step.call, _changes(step, event.text), table if has_table else None)


def _changes(step: TakenStep, message: str) -> str:
    """Of a set it gives only what comes and goes, since one of messages is soon very long."""
    before, texts = dict(step.before), []
    for place in differing(step.before, step.after):
        old, new = place.expected, place.actual
        if isinstance(old, frozenset) and isinstance(new, frozenset) and not place.keys:
            before[place.name] = new
            for verb, elements in ("gains", new - old), ("loses", old - new):
                if [*map(show, elements)] == [message]:
                    texts.append(f"{place.path} {verb} this message")
                elif elements:
                    texts.append(f"{place.path} {verb} {show(elements, _ELEMENTS_WIDTH)}")
    if before != step.after or not texts:
        texts.insert(0, changes(before, step.after))
    return ", ".join(texts)
