"""The calls by which code reaches beyond its own process, other than files and requests.

To run a program is an effect on the outside. No code may fork, nor may a node reach any address.
"""

from __future__ import annotations

import importlib
import os
import select
import socket
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import FILES, Access, Effect
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.tracing import after_imports


def replace_process_calls(patches: Patches) -> None:
    for name in "fork", "forkpty", "execv", "execve":
        patches.function(getattr(os, name), _fork)
    patches.function(select.select, _select)
    patches.function(os.system, _run_program)
    patches.methods(subprocess.Popen, "__init__", _run_program)
    patches.methods(subprocess.Popen, "wait communicate", _wait_for_real)
    patches.methods(socket.socket, "connect connect_ex", partial(_reach, "connects to"))
    patches.methods(socket.socket, "sendto", partial(_reach, "sends to"))
    patches.methods(socket.socket, "listen", _listen)
    patches.methods(vars(importlib)["_bootstrap"], "_find_and_load", _import)


def _fork(actor: Actor, fork: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    actor.scheduler.on_fork()
    return fork(*args, **kwargs)


def _run_program(actor: Actor, run: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if on_effect := actor.scheduler.on_effect:
        on_effect(actor, Effect(FILES, Access.WRITE, "runs a program", keeps_real_time=False))
    return _wait_for_real(actor, run, *args, **kwargs)


def _wait_for_real(actor: Actor, wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A program keeps real time, so its time-out must not pass on the virtual clock."""
    with unscheduled():
        return wait(*args, **kwargs)


def _select(actor: Actor, select_: Callable[..., Any], *args: Any) -> Any:
    """A node waits in this for a notification, or sleeps."""
    if actor.scheduler.node is None or len(args) not in (3, 4):
        return select_(*args)
    timeout = args[3] if args[3:] else None
    look = partial(select_, *map(list, args[:3]), 0)
    if timeout != 0 and not any(look()):
        actor.scheduler.wait(actor, lambda: any(look()), timeout, "listens")
    return look()


def _reach(doing: str, actor: Actor, reach: Callable[..., Any], *args: Any) -> Any:
    if node := actor.scheduler.node:
        node.require_server(doing, args[-1])
    return reach(*args)


def _listen(actor: Actor, listen: Callable[..., None], sock: socket.socket, *args: Any) -> None:
    if node := actor.scheduler.node:
        node.require_server("listens on", sock.getsockname())
    listen(sock, *args)


def _import(actor: Actor, find_and_load: Callable[..., Any], *args: Any) -> Any:
    """A node is not traced, so this is how its client libraries get replaced as they load."""
    module = find_and_load(*args)
    for callback in after_imports:
        callback()
    return module
