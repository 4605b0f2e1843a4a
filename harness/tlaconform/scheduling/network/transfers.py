"""Sending and receiving on a simulated socket, with the waits that those may take."""

from __future__ import annotations

import errno
import re
import socket
import struct
from typing import Any, NamedTuple

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import current_actor
from tlaconform.scheduling.network.descriptors import Simulated
from tlaconform.scheduling.network.endpoints import (
    IN,
    OUT,
    UNIX,
    DatagramEndpoint,
    StreamEndpoint,
    failure,
)
from tlaconform.scheduling.network.names import is_ipv6
from tlaconform.scheduling.network.packets import Address, name_of
from tlaconform.scheduling.network.watching import Watch, note_try, wait_until

_PEEK, _WAIT_ALL, _DONT_WAIT, _TRUNCATED, _URGENT = (
    int(getattr(socket, f"MSG_{name}", 0))
    for name in ("PEEK", "WAITALL", "DONTWAIT", "TRUNC", "OOB")
)
_LARGEST_OF_IPV4, _LARGEST_OF_IPV6, _LARGEST_OF_UNIX = 65_507, 65_527, 212_960
_CLIENT_HELLO = re.compile(rb"\x16\x03[\x00-\x04]..\x01...\x03", re.DOTALL)
"""How the first message of TLS begins."""


class ForTheSystem(Exception):
    """The call is to go to the real descriptor, with this address if there is one."""

    def __init__(self, address: Any = None) -> None:
        self.address = address


class Patience(NamedTuple):
    """How long a call may wait."""

    timeout: float | None
    """As `gettimeout` gives it."""
    sock: socket.socket | None = None
    """It may have a time-out as an option too."""


class Received(NamedTuple):
    data: bytes
    sender: Any = None
    flags: int = 0
    length: int = 0
    """What `recv_into` returns."""


def patience_of(sock: socket.socket) -> Patience:
    return Patience(sock.gettimeout(), sock)


def await_events(simulated: Simulated, mask: int, patience: Patience, flags: int = 0) -> None:
    """Wait until a call may get further than it just has, or raise what it does if it cannot."""
    watch = Watch(simulated.host, {simulated.descriptor: mask})
    if not watch.simulated and not simulated.endpoint.is_real:
        raise failure(errno.EBADF)
    if watch.real or watch.real_events():
        raise ForTheSystem
    timeout, sock = patience
    if timeout == 0 or (flags & _DONT_WAIT and timeout is None):
        note_use(simulated, Access.READ)
        note_try()
        raise failure(errno.EAGAIN)
    seconds = _time_out_option(sock, mask) if sock and timeout is None else timeout
    if not wait_until(watch.is_ready, seconds, is_outside=simulated.endpoint.has_real_peers):
        note_use(simulated, Access.READ)
        raise failure(errno.EAGAIN) if timeout is None else TimeoutError("timed out")
    require_simulated(simulated)


def before_packet(simulated: Simulated, target: Address, words: str = "to") -> None:
    if actor := current_actor():
        name = isinstance(target, tuple) and simulated.host.names.get(target[0])
        text = f"{words} {name_of((name, target[1]) if name else target) or 'a client'}"
        simulated.host.before_packet(actor, simulated.endpoint, target, text)
        require_simulated(simulated)
        if not simulated.endpoint.descriptors:
            raise failure(errno.EBADF)


def before_use(simulated: Simulated) -> None:
    if actor := current_actor():
        simulated.host.before_use(actor)
        require_simulated(simulated)


def note_use(simulated: Simulated, access: Access) -> None:
    if actor := current_actor():
        simulated.host.note_use(actor, simulated.endpoint, access)


