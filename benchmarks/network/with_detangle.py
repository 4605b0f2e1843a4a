"""Runs the lock server under detangle, with assertions in place of the spec.

    python -m benchmarks.network.with_detangle FIGURES.json SEED SECONDS [--no-shrink]

The exit code is 1 if an assertion fails within those seconds.
"""

from __future__ import annotations

import asyncio
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import detangle

from python_impl.lockserver.protocol import Client, Server

_CLIENTS, _ROUNDS = ["a", "b"], 2
_NODES, _PORT = ["server", *_CLIENTS], 7000
_NETWORK = {"latency": (0.001, 1.5), "latency_steps": 8, "drop": 0.1, "duplicate": 0.1}
"""A datagram may take longer than a client waits before it asks again."""
_MOST_OUTAGES, _MOST_SECONDS_APART, _SECONDS_TO_FINISH = 4, 6, 600


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.clients: dict[str, Client] = {}
        self.tasks: dict[str, asyncio.Task[None]] = {}
        for name in _NODES:
            self.start(name)

    def start(self, name: str) -> None:
        if name in _CLIENTS:
            self.clients[name] = Client(self.folder / name, name, ("server", _PORT))
            life = self.clients[name].run((name, _PORT), _ROUNDS)
        else:
            self.server = Server(self.folder / name, _CLIENTS)
            life = self.server.run((name, _PORT))
        self.tasks[name] = detangle.spawn(life, host=name)

    async def crash(self, name: str, seconds: float) -> None:
        detangle.network().crash(name)
        self.clients.pop(name, None)
        await asyncio.sleep(seconds)
        detangle.network().restart(name)
        self.start(name)

    async def cut_off(self, name: str, seconds: float) -> None:
        detangle.network().partition([name], [other for other in _NODES if other != name])
        await asyncio.sleep(seconds)
        detangle.network().heal()

    def check(self) -> None:
        holder, released = self.server.holder, self.server.released
        for name, client in self.clients.items():
            assert client.phase != "holding" or holder == name, "it holds what it was not lent"
            assert holder != name or released[name] < client.round, "it is lent what it gave back"
            assert released[name] >= client.round - 1, "it has gone on without an ack"


async def one_run() -> None:
    with TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        detangle.invariant(cluster.check)
        for _ in range(detangle.randint(0, _MOST_OUTAGES)):
            await asyncio.sleep(detangle.uniform(0, _MOST_SECONDS_APART))
            outage = detangle.choice([cluster.crash, cluster.cut_off])
            await outage(detangle.choice(_NODES), detangle.uniform(0, _MOST_SECONDS_APART))
        clients = asyncio.gather(*(cluster.tasks[name] for name in _CLIENTS))
        await asyncio.wait_for(clients, _SECONDS_TO_FINISH)
        assert cluster.server.holder is None, "the lock is never free again"
        cluster.tasks["server"].cancel()


def main(figures: str, seed: str, seconds: str, *options: str) -> int:
    started = time.perf_counter()
    try:
        runs = detangle.explore(
            one_run,
            runs=sys.maxsize,
            seed=int(seed),
            max_duration=float(seconds),
            shrink="--no-shrink" not in options,
            database=False,
            net=_NETWORK,
        ).runs
        is_found = False
    except detangle.BugFound as bug:
        print(bug)
        runs, is_found = bug.report.runs, True
    Path(figures).write_text(json.dumps({"runs": runs, "seconds": time.perf_counter() - started}))
    return int(is_found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
