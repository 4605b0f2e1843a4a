"""The host of a server and its clients that run in one process, as with `--concurrent`.

Only what goes to a port of the code's own is simulated. That port is really open too, for clients
that are not scheduled. A socket that needs what cannot be simulated becomes real, as it is.
"""

from __future__ import annotations

import _socket
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import Actor, current_actor, unscheduled
from tlaconform.scheduling.network import names
from tlaconform.scheduling.network.addresses import checked, options_of
from tlaconform.scheduling.network.descriptors import SIMULATED, leave_to_the_system
from tlaconform.scheduling.network.endpoints import (
    UNIX,
    DatagramEndpoint,
    Endpoint,
    StreamEndpoint,
)
from tlaconform.scheduling.network.host import Host
from tlaconform.scheduling.network.packets import WILDCARDS, Address, Packet
from tlaconform.scheduling.network.real_connections import connect_for_real, lent

_PORTS = range(61_000, 65_536)
"""Linux picks none of these by itself."""


class LocalHost(Host):
    """Its packets arrive at once. `own_ports` is told where the real connections lead."""

    is_sealed = False

    def __init__(self, own_ports: set[object]) -> None:
        super().__init__("localhost", _PORTS, 1, bool, _never)
        self._own_ports = own_ports
        self._lock = threading.RLock()
        """Threads that are not scheduled make sockets real, at any time."""

    def close(self) -> None:
        """What the code still has open goes on working without the scheduler."""
        for found in [*SIMULATED.values()]:
            if found.host is self:
                self._make_real(found.endpoint)

    def emit(self, packet: Packet) -> None:
        if (actor := current_actor()) and (receiver := self.receiver_of(packet)):
            self.note_use(actor, receiver, Access.RELEASE)
        self.receive(packet)

    def real_address(self, endpoint: Endpoint, given: Any) -> Any:
        address = checked(endpoint, given)
        if isinstance(address, tuple):
            ip = names.ip_of(address[0])
            if not (names.is_loopback(ip) or ip in WILDCARDS):
                return given
        with suppress(OSError):
            if self.taker_of(self.target(endpoint, given), endpoint.is_stream):
                return None
        return given

    def bind(self, endpoint: Endpoint, sock: Any, given: Any) -> None:
        _socket.socket.bind(sock, given)
        endpoint.options, address = options_of(sock), _socket.socket.getsockname(sock)
        endpoint.is_also_real = not endpoint.is_stream
        endpoint.spelling = address if endpoint.family == UNIX else ""
        self._occupy(endpoint, self.resolve(endpoint, address))

    def give_port(self, endpoint: Endpoint) -> None:
        """A socket for datagrams gets a real one, since it may send to others too."""
        if endpoint.is_stream:
            super().give_port(endpoint)
        elif endpoint.local is None and endpoint.family != UNIX:
            with lent(endpoint) as sock:
                self.bind(endpoint, sock, sock.getsockname())

    def listen(self, endpoint: StreamEndpoint, listen_for_real: Callable[[], None]) -> None:
        if endpoint.local is None or endpoint.connection:
            self._make_real(endpoint)
        listen_for_real()
        if not endpoint.is_real:
            endpoint.is_also_real = True
            super().listen(endpoint, listen_for_real)

    def set_peer(self, endpoint: Endpoint, target: Address) -> None:
        super().set_peer(endpoint, target)
        with lent(endpoint) as sock:
            sock.connect(endpoint.shown(target))

    def before_packet(self, actor: Actor, endpoint: Endpoint, target: Address, text: str) -> None:
        """Senders race if what they send meets in one socket, or in one server."""
        self.before_use(actor)
        meeting = self.taker_of(target, endpoint.is_stream) or endpoint
        actor.scheduler.switching.note_use(actor, meeting.senders, Access.TAKE)

    def before_use(self, actor: Actor) -> None:
        actor.scheduler.switching.before_use(actor)

    def note_use(self, actor: Actor, endpoint: Endpoint, access: Access) -> None:
        actor.scheduler.switching.note_use(actor, endpoint, access)

    def meet_tls(self, endpoint: Endpoint, *, is_in_memory: bool = False) -> None:
        if not is_in_memory:
            self._make_real(endpoint)

    def meet_unsupported(self, endpoint: Endpoint, feature: str) -> None:
        self._make_real(endpoint)

    def meet_unscheduled_thread(self, endpoint: Endpoint) -> None:
        self._make_real(endpoint)

    def _ip_towards(self, ip: str) -> str:
        return names.loopback_like(ip)

    def _make_real(self, endpoint: Endpoint) -> None:
        with unscheduled(), self._lock:
            if endpoint.is_real:
                return
            if isinstance(endpoint, StreamEndpoint) and endpoint.connection:
                return self._make_connection_real(endpoint)
            for waiting in [*endpoint.backlog] if isinstance(endpoint, StreamEndpoint) else ():
                self._make_connection_real(waiting, endpoint)
            leave_to_the_system(self, endpoint)
            for packet in endpoint.inbox if isinstance(endpoint, DatagramEndpoint) else ():
                with (
                    suppress(OSError),
                    lent(self.taker_of(packet.source, False) or endpoint) as sock,
                ):
                    sock.sendto(packet.data, endpoint.shown(packet.target))

    def _make_connection_real(self, end: StreamEndpoint, listener: Endpoint | None = None) -> None:
        other = self._connections.get((end.connection, not end.is_client))
        client, server = (end, other) if end.is_client else (other, end)
        if server and not server.descriptors:  # it has not been accepted yet
            listener = listener or self.taker_of(server.local or "", True)
        if isinstance(listener, StreamEndpoint) and server:
            listener.backlog.remove(server)
        self._own_ports.add(connect_for_real(end.family, client, server, listener))
        for known in client, server:
            if known:
                leave_to_the_system(self, known)


def _never(message: str, fix: str) -> NoReturn:
    raise AssertionError(message)


def _make_all_real() -> None:
    """A forked process shares the real descriptors, and nothing of the simulation."""
    for host in {found.host for found in [*SIMULATED.values()]}:
        if isinstance(host, LocalHost):
            host.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_make_all_real)
