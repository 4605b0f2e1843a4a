"""The addresses that code gives to its sockets, and which of them overlap."""

from __future__ import annotations

import _socket
import errno
import os
import socket
import stat
import sys
from contextlib import closing
from typing import Any

from tlaconform.scheduling.actor import unscheduled
from tlaconform.scheduling.network import names
from tlaconform.scheduling.network.endpoints import UNIX, Endpoint, failure
from tlaconform.scheduling.network.packets import Address

_SHARING_OPTIONS = [name for name in ("SO_REUSEADDR", "SO_REUSEPORT") if hasattr(socket, name)]
_LONGEST_PATH = 107


def checked(endpoint: Endpoint, given: Any) -> Address:
    """A host with a port, or a path. It raises what Python has against the form of an address."""
    if endpoint.family == UNIX:
        if not isinstance(given, str):
            given = os.fsdecode(bytes(memoryview(given)))
        if len(os.fsencode(given)) > _LONGEST_PATH:
            raise OSError("AF_UNIX path too long")
        return str(given)
    lengths = (2, 3, 4) if endpoint.family == socket.AF_INET6 else (2,)
    if not isinstance(given, tuple) or len(given) not in lengths:
        raise TypeError(f"the address must be a tuple (host, port), not {given!r}")
    name, port = given[0], range(given[1]).stop
    if not isinstance(name, str | bytes | bytearray):
        raise TypeError(f"str, bytes or bytearray expected, not {type(name).__name__}")
    if not 0 <= port < 2**16:
        raise OverflowError("port must be 0-65535.")
    return name if isinstance(name, str) else name.decode(), port


def options_of(sock: socket.socket) -> set[str]:
    """Those that decide who may share a port."""
    level = socket.SOL_SOCKET
    options = {name for name in _SHARING_OPTIONS if sock.getsockopt(level, getattr(socket, name))}
    if sock.family == socket.AF_INET6 and sock.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY):
        options.add("IPV6_V6ONLY")
    return options


def key_of(is_stream: bool, address: Address) -> tuple[bool, int | str]:
    """What sockets have in common if they may be in each other's way."""
    return is_stream, address if isinstance(address, str) else address[1]


def covers(endpoint: Endpoint, target: Address, local: Address | None = None) -> bool:
    """Whether a socket's own address takes in another that has the same port or path."""
    local = local or endpoint.local
    if not isinstance(local, tuple) or local[0] == target[0]:
        return True
    if local[0] == "::":
        return names.is_ipv6(target[0]) or "IPV6_V6ONLY" not in endpoint.options
    return local[0] == "0.0.0.0" and not names.is_ipv6(target[0])


def make_socket_file(path: str) -> None:
    """Where `mknod` needs privileges, as on macOS, a real socket is bound for a moment."""
    try:
        with unscheduled():
            if sys.platform == "linux":
                return os.mknod(path, stat.S_IFSOCK | 0o777)
            with closing(_socket.socket(UNIX)) as sock:
                sock.bind(path)
    except FileExistsError:
        raise failure(errno.EADDRINUSE) from None
    except OSError as error:
        raise failure(error.errno or errno.EINVAL) from None


def require_socket_file(path: str) -> None:
    """An abstract address, which begins with a zero, has none."""
    try:
        with unscheduled():
            is_socket = path.startswith("\0") or stat.S_ISSOCK(os.stat(path).st_mode)
    except OSError as error:
        raise failure(error.errno or errno.ENOENT) from None
    if not is_socket:
        raise failure(errno.ECONNREFUSED)
