"""Running one program on real sockets on loopback, and on simulated ones."""

import errno
import socket
import time

from tlaconform.scheduling.actor import current_actor
from tlaconform.scheduling.network.host import Host
from tlaconform.scheduling.threads import ScheduledThreads

LOOPBACK = "127.0.0.1"


def refuse(message, fix):
    """asyncio lets this exception through, and code does not catch it."""
    raise SystemExit(message)


def new_host(name="n1", first_connection=1, servers=()):
    return Host(name, range(40_000, 41_000), first_connection, lambda at: at in servers, refuse)


class Simulation:
    """A scheduler with one host, whose packets come back to it whenever its threads wait."""

    def __init__(self, servers=()):
        self._threads = ScheduledThreads(10)
        self.scheduler, self._servers = self._threads.scheduler, servers

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._threads.close()

    def run(self, program):
        self.scheduler.host = self.host = new_host(servers=self._servers)
        self.packets, self._under_way, results = [], [], []
        actor = self._threads.give(0, "", lambda: results.append(program()))
        self._threads.give(1, "", self._carry_packets)
        try:
            assert self._threads.run(lambda: actor.is_done), "the program waits for ever"
        finally:
            self._threads.end_driver()
        return results[0]

    def _has_packets(self):
        self._under_way += self.host.take_traffic().packets
        return bool(self._under_way)

    def _carry_packets(self):
        while self.scheduler.wait(current_actor(), self._has_packets):
            self.packets.append(self._under_way.pop(0))
            self.host.receive(self.packets[-1])


def simulated(program, **options):
    with Simulation(**options) as simulation:
        return simulation.run(program)


def settle():
    """Let what was sent arrive."""
    time.sleep(0.002)


def outcome(call, *args):
    """What a call returns, or the class and the number of its error."""
    try:
        return call(*args)
    except OSError as error:
        return type(error).__name__, errno.errorcode.get(error.errno, str(error))
    except (TypeError, ValueError, OverflowError) as error:
        return type(error).__name__


def listener(family=socket.AF_INET, address=(LOOPBACK, 0)):
    return socket.create_server(address, family=family)


def connection():
    """Its client's end and its server's. Neither holds small sends back."""
    with listener() as server:
        ends = socket.create_connection(server.getsockname()), server.accept()[0]
    for end in ends:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ends


def udp():
    sock = socket.socket(type=socket.SOCK_DGRAM)
    sock.bind((LOOPBACK, 0))
    return sock