def send(simulated: Simulated, data: Any, flags: int, to: Any, patience: Patience) -> int:
    """The result is how many bytes were sent."""
    view, endpoint = memoryview(data).cast("B"), simulated.endpoint
    if isinstance(endpoint, StreamEndpoint):
        return _send_on_stream(simulated, endpoint, view, flags, patience)
    host = simulated.host
    if to is None and endpoint.is_also_real and endpoint.peer:
        is_peer_real = host.real_address(endpoint, endpoint.shown(endpoint.peer)) is not None
        if is_peer_real:  # it has become so
            raise ForTheSystem
    if to is not None and (real_address := host.real_address(endpoint, to)) is not None:
        host.give_port(endpoint)
        endpoint.is_also_real = endpoint.has_real_peers = True
        raise ForTheSystem(real_address)
    target = endpoint.peer if to is None else host.target(endpoint, to)
    if target is None:
        raise failure(errno.ENOTCONN if endpoint.family == UNIX else errno.EDESTADDRREQ)
    if target[1:] == (0,):
        raise failure(errno.EINVAL)
    host.give_port(endpoint)
    if len(content := bytes(view)) > _largest_datagram(target):
        raise failure(errno.EMSGSIZE)
    if endpoint.can_send and not endpoint.error:
        before_packet(simulated, target)
    endpoint.raise_error()
    if not endpoint.can_send:
        raise failure(errno.EPIPE)
    host.send_datagram(endpoint, target, content)
    return len(content)


def receive(simulated: Simulated, size: int, flags: int, patience: Patience) -> Received:
    before_use(simulated)
    if isinstance(endpoint := simulated.endpoint, StreamEndpoint):
        data = _receive_on_stream(simulated, endpoint, size, flags, patience)
        received = Received(data, length=len(data))
    else:
        assert isinstance(endpoint, DatagramEndpoint)
        received = _receive_datagram(simulated, endpoint, size, flags, patience)
    note_use(simulated, Access.TAKE)
    if not received.data:
        note_try()
    return received


def _send_on_stream(
    simulated: Simulated, endpoint: StreamEndpoint, data: memoryview, flags: int, patience: Patience
) -> int:
    """A call that may wait for ever sends all, and any other what there is room for."""
    if flags & _URGENT:
        simulated.host.meet_unsupported(endpoint, "urgent data (MSG_OOB)")
        raise ForTheSystem
    if not endpoint.has_sent and _CLIENT_HELLO.match(data):
        simulated.host.meet_tls(endpoint, is_in_memory=True)
    sent = 0
    try:
        while True:
            while not endpoint.room() and (data or endpoint.state == "connecting"):
                await_events(simulated, OUT, patience, flags)
            if not data:
                return 0
            before_packet(simulated, endpoint.peer or "")
            if part := bytes(data[sent : sent + endpoint.room()]):
                endpoint.write(part)
                sent += len(part)
                if sent == len(data) or patience.timeout is not None:
                    return sent
    except (OSError, ForTheSystem):
        if not sent:
            raise
    return sent


def _receive_on_stream(
    simulated: Simulated, endpoint: StreamEndpoint, size: int, flags: int, patience: Patience
) -> bytes:
    is_peek, data = bool(flags & _PEEK), b""
    wants_all = flags & _WAIT_ALL and not flags & (_DONT_WAIT | _PEEK) and patience.timeout is None
    while len(data) < size and not (data and endpoint.error and not endpoint.inbox):
        if (part := endpoint.read(size - len(data), is_peek=is_peek)) is None:
            await_events(simulated, IN, patience, flags)
            continue
        data += part
        if not (part and wants_all):
            break
    return data


def _receive_datagram(
    simulated: Simulated, endpoint: DatagramEndpoint, size: int, flags: int, patience: Patience
) -> Received:
    while (packet := endpoint.read(is_peek=bool(flags & _PEEK))) is None:
        if not endpoint.can_receive:
            if patience.timeout == 0 or flags & _DONT_WAIT:
                raise failure(errno.EAGAIN)
            return Received(b"")
        await_events(simulated, IN, patience, flags)
    data, whole = packet.data[:size], len(packet.data)
    length = whole if flags & _TRUNCATED else len(data)
    sender = endpoint.shown(packet.source) or None
    return Received(data, sender, _TRUNCATED if whole > size else 0, length)


def require_simulated(simulated: Simulated) -> None:
    """Another thread may have made it real."""
    if simulated.endpoint.is_real:
        raise ForTheSystem


def _largest_datagram(target: Address) -> int:
    if isinstance(target, str):
        return _LARGEST_OF_UNIX
    return _LARGEST_OF_IPV6 if is_ipv6(target[0]) else _LARGEST_OF_IPV4


def _time_out_option(sock: socket.socket, mask: int) -> float | None:
    option = socket.SO_RCVTIMEO if mask == IN else socket.SO_SNDTIMEO
    value = sock.getsockopt(socket.SOL_SOCKET, option, struct.calcsize("ll"))
    seconds, microseconds = struct.unpack("ll", value)
    return float(seconds + microseconds / 1e6) or None
