"""Binds a cluster of real pysyncobj nodes to Election.tla. The driver is their network."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from pysyncobj import SyncObj, SyncObjConf
from pysyncobj.node import Node
from pysyncobj.transport import Transport

_ROLES = ("follower", "candidate", "leader")
NEVER = 1e9
"""A time-out, in seconds, that does not pass by itself."""

Packet = dict[str, Any]
"""A message as pysyncobj has it."""


@dataclass(frozen=True)
class Vote:
    sender: str
    receiver: str
    term: int
    type: Literal["vote"] = "vote"


@dataclass(frozen=True)
class Request:
    sender: str
    receiver: str
    term: int
    log_term: int
    type: Literal["request"] = "request"


def message_of(sender: str, receiver: str, packet: Packet) -> Request | Vote | None:
    """The spec's record for a packet; None if it has no part in an election."""
    if packet["type"] == "request_vote":
        return Request(sender, receiver, packet["term"], packet["last_log_term"])
    return Vote(sender, receiver, packet["term"]) if packet["type"] == "response_vote" else None


def variables_of(node: SyncObj) -> dict[str, object]:
    """One node's part of each variable."""
    return {
        "term": node.raftCurrentTerm,
        "role": _ROLES[node._SyncObj__raftState],
        "votedFor": node._SyncObj__votedForNodeId,
        "votes": node._SyncObj__votesCount,
        "logTerm": node._SyncObj__getCurrentLogTerm(),
    }


class HeldTransport(Transport):  # type: ignore[misc]
    """Hands what a node sends to `post`, and gives the node only what is `deliver`ed."""

    def __init__(self, post: Callable[[str, Packet], None]) -> None:
        super().__init__(None, None, [])
        self.post = post

    def send(self, node: Node, message: Packet) -> bool:
        self.post(node.id, message)
        return True

    def connect(self, name: str) -> None:
        self._onNodeConnected(Node(name))

    def deliver(self, sender: str, packet: Packet) -> None:
        self._onMessageReceived(Node(sender), packet)


class ClusterDriver:
    internal: ClassVar = {"VoteForSelf", "BecomeLeader", "StepDown"}

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self.in_flight: dict[Request | Vote, Packet] = {}
        self.nodes: dict[str, SyncObj] = {}
        self.transports: dict[str, HeldTransport] = {}
        for name in constants["Servers"]:
            self.add_node(name, sorted(constants["Servers"] - {name}))

    def add_node(self, name: str, others: list[str]) -> None:
        transport = HeldTransport(lambda receiver, packet: self.post(name, receiver, packet))
        conf = SyncObjConf(
            autoTick=False,
            raftMinTimeout=NEVER,
            raftMaxTimeout=2 * NEVER,
            connectionTimeout=2 * NEVER,
        )
        self.nodes[name] = SyncObj(name, others, conf, nodeClass=Node, transport=transport)
        self.transports[name] = transport
        for other in others:
            transport.connect(other)

    def post(self, sender: str, receiver: str, packet: Packet) -> None:
        """Keep the packets of an election, each with the spec's record for it. Others are lost."""
        if message := message_of(sender, receiver, packet):
            self.in_flight[message] = packet

    def timeout(self, server: str) -> None:
        self.nodes[server]._SyncObj__raftElectionDeadline = 0
        self.nodes[server].doTick()

    def receive(self, message: Request | Vote) -> None:
        self.transports[message.receiver].deliver(message.sender, self.in_flight.pop(message))

    def state(self) -> dict[str, object]:
        state: dict[str, dict[str, object]] = defaultdict(dict)
        for name, node in self.nodes.items():
            for variable, value in variables_of(node).items():
                state[variable][name] = value
        return {**state, "network": set(self.in_flight)}

    def close(self) -> None:
        for node in self.nodes.values():
            node.destroy()
