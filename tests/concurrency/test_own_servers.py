"""A server and its clients in one process, whose sockets are simulated."""

import _socket
import asyncio
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from concurrency_support import COUNTER, CounterDriver, agrees, kinds
from network_support import LOOPBACK, connection, listener, outcome, udp
from tlaconform.scheduling.threads import ScheduledThreads

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there all sockets are real")


@pytest.fixture
def check_counter(check):
    return lambda driver, **options: check(
        driver, COUNTER, **{"concurrent": 2, "schedules": 60} | options
    )


def ask(address, request):
    with socket.create_connection(address) as sock:
        sock.sendall(request)
        return sock.recv(9)


class ThreadedServer(CounterDriver):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()
        self.server = socketserver.ThreadingTCPServer((LOOPBACK, 0), self.handle)
        self.address = self.server.server_address
        threading.Thread(target=self.server.serve_forever).start()

    def handle(self, sock, *_):
        if (request := sock.recv(9)) == b"add":
            with self.lock:
                self.add_one()
        elif request != b"get":
            self.count = int(request)
        sock.sendall(b"%d" % self.count)

    def increment(self):
        ask(self.address, b"add")

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class HandlersWithoutALock(ThreadedServer):
    def __init__(self):
        super().__init__()
        self.lock = nullcontext()


class ClientsThatReadThenWrite(ThreadedServer):
    def increment(self):
        ask(self.address, b"%d" % ((int(ask(self.address, b"get")) + 1) % 10))


class AsyncServer(CounterDriver):
    server = server_context = client_context = None

    def __init__(self):
        super().__init__()
        self.listener = listener()

    async def handle(self, reader, writer):
        await self.serve(await reader.readline())
        writer.write(b"%d" % self.count)
        writer.close()

    async def serve(self, request):
        if request == b"add\n":
            self.add_one()
        elif request != b"get\n":
            self.count = int(request)

    async def ask(self, request):
        if self.server is None:
            starting = asyncio.start_server(
                self.handle, sock=self.listener, ssl=self.server_context
            )
            self.server = asyncio.create_task(starting)
        address = self.listener.getsockname()
        reader, writer = await asyncio.open_connection(*address, ssl=self.client_context)
        writer.write(request + b"\n")
        answer = await reader.read()
        writer.close()
        return answer

    async def increment(self):
        await self.ask(b"add")

    async def close(self):
        (await self.server if self.server else self.listener).close()


class HandlersThatAwaitInTheMiddle(AsyncServer):
    async def serve(self, request):
        count = self.count
        await asyncio.sleep(0)
        self.count = (count + 1) % 10


class TasksThatReadThenWrite(AsyncServer):
    async def increment(self):
        await self.ask(b"%d" % ((int(await self.ask(b"get")) + 1) % 10))


@pytest.mark.parametrize("driver", [ThreadedServer, AsyncServer])
def test_a_correct_server_agrees(check_counter, driver):
    assert agrees(check_counter(driver))


@pytest.mark.parametrize(
    "driver",
    [
        HandlersWithoutALock,
        ClientsThatReadThenWrite,
        HandlersThatAwaitInTheMiddle,
        TasksThatReadThenWrite,
    ],
)
def test_a_race_is_found_through_sockets(check_counter, driver):
    assert kinds(check_counter(driver, schedules=1000)) == {"race"}


def test_a_server_that_was_started_before_the_check_stays_real(check_counter):
    outside = ThreadedServer()

    class Client:
        def __init__(self):
            ask(outside.address, b"0")

        def increment(self):
            ask(outside.address, b"add")

        def state(self):
            return outside.state()

    try:
        assert agrees(check_counter(Client, schedules=10, leaves_threads=True))
    finally:
        outside.close()


def test_a_server_that_drivers_share_goes_on_after_the_check(check_counter):
    shared = []

    class Client:
        def __init__(self):
            if not shared:
                shared.append(ThreadedServer())
            ask(shared[0].address, b"0")

        def increment(self):
            shared[0].increment()

        def state(self):
            return shared[0].state()

    assert agrees(check_counter(Client, schedules=10, leaves_threads=True))
    assert ask(shared[0].address, b"7") == b"7"
    shared[0].close()


def scheduled(program):
    threads, results = ScheduledThreads(10), []
    try:
        actor = threads.give(0, "", lambda: results.append(program()))
        threads.run(lambda: actor.is_done)
    finally:
        threads.close()
    return results[0]


def test_a_connection_is_simulated_and_outlives_the_scheduler():
    def program():
        client, server = connection()
        client.send(b"unread")
        client.shutdown(socket.SHUT_WR)
        return client, server, outcome(_socket.socket.getpeername, client)

    client, server, real_peer = scheduled(program)
    with client, server:
        assert real_peer == ("OSError", "ENOTCONN")
        assert (server.recv(9), server.recv(9), server.send(b"a")) == (b"unread", b"", 1)
        assert client.recv(9) == b"a"


def test_a_thread_that_is_not_scheduled_can_take_over_a_socket():
    def answer(server, datagrams):
        with server.accept()[0] as accepted:
            accepted.send(accepted.recv(9).upper())
        data, sender = datagrams.recvfrom(9)
        datagrams.sendto(data.upper(), sender)

    def program():
        server, datagrams, own = listener(), udp(), udp()
        with server, datagrams, own, socket.create_connection(server.getsockname()) as client:
            client.send(b"a")
            own.sendto(b"b", datagrams.getsockname())
            pool.submit(answer, server, datagrams).result()
            return client.recv(9), own.recv(9)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert scheduled(program) == (b"A", b"B")


def test_a_client_that_is_not_scheduled_reaches_a_scheduled_server():
    def program():
        server = ThreadedServer()
        answer = pool.submit(ask, server.address, b"add").result()
        server.close()
        return answer

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        assert scheduled(program) == b"1"


@pytest.fixture(scope="module")
def contexts(tmp_path_factory):
    """Those of a server and of its client."""
    if not shutil.which("openssl"):
        pytest.skip("making a certificate needs openssl")
    file = tmp_path_factory.mktemp("tls") / "own.pem"
    options = "-x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    command = ["openssl", "req", *options.split(), "-keyout", file, "-out", file]
    subprocess.run(command, check=True, capture_output=True)
    server, client = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    server.load_cert_chain(file)
    client.load_verify_locations(file)
    client.check_hostname = False
    return server, client


def test_tls_of_asyncio_goes_through_simulated_sockets(check_counter, contexts):
    class WithTls(AsyncServer):
        server_context, client_context = contexts

    assert agrees(check_counter(WithTls, schedules=5))


def test_a_socket_that_is_wrapped_in_tls_becomes_real(contexts):
    def program():
        client, server = connection()
        client.setblocking(False)
        server.setblocking(False)
        client = contexts[1].wrap_socket(client, do_handshake_on_connect=False)
        server = contexts[0].wrap_socket(server, server_side=True, do_handshake_on_connect=False)
        with client, server:
            while any([outcome(client.do_handshake), outcome(server.do_handshake)]):
                pass
            client.send(b"a")
            server.setblocking(True)
            return server.recv(9)

    assert scheduled(program) == b"a"
