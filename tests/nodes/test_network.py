"""Nodes on simulated sockets: each fault finds its bug, but only where the protocol can have it."""

import asyncio
import http.client
import http.server
import itertools
import os
import socket
import socketserver
import threading
import time
from contextlib import suppress
from typing import ClassVar

import pytest

from nodes_support import ADDRESS, OverUdp, having, udp, verdicts

ALL_FAULTS = {"delay", "split", "reset", "loss", "duplicate", "partition"}


def error_of(suite):
    (error,) = suite["errors"]
    return f"{error['message']}; {error['fix']}"


class Numbered(OverUdp):
    def take(self, number):
        if number == len(self.got) + 1:
            super().take(number)


class OverTcp(OverUdp):
    """It takes each `recv` for one message, and expects no error."""

    def send(self):
        with socket.create_connection(ADDRESS["b"]) as sock:
            for number in 1, 2, 3:
                sock.sendall(b"%02d" % number)

    def receive(self):
        with socket.create_server(ADDRESS["b"]) as server:
            self.read(server.accept()[0])

    def read(self, sock):
        while data := sock.recv(2):
            self.take(int(data))


class Framed(OverTcp):
    def node(self, id):
        with suppress(ConnectionError):
            super().node(id)

    def read(self, sock):
        while len(data := sock.recv(2, socket.MSG_WAITALL)) == 2:
            self.take(int(data))


class OnStreams(OverUdp):
    async def node(self, id):
        if id == "b":
            await (await asyncio.start_server(self.serve, "localhost", 7002)).serve_forever()
        with suppress(ConnectionError):
            _, writer = await asyncio.open_connection("localhost", 7002)
            for number in 1, 2, 3:
                writer.write(b"%02d" % number)
                await writer.drain()

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while True:
                self.take(int(await reader.readexactly(2)))


class OverHttp(Numbered):
    """The server runs in a thread, which outlives the node's function."""

    def send(self):
        for number in 1, 2, 3:
            with suppress(OSError, http.client.HTTPException):
                (connection := http.client.HTTPConnection("b", 80, 5)).request("PUT", f"/{number}")
                connection.getresponse().read()

    def receive(self):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_PUT(handler):
                self.take(int(handler.path[1:]))
                handler.send_response_only(204)
                handler.end_headers()

        server = socketserver.ThreadingTCPServer(("", 80), Handler)
        threading.Thread(target=server.serve_forever).start()


@pytest.mark.parametrize("driver", [Numbered, Framed, OnStreams, OverHttp])
def test_correct_nodes_agree_under_all_faults(check, driver):
    suite = check(driver, "Stream", schedules=40)
    assert verdicts(suite) == []
    assert {row["name"]: row["checked"] > 2 for row in suite["coverage"]}["Take"]


@pytest.mark.parametrize(
    ("driver", "fault", "kind"),
    [
        (OverUdp, "loss", "state"),
        (OverUdp, "duplicate", "state"),
        (OverUdp, "delay", "state"),
        (OverTcp, "split", "state"),
        (OverTcp, "reset", "exception"),
    ],
)
def test_each_fault_finds_its_bug_and_one_is_enough(check, driver, fault, kind):
    (mismatch,) = check(having(driver, faults={fault}), "Stream", schedules=400)["mismatches"]
    assert (mismatch["kind"], mismatch["run"]["faults"]) == (kind, [fault])


@pytest.mark.parametrize(
    ("driver", "faults"),
    [(OverUdp, {"split", "reset"}), (OverTcp, ALL_FAULTS - {"split", "reset"})],
)
def test_a_protocol_gets_only_the_faults_that_it_can_have(check, driver, faults):
    assert verdicts(check(having(driver, faults=faults), "Stream", schedules=80)) == []


def test_a_partition_loses_datagrams_until_it_ends(check):
    class Slow(OverUdp):
        faults: ClassVar = {"partition"}

        def send(self):
            with udp(ADDRESS["a"]) as sock:
                for number in 1, 2, 3:
                    sock.sendto(b"%02d" % number, ADDRESS["b"])
                    time.sleep(1)

    (mismatch,) = check(Slow, "Stream", schedules=400)["mismatches"]
    events = [event["event"] for event in mismatch["timeline"] if event["thread"] == "the network"]
    assert mismatch["run"]["faults"] == ["partition"]
    assert events[:2] == ["is cut off", "loses"] and "is joined" in events


def test_a_crash_closes_connections(check):
    class Resends(OverTcp):
        """After its restart, node a starts from 1 again."""

        crashes, faults = frozenset("a"), frozenset()

        def receive(self):
            with socket.create_server(ADDRESS["b"]) as server:
                while True:
                    self.read(server.accept()[0])

    (mismatch,) = check(Resends, "Stream", schedules=200)["mismatches"]
    assert mismatch["run"]["crashes"] == 1
    assert ("receives", "end") in [(each["event"], each["text"]) for each in mismatch["timeline"]]


