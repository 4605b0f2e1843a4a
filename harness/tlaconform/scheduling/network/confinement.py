"""Keeping a node off the real network where no patch reaches: in C, and in the programs it runs.

On Linux, a seccomp filter turns such a system call into the signal SIGSYS. A filter cannot read an
address, only its length, so this guards against accidents and is no sandbox.
"""

from __future__ import annotations

import _socket
import ctypes
import os
import signal
import socket
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, NoReturn

from tlaconform.scheduling.actor import Actor, current_actor
from tlaconform.scheduling.network.packets import name_of
from tlaconform.scheduling.replacing import Patches

_USE_PYTHONS = "have it use Python's `socket` or asyncio's own event loop"
FIX = f"{_USE_PYTHONS}; if it talks to a server for tests, add that to `servers`"
IN_C = "uses a socket in C code, which cannot be simulated"
"""Also the cause if a node dies of SIGSYS, as it does when a thread of a C library is stopped."""
_IN_A_PROGRAM = "runs a program that uses a socket, which cannot be simulated"


class _Calls(NamedTuple):
    """The numbers of a processor, and of its system calls."""

    architecture: int
    seccomp: int
    bind: int
    listen: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int
    second_argument: int
    """Where a signal's handler finds that of the call, in its `ucontext_t`."""


_CALLS = {
    "x86_64": _Calls(0xC000003E, 317, 49, 50, 42, 44, 46, 307, 112),
    "aarch64": _Calls(0xC00000B7, 277, 200, 201, 203, 206, 211, 269, 192),
}
_HARMLESS_LENGTHS = (12, 110)
"""Of an address of netlink and a whole `sockaddr_un`, with which the C library asks the system."""
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _THIRD_ARGUMENT, _SIXTH_ARGUMENT = 0, 4, 32, 56
"""Where a filter finds them."""
_ALLOW, _TRAP = 0x7FFF0000, 0x00030000
_NO_NEW_PRIVILEGES, _SET_FILTER, _KEEP_SPECULATION = 38, 1, 4
_WITH_CONTEXT, _CALL_IN_INFO = 4, 24
"""`SA_SIGINFO`, and where a `siginfo_t` has the number of the call."""
_OF_A_SHELL = 128
"""A shell adds this to the signal that has killed its command."""


class _Filter(ctypes.Structure):
    """Linux's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def confine(has_servers: bool, refuse: Callable[[str, str], NoReturn]) -> None:
    """Call this once in a node's process, before it has threads. It cannot be undone.

    With servers, only opening a port is stopped. On a system without such filters, nothing is.
    """
    if _calls is None:
        return
    _refusals.append(refuse)
    _sigaction(signal.SIGSYS, _action, None)
    _prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    numbers = map(ctypes.c_long, (_calls.seccomp, _SET_FILTER, _KEEP_SPECULATION))
    _syscall(*numbers, ctypes.byref(_filters[has_servers]))


def replace_confined_calls(patches: Patches) -> None:
    patches.methods(socket.socket, "sendmsg", _send_plainly)
    patches.function(os.waitpid, _noticing_a_stopped_program, in_any_thread=True)
    patches.function(os.system, _noticing_a_stopped_program, in_any_thread=True)


def _send_plainly(actor: Actor, sendmsg: Any, sock: socket.socket, parts: Any, *rest: Any) -> Any:
    """The filter sees no address of `sendmsg` and stops them all, but asyncio uses it on pairs."""
    if _refusals and not rest:
        return sock.send(b"".join(parts))
    return sendmsg(sock, parts, *rest)


def _noticing_a_stopped_program(wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A program inherits the filter, and its death must not pass for a failure of the code."""
    result = wait(*args, **kwargs)
    status = result[1] if isinstance(result, tuple) else result
    has_ended = _refusals and (os.WIFEXITED(status) or os.WIFSIGNALED(status))
    stopped = -signal.SIGSYS, _OF_A_SHELL + signal.SIGSYS
    if has_ended and os.waitstatus_to_exitcode(status) in stopped:
        _refusals[-1](_IN_A_PROGRAM, FIX)
    return result


