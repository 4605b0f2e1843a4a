"""The network's part in each event of nodes: what it does, and what the timeline says of that."""

from __future__ import annotations

import inspect
import string
from collections.abc import Callable, Sequence
from typing import Any

from tlaconform.drivers import tracebacks
from tlaconform.drivers.failures import Unreadable
from tlaconform.scheduling.network.packets import Packet, Traffic
from tlaconform.scheduling.timeline import THE_NETWORK, Entry, Happening, Place
from tlaconform.scheduling.timers import SAME_INSTANT
from tlaconform.worlds.directory import Directory
from tlaconform.worlds.events import Disturbance, Partition, TimePasses
from tlaconform.worlds.network import Flight, Mishap, Network

PART = "a part of "
_PREVIEW, _FEW_BYTES = 60, 16
"""How many bytes of a packet a timeline shows. It shows only a few that are no text."""
_PRINTABLE = string.printable.encode()
_HAPPENINGS: dict[Mishap, Happening] = {
    "loss": "loses",
    "duplicate": "duplicates",
    "delay": "delays",
    "reset": "resets",
}


class Post:
    """Each method adds its entries to a timeline. `lanes` has what that calls each node."""

    def __init__(self, hosts: Sequence[str], lanes: Sequence[str]) -> None:
        self.directory, self._lanes = Directory(hosts, lanes), lanes
        self.network = Network(self.directory, len(lanes))

    def begin_run(self) -> None:
        self.directory.begin_run()
        self.network = Network(self.directory, len(self._lanes))

    def collect(
        self, node: int, traffic: Traffic, place: Place, timeline: list[Entry]
    ) -> list[Flight]:
        """Gives the packets that are new, or whose receiver is."""
        found, sent = self.network.post(node, traffic)
        timeline += (self._sending(flight, place) for flight in sent)
        return found + sent

    def close_sockets(self, node: int, timeline: list[Entry]) -> None:
        timeline += (self._sending(flight, Place()) for flight in self.network.note_death(node))

    def deliver(self, first: Flight, now: float, timeline: list[Entry]) -> list[Packet]:
        flights = self.network.deliver(first, now)
        for flight in flights:
            (lane,), text = self._lane(flight.receiver), _text(flight)
            timeline.append(
                Entry(lane, "receives", Place(), text, flight.number, self._lane(flight.sender))
            )
        return [flight.packet for flight in flights]

    def disturb(self, event: Disturbance, now: float, timeline: list[Entry]) -> None:
        flight, mishap = event.flight, event.mishap
        if mishap is None:
            why = self.network.why_astray(flight)
            timeline.append(Entry(THE_NETWORK, "loses", text=why, packet=flight.number))
            self.network.drop(flight)
            return
        self.network.disturb(flight, mishap, now + event.seconds, event.size)
        if what := _HAPPENINGS.get(mishap):
            detail = f"by {event.seconds:.3g} s" * (mishap == "delay")
            timeline.append(Entry(THE_NETWORK, what, text=detail, packet=flight.number))

    def part(self, event: Partition, now: float, timeline: list[Entry]) -> None:
        self.network.part(event.side, now + event.seconds)
        side = tuple(self._lanes[node] for node in event.side)
        timeline.append(Entry(THE_NETWORK, "is cut off", text=", ".join(side), peers=side))

    def let_time_pass(self, event: TimePasses, timeline: list[Entry]) -> None:
        network = self.network
        if event.ends_delays:
            network.end_delays()
        if network.cut_off and network.joined_at <= event.until + SAME_INSTANT:
            network.part((), 0)
            timeline.append(Entry(THE_NETWORK, "is joined"))

    def _sending(self, flight: Flight, place: Place) -> Entry:
        (lane,), place = self._lane(flight.sender), place if flight.packet.data else Place()
        return Entry(
            lane, "sends", place, _text(flight), flight.number, self._lane(flight.receiver)
        )

    def _lane(self, node: int | None) -> tuple[str, ...]:
        return () if node is None else (self._lanes[node],)


def records_of(
    message: Callable[..., Any], ids: Sequence[object], flight: Flight
) -> Sequence[object]:
    """What the driver's `message` makes of a packet. It may yield several records."""
    if flight.sender is None or flight.receiver is None:
        return ()
    if flight.packet.kind not in ("data", "datagram"):
        return ()
    try:
        given = message(ids[flight.sender], ids[flight.receiver], flight.packet.data)
        records = [*given] if inspect.isgenerator(given) else [given]
    except Exception as error:
        raise Unreadable(
            f"message() raises {tracebacks.describe(error)}",
            location=tracebacks.origin(error),
            detail=f"It was given {_text(flight)}.",
            fix="it gets the bytes of each send, outside the nodes' processes;"
            " have it return None for those that are no message of the spec",
        ) from None
    return [record for record in records if record is not None]


def _text(flight: Flight) -> str:
    packet = flight.packet
    if packet.kind not in ("data", "datagram"):
        return packet.kind
    start = packet.data[:_PREVIEW]
    preview = repr(start) + " ..." * (len(packet.data) > _PREVIEW)
    if 2 * len(start.translate(None, _PRINTABLE)) > len(start) > _FEW_BYTES:
        preview = f"{len(packet.data):,} bytes"
    return PART * flight.is_part + preview
