"""From the timeline of a run to the events of its message diagram, each with its weight.

Waits are no events, and nor is a timer that leads to nothing. Time that passes becomes the time of
the next event. Steps of the spec, and what the nodes show, become notes on the event before them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, pairwise

from tlaconform.report.document import MessageDiagram, NetworkEvent, Packet, TakenStep, Weight
from tlaconform.report.when_and_where import at_line
from tlaconform.scheduling.timeline import CLOCK, SPEC, THE_NETWORK, Entry
from tlaconform.statespace.calls import Valuation

FATES = {"loses": "lost", "duplicates": "duplicated", "delays": "delayed", "resets": "reset"}
"""What the network does to a packet, and what the packet then is."""
_OF_TCP = {
    "connect": "connects to",
    "accept": "accepts a connection from",
    "end": "closes its connection to",
    "reset": "resets its connection to",
}
"""What a node does by sending a packet that is no message."""
_NOT_NODES = (SPEC, CLOCK, THE_NETWORK)
_ENDS_OF_ACTIVITY = ("waits", "ends", "is killed")
_FAULTS_OF_NODES = ("is killed", "is stalled", "restarts", "raises")
_UNKNOWN_PACKET = Packet("", "", "")
_FEW_DELAYS = 12
"""More are just a slow network, and would crowd out the changes."""


def message_diagram(entries: Sequence[Entry], states: Sequence[Valuation]) -> MessageDiagram:
    """`states` are the spec's: the initial one, and then one after each step. There may be none."""
    lanes = {lane for entry in entries for lane in (entry.thread, *entry.peers)}
    nodes = sorted(filter(None, map(_name, lanes)), key=lambda name: (len(name), name))
    reader = _Reader(_packets(entries), states)
    for entry in entries:
        reader.read(entry)
    _weigh(reader.events)
    return MessageDiagram(nodes, reader.events, reader.packets)


def _name(lane: str) -> str:
    return "" if lane in _NOT_NODES else lane.removeprefix("node ")


def _packets(entries: Sequence[Entry]) -> dict[int, Packet]:
    """A packet that no node has sent, such as a reset, is known only from its arrival."""
    packets: dict[int, Packet] = {}
    for entry in entries:
        if entry.packet and packets.get(entry.packet, _UNKNOWN_PACKET) is _UNKNOWN_PACKET:
            node, peer = _name(entry.thread), _name(entry.peers[0]) if entry.peers else ""
            ends = (node, peer) if entry.what == "sends" else (peer, node)
            packets[entry.packet] = Packet(*ends, entry.text) if node else _UNKNOWN_PACKET
    return packets


