"""What hosts send to each other, and tell the network of themselves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

Address = tuple[str, int] | str
"""An IP address in figures with a port, or the path of a Unix socket."""
WILDCARDS = ("0.0.0.0", "::")
"""A socket that is bound to one of these takes packets for any address of its host."""

Kind = Literal["datagram", "unreachable", "connect", "accept", "data", "window", "end", "reset"]
"""
    datagram      One message of UDP.
    unreachable   No socket took a datagram. Only a connected socket is told so.
    connect       The first packet of a connection. The answer is `accept` or `reset`.
    data          Some bytes of a connection.
    window        The receiver has read `size` bytes, so the sender may send as many more.
    end           The sender will send no more on this connection.
    reset         The connection is gone, or was refused.
"""


class Packet(NamedTuple):
    kind: Kind
    source: Address
    target: Address
    data: bytes = b""
    connection: int = 0
    """No two connections of a run have the same number. It is 0 for UDP."""
    is_to_server: bool = True
    """Its direction on the connection, both ends of which may be on one host."""
    size: int = 0
    host_name: str = ""
    """The name that was looked up to get the target, if one was."""
    wants_refusal: bool = False
    """It is a datagram of a connected socket."""

    def answer(self, kind: Kind) -> Packet:
        """An empty packet in the other direction."""
        return Packet(kind, self.target, self.source, b"", self.connection, not self.is_to_server)

    def refusal(self) -> Packet | None:
        """What a host answers if it has no socket for this packet."""
        if self.kind in ("connect", "accept", "data"):
            return self.answer("reset")
        return self.answer("unreachable") if self.wants_refusal else None


class Port(NamedTuple):
    """Where a socket listens, or takes datagrams."""

    address: Address
    is_stream: bool


class Traffic(NamedTuple):
    """What the sockets of a host have done since it was last asked."""

    packets: Sequence[Packet] = ()
    ports: frozenset[Port] | None = None
    """All that are open, if that has changed."""


def name_of(address: object) -> str:
    return f"{address[0]}:{address[1]}" if isinstance(address, tuple) else str(address)