def test_a_node_that_never_waits_gets_its_packets(check):
    class Spins(OverUdp):
        faults = frozenset()

        def receive(self):
            (sock := udp(ADDRESS["b"])).setblocking(False)
            while len(self.got) < 3:
                with suppress(BlockingIOError):
                    self.take(int(sock.recv(2)) * 2)

    assert verdicts(check(Spins, "Stream")) == ["state"]


@pytest.mark.parametrize(
    ("target", "hosts"), [("b", {}), ("node-b.example", {}), ("10.0.0.2", {"b": "10.0.0.2"})]
)
def test_nodes_may_share_a_port_on_hosts_of_their_own(check, target, hosts):
    suite = check(having(OnOnePort, target=target, hosts=hosts), "Stream")
    assert verdicts(suite) == [] and suite["checked"] >= 4


class OnOnePort(OverUdp):
    faults, target = frozenset(), "10.0.0.2"

    def node(self, id):
        sock = udp(("0.0.0.0", 7000))
        for number in (1, 2, 3) if id == "a" else ():
            sock.sendto(b"%02d" % number, (self.target, 7000))
        while True:
            assert id == "b" or not sock.recv(2)
            self.take(int(sock.recv(2)))


def test_an_address_that_may_be_any_nodes_is_an_error(check):
    assert 'hosts = {ID: "10.0.0.2", ...}' in error_of(check(OnOnePort, "Stream"))


def test_two_nodes_cannot_have_one_address(check):
    driver = having(OverUdp, send=OverUdp.receive)
    assert "both have the address 127.0.0.1:7002" in error_of(check(driver, "Stream"))


def test_nothing_reaches_a_real_port_that_is_not_in_servers(check):
    with socket.create_server(("127.0.0.1", 0)) as real:
        address = real.getsockname()

        class Leaks(Numbered):
            def send(self):
                socket.create_connection(address)

        class LeaksByName(Numbered):
            def send(self):
                socket.socket().connect(("localhost", address[1]))

        class Tolerates(Numbered):
            def send(self):
                with pytest.raises(ConnectionRefusedError):
                    socket.create_connection(address)
                super().send()

        assert f"add servers = [{address}]" in error_of(check(Leaks, "Stream"))
        assert f"connects to localhost:{address[1]}" in error_of(check(LeaksByName, "Stream"))
        suite = check(Tolerates, "Stream")
        assert verdicts(suite) == [] and any(f":{address[1]}" in e for e in suite["not_checked"])
        real.setblocking(False)
        with pytest.raises(BlockingIOError):
            real.accept()


def test_listed_faults_that_no_packet_can_have_are_not_checked(check):
    def idle(driver):
        lines = check(driver, "Stream", schedules=2)["not_checked"]
        return [line.split(": ")[1].split(";")[0] for line in lines if "`faults`" in line]

    assert idle(having(Framed, faults={"loss", "duplicate", "split"})) == ["duplicate, loss"]
    assert idle(Framed) == []


def test_nodes_open_no_port(check):
    with socket.create_server(("127.0.0.1", 0)) as taken:

        class OnATakenPort(Framed):
            def node(self, id):
                ADDRESS["b"] = taken.getsockname()  # in this node's process only
                super().node(id)

        assert verdicts(check(OnATakenPort, "Stream")) == []


def test_nodes_talk_over_a_unix_socket(check):
    class OnAPath(OverTcp):
        faults = ALL_FAULTS - {"split"}

        def __init__(self, folder):
            self.path = os.fspath(folder / "socket")

        def send(self):
            while (sock := socket.socket(socket.AF_UNIX)).connect_ex(self.path):
                time.sleep(1)
            sock.sendall(b"010203")

        def receive(self):
            (server := socket.socket(socket.AF_UNIX)).bind(self.path)
            server.listen()
            self.read(server.accept()[0])

    suite = check(OnAPath, "Stream")
    assert verdicts(suite) == [] and suite["checked"] >= 4


def test_endless_talk_ends_with_the_run(check):
    class Chatters(Numbered):
        def send(self):
            with udp(ADDRESS["a"]) as sock:
                for number in itertools.cycle([1, 2, 3]):
                    sock.sendto(b"%02d" % number, ADDRESS["b"])

    assert verdicts(check(Chatters, "Stream", schedules=8)) == []


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"faults": {"lose"}}, "did you mean loss?"),
        ({"faults": "delay"}, "`faults` is no set"),
        ({"fault": {"delay"}}, "looks like `faults`"),
    ],
)
def test_wrong_members_are_errors(check, members, words):
    assert words in error_of(check(having(OverUdp, **members), "Stream"))
