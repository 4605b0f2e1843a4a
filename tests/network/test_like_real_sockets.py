"""Each program yields the same on simulated sockets as on those of Linux."""

import array
import asyncio
import gc
import http.client
import http.server
import os
import select
import selectors
import socket
import socketserver
import struct
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from multiprocessing.connection import Client, Listener

import pytest

from network_support import LOOPBACK, connection, listener, outcome, settle, simulated, udp

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the simulation follows Linux"),
    pytest.mark.filterwarnings("ignore::ResourceWarning"),
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]
PROGRAMS = []
LARGE = bytes(range(256)) * 40_000


def program(function):
    PROGRAMS.append(function)
    return function


def events(sock):
    (poll := select.poll()).register(sock, select.POLLIN | select.POLLOUT | select.POLLRDHUP)
    return [mask for _, mask in poll.poll(0)], [*map(len, select.select([sock], [sock], [sock], 0))]


def in_thread(function, *args):
    """Gives a function that waits for the outcome."""
    results = []
    thread = threading.Thread(target=lambda: results.append(outcome(function, *args)))
    thread.start()
    return lambda: thread.join() or results[0]


def deaf_port():
    """A socket that holds a port, at which nothing listens."""
    (sock := socket.socket()).bind((LOOPBACK, 0))
    return sock


@program
def a_socket_that_is_not_connected():
    sock = socket.socket()
    yield sock.getsockname(), events(sock)
    yield outcome(sock.recv, 1), outcome(sock.send, b"a"), outcome(sock.getpeername)
    yield outcome(sock.accept), outcome(sock.shutdown, 7), outcome(sock.shutdown, socket.SHUT_WR)
    yield [
        outcome(sock.bind, bad) for bad in (LOOPBACK, (LOOPBACK, 70_000), (LOOPBACK, "1"), (1, 1))
    ]
    sock.close()
    yield outcome(sock.recv, 1), outcome(sock.bind, (LOOPBACK, 0))


@program
def a_port_that_is_taken():
    first, second = deaf_port(), socket.socket()
    yield outcome(second.bind, first.getsockname()), outcome(first.bind, (LOOPBACK, 0))
    address = first.getsockname()
    first.close()
    sharing = [socket.socket(), socket.socket()]
    for sock in sharing:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        yield outcome(sock.bind, address)
    yield [outcome(sock.listen) for sock in sharing]
    yield [sock.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN) for sock in sharing]


@program
def the_addresses_of_a_connection():
    server = listener()
    client = socket.create_connection(("localhost", server.getsockname()[1]))
    accepted, address = server.accept()
    yield address[0], address == client.getsockname() == accepted.getpeername()
    yield client.getpeername() == accepted.getsockname() == server.getsockname()
    yield outcome(client.connect, server.getsockname()), outcome(client.listen)
    yield outcome(server.recv, 1), outcome(server.send, b"a"), outcome(server.connect, address)


@program
def partial_reads():
    client, server = connection()
    client.sendall(b"abcdefgh")
    client.sendmsg([b"ij", memoryview(b"kl")])
    client.send(array.array("H", [0x6D6D]))
    settle()
    yield server.recv(2, socket.MSG_PEEK), server.recv(3), server.recv(0), server.recvfrom(1)
    yield server.recv_into(buffer := bytearray(4), 2), server.recvmsg(1), bytes(buffer)
    yield server.recvmsg_into([first := bytearray(1), second := bytearray(2)]), first, second
    yield os.read(server.fileno(), 100), outcome(server.recv, 1, socket.MSG_DONTWAIT)
    yield outcome(server.recv, -1), outcome(server.recv_into, buffer, 5), outcome(client.send, "a")
    yield client.send(b""), events(server)


@program
def waiting_for_all():
    client, server = connection()
    for last in lambda: client.send(b"cd"), client.close:
        received = in_thread(server.recv, 4, socket.MSG_WAITALL)
        client.send(b"ab")
        settle()
        last()
        yield received()


@program
def a_half_closed_connection():
    client, server = connection()
    client.send(b"ask")
    client.shutdown(socket.SHUT_WR)
    settle()
    yield events(client), events(server), outcome(client.send, b"a")
    yield server.recv(9), server.recv(9), server.send(b"answer")
    server.close()
    settle()
    yield events(client), client.recv(9), client.recv(9), outcome(client.getpeername)


