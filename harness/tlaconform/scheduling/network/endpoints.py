"""The state of a simulated socket, as Linux keeps it. Nothing here waits."""

from __future__ import annotations

import errno
import os
import socket
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from tlaconform.scheduling.network.names import MAPPED, is_ipv6
from tlaconform.scheduling.network.packets import Address, Kind, Packet

IN, PRIORITY, OUT, ERROR, HUNG_UP, INVALID = 0x1, 0x2, 0x4, 0x8, 0x10, 0x20
"""The events of `poll`, which not every system has."""
READABLE, WRITABLE, PEER_HAS_ENDED = IN | 0x40, OUT | 0x100, 0x2000
"""`POLLIN` with `POLLRDNORM`, `POLLOUT` with `POLLWRNORM`, and `POLLRDHUP`."""
UNIX = getattr(socket, "AF_UNIX", -1)
WINDOW = 2**20
"""How many bytes of a connection may be unread before the sender has to wait."""
_MOST_DATAGRAMS = 10_000


def failure(number: int) -> OSError:
    """The exception of a system call. Python picks its class by the number."""
    return OSError(number, os.strerror(number))


class Endpoint:
    """What both kinds of socket have. Several descriptors may stand for one."""

    is_stream = False

    def __init__(self, family: int, emit: Callable[[Packet], None]) -> None:
        self.family, self._emit = family, emit
        self.local: Address | None = None
        self.peer: Address | None = None
        self.spelling: str | bytes = ""
        """The path of a Unix socket, as the code gave it."""
        self.options: set[str] = set()
        """Those that decide which sockets may share a port, as they were at `bind`."""
        self.error = 0
        """The number of an error that the next call raises."""
        self.can_receive = self.can_send = True
        self.changes = 0
        """How often something has arrived, for an edge-triggered `epoll`."""
        self.descriptors: set[int] = set()
        self.senders = object()
        """In the search for races, it stands for the order of those who send."""
        self.is_also_real = False
        """Something may arrive at its real descriptor too."""
        self.has_real_peers = False
        """It has sent to a real address, so an answer may be on its way."""
        self.is_real = False
        """It is no longer simulated."""
        self.when_real: dict[object, Callable[[], None]] = {}

    def events(self) -> int:
        """What `poll` reports."""
        raise NotImplementedError

    def receive(self, packet: Packet) -> None:
        raise NotImplementedError

    def shut_down(self, how: int) -> None:
        raise NotImplementedError

    def take_error(self) -> int:
        number, self.error = self.error, 0
        return number

    def raise_error(self) -> None:
        if self.error:
            raise failure(self.take_error())

    def shown(self, address: Address | None) -> Any:
        """An address in the form that this socket's family has."""
        if not isinstance(address, tuple):
            if self.family == UNIX:
                return os.fsencode(address) if address and address[0] == "\0" else address or ""
            address = "::" if self.family == socket.AF_INET6 else "0.0.0.0", 0
        if self.family != socket.AF_INET6:
            return address
        ip, port = address
        return ip if is_ipv6(ip) else MAPPED + ip, port, 0, 0

    def _common_events(self) -> int:
        events = ERROR if self.error else 0
        if not self.can_receive:
            events |= READABLE | PEER_HAS_ENDED | (0 if self.can_send else HUNG_UP)
        return events

    def _shut(self, how: int) -> None:
        self.can_receive &= how == socket.SHUT_WR
        self.can_send &= how == socket.SHUT_RD
        self.changes += 1


class DatagramEndpoint(Endpoint):
    """A socket of UDP, or a Unix socket for datagrams."""

    def __init__(self, family: int, emit: Callable[[Packet], None]) -> None:
        super().__init__(family, emit)
        self.inbox: deque[Packet] = deque()

    def events(self) -> int:
        return self._common_events() | WRITABLE | (READABLE if self.inbox else 0)

    def receive(self, packet: Packet) -> None:
        self.changes += 1
        if packet.kind == "unreachable":
            self.error = errno.ECONNREFUSED
        elif len(self.inbox) < _MOST_DATAGRAMS:
            self.inbox.append(packet)

    def read(self, *, is_peek: bool) -> Packet | None:
        """None if there is nothing yet."""
        self.raise_error()
        if not self.inbox:
            return None
        return self.inbox[0] if is_peek else self.inbox.popleft()

    def shut_down(self, how: int) -> None:
        """Without a peer it fails, and yet ends a wait of another thread, which code relies on."""
        self._shut(how)
        if self.peer is None and self.family != UNIX:
            raise failure(errno.ENOTCONN)


