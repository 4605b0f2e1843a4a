"""Host names and IP addresses, without a name server."""

from __future__ import annotations

import socket
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2s

MAPPED = "::ffff:"
"""What comes before an IPv4 address, as an IPv6 socket shows it."""
_FIXED = {"": "0.0.0.0", "localhost": "127.0.0.1", "<broadcast>": "255.255.255.255"}


@lru_cache(1000)
def ip_of(name: str) -> str:
    """The address of a host. A name gets one that is made up, and the same in every process."""
    if known := figures_of(name) or _FIXED.get(name.lower()):
        return known
    second, third, fourth = blake2s(name.lower().encode(), digest_size=3).digest()
    return f"10.{second}.{third}.{1 + fourth % 254}"


@lru_cache(1000)
def figures_of(name: str) -> str | None:
    """The usual spelling of an address in figures. None if it is a name."""
    with suppress(OSError):
        if ":" not in name:
            return socket.inet_ntoa(socket.inet_aton(name))
        packed = socket.inet_pton(socket.AF_INET6, name.partition("%")[0])
        figures = socket.inet_ntop(socket.AF_INET6, packed)
        return figures.removeprefix(MAPPED) if "." in figures else figures
    return None


def is_ipv6(ip: str) -> bool:
    return ":" in ip


def is_loopback(ip: str) -> bool:
    return ip.startswith("127.") or ip == "::1"


def loopback_like(ip: str) -> str:
    return "::1" if is_ipv6(ip) else "127.0.0.1"


def is_for_many(ip: str) -> bool:
    """Whether it is the broadcast address or one for multicast."""
    if is_ipv6(ip):
        return ip.startswith("ff") and ip.index(":") == 4
    return ip == "255.255.255.255" or 224 <= int(ip.partition(".")[0]) < 240