@program
def closing_with_unread_data():
    client, server = connection()
    client.send(b"unread")
    settle()
    server.close()
    settle()
    yield events(client), outcome(client.recv, 1), outcome(client.recv, 1)
    yield outcome(client.send, b"a"), outcome(client.shutdown, socket.SHUT_RDWR), events(client)


@program
def sending_after_the_peer_has_closed():
    client, server = connection()
    server.close()
    for _ in range(3):
        settle()
        yield events(client), outcome(client.send, b"a")
    yield client.recv(1)


@program
def closing_without_lingering():
    client, server = connection()
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()
    settle()
    yield outcome(client.send, b"a"), outcome(client.send, b"a")


@program
def a_refused_connection():
    deaf = deaf_port()
    for timeout in None, 5:
        (sock := socket.socket()).settimeout(timeout)
        yield outcome(sock.connect, deaf.getsockname()), outcome(sock.getpeername)
    yield socket.socket().connect_ex(deaf.getsockname())
    (sock := socket.socket()).setblocking(False)
    yield outcome(sock.connect, deaf.getsockname())
    settle()
    yield events(sock), [sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) for _ in range(2)]
    yield events(sock), outcome(sock.connect, deaf.getsockname())


@program
def connecting_again_after_a_refusal():
    deaf, sock = deaf_port(), socket.socket()
    yield outcome(sock.connect, deaf.getsockname())
    deaf.listen()
    yield outcome(sock.connect, deaf.getsockname()), sock.send(b"a"), deaf.accept()[0].recv(1)


@program
def connecting_without_blocking():
    server, sock = listener(), socket.socket()
    sock.setblocking(False)
    server.setblocking(False)
    yield outcome(server.accept), events(server), sock.connect_ex(server.getsockname())
    yield [*map(len, select.select([], [sock], [], 5))], events(server), events(sock)
    yield [sock.connect_ex(server.getsockname()) for _ in range(2)], outcome(sock.recv, 1)


@program
def a_listener_that_ends():
    server = listener()
    client = socket.create_connection(server.getsockname())
    server.close()
    yield outcome(client.recv, 1)
    accepted = in_thread((server := listener()).accept)
    settle()
    server.shutdown(socket.SHUT_RDWR)
    yield accepted()


@program
def shutting_down_ends_the_wait_of_another_thread():
    client, _server = connection()
    for sock in client, udp():
        received = in_thread(sock.recvfrom, 1)
        settle()
        yield outcome(sock.shutdown, socket.SHUT_RDWR), received()


@program
def time_outs():
    (client, other), server = connection(), listener()
    for sock, call in (client, lambda: client.recv(1)), (server, server.accept):
        sock.settimeout(0.02)
        start = time.monotonic()
        yield outcome(call), 0.0199 < time.monotonic() - start < 5
    other.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 10_000))
    yield outcome(other.recv, 1), select.select([other], [], [], 0.01)


@program
def a_connection_ends_with_its_last_descriptor():
    client, server = connection()
    copy, file = client.dup(), client.makefile("wb", 0)
    client.close()
    yield file.write(b"a"), file.close(), server.recv(9)
    descriptor = copy.detach()
    yield os.write(descriptor, b"b"), server.recv(9)
    again = socket.socket(fileno=os.dup(descriptor))
    os.close(descriptor)
    yield again.send(b"c"), server.recv(9), events(server)
    del again
    gc.collect(0)
    yield server.recv(9)


@program
def a_descriptor_that_is_used_again():
    client, _server = connection()
    os.fdopen(descriptor := client.detach(), "rb").close()
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), descriptor)
        yield os.write(descriptor, b"abc"), os.pread(file.fileno(), 9, 0)


@program
def datagrams():
    first, second = udp(), udp()
    for data in b"abcdef", b"", b"ghi", b"jkl":
        first.sendto(data, second.getsockname())
    settle()
    yield events(second), second.recv(2, socket.MSG_PEEK), second.recvmsg(4)[:3]
    yield second.recvfrom(9) == (b"", first.getsockname())
    yield second.recv_into(bytearray(1), 0, socket.MSG_TRUNC), second.recv(9), events(second)
    yield [outcome(first.sendto, bytes(size), second.getsockname()) for size in (65_507, 65_508)]
    yield outcome(first.send, b"a"), outcome(first.listen), outcome(first.getpeername)
    yield outcome(first.sendto, b"a", (LOOPBACK, 0))


