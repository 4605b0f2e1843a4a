"""A server lends one lock to its clients, over UDP. This code knows nothing of the spec."""

from __future__ import annotations

import asyncio
import json
import random
from contextlib import suppress
from pathlib import Path
from typing import Any

RETRY_SECONDS = 1.0

Address = tuple[str, int]


def save(file: Path, value: object) -> None:
    """A crash leaves the old value or the new one."""
    draft = file.with_suffix(".new")
    draft.write_text(json.dumps(value))
    draft.replace(file)


def load(file: Path, default: object) -> Any:
    return json.loads(file.read_text()) if file.exists() else default


class Server(asyncio.DatagramProtocol):
    def __init__(self, file: Path, clients: list[str]) -> None:
        self.file = file
        self.holder, self.released = load(file, [None, dict.fromkeys(clients, 0)])

    async def run(self, address: Address) -> None:
        loop = asyncio.get_running_loop()
        self.udp, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=address)
        await asyncio.Event().wait()

    def datagram_received(self, data: bytes, sender: Address) -> None:
        kind, client, round = json.loads(data)
        is_current = round > self.released[client]
        if kind == "acquire" and is_current and self.holder in (None, client):
            self.holder = client
            save(self.file, [self.holder, self.released])
            self.udp.sendto(json.dumps(["grant", client, round]).encode(), sender)
        elif kind == "release":
            if is_current:
                self.released[client] = round
                self.holder = None if self.holder == client else self.holder
                save(self.file, [self.holder, self.released])
            self.udp.sendto(json.dumps(["ack", client, round]).encode(), sender)


class Client(asyncio.DatagramProtocol):
    def __init__(self, file: Path, name: str, server: Address) -> None:
        self.file, self.name, self.server = file, name, server
        self.round, self.phase = load(file, 0), "idle"
        self.awaited, self.answered = "", asyncio.Event()

    async def run(self, address: Address, rounds: int) -> None:
        loop = asyncio.get_running_loop()
        self.udp, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=address)
        if self.round:  # it has crashed, perhaps with the lock
            await self.ask("release", until="ack")
        while self.round < rounds:
            await asyncio.sleep(random.random())
            self.round, self.phase = self.round + 1, "waiting"
            save(self.file, self.round)
            await self.ask("acquire", until="grant")
            self.phase = "holding"
            await asyncio.sleep(random.random())  # its work
            self.phase = "idle"
            await self.ask("release", until="ack")

    async def ask(self, kind: str, *, until: str) -> None:
        """Send a request again and again, until it has that answer."""
        self.awaited, self.answered = until, asyncio.Event()
        while True:
            self.udp.sendto(json.dumps([kind, self.name, self.round]).encode(), self.server)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.answered.wait(), RETRY_SECONDS)
                return

    def datagram_received(self, data: bytes, sender: Address) -> None:
        kind, _, round = json.loads(data)
        if kind == self.awaited and round == self.round:
            self.answered.set()
