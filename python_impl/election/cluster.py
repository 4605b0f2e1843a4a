"""Runs three pysyncobj processes on loopback, and has each log its part of their elections.

python -m python_impl.election.cluster FOLDER
"""

import multiprocessing
import socket
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from multiprocessing.synchronize import Barrier, Event
from pathlib import Path
from typing import Any, Literal

from pysyncobj import SyncObj, SyncObjConf
from pysyncobj.node import Node, TCPNode
from pysyncobj.transport import TCPTransport

from python_impl.election.driver import ROLES
from tlaconform import Recorder

_SERVERS = ("a", "b", "c")
_RIVALS = ("a", "b")
"""These time out together in the first term, so that each run has a contested election."""
_LAST_TERM = 3
"""The run ends with the first leader of this term or a later one."""
_TIMEOUTS = 0.05, 0.15
_TICK, _SECONDS = 0.005, 60.0
_NEVER = 1e9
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
        "role": ROLES[node._SyncObj__raftState],
        "votedFor": node._SyncObj__votedForNodeId,
        "votes": node._SyncObj__votesCount,
        "logTerm": node._SyncObj__getCurrentLogTerm(),
    }


class ElectionTransport(TCPTransport):  # type: ignore[misc]
    """Logs a node's events, and loses the packets that the spec lacks: those of replication."""

    def __init__(self, node: SyncObj, *nodes: object, names: dict[str, str], log: Recorder) -> None:
        super().__init__(node, *nodes)
        self.node, self.names, self.log = node, names, log
        self.name = names[node.selfNode.id]
        self.campaign = 0
        self.answers: list[tuple[Node, Packet]] | None = None
        """What the node has sent since it began to handle a message."""

    def send(self, receiver: Node, packet: Packet) -> bool:
        """The first request of a term shows that the node has timed out."""
        if message_of(self.name, self.names[receiver.id], packet) is None:
            return False
        if self.answers is not None:
            self.answers.append((receiver, packet))
            return True
        if packet["type"] == "request_vote" and packet["term"] > self.campaign:
            self.campaign = packet["term"]
            self.record("Timeout", self.name)
        return bool(super().send(receiver, packet))

    def _onMessageReceived(self, sender: Node, packet: Packet) -> None:
        """The answers wait until the step is recorded. Else their receipt might be logged first."""
        answers = self.answers = []
        super()._onMessageReceived(sender, packet)
        self.answers = None
        self.record("Receive", message_of(self.names[sender.id], self.name, packet))
        for receiver, answer in answers:
            self.send(receiver, answer)

    def record(self, action: str, argument: object) -> None:
        variables = variables_of(self.node)
        variables["votedFor"] = self.names.get(str(variables["votedFor"]))
        state = {f"{variable}[{self.name}]": value for variable, value in variables.items()}
        self.log.step(action, argument, state=state)


def run_node(
    name: str, addresses: dict[str, str], folder: Path, connected: Barrier, elected: Event
) -> None:
    names = {address: each for each, address in addresses.items()}
    others = [address for each, address in addresses.items() if each != name]
    conf = SyncObjConf(
        autoTick=False,
        raftMinTimeout=_NEVER,
        raftMaxTimeout=2 * _NEVER,
        connectionTimeout=2 * _NEVER,
        connectionRetryTime=_TICK,
        leaderFallbackTimeout=_NEVER,
    )
    with Recorder(folder / f"{name}.jsonl") as log:
        transport = partial(ElectionTransport, names=names, log=log)
        node = SyncObj(addresses[name], others, conf, transportClass=transport)
        while not all(node.isNodeConnected(TCPNode(each)) for each in others):
            node.doTick(_TICK)
        connected.wait(_SECONDS)
        conf.raftMinTimeout, conf.raftMaxTimeout = _TIMEOUTS
        if name in _RIVALS:
            node._SyncObj__raftElectionDeadline = 0
        while not elected.is_set():
            node.doTick(_TICK)
            if node._isLeader() and node.raftCurrentTerm >= _LAST_TERM:
                elected.set()


def free_addresses() -> dict[str, str]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _SERVERS]
        ports = [each.getsockname()[1] for each in servers]
    return {name: f"127.0.0.1:{port}" for name, port in zip(_SERVERS, ports, strict=True)}


def run_cluster(folder: Path) -> None:
    """Write a log for each node into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    connected, elected = multiprocessing.Barrier(len(_SERVERS)), multiprocessing.Event()
    shared = free_addresses(), folder, connected, elected
    processes = [
        multiprocessing.Process(target=run_node, args=(name, *shared), daemon=True)
        for name in _SERVERS
    ]
    deadline = time.monotonic() + _SECONDS
    for process in processes:
        process.start()
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
    if any(process.exitcode != 0 for process in processes):
        raise SystemExit(f"the cluster has not elected a leader of term {_LAST_TERM}")


if __name__ == "__main__":
    run_cluster(Path(sys.argv[1]))