@program
def a_connected_datagram_socket():
    own, peer, stranger = udp(), udp(), udp()
    own.connect(peer.getsockname())
    stranger.sendto(b"stranger", own.getsockname())
    peer.sendto(b"peer", own.getsockname())
    yield own.recv(9), own.send(b"a"), peer.recv(9), events(stranger)
    peer.connect(stranger.getsockname())
    for use in lambda: own.recv(1), lambda: own.send(b"a"):
        own.send(b"lost")
        settle()
        yield events(own), outcome(use), events(own)


@program
def an_answer_to_a_socket_that_was_not_bound():
    server, client = udp(), socket.socket(type=socket.SOCK_DGRAM)
    answer = in_thread(client.recv, 9)
    settle()
    client.sendto(b"ask", server.getsockname())
    data, sender = server.recvfrom(9)
    server.sendto(data.upper(), sender)
    yield answer(), sender[0], client.getsockname()[0]


@program
def ipv6():
    server = listener(socket.AF_INET6, ("::1", 0))
    client = socket.create_connection(server.getsockname()[:2])
    address = server.accept()[1]
    yield address[0], address[2:], address == client.getsockname()
    (both := socket.socket(socket.AF_INET6)).bind(("::ffff:127.0.0.1", 0))
    both.listen()
    client = socket.create_connection((LOOPBACK, both.getsockname()[1]))
    yield both.accept()[1][0], client.getpeername()[0]


@program
def unix_sockets():
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "socket")
        server, client, other = (socket.socket(socket.AF_UNIX) for _ in range(3))
        yield outcome(client.connect, path), outcome(client.send, b"a"), outcome(client.recv, 1)
        server.bind(path)
        yield outcome(client.connect, path), outcome(other.bind, path), os.stat(path).st_mode
        server.listen()
        client.setblocking(False)
        client.connect(path)
        accepted, address = server.accept()
        yield address, client.getpeername() == accepted.getsockname() == path, client.getsockname()
        accepted.send(b"a")
        accepted.close()
        settle()
        yield events(client), client.recv(9), client.recv(9), outcome(client.send, b"a")
        server, client = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2))
        server.bind(path + "2")
        yield client.sendto(b"a", path + "2"), server.recvfrom(9)


@program
def epoll():
    client, server = connection()
    with select.epoll() as poll:

        def ready(timeout=0):
            settle()
            return [(fd == server.fileno(), mask) for fd, mask in poll.poll(timeout)]

        poll.register(server, select.EPOLLIN)
        yield ready(0.01), outcome(poll.register, server), outcome(poll.modify, client, 1)
        for mode in 0, select.EPOLLET, select.EPOLLONESHOT:
            poll.modify(server, select.EPOLLIN | mode)
            yield ready(), ready(), client.send(b"a"), ready(), ready()
        poll.unregister(server)
        yield ready(), outcome(poll.unregister, server)
        woken = in_thread(poll.poll)
        settle()
        poll.register(client, select.EPOLLOUT)
        yield woken() == [(client.fileno(), select.EPOLLOUT)]
        client.close()
        yield ready()


@program
def selectors_with_a_pipe_beside_a_socket():
    for kind in selectors.SelectSelector, selectors.PollSelector, selectors.DefaultSelector:
        (client, server), (source, sink) = connection(), socket.socketpair()
        with kind() as selector:
            selector.register(server, selectors.EVENT_READ, "socket")
            selector.register(source, selectors.EVENT_READ, "pipe")
            yield selector.select(0.005)
            for sender, receiver in (client, server), (sink, source):
                woken = in_thread(selector.select)
                settle()
                sender.send(b"a")
                yield [(key.data, mask) for key, mask in woken()], receiver.recv(1)


@program
def polling_what_is_closed():
    sock, _other = connection()
    (poll := select.poll()).register(descriptor := sock.fileno())
    sock.close()
    yield poll.poll(0)[0][1], outcome(select.select, [descriptor], [], [], 0)
    yield outcome(select.select, [sock], [], [], 0), outcome(select.select, [], [], [], -1)


