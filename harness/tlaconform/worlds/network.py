"""The network between nodes, in one run: the packets on their way, and what can befall them.

A packet takes no time unless it is delayed. It arrives in a turn of its receiver.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tlaconform.scheduling.network.packets import Packet, Port, Traffic
from tlaconform.scheduling.timers import SAME_INSTANT
from tlaconform.worlds.directory import Directory, port_of

Mishap = Literal["loss", "duplicate", "delay", "split", "together", "reset"]
"""What can befall one packet. With `together` it arrives at once with those behind it."""


@dataclass(eq=False, slots=True)
class Flight:
    """A packet on its way."""

    packet: Packet
    number: int
    """What a timeline calls it."""
    sender: int | None
    receiver: int | None
    """Either is None for an address that no node has."""
    position: int = -1
    """How many packets its sender has sent to this receiver before; -1 if no code has sent it."""
    due: float = 0.0
    is_part: bool = False
    has_company: bool = False

    @property
    def queue(self) -> object:
        """The packets with the same queue arrive in order, but for datagrams that are delayed."""
        packet = self.packet
        return (packet.connection, packet.is_to_server) if packet.connection else self.sender


@dataclass
class _Connection:
    request: Packet
    """Its first packet."""
    client: int
    server: int | None
    open_ends: set[bool]
    """By `is_to_server`, the directions whose senders have a socket that has yet to be closed."""


class Network:
    """A strategy reads it, and only the world changes it."""

    def __init__(self, directory: Directory, nodes: int) -> None:
        self._directory = directory
        self.is_in_use = directory.is_in_use
        self.flights: list[Flight] = []
        self.cut_off: frozenset[int] = frozenset()
        """The nodes on one side of the partition, if there is one."""
        self.joined_at = 0.0
        self.down: set[int] = set()
        """The nodes that have been killed or have ended."""
        self.starting = set(range(nodes))
        """Those that have yet to wait for the first time, and so may yet open their ports."""
        self.refused: dict[int | None, Port] = {}
        """By node, an address that no node has, and to which it has tried to connect."""
        self._connections: dict[int, _Connection] = {}
        self._positions: Counter[tuple[int | None, int | None]] = Counter()
        self._count = 0

    # What a strategy asks

    def arrivals(self, node: int, now: float) -> list[Flight]:
        """The packets of which any may be the next to reach a node, the oldest first."""
        found, queues = [], set()
        for flight in self.flights:
            if flight.receiver == node and (queue := flight.queue) not in queues:
                if can_arrive := flight.due <= now + SAME_INSTANT and not self._is_held(flight):
                    found.append(flight)
                if can_arrive or flight.packet.connection:
                    queues.add(queue)
        return found

    def stray(self, now: float) -> Flight | None:
        """A packet that is due and will reach no socket."""
        for flight in self.flights:
            if flight.due <= now + SAME_INSTANT and self.why_astray(flight):
                return flight
        return None

    def why_astray(self, flight: Flight) -> str:
        if flight.receiver is None:
            is_known = port_of(flight.packet) in self._directory.strangers
            return "as no node has that address" * (
                is_known or isinstance(flight.packet.target, str)
            )
        if self._is_cut(flight):
            return "at the partition" * (not flight.packet.connection)
        return "as its receiver is down" * (flight.receiver in self.down)

    def next_change(self, now: float) -> float | None:
        """When the next delay, or the partition, ends."""
        ends = [flight.due for flight in self.flights if flight.due > now + SAME_INSTANT]
        return min(ends + [self.joined_at] * bool(self.cut_off), default=None)

    # What the world does

    def post(self, sender: int, traffic: Traffic) -> tuple[list[Flight], list[Flight]]:
        """Take in a node's turn. Gives the packets that turn out to be for it, and its own."""
        found = []
        if traffic.ports is not None:
            self._directory.note_ports(sender, traffic.ports)
            for flight in self.flights:
                if flight.receiver is None and flight.sender is not None:
                    flight.receiver = self._route(flight.packet, flight.sender)
                    found += [flight] * (flight.receiver is not None)
        sent = [self._launch(each, sender, self._route(each, sender)) for each in traffic.packets]
        for flight in found + sent:
            flight.position = self._positions[flight.sender, flight.receiver]
            self._positions[flight.sender, flight.receiver] += 1
        return found, sent

    def deliver(self, flight: Flight, now: float) -> list[Flight]:
        """Take a packet off the network, with those that arrive together with it."""
        assert flight.receiver is not None
        self.flights.remove(flight)
        if flight.packet.kind == "reset" and (known := self._connection_of(flight)):
            known.open_ends.discard(not flight.packet.is_to_server)
        for following in self.arrivals(flight.receiver, now) if flight.has_company else ():
            if bool(following.packet.connection) == bool(flight.packet.connection):
                following.has_company = True
                return [flight, *self.deliver(following, now)]
        return [flight]

    def drop(self, flight: Flight) -> None:
        """A stray packet is lost. A host that it has reached may answer that it has no socket."""
        self.flights.remove(flight)
        packet = flight.packet
        if not self._is_cut(flight) and (refusal := packet.refusal()):
            self._launch(refusal, flight.receiver, flight.sender)
        if flight.receiver is None and flight.sender is not None and packet.connection:
            port = port_of(packet)
            if packet.host_name and isinstance(port.address, tuple):  # its IP address is made up
                port = port._replace(address=(packet.host_name, port.address[1]))
            self.refused[flight.sender] = port

    def disturb(self, flight: Flight, mishap: Mishap, until: float, size: int) -> None:
        """`until` is for a delay or the copy of a duplicate, and `size` for the first part.

        With a `size`, a reset comes only after the packet.
        """
        at, data = self.flights.index(flight), flight.packet.data
        match mishap:
            case "loss":
                del self.flights[at]
            case "duplicate":
                self.flights.append(replace(flight, due=until))
            case "delay":
                flight.due = until
            case "together":
                flight.has_company = True
            case "split":
                parts = (flight.packet._replace(data=part) for part in (data[:size], data[size:]))
                self.flights[at : at + 1] = [replace(flight, packet=p, is_part=True) for p in parts]
            case "reset":
                self._reset(flight, is_after_it=size > 0)

    def part(self, side: Collection[int], until: float) -> None:
        self.cut_off, self.joined_at = frozenset(side), until

    def end_delays(self) -> None:
        self.joined_at = 0.0
        for flight in self.flights:
            flight.due = 0.0

    def note_death(self, node: int) -> list[Flight]:
        """The system closes the sockets of a process that has gone. What it has sent goes on."""
        self.down.add(node)
        self.starting.discard(node)
        self._directory.note_ports(node, frozenset())
        flights = []
        for known in self._connections.values():
            for packet, sender, receiver in self._directions(known, "end"):
                if sender == node and packet.is_to_server in known.open_ends:
                    known.open_ends.remove(packet.is_to_server)
                    flights.append(self._launch(packet, sender, receiver))
        return flights

    def _reset(self, flight: Flight, *, is_after_it: bool) -> None:
        """Something on the way ends the connection. Both ends hear of that, and of nothing more."""
        connection = flight.packet.connection
        last = flight.number if is_after_it else 0
        self.flights = [
            each
            for each in self.flights
            if each.packet.connection != connection
            or (each.queue == flight.queue and each.number <= last)
        ]
        known = self._connections[connection]
        for packet, sender, receiver in self._directions(known, "reset"):
            if is_after_it or flight.packet.kind != "connect" or not packet.is_to_server:
                self._launch(packet, sender, receiver)
        known.open_ends.clear()

    def _directions(
        self, known: _Connection, kind: Literal["end", "reset"]
    ) -> Iterator[tuple[Packet, int | None, int | None]]:
        to_client = known.request.answer(kind)
        yield to_client, known.server, known.client
        yield to_client.answer(kind), known.client, known.server

    def _route(self, packet: Packet, sender: int) -> int | None:
        if packet.kind == "connect":
            server = self._directory.receiver_of(packet, sender)
            self._connections[packet.connection] = _Connection(packet, sender, server, {True})
        elif not packet.connection:
            return self._directory.receiver_of(packet, sender)
        known = self._connections[packet.connection]
        if packet.kind == "accept":
            known.open_ends.add(False)
        elif packet.kind in ("end", "reset"):
            known.open_ends.discard(packet.is_to_server)
        return known.server if packet.is_to_server else known.client

    def _launch(self, packet: Packet, sender: int | None, receiver: int | None) -> Flight:
        self._count += 1
        self.flights.append(flight := Flight(packet, self._count, sender, receiver))
        return flight

    def _connection_of(self, flight: Flight) -> _Connection | None:
        return self._connections.get(flight.packet.connection)

    def _is_cut(self, flight: Flight) -> bool:
        return (flight.sender in self.cut_off) != (flight.receiver in self.cut_off)

    def _is_held(self, flight: Flight) -> bool:
        """The order in which nodes start is no fault, so a packet waits for its port."""
        if self.cut_off and self._is_cut(flight):
            return True
        is_early = flight.receiver in self.starting and flight.packet.kind in (
            "datagram",
            "connect",
        )
        return is_early and not self._directory.is_open(flight.receiver or 0, flight.packet)
