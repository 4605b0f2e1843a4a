"""The functions that take the descriptor of a socket, and those that make a pipe."""

from __future__ import annotations

import _socket
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.network import transfers
from tlaconform.scheduling.network.descriptors import Simulated, enter, find, inode_of
from tlaconform.scheduling.network.endpoints import WINDOW
from tlaconform.scheduling.network.host import host_of
from tlaconform.scheduling.network.socket_methods import calling
from tlaconform.scheduling.network.transfers import Patience
from tlaconform.scheduling.replacing import Patches


def replace_descriptor_calls(patches: Patches) -> None:
    for function, simulate in (os.read, _read), (os.write, _write), (os.sendfile, _sendfile):
        patches.function(function, partial(_transfer, simulate), in_any_thread=True)
    for close in os.close, _socket.close:
        patches.function(close, _close, in_any_thread=True)
    for duplicate in os.dup, _socket.dup:
        patches.function(duplicate, _duplicate, in_any_thread=True)


def replace_pipes(patches: Patches) -> None:
    """A node need not give real time to a pipe that only it can write to."""
    for name in "pipe", "pipe2", "eventfd":
        patches.function(getattr(os, name, None), _make_pipe)
    patches.function(_socket.socketpair, _make_pipe)


def _find(args: tuple[Any, ...]) -> Simulated | None:
    return find(args[0]) if args and isinstance(args[0], int) else None


def _transfer(simulate: Any, original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if (found := _find(args)) is None:
        return original(*args, **kwargs)
    call = partial(simulate, found, *args[1:], **kwargs)
    return calling(found, call, lambda _: original(*args, **kwargs))


def _patience(found: Simulated) -> Patience:
    return Patience(None if os.get_blocking(found.descriptor) else 0)


def _read(found: Simulated, size: int) -> bytes:
    return transfers.receive(found, size, 0, _patience(found)).data


def _write(found: Simulated, data: Any) -> int:
    return transfers.send(found, data, 0, None, _patience(found))


def _sendfile(found: Simulated, in_fd: int, offset: int | None, count: int) -> int:
    start = os.lseek(in_fd, 0, os.SEEK_CUR) if offset is None else offset
    sent = _write(found, os.pread(in_fd, min(count, WINDOW), start))
    if offset is None:
        os.lseek(in_fd, start + sent, os.SEEK_SET)
    return sent


def _close(close: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    if found := _find(args):
        found.close()
    close(*args, **kwargs)


def _duplicate(duplicate: Callable[..., int], *args: Any) -> int:
    copy = duplicate(*args)
    if found := _find(args):
        enter(copy, found.host, found.endpoint).is_abrupt = found.is_abrupt
    return copy


def _make_pipe(actor: Actor, make: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    made = make(*args, **kwargs)
    if (host := host_of(actor)) and host.is_sealed:
        for end in made if isinstance(made, tuple) else [made]:
            descriptor = end if isinstance(end, int) else end.fileno()
            host.own_pipes[descriptor] = inode_of(descriptor)
    return made
