"""The methods of a simulated socket that begin and end its connections."""

from __future__ import annotations

import _socket
import errno
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.network import transfers
from tlaconform.scheduling.network.descriptors import (
    Simulated,
    enter,
    leave_to_the_system,
)
from tlaconform.scheduling.network.endpoints import IN, OUT, UNIX, StreamEndpoint, failure
from tlaconform.scheduling.network.transfers import (
    ForTheSystem,
    Patience,
    await_events,
    patience_of,
)
from tlaconform.scheduling.network.watching import note_try


def _stream(found: Simulated) -> StreamEndpoint:
    if not isinstance(found.endpoint, StreamEndpoint):
        raise failure(errno.EOPNOTSUPP)
    return found.endpoint


def listen(
    original: Callable[..., None], found: Simulated, sock: socket.socket, *args: Any
) -> None:
    found.host.listen(_stream(found), partial(original, sock, *args))


def accept(found: Simulated, sock: socket.socket) -> tuple[int, Any]:
    listener = _stream(found)
    transfers.before_use(found)
    while not listener.backlog:
        if listener.state != "listening":
            raise failure(errno.EINVAL)
        await_events(found, IN, patience_of(sock))
    transfers.note_use(found, Access.TAKE)
    descriptor = _socket.socket(listener.family).detach()
    accepted = listener.backlog.popleft()
    enter(descriptor, found.host, accepted).is_abrupt = found.is_abrupt
    return descriptor, accepted.shown(accepted.peer)


def connect(found: Simulated, sock: socket.socket, address: Any) -> None:
    host, endpoint = found.host, found.endpoint
    is_new = not isinstance(endpoint, StreamEndpoint) or endpoint.state == "new"
    if is_new and (real_address := host.real_address(endpoint, address)) is not None:
        leave_to_the_system(host, endpoint)
        raise ForTheSystem(real_address)
    if isinstance(sock, ssl.SSLSocket):
        host.meet_tls(endpoint)
        raise ForTheSystem
    target = host.target(endpoint, address)
    if not isinstance(endpoint, StreamEndpoint):
        return host.set_peer(endpoint, target)
    if is_new:
        transfers.before_packet(found, target, "a request to connect to")
    if is_first := endpoint.state == "new":
        host.connect(endpoint, target)
    elif not endpoint.is_connect_pending:
        raise failure(errno.EISCONN)
    timeout = None if endpoint.family == UNIX else sock.gettimeout()
    if timeout == 0 and (is_first or endpoint.state == "connecting"):
        note_try()
        raise failure(errno.EINPROGRESS if is_first else errno.EALREADY)
    while endpoint.state == "connecting":
        await_events(found, OUT, Patience(timeout))
    _finish_connect(found, endpoint)


def _finish_connect(found: Simulated, endpoint: StreamEndpoint) -> None:
    endpoint.is_connect_pending = False
    if not endpoint.was_accepted:
        number = endpoint.take_error() or errno.ECONNABORTED
        found.host.disconnect(endpoint)
        raise failure(number)


def connect_ex(found: Simulated, sock: socket.socket, address: Any) -> int:
    try:
        connect(found, sock, address)
    except OSError as error:
        if isinstance(error, socket.gaierror):
            raise
        return error.errno or errno.EAGAIN
    return 0


def shutdown(found: Simulated, sock: socket.socket, how: int) -> None:
    if how not in (socket.SHUT_RD, socket.SHUT_WR, socket.SHUT_RDWR):
        raise failure(errno.EINVAL)
    transfers.before_use(found)
    endpoint = found.endpoint
    if endpoint.is_also_real:
        with suppress(OSError):
            _socket.socket.shutdown(sock, how)
    if not isinstance(endpoint, StreamEndpoint) or endpoint.state not in (
        "listening",
        "connecting",
    ):
        endpoint.shut_down(how)
    elif how != socket.SHUT_WR or endpoint.state == "connecting":
        found.host.disconnect(endpoint)
