"""Putting a real connection on loopback in the place of a simulated one."""

from __future__ import annotations

import _socket
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from tlaconform.scheduling.network.endpoints import UNIX, Endpoint, StreamEndpoint

_SECONDS = 1.0
"""It takes none, unless the system has no room for the connection or its unread bytes."""


@contextmanager
def lent(endpoint: Endpoint) -> Iterator[Any]:
    """Its real socket, as an object that no patch reaches."""
    descriptor = min(endpoint.descriptors)
    is_blocking, sock = os.get_blocking(descriptor), _socket.socket(fileno=descriptor)
    try:
        yield sock
    finally:
        sock.detach()
        os.set_blocking(descriptor, is_blocking)


def connect_for_real(
    family: int,
    client: StreamEndpoint | None,
    server: StreamEndpoint | None,
    listener: Endpoint | None,
) -> object:
    """An end is None if it is closed, and `listener` is the one that has yet to accept it.

    The result is the port that the new connection leads to.
    """
    if listener and server:
        near, far = _socket.socket(listener.family), None
        near.settimeout(_SECONDS)
        near.connect(listener.shown(server.local))
    else:
        near, far = _connected_pair(family)
    address = near.getpeername()
    for sender, receiver in (near, server), (far, client):
        if sender and receiver:
            _send_what_is_unread(sender, receiver)
    for sock, end in (near, client), (far, server):
        if sock:
            _put_in_place(sock, end)
    return address[1] if isinstance(address, tuple) else address


def _connected_pair(family: int) -> tuple[Any, Any]:
    if family == UNIX:
        return _socket.socketpair()
    with closing(_socket.socket(family)) as listener:
        listener.bind(("::1" if family == socket.AF_INET6 else "127.0.0.1", 0))
        listener.listen()
        (near := _socket.socket(family)).connect(listener.getsockname())
        return near, _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]


def _send_what_is_unread(sender: Any, receiver: StreamEndpoint) -> None:
    sender.settimeout(_SECONDS)
    sender.sendall(receiver.inbox)
    if receiver.has_end or receiver.state == "over":
        sender.shutdown(socket.SHUT_WR)


def _put_in_place(sock: Any, end: StreamEndpoint | None) -> None:
    """It sends without delay, since a wait for a small packet would take real time."""
    with suppress(OSError):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for descriptor in end.descriptors if end else ():
        os.set_blocking(sock.fileno(), os.get_blocking(descriptor))
        os.dup2(sock.fileno(), descriptor, os.get_inheritable(descriptor))
    sock.close()
