"""A host: the ports and connections of one process, and the packets that come and go."""

from __future__ import annotations

import errno
import os
import select
import socket
from collections.abc import Callable
from itertools import count, cycle, islice
from typing import Any, NoReturn, cast

from tlaconform.scheduling.accesses import NETWORK, Access, Effect
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.network import names
from tlaconform.scheduling.network.addresses import (
    checked,
    covers,
    key_of,
    make_socket_file,
    options_of,
    require_socket_file,
)
from tlaconform.scheduling.network.endpoints import (
    UNIX,
    DatagramEndpoint,
    Endpoint,
    StreamEndpoint,
    failure,
)
from tlaconform.scheduling.network.packets import (
    WILDCARDS,
    Address,
    Packet,
    Port,
    Traffic,
    name_of,
)

CAN_SIMULATE = hasattr(select, "poll")
"""Windows has no `poll`, and there all sockets are real."""


class Host:
    """The sockets of a node. Whoever carries its packets calls `take_traffic` and `receive`.

    `ports` are those that it picks by itself, `is_real` tells the addresses that are not simulated,
    and `refuse` ends the check with a message and a fix.
    """

    is_sealed = True
    """It is all the network that the code has, so names and every `select` are simulated too."""

    def __init__(
        self,
        name: str,
        ports: range,
        first_connection: int,
        is_real: Callable[[Address], bool],
        refuse: Callable[[str, str], NoReturn],
    ) -> None:
        self.name, self._is_real, self.refuse = name, is_real, refuse
        self.names = {names.ip_of(name): name} if not names.figures_of(name) else {}
        """The name that has led to each IP address."""
        self.own_pipes: dict[int, int] = {}
        """The inode of each pipe or the like that the code has made, by its descriptor."""
        self.has_run_a_program = False
        self._port_count, self._ports = len(ports), cycle(ports)
        self._numbers = count(first_connection)
        self._bound: dict[tuple[bool, int | str], list[Endpoint]] = {}
        self._connections: dict[tuple[int, bool], StreamEndpoint] = {}
        """By their number, and whether this end is the client's."""
        self._own_ips: dict[bool, str] = {}
        """The last that it has bound, of IPv6 and of IPv4."""
        self._real: dict[Address, bool] = {}
        self._outbox: list[Packet] = []
        self._open: dict[Endpoint, Port] = {}
        self._reported: frozenset[Port] = frozenset()

    # What the network calls.

    def take_traffic(self) -> Traffic:
        packets, self._outbox = self._outbox, []
        ports, earlier = frozenset([*self._open.values()]), self._reported
        self._reported = ports
        return Traffic(packets, None if ports == earlier else ports)

    def receive(self, packet: Packet) -> None:
        endpoint = self.receiver_of(packet)
        if isinstance(endpoint, StreamEndpoint) and packet.kind == "connect":
            self._admit(endpoint, packet)
        elif endpoint and (packet.kind != "unreachable" or endpoint.peer is not None):
            endpoint.receive(packet)
        elif refusal := packet.refusal():
            self.emit(refusal)

    # Addresses.

    def is_real(self, address: Address) -> bool:
        if address not in self._real:
            with unscheduled():
                self._real[address] = self._is_real(address)
        return self._real[address]

    def look_up(self, name: str) -> str:
        ip = names.ip_of(name)
        if name and not names.figures_of(name):
            self.names[ip] = name
        return ip

    def real_address(self, endpoint: Endpoint, given: Any) -> Any:
        """What to give the real socket, or None if the address is simulated."""
        address = checked(endpoint, given)
        if self.is_real(address):
            return given
        if isinstance(address, tuple) and (name := self.names.get(address[0])):
            return (name, *given[1:]) if self.is_real((name, address[1])) else None
        return None

    def resolve(self, endpoint: Endpoint, given: Any) -> Address:
        """An address of the code's, as packets have it."""
        address = checked(endpoint, given)
        if isinstance(address, str):
            return address if address[:1] in ("", "\0") else os.path.abspath(address)
        name, port = address
        if endpoint.family == socket.AF_INET6 and name in ("", "localhost"):
            return "::1" if name else "::", port
        ip = self.look_up(name)
        if names.is_ipv6(ip) and endpoint.family != socket.AF_INET6:
            number = getattr(socket, "EAI_ADDRFAMILY", socket.EAI_FAMILY)
            raise socket.gaierror(number, "Address family for hostname not supported")
        return ip, port

    def target(self, endpoint: Endpoint, given: Any) -> Address:
        """The same for an address to send to."""
        address = self.resolve(endpoint, given)
        if isinstance(address, str):
            require_socket_file(address)
            return address
        self._require_one_host(endpoint, address)
        return (names.loopback_like(address[0]), address[1]) if address[0] in WILDCARDS else address

    def source(self, endpoint: Endpoint, target: Address) -> Address:
        """Where a socket's packets come from. It gets a port now, if it has none."""
        if isinstance(target, str):
            return endpoint.local or ""
        self.give_port(endpoint)
        ip, port = cast("tuple[str, int]", endpoint.local)
        return self._ip_towards(target[0]) if ip in WILDCARDS else ip, port

    def receiver_of(self, packet: Packet) -> Endpoint | None:
        if packet.kind in ("connect", "datagram", "unreachable"):
            return self.taker_of(packet.target, packet.kind == "connect", packet.source)
        return self._connections.get((packet.connection, not packet.is_to_server))

    def taker_of(self, target: Address, is_stream: bool, source: Address = "") -> Endpoint | None:
        """The socket that gets a datagram or a new connection. An exact address goes first."""
        takers = [
            endpoint
            for endpoint in self._bound.get(key_of(is_stream, target), ())
            if endpoint in self._open and covers(endpoint, target)
            if not source or endpoint.peer in (None, source)
        ]
        return max(reversed(takers), key=lambda taker: taker.local == target, default=None)

    # What the calls of a socket do.

    def new_endpoint(self, family: int, is_stream: bool) -> Endpoint:
        return (StreamEndpoint if is_stream else DatagramEndpoint)(family, self.emit)

    def bind(self, endpoint: Endpoint, sock: socket.socket, given: Any) -> None:
        address = self.resolve(endpoint, given)
        if endpoint.local:
            raise failure(errno.EINVAL)
        endpoint.options = options_of(sock)
        if isinstance(address, str):
            address = self._claim_path(endpoint, address)
            endpoint.spelling = endpoint.shown(checked(endpoint, given) or address)
        else:
            self._require_one_host(endpoint, address)
            address = address[0], address[1] or self._free_port(endpoint)
            self._require_free(endpoint, address)
            if address[0] not in WILDCARDS:
                self._own_ips[names.is_ipv6(address[0])] = address[0]
        self._occupy(endpoint, address)

    def give_port(self, endpoint: Endpoint) -> None:
        if endpoint.local is None and endpoint.family != UNIX:
            self._occupy(endpoint, (endpoint.shown(None)[0], self._free_port(endpoint)))

    def listen(self, endpoint: StreamEndpoint, listen_for_real: Callable[[], None]) -> None:
        self.give_port(endpoint)
        if endpoint.state not in ("new", "listening") or endpoint.local is None:
            raise failure(errno.EINVAL)
        if isinstance(endpoint.local, tuple):
            self._require_free(endpoint, endpoint.local)
        endpoint.state, self._open[endpoint] = "listening", Port(endpoint.local, True)

    def connect(self, endpoint: StreamEndpoint, target: Address) -> None:
        endpoint.local, endpoint.peer = self.source(endpoint, target), target
        endpoint.state, endpoint.is_connect_pending = "connecting", True
        endpoint.connection = number = next(self._numbers)
        self._connections[number, True] = endpoint
        name = self.names.get(target[0], "")
        self.emit(Packet("connect", endpoint.local, target, b"", number, host_name=name))

    def set_peer(self, endpoint: Endpoint, target: Address) -> None:
        """`connect` for datagrams, which sends nothing."""
        endpoint.local, endpoint.peer = self.source(endpoint, target) or None, target

    def send_datagram(self, endpoint: Endpoint, target: Address, data: bytes) -> None:
        source, name = self.source(endpoint, target), self.names.get(target[0], "")
        is_to_peer = endpoint.peer == target
        self.emit(Packet("datagram", source, target, data, 0, True, 0, name, is_to_peer))

    def disconnect(self, endpoint: StreamEndpoint) -> None:
        """Have it stop listening or connecting."""
        self._open.pop(endpoint, None)
        self._connections.pop((endpoint.connection, endpoint.is_client), None)
        endpoint.abort()
        endpoint.start_afresh()

    def forget(self, endpoint: Endpoint) -> None:
        """Free the port of a socket that is closed, or no longer simulated."""
        self._open.pop(endpoint, None)
        if isinstance(endpoint, StreamEndpoint):
            self._connections.pop((endpoint.connection, endpoint.is_client), None)
        key = key_of(endpoint.is_stream, endpoint.local or "")
        if endpoint in (sharing := self._bound.get(key, [])):
            sharing.remove(endpoint)
            if not sharing:
                del self._bound[key]

    def emit(self, packet: Packet) -> None:
        self._outbox.append(packet)

    # Where a call meets the scheduler, or what cannot be simulated.

    def before_packet(self, actor: Actor, endpoint: Endpoint, target: Address, text: str) -> None:
        """Other threads may run, and packets may arrive, before this returns."""
        actor.scheduler.before_effect(actor, Effect(NETWORK, Access.WRITE, text, False))

    def before_use(self, actor: Actor) -> None:
        """A socket is about to be read, polled or closed, which for a node is no effect."""

    def note_use(self, actor: Actor, endpoint: Endpoint, access: Access) -> None:
        """It has been. Only a search for races between threads needs to know."""

    def meet_tls(self, endpoint: Endpoint, *, is_in_memory: bool = False) -> None:
        self.refuse(
            "uses TLS, which the simulated network cannot carry",
            "turn TLS off between the nodes; if it is to a server for tests, add that to `servers`",
        )

    def meet_unsupported(self, endpoint: Endpoint, feature: str) -> None:
        self.refuse(
            f"uses {feature}, which the simulated network does not have",
            "have it send plain bytes to one address at a time",
        )

    def meet_unscheduled_thread(self, endpoint: Endpoint) -> None:
        """Such a thread uses the socket as any other does, but waits in real time."""

    def _admit(self, listener: StreamEndpoint, packet: Packet) -> None:
        accepted = StreamEndpoint(listener.family, self.emit)
        accepted.local, accepted.peer, accepted.state = packet.target, packet.source, "connected"
        accepted.connection, accepted.is_client = packet.connection, False
        accepted.spelling, accepted.was_accepted = listener.spelling, True
        self._connections[packet.connection, False] = accepted
        listener.backlog.append(accepted)
        listener.changes += 1
        self.emit(packet.answer("accept"))

    def _occupy(self, endpoint: Endpoint, address: Address) -> None:
        endpoint.local = address
        self._bound.setdefault(key_of(endpoint.is_stream, address), []).append(endpoint)
        if not endpoint.is_stream:
            self._open[endpoint] = Port(address, False)

    def _ip_towards(self, ip: str) -> str:
        if own := self._own_ips.get(names.is_ipv6(ip)):
            return own
        if names.is_loopback(ip):
            return names.loopback_like(ip)
        own = names.ip_of(self.name)
        return names.ip_of(f"fd00::{own}") if names.is_ipv6(ip) and "." in own else own

    def _free_port(self, endpoint: Endpoint) -> int:
        for port in islice(self._ports, self._port_count):
            if (endpoint.is_stream, port) not in self._bound:
                return port
        raise failure(errno.EADDRINUSE)

    def _require_free(self, endpoint: Endpoint, address: tuple[str, int]) -> None:
        for other in self._bound.get(key_of(endpoint.is_stream, address), ()):
            shared = endpoint.options & other.options
            is_listening = other.is_stream and other in self._open
            may_share = "SO_REUSEPORT" in shared or ("SO_REUSEADDR" in shared and not is_listening)
            overlaps = covers(other, address) or covers(endpoint, other.local or "", address)
            if other is not endpoint and overlaps and not may_share:
                raise failure(errno.EADDRINUSE)

    def _claim_path(self, endpoint: Endpoint, path: str) -> str:
        """The file of a Unix socket outlives it, and keeps the next from binding."""
        path = path or f"\0{next(self._ports):05x}"
        if not path.startswith("\0"):
            make_socket_file(path)
        elif (endpoint.is_stream, path) in self._bound:
            raise failure(errno.EADDRINUSE)
        return path

    def _require_one_host(self, endpoint: Endpoint, address: tuple[str, int]) -> None:
        if names.is_for_many(address[0]):
            self.meet_unsupported(endpoint, f"broadcast or multicast ({name_of(address)})")


def host_of(actor: Actor | None) -> Host | None:
    """None if all sockets of that thread are real."""
    return cast("Host | None", actor and actor.scheduler.host)
