"""Delivers the datagrams of three servers in four orders. Exits with 1 if any shows its bug."""

import asyncio
import sys
import tempfile
from collections import defaultdict

import raftos
from raftos.serializers import JSONSerializer

HOST, PORTS = "127.0.0.1", (7000, 7001, 7002)


class Server:
    """Stands in for the UDP transport, and keeps each datagram until the script delivers it."""

    def __init__(self, port):
        self.host, self.port, self.loop = HOST, port, asyncio.get_running_loop()
        self.cluster = [(HOST, other) for other in PORTS if other != port]
        self.cluster_count = len(self.cluster)
        self.sent = defaultdict(list)
        self.raft = raftos.State(self)
        self.id, self.log = self.raft.id, self.raft.log
        self.raft.start()

    async def send(self, data, destination):
        if not isinstance(destination, str):
            destination = self.raft.get_sender_id(destination)
        self.sent[destination].append(data | {"sender": (self.host, self.port)})

    def broadcast(self, data):
        for destination in self.cluster:
            self.loop.create_task(self.send(data, destination))


async def take(sender, receiver):
    """The datagrams that are on their way. They are lost unless they are delivered."""
    await asyncio.sleep(0.01)
    return sender.sent.pop(receiver.id, [])


def deliver(datagrams, receiver):
    for data in datagrams:
        receiver.raft.request_handler(data)


async def exchange(one, other):
    deliver(await take(one, other), other)
    deliver(await take(other, one), one)


async def elect(candidate, voter):
    candidate.raft.to_candidate()
    await exchange(candidate, voter)


def write(leader, value):
    return asyncio.create_task(leader.raft.state.execute_command({"key": value}))


async def handler_raises(a, b, c):
    await elect(a, b)
    await elect(b, c)
    await take(b, a)  # a does not hear of the new term until b refuses its heartbeat
    try:
        await exchange(a, b)
    except KeyError as error:
        return f"The old leader raises {error!r}"


async def match_goes_back(a, b, c):
    await elect(a, b)
    deliver(await take(a, b), b)
    late_answer = await take(b, a)
    write(a, "first")
    await exchange(a, b)
    before = a.log.match_index[b.id]
    deliver(late_answer, a)
    if (after := a.log.match_index[b.id]) < before:
        return f"The match index goes from {before} to {after}"


async def committed_is_erased(a, b, c):
    await elect(a, b)
    late_heartbeat = await take(a, b)
    write(a, "first")
    await exchange(a, b)
    deliver(late_heartbeat, b)
    if a.log.commit_index == 1 and not b.log and not c.log:
        return "A committed entry is left on one server of three"


async def commit_stops(a, b, c):
    await elect(a, b)
    write(a, "first")
    deliver(await take(a, b), b)
    await take(b, a)  # a is cut off before it commits
    await elect(b, c)
    write(b, "second")
    for _ in range(10):
        await exchange(b, c)
    if b.log.match_index[c.id] == 2 and b.log.commit_index < 2:
        return f"A majority has entry 2, of the leader's term, but it commits {b.log.commit_index}"


async def run(scenario, folder):
    raftos.configure(  # no timer fires
        {"log_path": folder, "serializer": JSONSerializer, "heartbeat_interval": 1000}
    )
    return await scenario(*map(Server, PORTS))


def main():
    asyncio.futures.InvalidStateError = asyncio.InvalidStateError  # as in older Pythons
    any_shown = False
    for scenario in handler_raises, match_goes_back, committed_is_erased, commit_stops:
        with tempfile.TemporaryDirectory() as folder:
            bug = asyncio.run(run(scenario, folder))
        print(f"{scenario.__name__}: {bug or 'not shown'}")
        any_shown |= bug is not None
    return any_shown


if __name__ == "__main__":
    sys.exit(main())
