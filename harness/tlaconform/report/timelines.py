"""What several threads or tasks did, with a lane for each, and why no order explains it."""

from __future__ import annotations

import linecache
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from tlaconform.files import short_name
from tlaconform.judging.evidence import ConcurrentCalls, NodeRun, RuledOut
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report.document import (
    Block,
    Code,
    Happening,
    Lines,
    Moment,
    Paragraph,
    Section,
    Text,
    Timeline,
    code,
)
from tlaconform.report.network.events import message_diagram
from tlaconform.report.states import assignments
from tlaconform.report.terminal import as_text
from tlaconform.report.text import counted
from tlaconform.report.when_and_where import at_line, duration
from tlaconform.scheduling.timeline import CLOCK, SPEC, SUCCESSOR, Entry, Place, without_idle_polls
from tlaconform.statespace.calls import Valuation

_ENTRIES_SHOWN = 60
_STEPS_BEFORE_SHOWN = 10
_STATEMENT = 48
"""How many characters of a node's statement are shown."""
_STARTS = ("calls", "takes")
_ENDS = ("returns", "raises", "ends cancelled", "pauses", "is killed")


def blocks(mismatch: Mismatch) -> Iterator[Block]:
    """None for a mismatch without a timeline."""
    entries, calls = mismatch.timeline, mismatch.concurrent
    if run := mismatch.node_run:
        if entries:
            drawn = _of_nodes(entries, [mismatch.initial or {}, *(s.state for s in mismatch.trace)])
            yield Section("timeline", [drawn], _node_counts(run))
        return
    parts: list[Block] = [Paragraph(_start(calls), "quiet")] if calls else []
    if len(entries) > 1:
        yield Section("timeline", [*parts, _timeline(entries)], _counts(calls) if calls else "")
    else:
        yield from parts
        if entries and (place := entries[0].place).file:
            yield Code(f"it waits at {short_name(place.file)}:{place.line}: {source_line(place)}")
    if calls:
        yield _ruled_out(calls.orders, calls.other_orders)


def columns(entries: Sequence[Entry]) -> list[str]:
    """A timeline as text, for the failure of a repro test."""
    has_nodes = any(entry.what == "starts" for entry in entries)
    return as_text([_of_nodes(entries, ()) if has_nodes else _timeline(entries)]).split("\n")


def order_lines(orders: Sequence[RuledOut]) -> list[str]:
    """The orders as text, for the failure of a repro test."""
    return as_text([_ruled_out(orders, 0)]).split("\n")


def source_line(place: Place) -> str:
    if not place.file:
        return ""
    linecache.checkcache(place.file)
    return linecache.getline(place.file, place.line).strip()


def _timeline(entries: Sequence[Entry]) -> Timeline:
    """A long one loses its start."""
    names = dict.fromkeys(entry.thread for entry in entries)
    callers = {entry.thread for entry in entries if entry.what in _STARTS}
    threads = sorted(names, key=lambda n: (n not in callers, n == SUCCESSOR, len(n), n))
    moments, calling, places = [], set[int](), dict[int, Place]()
    for entry in entries:
        lane = threads.index(entry.thread)
        if entry.what in _STARTS:
            calling.add(lane)
            places.pop(lane, None)
        elif entry.what in ("sends", "does") and places.get(lane, ())[:2] == entry.place[:2]:
            entry = entry._replace(place=Place())  # its line has just been shown
        elif entry.place.file:
            places[lane] = entry.place
        happening = Happening(lane, entry.what, _summary(entry), source_line(entry.place))
        moments.append(Moment([happening], frozenset(calling)))
        if entry.what in _ENDS:
            calling.discard(lane)
    return Timeline(threads, moments[-_ENTRIES_SHOWN:], len(moments[:-_ENTRIES_SHOWN]))


def _summary(entry: Entry) -> str:
    place = at_line(entry.place)
    return " ".join(filter(None, [entry.what * (entry.what != "does"), entry.text, place]))


def _of_nodes(entries: Sequence[Entry], states: Sequence[Valuation]) -> Block:
    if any(entry.packet for entry in entries):
        return message_diagram(entries, states)
    return _node_timeline(entries)


def _node_timeline(entries: Sequence[Entry]) -> Timeline:
    """A lane for each node, and one with the steps of the spec beside the events."""
    entries = without_idle_polls(entries)
    nodes = sorted({e.thread for e in entries} - {SPEC, CLOCK}, key=lambda name: (len(name), name))
    lanes = [*nodes, *[SPEC] * any(entry.thread == SPEC for entry in entries)] or [CLOCK]
    moments: list[Moment] = []
    places: dict[str, Place] = {}
    for entry in entries:
        if entry.thread == CLOCK:
            passing = Happening(None, "passes", f"{duration(float(entry.text))} pass", "")
            moments.append(Moment([passing]))
            continue
        is_shown = places.get(entry.thread, ())[:2] == entry.place[:2] and entry.what != "is killed"
        places[entry.thread] = entry.place
        entry = entry._replace(place=Place()) if is_shown else entry
        if entry.what in ("sends", "is killed"):  # so that the place is not cut off
            entry = entry._replace(
                text=textwrap.shorten(entry.text, _STATEMENT, placeholder=" ...")
            )
        summary = entry.text if entry.thread == SPEC else _summary(entry)
        source = source_line(entry.place) if entry.what in ("does", "is killed") else ""
        happening = Happening(lanes.index(entry.thread), entry.what, summary, source)
        if entry.thread == SPEC and moments and moments[-1].happenings[0].lane is not None:
            moments[-1] = Moment([*moments[-1].happenings, happening])
        else:
            moments.append(Moment([happening]))
    early, late = moments[:-_ENTRIES_SHOWN], moments[-_ENTRIES_SHOWN:]
    telling = [each for each in early if _is_telling(each)][-_ENTRIES_SHOWN // 2 :]
    return Timeline(lanes, [*telling, *late], len(early) - len(telling))


def _is_telling(moment: Moment) -> bool:
    """Whether it is shown even in the first part of a long run."""
    return any(each.kind in ("takes", "is killed", "is stalled") for each in moment.happenings)


def _node_counts(run: NodeRun) -> str:
    counts = [counted(len(run.ids), "node"), counted(run.crashes, "crash")]
    counts += [counted(len(run.stalls), "stall")] * bool(run.stalls)
    counts += [counted(count, fault) for fault, count in Counter(run.faults).items()]
    return ", ".join([*counts, counted(run.switches, "switch")])


def _counts(calls: ConcurrentCalls) -> str:
    counts = [
        counted(len(calls.threads), "task" if calls.is_async else "thread"),
        counted(sum(map(len, calls.threads)), "call"),
    ]
    if not calls.is_async:
        counts.append(counted(calls.preemptions, "preemption"))
    return ", ".join(counts)


def _start(calls: ConcurrentCalls) -> str:
    way = [step.text(40) for step in calls.before[-_STEPS_BEFORE_SHOWN:]]
    if len(calls.before) > _STEPS_BEFORE_SHOWN:
        way.insert(0, "...")
    after = f" after {', '.join(way)}" if way else ""
    return f"from the state{after}: {assignments(calls.state, 120)}"


def _ruled_out(orders: Sequence[RuledOut], others: int) -> Section:
    items: list[Text] = [
        [code(", then ".join(order.calls) or "no call has taken a step"), f":\n  {order.reason}"]
        for order in orders
    ]
    if others:
        items.append(f"and {counted(others, 'other order')}")
    return Section("no order is allowed", [Lines(items)])
