"""The methods of `socket.socket`, for a socket that is simulated.

They are replaced in every thread, since any may use such a socket or close it.
"""

from __future__ import annotations

import _socket
import errno
import socket
import ssl
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, wraps
from typing import Any

from tlaconform.scheduling.actor import SetFree, current_actor
from tlaconform.scheduling.network import connecting, transfers
from tlaconform.scheduling.network.descriptors import (
    INTERNET,
    SIMULATED,
    Simulated,
    adopt,
    find,
)
from tlaconform.scheduling.network.endpoints import UNIX, StreamEndpoint, failure
from tlaconform.scheduling.network.host import host_of
from tlaconform.scheduling.network.transfers import (
    ForTheSystem,
    patience_of,
)
from tlaconform.scheduling.replacing import Patches

_Socket = socket.socket
_WITH_AN_ADDRESS = ("bind", "listen", "connect", "connect_ex", "sendto", "sendmsg")
_PACKET = getattr(socket, "AF_PACKET", -1)
_JOINING_A_GROUP = (
    (socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP),
    (socket.IPPROTO_IPV6, socket.IPV6_JOIN_GROUP),
)


def replace_socket_methods(patches: Patches) -> None:
    methods: dict[str, Callable[..., Any]] = {
        "bind": lambda found, sock, address: found.host.bind(found.endpoint, sock, address),
        "listen": partial(connecting.listen, _Socket.listen),
        "_accept": connecting.accept,
        "connect": connecting.connect,
        "connect_ex": connecting.connect_ex,
        "shutdown": connecting.shutdown,
        "getsockname": _getsockname,
        "getpeername": _getpeername,
        "getsockopt": _getsockopt,
        "setsockopt": _setsockopt,
        "send": _send,
        "sendall": _sendall,
        "sendto": _sendto,
        "sendmsg": _sendmsg,
        "recv": lambda *args: _recvfrom(*args)[0] if args[2] else b"",
        "recvfrom": _recvfrom,
        "recv_into": lambda *args, **kwargs: _recvfrom_into(*args, **kwargs)[0],
        "recvfrom_into": _recvfrom_into,
        "recvmsg": _recvmsg,
        "recvmsg_into": _recvmsg_into,
    }
    for name, simulate in methods.items():
        patches.attribute(_Socket, name, _method(name, getattr(_Socket, name), simulate))
    for name, wrap in ("__init__", _creating), ("_real_close", _closing), ("detach", _detaching):
        patches.attribute(
            _Socket, name, wraps(getattr(_Socket, name))(wrap(getattr(_Socket, name)))
        )
    patches.attribute(ssl.SSLContext, "wrap_socket", _wrapping(ssl.SSLContext.wrap_socket))


def calling(found: Simulated, simulate: Callable[[], Any], call_system: Callable[..., Any]) -> Any:
    """Make a call of a simulated socket. `call_system` gets the real address, if there is one."""
    address = None
    while True:
        if host_of(current_actor()) is not found.host:
            found.host.meet_unscheduled_thread(found.endpoint)
        if found.endpoint.is_real:
            break
        try:
            return simulate()
        except SetFree:
            continue
        except ForTheSystem as news:
            address = news.address
            break
    return call_system(address)


def _method(name: str, original: Callable[..., Any], simulate: Callable[..., Any]) -> Any:
    may_adopt = name in _WITH_AN_ADDRESS

    @wraps(original)
    def method(sock: _Socket, *args: Any, **kwargs: Any) -> Any:
        found = SIMULATED.get(sock.fileno()) or (_adopt_late(sock) if may_adopt else None)
        if found is None:
            return original(sock, *args, **kwargs)

        def call_system(address: Any) -> Any:
            return original(sock, *args if address is None else (*args[:-1], address), **kwargs)

        return calling(found, partial(simulate, found, sock, *args, **kwargs), call_system)

    return method


def _creating(create: Callable[..., None]) -> Callable[..., None]:
    def method(
        sock: _Socket, family: int = -1, type: int = -1, proto: int = -1, fileno: Any = None
    ) -> None:
        host = host_of(current_actor())
        is_raw = family == _PACKET != -1 or (family in INTERNET and type & 0xF == socket.SOCK_RAW)
        if host and host.is_sealed and is_raw:
            host.refuse("opens a raw socket, which is not simulated", "have it use TCP or UDP")
        create(sock, family, type, proto, fileno)
        if fileno is not None:
            if found := find(fileno):
                found.belong_to(sock)
        elif not (host and adopt(host, sock)) and (stale := SIMULATED.get(sock.fileno())):
            stale.close()

    return method


def _adopt_late(sock: _Socket) -> Simulated | None:
    """A node may have a socket that was made before its process started."""
    host = host_of(current_actor())
    if host is None or not host.is_sealed or sock.fileno() < 0:
        return None
    with suppress(OSError):
        sock.getpeername()
        return None
    address = sock.getsockname()
    if (found := adopt(host, sock)) and sock.family in INTERNET and address[1]:
        host.bind(found.endpoint, sock, address)
    return found