@program
def a_large_transfer():
    client, server = connection()
    received = in_thread(server.makefile("rb").read)
    client.sendall(LARGE)
    with tempfile.TemporaryFile() as file:
        file.write(LARGE)
        file.flush()
        yield client.sendfile(file, 5), file.tell()
    client.close()
    yield received() == LARGE + LARGE[5:]


@program
def a_sender_that_has_to_wait():
    client, server = connection()
    client.setblocking(False)
    sent = 0
    while isinstance(count := outcome(client.send, LARGE), int):
        sent += count
    yield count, 0 < sent < 5 * len(LARGE)
    client.settimeout(0.02)
    yield outcome(client.sendall, LARGE * 3)
    server.recv(sent, socket.MSG_WAITALL)
    yield [*map(len, select.select([], [client], [], 5))]


@program
def a_busy_loop():
    first, second = udp(), udp()
    second.setblocking(False)
    threading.Timer(0.01, first.sendto, (b"a", second.getsockname())).start()
    while not isinstance(data := outcome(second.recv, 1), bytes):
        pass
    yield data


@program
def asyncio_streams():
    async def shout(reader, writer):
        writer.write((await reader.read()).upper())
        await writer.drain()
        writer.close()

    async def ask(port, data):
        reader, writer = await asyncio.open_connection("localhost", port, family=socket.AF_INET)
        writer.write(data)
        with tempfile.TemporaryFile() as file:
            file.write(b"file")
            file.seek(0)
            await asyncio.get_running_loop().sendfile(writer.transport, file)
        writer.write_eof()
        answer = await reader.read()
        writer.close()
        return answer == data.upper() + b"FILE"

    async def main():
        async with await asyncio.start_server(shout, "localhost", family=socket.AF_INET) as server:
            port = server.sockets[0].getsockname()[1]
            return await asyncio.gather(ask(port, b"a"), ask(port, LARGE))

    yield asyncio.run(main())
    yield outcome(asyncio.run, asyncio.open_connection(*(_deaf := deaf_port()).getsockname()))


@program
def asyncio_datagrams_and_sockets():
    class Echo(asyncio.DatagramProtocol):
        def connection_made(self, transport):
            self.datagram_received = transport.sendto

    async def main():
        loop, client, server = asyncio.get_running_loop(), socket.socket(), listener()
        echo, _ = await loop.create_datagram_endpoint(Echo, (LOOPBACK, 0))
        for sock in (asking := udp()), client, server:
            sock.setblocking(False)
        await loop.sock_sendto(asking, b"a", echo.get_extra_info("sockname"))
        echoed = await loop.sock_recv(asking, 9)
        echo.close()
        accepting = asyncio.create_task(loop.sock_accept(server))
        await loop.sock_connect(client, server.getsockname())
        await loop.sock_sendall(client, b"b")
        accepted, _ = await accepting
        data = await loop.sock_recv(accepted, 9)
        late = await asyncio.wait([loop.create_task(loop.sock_recv(accepted, 9))], timeout=0.01)
        return echoed, data, [*map(len, late)]

    yield asyncio.run(main())


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    with server:
        yield server.server_address
        server.shutdown()
    thread.join()


@program
def http_client_and_server():
    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(201)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body[::-1])

    with serving(http.server.ThreadingHTTPServer((LOOPBACK, 0), Handler)) as address:
        client = http.client.HTTPConnection(*address, timeout=5)
        for body in b"abc", b"de":
            client.request("POST", "/", body)
            yield (response := client.getresponse()).status, response.read()
        client.close()


@program
def a_udp_server():
    class Handler(socketserver.DatagramRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.read().upper())

    with serving(socketserver.UDPServer((LOOPBACK, 0), Handler)) as address:
        yield (client := udp()).sendto(b"a", address), client.recv(9)


@program
def connections_of_multiprocessing():
    with Listener((LOOPBACK, 0), authkey=b"key") as server:
        accepted = in_thread(server.accept)
        with Client(server.address, authkey=b"key") as client, accepted() as other:
            yield other.poll(0.005), client.send({"a": 1}), other.poll(5), other.recv()


@pytest.mark.parametrize("steps", PROGRAMS)
def test_a_program_does_the_same_on_simulated_sockets(steps):
    if steps is ipv6 and not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    expected = [*steps()]
    assert expected
    assert simulated(lambda: [*steps()]) == expected
