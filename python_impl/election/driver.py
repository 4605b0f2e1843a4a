"""Each server is a node that runs pysyncobj as it is, with its own TCP transport and journal."""

from __future__ import annotations

import pickle
import time
from pathlib import Path
from typing import Any

from pysyncobj import SyncObj, SyncObjConf, replicated
from pysyncobj.journal import FileJournal

ROLES = ("follower", "candidate", "leader")
_TICK_SECONDS, _SECONDS_BETWEEN_COMMANDS = 0.3, 1.0


class Register(SyncObj):  # type: ignore[misc]
    @replicated  # type: ignore[untyped-decorator]
    def write(self, value: str) -> None:
        self.value = value


def value_of(command: bytes) -> str:
    """A command is a byte for its kind and a pickled call. A new leader's entry has no call."""
    return str(pickle.loads(command[1:])[1][0]) if command[1:] else "nothing"


class RaftDriver:
    nodes = "Servers"
    crashes = True

    def __init__(self, constants: dict[str, Any], folder: Path) -> None:
        names = sorted(constants["Servers"])
        self.addresses = {name: f"127.0.0.1:{7000 + at}" for at, name in enumerate(names)}
        self.folder, self.commands = folder, constants["Commands"]
        for name in names:  # a server that is killed as it makes its journal never starts again
            FileJournal(str(folder / name))._destroy()

    def node(self, id: str) -> None:
        """Each server has a client, which writes a few values."""
        conf = SyncObjConf(
            autoTick=False,
            journalFile=str(self.folder / id),
            appendEntriesPeriod=_TICK_SECONDS,
            raftMinTimeout=1.0,
            raftMaxTimeout=2.0,
            connectionRetryTime=0.5,
        )
        others = [address for name, address in self.addresses.items() if name != id]
        self.raft = Register(self.addresses[id], others, conf)
        for number in range(self.commands):
            due = time.monotonic() + _SECONDS_BETWEEN_COMMANDS
            while time.monotonic() < due:
                self.raft.doTick(_TICK_SECONDS)
            self.raft.write(f"{id}{number}")
        while True:
            self.raft.doTick(_TICK_SECONDS)

    def node_state(self, id: str) -> dict[str, object]:
        """Every journal begins with the same empty entry, which the spec leaves out."""
        entries = self.raft._SyncObj__raftLog[1:]
        return {
            f"term[{id}]": self.raft.raftCurrentTerm,
            f"role[{id}]": ROLES[self.raft._SyncObj__raftState],
            f"log[{id}]": [{"term": term, "value": value_of(data)} for data, _, term in entries],
            f"commit[{id}]": self.raft.raftCommitIndex - 1,
        }