def _closing(close: Callable[..., None]) -> Callable[..., None]:
    def method(sock: _Socket) -> None:
        if (found := SIMULATED.get(sock.fileno())) is None:
            return close(sock)
        try:
            with suppress(ForTheSystem, SetFree):
                transfers.before_use(found)
        finally:
            found.close()
            close(sock)

    return method


def _detaching(detach: Callable[..., int]) -> Callable[..., int]:
    def method(sock: _Socket) -> int:
        if (found := SIMULATED.get(sock.fileno())) and found.owner and found.owner() is sock:
            found.belong_to(None)
        return detach(sock)

    return method


def _wrapping(wrap: Callable[..., Any]) -> Callable[..., Any]:
    """OpenSSL uses the real descriptor. A socket that is new may yet connect to a real address."""

    @wraps(wrap)
    def wrap_socket(context: ssl.SSLContext, sock: Any, *args: Any, **kwargs: Any) -> Any:
        if (found := SIMULATED.get(sock.fileno())) and found.endpoint.peer is not None:
            found.host.meet_tls(found.endpoint)
        return wrap(context, sock, *args, **kwargs)

    return wrap_socket


def _getsockname(found: Simulated, sock: _Socket) -> Any:
    return found.endpoint.spelling or found.endpoint.shown(found.endpoint.local)


def _getpeername(found: Simulated, sock: _Socket) -> Any:
    endpoint = found.endpoint
    has_peer = endpoint.peer is not None
    if isinstance(endpoint, StreamEndpoint):
        has_peer = (
            endpoint.was_accepted if endpoint.family == UNIX else endpoint.state == "connected"
        )
    if not has_peer:
        raise failure(errno.ENOTCONN)
    return endpoint.shown(endpoint.peer)


def _getsockopt(found: Simulated, sock: _Socket, level: int, option: int, *size: int) -> Any:
    endpoint = found.endpoint
    if level == socket.SOL_SOCKET and not size:
        if option == socket.SO_ERROR:
            return endpoint.take_error()
        if option == socket.SO_ACCEPTCONN:
            return int(isinstance(endpoint, StreamEndpoint) and endpoint.state == "listening")
    return _socket.socket.getsockopt(sock, level, option, *size)


def _setsockopt(found: Simulated, sock: _Socket, level: int, option: int, *value: Any) -> None:
    if (level, option) in _JOINING_A_GROUP:
        found.host.meet_unsupported(found.endpoint, "multicast")
    _socket.socket.setsockopt(sock, level, option, *value)
    if (level, option) == (socket.SOL_SOCKET, socket.SO_LINGER):
        found.note_linger(sock)


def _send(found: Simulated, sock: _Socket, data: Any, flags: int = 0) -> int:
    return transfers.send(found, data, flags, None, patience_of(sock))


def _sendall(found: Simulated, sock: _Socket, data: Any, flags: int = 0) -> None:
    """The rest goes through `send`, since the socket may become real on the way."""
    left = memoryview(data).cast("B")[_send(found, sock, data, flags) :]
    while left:
        left = left[_Socket.send(sock, left, flags) :]


def _sendto(found: Simulated, sock: _Socket, data: Any, *rest: Any) -> int:
    if len(rest) not in (1, 2):
        raise TypeError(f"sendto() takes 2 or 3 arguments ({len(rest) + 1} given)")
    return transfers.send(found, data, rest[0] if rest[1:] else 0, rest[-1], patience_of(sock))


def _sendmsg(
    found: Simulated, sock: _Socket, parts: Any, extras: Any = (), flags: int = 0, to: Any = None
) -> int:
    if any(level == socket.SOL_SOCKET for level, *_ in extras):
        found.host.meet_unsupported(found.endpoint, "descriptors or credentials in a message")
        raise ForTheSystem
    return transfers.send(found, b"".join(parts), flags, to, patience_of(sock))


def _recvfrom(found: Simulated, sock: _Socket, size: int, flags: int = 0) -> tuple[bytes, Any]:
    data, _, _, sender = _recvmsg(found, sock, size, 0, flags)
    return data, sender


def _recvmsg(found: Simulated, sock: _Socket, size: int, extras: int = 0, flags: int = 0) -> Any:
    if size < 0:
        raise ValueError("negative buffersize in recv")
    received = transfers.receive(found, size, flags, patience_of(sock))
    return received.data, [], received.flags, received.sender


def _recvfrom_into(
    found: Simulated, sock: _Socket, buffer: Any, nbytes: int = 0, flags: int = 0
) -> tuple[int, Any]:
    view = memoryview(buffer).cast("B")
    if not 0 <= nbytes <= len(view):
        raise ValueError("buffer too small for requested bytes")
    length, _, _, sender = _recvmsg_into(found, sock, [view[: nbytes or None]], 0, flags)
    return length, sender


def _recvmsg_into(
    found: Simulated, sock: _Socket, buffers: Iterable[Any], extras: int = 0, flags: int = 0
) -> Any:
    views = [memoryview(buffer).cast("B") for buffer in buffers]
    received = transfers.receive(found, sum(map(len, views)), flags, patience_of(sock))
    left = received.data
    for view in views:
        part, left = left[: len(view)], left[len(view) :]
        view[: len(part)] = part
    return received.length, [], received.flags, received.sender
