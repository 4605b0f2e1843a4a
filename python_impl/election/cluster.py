"""Runs three pysyncobj processes on loopback, and has each log its part of their elections.

python -m python_impl.election.cluster FOLDER
"""

import multiprocessing
import socket
import sys
import time
from contextlib import ExitStack
from multiprocessing.synchronize import Barrier, Event
from pathlib import Path

from pysyncobj import SyncObj, SyncObjConf
from pysyncobj.node import Node, TCPNode
from pysyncobj.transport import TCPTransport

from python_impl.election.driver import NEVER, Packet, message_of, variables_of
from tlaconform import Recorder

_SERVERS = ("a", "b", "c")
_RIVALS = ("a", "b")
"""These time out together in the first term, so that each run has a contested election."""
_LAST_TERM = 3
"""The run ends with the first leader of this term or a later one."""
_SECONDS = 60.0
_TICK = 0.005


class LoggedNode:
    """A real node. Its transport loses all but the packets of elections, as the spec has no others."""

    def __init__(self, name: str, addresses: dict[str, str], log: Recorder) -> None:
        self.name, self.log = name, log
        self.names = {address: each for each, address in addresses.items()}
        self.others = [address for each, address in addresses.items() if each != name]
        self.campaign = 0
        self.conf = SyncObjConf(
            autoTick=False,
            raftMinTimeout=NEVER,
            raftMaxTimeout=2 * NEVER,
            connectionTimeout=2 * NEVER,
            connectionRetryTime=_TICK,
            leaderFallbackTimeout=NEVER,
        )
        logged = self

        class LoggingTransport(TCPTransport):  # type: ignore[misc]
            def send(self, node: Node, packet: Packet) -> bool:
                return logged.sending(node, packet) and super().send(node, packet)

            def _onMessageReceived(self, node: Node, packet: Packet) -> None:
                super()._onMessageReceived(node, packet)
                logged.record("Receive", message_of(logged.names[node.id], name, packet))

        self.node = SyncObj(addresses[name], self.others, self.conf, transportClass=LoggingTransport)

    def sending(self, receiver: Node, packet: Packet) -> bool:
        """Whether the packet is to be sent. The first request of a term shows a time-out."""
        if packet["type"] == "request_vote" and packet["term"] > self.campaign:
            self.campaign = packet["term"]
            self.record("Timeout", self.name)
        return message_of(self.name, self.names[receiver.id], packet) is not None

    def record(self, action: str, argument: object) -> None:
        variables = variables_of(self.node)
        variables["votedFor"] = self.names.get(str(variables["votedFor"]))
        state = {f"{variable}[{self.name}]": value for variable, value in variables.items()}
        self.log.step(action, argument, state=state)

    def run(self, connected: Barrier, elected: Event) -> None:
        while not all(self.node.isNodeConnected(TCPNode(each)) for each in self.others):
            self.node.doTick(_TICK)
        self.node.doTick(_TICK)  # this sends the greeting on the last connection
        connected.wait(_SECONDS)
        self.conf.raftMinTimeout, self.conf.raftMaxTimeout = 0.05, 0.15
        if self.name in _RIVALS:
            self.node._SyncObj__raftElectionDeadline = 0
        while not elected.is_set():
            self.node.doTick(_TICK)
            if self.node._isLeader() and self.node.raftCurrentTerm >= _LAST_TERM:
                elected.set()


def run_node(
    name: str, addresses: dict[str, str], folder: Path, connected: Barrier, elected: Event
) -> None:
    with Recorder(folder / f"{name}.jsonl") as log:
        LoggedNode(name, addresses, log).run(connected, elected)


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
