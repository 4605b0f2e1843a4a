"""What a host tells the network, what it refuses, and that it opens no port."""

import _socket
import asyncio
import os
import select
import socket
import ssl
import sys
import time

import psutil
import pytest

from network_support import (
    LOOPBACK,
    Simulation,
    connection,
    listener,
    new_host,
    outcome,
    settle,
    simulated,
    udp,
)
from tlaconform.scheduling.accesses import NETWORK
from tlaconform.scheduling.network.endpoints import WINDOW
from tlaconform.scheduling.network.names import ip_of
from tlaconform.scheduling.network.packets import Port

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the simulation follows Linux"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
]


@pytest.fixture
def simulation():
    with Simulation() as made:
        yield made


def test_no_port_is_opened():
    def open_ports():
        return {each.laddr for each in psutil.Process().net_connections() if each.laddr}

    def program():
        sockets = [listener(), *connection(), udp()]
        return open_ports(), {_socket.socket.getsockname(sock) for sock in sockets}

    before = open_ports()
    ports, addresses = simulated(program)
    assert ports <= before
    assert addresses == {("0.0.0.0", 0)}


def test_two_hosts_are_like_two_machines(simulation):
    first, second = new_host("n1", 1), new_host("n2", 1000)

    def carry(sender, receiver):
        traffic = sender.take_traffic()
        for packet in traffic.packets:
            receiver.receive(packet)
        return traffic

    def program():
        simulation.scheduler.host = first
        server = listener(address=("", 7001))
        simulation.scheduler.host = second
        same_port, client = listener(address=("", 7001)), socket.socket()
        client.setblocking(False)
        client.connect_ex(("n1", 7001))
        asked, answered = carry(second, first), carry(first, second)
        client.send(b"a")
        same_port.close()
        sent = carry(second, first)
        simulation.scheduler.host = first
        accepted, address = server.accept()
        return asked, answered, sent, address, accepted.recv(9), first.take_traffic()

    asked, answered, sent, address, data, last = simulation.run(program)
    (request,) = asked.packets
    assert (request.target, request.host_name, request.connection) == (
        (ip_of("n1"), 7001),
        "n1",
        1000,
    )
    assert asked.ports == answered.ports == {Port(("0.0.0.0", 7001), True)}
    assert (sent.ports, last.ports) == (frozenset(), None)
    assert (address, data) == ((ip_of("n2"), 40_000), b"a")


def test_only_connecting_and_sending_are_effects(simulation):
    effects = []
    simulation.scheduler.on_effect = lambda actor, effect: effects.append(effect)

    def program():
        client, server = connection()
        client.send(b"a")
        server.recv(1)
        client.close()
        server.recv(1)
        server.close()

    simulation.run(program)
    assert [(effect.location, effect.text) for effect in effects] == [
        (NETWORK, "a request to connect to 127.0.0.1:40000"),
        (NETWORK, "to 127.0.0.1:40000"),
    ]
    assert [packet.kind for packet in simulation.packets] == [
        "connect",
        "accept",
        "data",
        "end",
        "end",
    ]


def test_the_window_opens_once_half_of_it_has_been_read(simulation):
    def program():
        client, server = connection()
        client.setblocking(False)
        seen = [client.send(bytes(2 * WINDOW))]
        for size in WINDOW // 2 - 1, 1:
            server.recv(size)
            settle()
            seen.append(outcome(client.send, bytes(WINDOW)))
        return seen

    assert simulation.run(program) == [WINDOW, ("BlockingIOError", "EAGAIN"), WINDOW // 2]


def test_names_get_fixed_addresses():
    def program():
        ip = socket.gethostbyname("Peer.invalid")
        return (
            ip,
            [
                found[4]
                for found in socket.getaddrinfo("peer.invalid", "80", type=socket.SOCK_STREAM)
            ],
            socket.getaddrinfo(None, 80, socket.AF_INET6, flags=socket.AI_PASSIVE)[0][4],
            (socket.gethostname(), socket.getfqdn(), socket.gethostbyaddr(ip)[0]),
            socket.getnameinfo((LOOPBACK, 80), 0),
        )

    ip, found, passive, names, reverse = simulated(program)
    assert ip == ip_of("peer.invalid") != ip_of("other.invalid")
    assert ip.startswith("10.")
    assert (found, passive) == ([(ip, 80)], ("::", 80, 0, 0))
    assert (names, reverse) == (("n1", "n1", "peer.invalid"), ("localhost", "80"))


def test_a_listed_server_is_real():
    def program():
        with socket.create_connection(tcp.getsockname()) as client, udp() as own:
            client.send(b"a")
            own.sendto(b"b", datagrams.getsockname())

    with listener() as tcp, udp() as datagrams:
        simulated(program, servers=[tcp.getsockname(), datagrams.getsockname()])
        assert (tcp.accept()[0].recv(9), datagrams.recv(9)) == (b"a", b"b")


def test_a_wait_for_sockets_and_its_own_pipes_takes_no_real_time():
    async def wait_in_a_loop(watched):
        asyncio.get_running_loop().add_reader(watched, print)
        await asyncio.sleep(1)

    def program():
        start, (source, _sink), sock = time.monotonic(), os.pipe(), udp()
        for _ in range(20):
            select.select([source, sock], [], [], 1)
            asyncio.run(wait_in_a_loop(source))
            with select.epoll() as poll:
                poll.register(source, select.EPOLLIN)
                poll.poll(1)
            select.poll().poll(1000)
        return round(time.monotonic() - start)

    start = time.monotonic()
    assert simulated(program) == 80
    assert time.monotonic() - start < 10


def wrap(sock):
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(sock, server_hostname="n1")


def tls_after_connecting():
    wrap(connection()[0])


def tls_before_connecting():
    wrap(socket.socket()).connect((_server := listener()).getsockname())


def tls_in_asyncio():
    address, context = (
        (_server := listener()).getsockname(),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    asyncio.run(asyncio.open_connection(*address, ssl=context))


@pytest.mark.parametrize("program", [tls_after_connecting, tls_before_connecting, tls_in_asyncio])
def test_tls_is_refused(program):
    with pytest.raises(SystemExit, match="uses TLS"):
        simulated(program)


def test_what_is_for_many_hosts_is_refused():
    with pytest.raises(SystemExit, match="broadcast or multicast"):
        simulated(lambda: socket.socket(type=socket.SOCK_DGRAM).bind(("239.0.0.1", 0)))


def test_a_raw_socket_is_refused():
    with pytest.raises(SystemExit, match="raw socket"):
        simulated(lambda: socket.socket(socket.AF_INET, socket.SOCK_RAW))
