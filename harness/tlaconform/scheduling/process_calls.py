"""The calls by which code reaches beyond its own process, other than files and requests.

To run a program is an effect on the outside. No code may fork.
"""

from __future__ import annotations

import importlib
import os
import subprocess
from collections.abc import Callable
from typing import Any

from tlaconform.scheduling.accesses import FILES, Access, Effect
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.tracing import after_imports


def replace_process_calls(patches: Patches) -> None:
    for name in "fork", "forkpty", "execv", "execve":
        patches.function(getattr(os, name), _fork)
    for run in os.system, os.posix_spawn, os.posix_spawnp:
        patches.function(run, _run_program)
    patches.methods(subprocess.Popen, "__init__", _run_program)
    patches.methods(subprocess.Popen, "wait communicate", _wait_for_real)
    patches.methods(vars(importlib)["_bootstrap"], "_find_and_load", _import)


def _fork(actor: Actor, fork: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    actor.scheduler.on_fork()
    return fork(*args, **kwargs)


def _run_program(actor: Actor, run: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if host := actor.scheduler.host:
        host.has_run_a_program = True
    if on_effect := actor.scheduler.on_effect:
        on_effect(actor, Effect(FILES, Access.WRITE, "runs a program", keeps_real_time=False))
    return _wait_for_real(actor, run, *args, **kwargs)


def _wait_for_real(actor: Actor, wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A program keeps real time, so its time-out must not pass on the virtual clock."""
    with unscheduled():
        return wait(*args, **kwargs)


def _import(actor: Actor, find_and_load: Callable[..., Any], *args: Any) -> Any:
    """A node is not traced, so this is how its client libraries get replaced as they load."""
    module = find_and_load(*args)
    for callback in after_imports:
        callback()
    return module
