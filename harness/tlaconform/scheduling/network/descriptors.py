"""Which descriptors stand for simulated sockets.

Such a socket keeps a real one, which is never connected. That gives it a number that nothing else
has, and holds its options.
"""

from __future__ import annotations

import os
import socket
import struct
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tlaconform.scheduling.network.endpoints import UNIX, Endpoint, StreamEndpoint
from tlaconform.scheduling.network.host import Host

CLOSED = -1
"""The inode of a descriptor that is not open."""
INTERNET = (socket.AF_INET, socket.AF_INET6)
_KINDS = (socket.SOCK_STREAM, socket.SOCK_DGRAM)
_ABRUPT = struct.pack("ii", 1, 0)
"""The value of `SO_LINGER` with which `close` resets a connection."""


@dataclass(eq=False, slots=True)
class Simulated:
    """A descriptor of a simulated socket."""

    descriptor: int
    host: Host
    endpoint: Endpoint
    owner: weakref.ref[socket.socket] | None = None
    """The socket object that closes it."""
    inode: int = 0
    """Without an owner it may be closed unseen, and this tells it from the next with its number."""
    is_abrupt: bool = False

    def belong_to(self, sock: socket.socket | None) -> None:
        if sock is None:
            self.owner, self.inode = None, inode_of(self.descriptor)
        else:
            self.owner = weakref.ref(sock, partial(_on_collection, self))

    def note_linger(self, sock: socket.socket) -> None:
        self.is_abrupt = sock.getsockopt(socket.SOL_SOCKET, socket.SO_LINGER, 8) == _ABRUPT

    def close(self) -> None:
        """The socket ends with its last descriptor."""
        if SIMULATED.get(self.descriptor) is not self:
            return
        del SIMULATED[self.descriptor]
        self.owner, endpoint = None, self.endpoint
        endpoint.descriptors.discard(self.descriptor)
        if not endpoint.descriptors:
            if isinstance(endpoint, StreamEndpoint):
                unaccepted = [*endpoint.backlog]
                endpoint.close(is_abrupt=self.is_abrupt)
                for connection in unaccepted:
                    self.host.forget(connection)
            self.host.forget(endpoint)


SIMULATED: dict[int, Simulated] = {}

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SIMULATED.clear)


def find(descriptor: int) -> Simulated | None:
    found = SIMULATED.get(descriptor)
    if found and found.owner is None and found.inode != inode_of(descriptor):
        found.close()
        return None
    return found


def enter(
    descriptor: int, host: Host, endpoint: Endpoint, sock: socket.socket | None = None
) -> Simulated:
    if stale := SIMULATED.get(descriptor):
        stale.close()
    SIMULATED[descriptor] = simulated = Simulated(descriptor, host, endpoint)
    endpoint.descriptors.add(descriptor)
    simulated.belong_to(sock)
    return simulated


def adopt(host: Host, sock: socket.socket) -> Simulated | None:
    """Simulate a socket that is not connected, if it is of a kind that can be."""
    family, kind = int(super(socket.socket, sock).family), super(socket.socket, sock).type
    if family not in (*INTERNET, UNIX) or kind not in _KINDS:
        return None
    return enter(sock.fileno(), host, host.new_endpoint(family, kind == socket.SOCK_STREAM), sock)


def leave_to_the_system(host: Host, endpoint: Endpoint) -> None:
    """From now on, its calls go to its real descriptor."""
    endpoint.is_real = True
    host.forget(endpoint)
    for descriptor in endpoint.descriptors:
        SIMULATED.pop(descriptor, None)
    while endpoint.when_real:
        endpoint.when_real.popitem()[1]()


def inode_of(descriptor: int) -> int:
    with suppress(OSError):
        return os.fstat(descriptor).st_ino
    return CLOSED


def _on_collection(simulated: Simulated, owner: object) -> None:
    if simulated.owner is owner:
        simulated.close()