class _Reader:
    """Goes through a timeline once, and collects its events."""

    def __init__(self, packets: dict[int, Packet], states: Sequence[Valuation]) -> None:
        self.packets = packets
        self.events: list[NetworkEvent] = []
        self._states = pairwise(states)
        self._time = 0.0
        self._numbers = count(1)
        self._activities: dict[str, int] = {}
        """The number of each node's activity, unless the node waits."""
        self._woken: set[str] = set()
        """The nodes that have done nothing since their timers fired."""
        self._last_kinds: dict[str, str] = {}
        self._started: set[str] = set()
        """That of each node's latest event."""
        self._actor = ""
        """The node of the latest entry; empty for the clock."""
        self._latest: NetworkEvent | None = None
        """The actor's latest event, if it has had one in this turn."""
        self._has_waited = False

    def read(self, entry: Entry) -> None:
        if entry.thread == SPEC or entry.what == "shows":
            self._note(entry)
        elif entry.thread == THE_NETWORK:
            self.events.append(self._of_network(entry))
        else:
            self._start_turn_if_new(_name(entry.thread))
            if entry.thread == CLOCK:
                self._time += float(entry.text)
            elif entry.what == "wakes":
                self._woken.add(self._actor)
            elif entry.what != "waits" and not self._is_still_stalled(entry):
                self._add(self._of_node(entry))
            self._has_waited = entry.what in _ENDS_OF_ACTIVITY

    def _is_still_stalled(self, entry: Entry) -> bool:
        """One stall has an entry for each time that the clock moves."""
        return entry.what == self._last_kinds.get(self._actor) == "is stalled"

    def _start_turn_if_new(self, node: str) -> None:
        """A wait takes effect only here, since the notes on its turn come after it."""
        if self._has_waited:
            self._activities.pop(self._actor, None)
            self._woken.discard(self._actor)
        if self._has_waited or node != self._actor or not node:
            self._actor, self._latest = node, None

    def _note(self, entry: Entry) -> None:
        event = self._latest or self._add(self._bare_turn())
        if entry.what == "takes":
            event.steps += (TakenStep(entry.text, *next(self._states, ({}, {}))),)
        elif entry.what == "shows":
            event.shows = ", ".join(filter(None, [event.shows, entry.text]))
        else:
            event.failure = entry.text

    def _bare_turn(self) -> NetworkEvent:
        """The event for a turn that has changed something, but has done nothing to the outside."""
        if not self._actor:
            return NetworkEvent(kind="passes", time=self._time, words="time passes")
        if self._actor in self._woken:
            return self._timer()
        return NetworkEvent(kind="goes on", time=self._time, node=self._actor, words="goes on")

    def _timer(self) -> NetworkEvent:
        self._woken.remove(self._actor)
        return NetworkEvent(
            kind="wakes", time=self._time, node=self._actor, words="wakes on a timer"
        )

    def _add(self, event: NetworkEvent) -> NetworkEvent:
        if event.node in self._woken:
            self._add(self._timer())
        event.activity = self._activities.setdefault(event.node, next(self._numbers))
        self._last_kinds[event.node] = event.kind
        latest = self._latest
        if latest and latest is self.events[-1] and self._merge(latest, event):
            return latest
        self.events.append(event)
        self._latest = event
        return event

    def _merge(self, first: NetworkEvent, second: NetworkEvent) -> bool:
        """Make one event of a broadcast, or of several uses of files, if these two are such."""
        if first.kind == second.kind == "does":
            first.text += f"; {second.text}"
            return True
        if not (first.kind == second.kind == "sends" and first.packets and second.packets):
            return False
        packets = first.packets + second.packets
        receivers = {self.packets[number].receiver for number in packets}
        texts = {self.packets[number].text for number in packets}
        if len(texts) > 1 or len(receivers) < len(packets):
            return False
        first.packets, first.words = packets, self._sends_to(packets)
        return True

    def _sends_to(self, packets: Sequence[int]) -> str:
        names = (self.packets[number].receiver or "an address of no node" for number in packets)
        return f"{_OF_TCP.get(self.packets[packets[0]].text, 'sends to')} {', '.join(names)}"

    def _of_node(self, entry: Entry) -> NetworkEvent:
        node = self._actor
        kind = "restarts" if entry.what == "starts" and node in self._started else entry.what
        self._started |= {node} if entry.what == "starts" else set()
        event = NetworkEvent(kind=kind, time=self._time, node=node, text=entry.text)
        event.words, event.detail = "" if kind == "does" else kind, at_line(entry.place)
        if kind == "is killed":
            event.words, event.text = f"{kind} {entry.text}".rstrip(), ""
        elif entry.packet:
            event.packets = (entry.packet,)
            sender = self.packets[entry.packet].sender or "no node"
            is_sent = kind == "sends"
            event.words = self._sends_to(event.packets) if is_sent else f"receives from {sender}"
            if is_sent and entry.text in _OF_TCP:
                event.text = ""
        if kind in _FAULTS_OF_NODES:
            event.weight = Weight.FAULT
        elif kind in ("starts", "ends"):
            event.weight = Weight.CAUSE
        return event

    def _of_network(self, entry: Entry) -> NetworkEvent:
        event = NetworkEvent(kind=entry.what, time=self._time, weight=Weight.FAULT)
        if entry.what == "is cut off":
            event.cut_off = tuple(map(_name, entry.peers))
            event.words = f"the network cuts off {', '.join(event.cut_off)}"
        elif entry.what == "is joined":
            event.words = "the network is whole again"
        else:
            packet = self.packets.get(entry.packet, _UNKNOWN_PACKET)
            route = f"{packet.sender or '?'} → {packet.receiver or '?'}"
            event.words = f"{route} is {FATES[entry.what]}"
            event.text, event.detail = packet.text, entry.text
            event.packets = (entry.packet,) if entry.packet else ()
            if entry.what == "loses" and entry.text:  # it only follows from another fault
                event.weight = Weight.ROUTINE
                if not packet.is_message:
                    event.words = f"{route} finds no socket"
        return event


def _weigh(events: Sequence[NetworkEvent]) -> None:
    """Raise the weights of the changes and the failure, and then those of their causes."""
    delays = [event for event in events if event.kind == "delays"]
    for delay in delays if len(delays) > _FEW_DELAYS else ():
        delay.weight = Weight.ROUTINE
    for event in events:
        if event.failure:
            event.weight = Weight.FAULT
        elif event.steps or event.shows:
            event.weight = max(event.weight, Weight.CHANGE)
    activities = {e.activity for e in events if e.node and e.weight > Weight.CAUSE}
    packets: set[int] = set()
    for event in reversed(events):
        if event.activity in activities or packets.intersection(event.packets):
            event.weight = max(event.weight, Weight.CAUSE)
        if event.weight > Weight.ROUTINE and event.kind != "sends":
            packets.update(event.packets)
