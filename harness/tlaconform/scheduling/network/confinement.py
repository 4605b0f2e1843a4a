"""Keeping a node off the real network where no patch reaches: in C, and in the programs it runs.

On Linux, a seccomp filter turns such a system call into the signal SIGSYS. A filter cannot read an
address, only its length, so this guards against accidents and is no sandbox.
"""

from __future__ import annotations

import ctypes
import os
import signal
import struct
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from tlaconform.scheduling.actor import current_actor
from tlaconform.scheduling.replacing import Patches

FIX = (
    "have it use Python's `socket` or asyncio's own event loop; if it talks to a server for tests,"
    " add that to `servers`"
)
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


_CALLS = {
    "x86_64": _Calls(0xC000003E, 317, 49, 50, 42, 44),
    "aarch64": _Calls(0xC00000B7, 277, 200, 201, 203, 206),
}
_HARMLESS_LENGTHS = (12, 110)
"""Of an address of netlink and a whole `sockaddr_un`, with which the C library asks the system."""
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _THIRD_ARGUMENT, _SIXTH_ARGUMENT = 0, 4, 32, 56
"""Where a filter finds them."""
_ALLOW, _TRAP = 0x7FFF0000, 0x00030000
_NO_NEW_PRIVILEGES, _SET_FILTER, _KEEP_SPECULATION = 38, 1, 4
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
    _signal(signal.SIGSYS, _handler)
    _prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    numbers = map(ctypes.c_long, (_calls.seccomp, _SET_FILTER, _KEEP_SPECULATION))
    _syscall(*numbers, ctypes.byref(_filters[has_servers]))


def replace_waits_for_programs(patches: Patches) -> None:
    """A program inherits the filter, and its death must not pass for a failure of the code."""
    patches.function(os.waitpid, _noticing_a_stopped_program, in_any_thread=True)
    patches.function(os.system, _noticing_a_stopped_program, in_any_thread=True)


def _noticing_a_stopped_program(wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    result = wait(*args, **kwargs)
    status = result[1] if isinstance(result, tuple) else result
    has_ended = _refusals and (os.WIFEXITED(status) or os.WIFSIGNALED(status))
    stopped = -signal.SIGSYS, _OF_A_SHELL + signal.SIGSYS
    if has_ended and os.waitstatus_to_exitcode(status) in stopped:
        _refusals[-1](_IN_A_PROGRAM, FIX)
    return result


def _on_signal(number: int) -> None:
    """This runs in the thread that has made the call, as a handler of Python's would not.

    Only a scheduled thread has the turn, and so may speak to the parent. Any other dies of it.
    """
    try:
        if current_actor():
            _refusals[-1](IN_C, FIX)
    finally:
        _signal(number, None)
        signal.raise_signal(number)


def _filter(calls: _Calls, has_servers: bool) -> _Filter:
    steps: list[str | tuple[int, int, str, str]] = [
        (_LOAD, _ARCHITECTURE, "", ""),
        (_JUMP_IF_EQUAL, calls.architecture, "", "allow"),
        (_LOAD, _NUMBER, "", ""),
        (_JUMP_IF_EQUAL, calls.listen, "trap", ""),
        (_JUMP_IF_EQUAL, calls.bind, "third", "allow" if has_servers else ""),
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
    _handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(_on_signal)
    _filters = {has_servers: _filter(_calls, has_servers) for has_servers in (False, True)}
