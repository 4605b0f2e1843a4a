"""Looking up names in a node. Only those of real servers go to a name server."""

from __future__ import annotations

import _socket
import socket
from collections.abc import Callable
from functools import partial
from typing import Any

from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.network import names
from tlaconform.scheduling.network.host import Host, host_of
from tlaconform.scheduling.replacing import Patches

_PROTOCOLS = {socket.SOCK_STREAM: socket.IPPROTO_TCP, socket.SOCK_DGRAM: socket.IPPROTO_UDP}
_UNKNOWN = "Name or service not known"


def replace_lookups(patches: Patches) -> None:
    answers: dict[str, Callable[..., Any]] = {
        "gethostname": lambda host: host.name,
        "gethostbyname": _gethostbyname,
        "gethostbyname_ex": lambda host, name: (name, [], [_gethostbyname(host, name)]),
        "gethostbyaddr": _gethostbyaddr,
        "getnameinfo": _getnameinfo,
        "getaddrinfo": _getaddrinfo,
    }
    for name, answer in answers.items():
        patches.function(getattr(_socket, name), partial(_look_up, answer))


def _look_up(answer: Any, actor: Actor, original: Any, *args: Any, **kwargs: Any) -> Any:
    host = host_of(actor)
    result = answer(host, *args, **kwargs) if host and host.is_sealed else None
    return original(*args, **kwargs) if result is None else result


def _text(name: Any) -> str:
    if not isinstance(name, str | bytes | bytearray):
        raise TypeError(f"a host's name must be a string, not {type(name).__name__}")
    return name if isinstance(name, str) else name.decode()


def _gethostbyname(host: Host, name: Any) -> str:
    return host.look_up(_text(name))


def _name_at(host: Host, ip: str) -> str | None:
    return "localhost" if ip in ("127.0.0.1", "::1") else host.names.get(ip)


def _gethostbyaddr(host: Host, address: Any) -> tuple[str, list[str], list[str]]:
    if (name := _name_at(host, ip := _gethostbyname(host, address))) is None:
        raise socket.herror(1, "Unknown host")
    return name, [], [ip]


def _getnameinfo(host: Host, address: Any, flags: int) -> tuple[str, str]:
    name = None if flags & socket.NI_NUMERICHOST else _name_at(host, names.ip_of(address[0]))
    if name is None and flags & socket.NI_NAMEREQD:
        raise socket.gaierror(socket.EAI_NONAME, _UNKNOWN)
    return name or address[0], str(address[1])


def _getaddrinfo(
    own: Host,
    /,
    host: Any,
    port: Any,
    family: int = 0,
    type: int = 0,
    proto: int = 0,
    flags: int = 0,
) -> list[Any] | None:
    """One address, which is of IPv4 unless IPv6 is asked for. None if it is a real server's."""
    if host is None and port is None:
        raise socket.gaierror(socket.EAI_NONAME, _UNKNOWN)
    number, wants_ipv6 = _port_number(port), family == socket.AF_INET6
    name = _text(host) if host is not None else "" if flags & socket.AI_PASSIVE else "localhost"
    if host is not None and not names.figures_of(name):
        if not name or flags & socket.AI_NUMERICHOST:
            raise socket.gaierror(socket.EAI_NONAME, _UNKNOWN)
        if own.is_real((name, number)):
            return None
    ip = own.look_up(name)
    if wants_ipv6 and name in ("", "localhost"):
        ip = "::1" if name else "::"
    elif (wants_ipv6 or names.is_ipv6(name)) and not names.is_ipv6(ip):
        ip = names.MAPPED + ip
    if names.is_ipv6(ip) and family == socket.AF_INET:
        raise socket.gaierror(socket.EAI_NONAME, _UNKNOWN)
    family = socket.AF_INET6 if names.is_ipv6(ip) else socket.AF_INET
    address = (ip, number, 0, 0) if names.is_ipv6(ip) else (ip, number)
    canonical = name if flags & socket.AI_CANONNAME else ""
    return [
        (family, kind, protocol, canonical, address)
        for kind, protocol in _PROTOCOLS.items()
        if type in (0, kind) and proto in (0, protocol)
    ]


def _port_number(port: Any) -> int:
    if port is None or isinstance(port, int):
        return (port or 0) % 2**16
    if (service := _text(port)).isdigit() or not service:
        return int(service or 0) % 2**16
    try:
        return socket.getservbyname(service)
    except OSError:
        raise socket.gaierror(
            socket.EAI_SERVICE, "Servname not supported for ai_socktype"
        ) from None