class StreamEndpoint(Endpoint):
    """A socket of TCP, or a Unix socket for streams."""

    is_stream = True

    def __init__(self, family: int, emit: Callable[[Packet], None]) -> None:
        super().__init__(family, emit)
        self.state: Literal["new", "listening", "connecting", "connected", "over"] = "new"
        self.backlog: deque[StreamEndpoint] = deque()
        self.connection, self.is_client = 0, True
        self.was_accepted = False
        self.is_connect_pending = False
        """No call of `connect` has told yet how that went."""
        self.inbox = bytearray()
        self.has_end = False
        """The peer has said that it will send no more."""
        self.credit = WINDOW
        """How many more bytes it may send."""
        self.has_sent = False
        self._unreported = 0
        """How many bytes it has read without telling the peer."""

    def events(self) -> int:
        state = self.state
        if state == "listening":
            return READABLE if self.backlog else 0
        if state == "connecting":
            return 0
        events = self._common_events() | (0 if state == "connected" else HUNG_UP)
        if self.inbox:
            events |= READABLE
        return events | WRITABLE if self.credit or not self.can_send else events

    def receive(self, packet: Packet) -> None:
        self.changes += 1
        kind = packet.kind
        if self.state == "over":
            if refusal := packet.refusal():
                self._emit(refusal)
        elif kind == "data" and not (self.can_receive or self.can_send):
            self.abort()
            self._be_reset()
        elif kind == "data":
            self.inbox += packet.data
        elif kind == "accept":
            self.state, self.was_accepted = "connected", True
        elif kind == "window":
            self.credit += packet.size
        elif kind == "end":
            self.has_end, self.can_receive = True, False
            self._end_if_both_have()
        elif kind == "reset":
            self._be_reset()

    def read(self, size: int, *, is_peek: bool) -> bytes | None:
        """None if there is nothing yet."""
        if self.inbox:
            data = bytes(self.inbox[:size])
            if not is_peek:
                del self.inbox[:size]
                self._report_reading(len(data))
            return data
        if self.has_end:
            return b""
        self.raise_error()
        if not self.can_receive:
            return b""
        if self.state in ("new", "listening"):
            raise failure(errno.EINVAL if self.family == UNIX else errno.ENOTCONN)
        return None

    def room(self) -> int:
        """How many bytes it can send now. It raises if it never can."""
        if self.state == "connecting":
            return 0
        if self.state == "connected" and self.can_send:
            return self.credit
        if self.family == UNIX:
            raise failure(errno.EPIPE if self.connection else errno.ENOTCONN)
        raise failure(self.take_error() or errno.EPIPE)

    def write(self, data: bytes) -> None:
        self.credit -= len(data)
        self.has_sent = True
        self._tell("data", data)

    def shut_down(self, how: int) -> None:
        could_send = self.can_send
        self._shut(how)
        if self.state != "connected":
            if self.family != UNIX:
                raise failure(errno.ENOTCONN)
        elif could_send and not self.can_send:
            self._tell("end")
            self._end_if_both_have()

    def close(self, *, is_abrupt: bool) -> None:
        """The peer of a Unix socket learns at once that it cannot send either."""
        if self.state == "connected" and not (is_abrupt or self.inbox):
            if self.can_send:
                self._tell("end")
            if self.family != UNIX:
                self.state = "over"
        self.abort()

    def abort(self) -> None:
        """Reset its connection, or those that it has not accepted."""
        was_connected, self.state = self.state == "connected", "over"
        if was_connected:
            self._tell("reset")
        while self.backlog:
            self.backlog.popleft().abort()

    def start_afresh(self) -> None:
        """It may connect or listen again."""
        self.state, self.peer, self.connection = "new", None, 0
        self.can_receive = self.can_send = True
        self.is_connect_pending = self.was_accepted = False

    def _be_reset(self) -> None:
        if self.state == "connecting":
            self.error = errno.ECONNREFUSED
        elif not self.has_end:
            self.error = errno.ECONNRESET
        elif self.family != UNIX:
            self.error = errno.EPIPE
        self.state, self.can_receive, self.can_send = "over", False, False

    def _end_if_both_have(self) -> None:
        if self.has_end and not self.can_send:
            self.state = "over"

    def _report_reading(self, count: int) -> None:
        self._unreported += count
        if 2 * self._unreported >= WINDOW and self.state == "connected":
            size, self._unreported = self._unreported, 0
            self._tell("window", size=size)

    def _tell(self, kind: Kind, data: bytes = b"", size: int = 0) -> None:
        source, target = self.local or "", self.peer or ""
        self._emit(Packet(kind, source, target, data, self.connection, self.is_client, size))