def _on_signal(calls: _Calls, number: int, info: int, context: int) -> None:
    """This runs in the thread that has made the call, as a handler of Python's would not.

    Only a scheduled thread has the turn, and so may speak to the parent. Any other dies of it.
    """
    try:
        if current_actor():
            is_connect = ctypes.c_int.from_address(info + _CALL_IN_INFO).value == calls.connect
            pointer = ctypes.c_size_t.from_address(context + calls.second_argument).value
            if is_connect and (address := _internet_address_at(pointer)):
                _refusals[-1](
                    f"{IN_C}: it connects to {name_of(address)}, which is not in `servers`",
                    f"if that is a server for tests, add servers = [{address!r}] to the driver;"
                    f" otherwise {_USE_PYTHONS}",
                )
            _refusals[-1](IN_C, FIX)
    finally:
        _signal(number, None)
        signal.raise_signal(number)


def _internet_address_at(pointer: int) -> tuple[str, int] | None:
    """A `sockaddr_in` or a `sockaddr_in6`."""
    family = ctypes.c_ushort.from_address(pointer).value
    if family not in (socket.AF_INET, socket.AF_INET6):
        return None
    start, size = (4, 4) if family == socket.AF_INET else (8, 16)
    ip = _socket.inet_ntop(family, ctypes.string_at(pointer + start, size))
    return ip, int.from_bytes(ctypes.string_at(pointer + 2, 2))


def _filter(calls: _Calls, has_servers: bool) -> _Filter:
    steps: list[str | tuple[int, int, str, str]] = [
        (_LOAD, _ARCHITECTURE, "", ""),
        (_JUMP_IF_EQUAL, calls.architecture, "", "allow"),
        (_LOAD, _NUMBER, "", ""),
        (_JUMP_IF_EQUAL, calls.listen, "trap", ""),
        (_JUMP_IF_EQUAL, calls.bind, "third", "allow" if has_servers else ""),
        (_JUMP_IF_EQUAL, calls.sendmsg, "trap", ""),
        (_JUMP_IF_EQUAL, calls.sendmmsg, "trap", ""),
        (_JUMP_IF_EQUAL, calls.connect, "third", ""),
        (_JUMP_IF_EQUAL, calls.sendto, "", "allow"),
        (_LOAD, _SIXTH_ARGUMENT, "", ""),
        (_JUMP_IF_EQUAL, 0, "allow", "length"),
        "third",
        (_LOAD, _THIRD_ARGUMENT, "", ""),
        "length",
        *[(_JUMP_IF_EQUAL, length, "allow", "") for length in _HARMLESS_LENGTHS],
        "trap",
        (_RETURN, _TRAP, "", ""),
        "allow",
        (_RETURN, _ALLOW, "", ""),
    ]
    return _assembled(steps)


def _assembled(steps: list[str | tuple[int, int, str, str]]) -> _Filter:
    """A step is a label, or an operation, its operand, and where to go if true and if false."""
    labels: dict[str, int] = {}
    instructions: list[tuple[int, int, str, str]] = []
    for step in steps:
        if isinstance(step, str):
            labels[step] = len(instructions)
        else:
            instructions.append(step)
    code = b""
    for following, (operation, operand, *targets) in enumerate(instructions, 1):
        jumps = (labels[target] - following if target else 0 for target in targets)
        code += struct.pack("HBBI", operation, *jumps, operand)
    return _Filter(len(instructions), code)


_refusals: list[Callable[[str, str], NoReturn]] = []
"""That of this process, if it is confined."""
_is_linux = sys.platform == "linux" and sys.maxsize > 2**32
_calls = _CALLS.get(os.uname().machine) if _is_linux else None
if _calls:  # all is made ready here, since a node has no time for it
    _library = ctypes.CDLL(None)
    _signal, _prctl, _syscall = _library.signal, _library.prctl, _library.syscall
    _sigaction = _library.sigaction
    _Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t)
    _handler = _Handler(partial(_on_signal, _calls))
    _action = struct.pack("P128xiP", ctypes.cast(_handler, ctypes.c_void_p).value, _WITH_CONTEXT, 0)
    _filters = {has_servers: _filter(_calls, has_servers) for has_servers in (False, True)}
