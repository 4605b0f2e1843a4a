"""What several threads or tasks did, with a column for each, and why no order explains it."""

from __future__ import annotations

import linecache
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tlaconform.files import short_name
from tlaconform.judging.evidence import ConcurrentCalls, RuledOut
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report.text import counted, printable
from tlaconform.report.wording import assignments
from tlaconform.scheduling.timeline import Entry, Place

_EVENTS_SHOWN = 60
_TABLE_WIDTH, _NARROWEST_COLUMN = 110, 30
_ENDS = ("returns", "raises", "ends cancelled", "pauses")


class Row(NamedTuple):
    """One event, in the column of its thread."""

    column: int
    what: str
    summary: str
    source: str
    """The text of the line that it is at."""
    calling: frozenset[int]
    """The columns whose threads are inside a call."""


class Table(NamedTuple):
    """A timeline. A long one loses its start."""

    threads: list[str]
    rows: list[Row]
    skipped: int


def table_of(events: Sequence[Entry]) -> Table:
    names = dict.fromkeys(each.thread for each in events)
    callers = {each.thread for each in events if each.what in ("calls", "takes")}
    threads = sorted(names, key=lambda name: (name not in callers, len(name), name))
    rows, calling = [], set[int]()
    for event in events:
        column = threads.index(event.thread)
        calling.update([column] * (event.what in ("calls", "takes")))
        source = source_line(event.place)
        rows.append(Row(column, event.what, _summary(event), source, frozenset(calling)))
        calling.difference_update([column] * (event.what in _ENDS))
    return Table(threads, rows[-_EVENTS_SHOWN:], len(rows[:-_EVENTS_SHOWN]))


def source_line(place: Place) -> str:
    if not place.file:
        return ""
    linecache.checkcache(place.file)
    return linecache.getline(*place).strip()


def introduction(calls: ConcurrentCalls) -> str:
    """What the timeline sets out from."""
    counts = [
        counted(len(calls.threads), "task" if calls.is_async else "thread"),
        counted(sum(map(len, calls.threads)), "call"),
    ]
    if not calls.is_async:
        counts.append(counted(calls.preemptions, "preemption"))
    way = ", ".join(each.text(40) for each in calls.before[-10:])
    way = f" after {'..., ' * (len(calls.before) > 10)}{way}" if way else ""
    return f"{', '.join(counts)}, from the state{way}: {assignments(calls.state, 120)}"


def lines(mismatch: Mismatch) -> Iterator[str]:
    """The lines for the terminal; none for a mismatch without a timeline."""
    if calls := mismatch.concurrent:
        yield introduction(calls)
    if len(mismatch.timeline) == 1:
        place = mismatch.timeline[0].place
        if place.file:
            yield f"it waits at {short_name(place.file)}:{place.line}: {source_line(place)}"
    elif mismatch.timeline:
        yield from (f"  {line}" for line in columns(mismatch.timeline))
    if calls:
        yield from order_lines(calls.orders)
    if calls and calls.other_orders:
        yield f"  and {counted(calls.other_orders, 'other order')}"


def order_lines(orders: Sequence[RuledOut]) -> Iterator[str]:
    yield "no order is allowed:"
    for order in orders:
        yield f"  {', then '.join(order.calls) or 'no call has taken a step'}"
        yield f"    {order.reason}"


def _summary(event: Entry) -> str:
    path = Path(event.place.file)
    name = f"{path.parent.name}/{path.name}" if path.stem == "__init__" else path.name
    place = f"at {name}:{event.place.line}" if name else ""
    return " ".join(filter(None, [event.what, event.text, place]))


def columns(events: Sequence[Entry]) -> Iterator[str]:
    """A timeline as text."""
    table = table_of(events)
    most = max(_NARROWEST_COLUMN, _TABLE_WIDTH // len(table.threads) - 3)
    cells = [
        (row.column, part)
        for row in table.rows
        for text in (row.summary, row.source and f"  {row.source}")
        for part in textwrap.wrap(printable(text), most, subsequent_indent="    ", max_lines=3)
    ]
    widths = [
        max(len(name), *(len(text) for at, text in cells if at == column), 0)
        for column, name in enumerate(table.threads)
    ]

    def line(texts: list[str]) -> str:
        return " | ".join(map(str.ljust, texts + [""] * len(widths), widths))

    yield line(table.threads)
    yield "-+-".join("-" * width for width in widths)
    yield from [f"... {counted(table.skipped, 'event')}, in full under --json"] * bool(
        table.skipped
    )
    for column, text in cells:
        yield line([""] * column + [text])
