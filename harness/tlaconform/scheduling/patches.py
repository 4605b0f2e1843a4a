"""Putting the scheduler behind Python's locks, queues, threads and clocks, and taking it out again.

The methods of the lock types themselves are replaced, and not the names `Lock` and `RLock`. So it
does not matter how a lock was imported or when it was made, and `isinstance` keeps working. In a
thread that is not scheduled, each replacement calls the original.
"""

from __future__ import annotations

import _thread
import asyncio
import ctypes
import gc
import queue
import selectors
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any

from tlaconform.scheduling import real, waits
from tlaconform.scheduling.actor import ACTORS, Actor, SetFree, current_actor, unscheduled
from tlaconform.scheduling.references import replace_everywhere

_CLOCKS = ("monotonic", "time", "perf_counter")
_ABSENT = object()


class _Installation:
    """Counts the schedulers that are in use, so that the last one removes the patches."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                with ExitStack() as undo:
                    _install(undo)
                    self._undo = undo.pop_all()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


patched = _Installation()
"""Gives a context in which the patches are in place."""


def _install(undo: ExitStack) -> None:
    def patch(owner: type, name: str, replacement: object) -> None:
        undo.callback(_set, owner, name, vars(owner).get(name, _ABSENT))
        _set(owner, name, replacement)

    for owner, names, scheduled in (
        (_thread.LockType, ("acquire", "acquire_lock", "__enter__"), waits.acquire),
        (waits.RLock, ("acquire", "__enter__"), waits.acquire_reentrant),
        (waits.RLock, ("_acquire_restore",), waits.restore_reentrant),
        (queue.SimpleQueue, ("get",), waits.get_simple),
        (threading.Thread, ("start",), partial(_start, threading.Thread.start)),
        (threading.Thread, ("join",), partial(_join, threading.Thread.join)),
        (asyncio.Handle, ("_run",), partial(_run_callback, asyncio.Handle._run)),
    ):
        for name in (name for name in names if hasattr(owner, name)):
            patch(owner, name, _method(getattr(owner, name), scheduled))
    patch(selectors.DefaultSelector, "select", _select(selectors.DefaultSelector.select))
    for name in "acquire", "_acquire_restore":
        patch(threading.Condition, name, _method_of_its_lock(name))
    pairs = [(function.original, function) for function in _time_functions()]
    undo.callback(replace_everywhere, [(new, old) for old, new in pairs])
    replace_everywhere(pairs)


def _set(owner: type, name: str, value: object) -> None:
    """Set an attribute of a class. One that is written in C refuses `setattr`."""
    (attributes,) = gc.get_referents(vars(owner))
    earlier = attributes.pop(name, None)  # Python's caches point to it until they are told
    if value is not _ABSENT:
        attributes[name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    del earlier


def _method(original: Callable[..., Any], scheduled: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        if actor := ACTORS.get(_thread.get_ident()):
            try:
                return scheduled(actor, *args, **kwargs)
            except SetFree:
                pass
        return original(*args, **kwargs)

    return method


def _method_of_its_lock(name: str) -> property:
    """A `Condition` keeps bound methods of its lock, and may have got them before the patches."""
    fallback: Any = vars(threading.Condition).get(name)

    def get(condition: Any) -> Any:
        return getattr(condition._lock, name, None) or partial(fallback, condition)

    return property(get, lambda condition, value: vars(condition).update({name: value}))


def _start(start: Callable[..., None], actor: Actor, thread: threading.Thread) -> None:
    if thread.ident is not None:
        return start(thread)  # it raises, as the thread has been started already
    with unscheduled(), actor.scheduler.adopting(thread):
        start(thread)


def _join(
    join: Callable[..., None], actor: Actor, thread: threading.Thread, timeout: float | None = None
) -> None:
    if thread.is_alive() and thread is not actor.thread:
        other = actor.scheduler.actor_of(thread)
        has_ended = (lambda: other.is_done) if other else (lambda: not thread.is_alive())
        if not actor.scheduler.wait(actor, has_ended, timeout and max(timeout, 0)):
            return
    with unscheduled():
        join(thread)


def _run_callback(run: Callable[..., None], actor: Actor, handle: asyncio.Handle) -> None:
    if actor.director:
        actor.director.before_callback()
    if not handle.cancelled():  # the director may have cancelled it just now
        run(handle)


def _select(poll: Callable[..., Any]) -> Callable[..., Any]:
    """Only an event loop's waiting is scheduled. Any other is on the code's own sockets."""
    in_loop = _method(poll, lambda actor, *args: waits.select(actor, poll, *args))

    def select(selector: Any, timeout: float | None = None) -> Any:
        if timeout == 0:
            return poll(selector, timeout)
        is_in_loop = current_actor() and waits.is_called_by_event_loop(1)
        return (in_loop if is_in_loop else poll)(selector, timeout)

    return select


class _TimeFunction:
    """Stands for a function of `time`. Like that, it does not become a method in a class."""

    __slots__ = ("__name__", "_scheduled", "original")

    def __init__(self, name: str, scheduled: Callable[..., Any]) -> None:
        self.__name__, self.original, self._scheduled = name, getattr(time, name), scheduled

    def __call__(self, *args: Any) -> Any:
        if actor := ACTORS.get(_thread.get_ident()):
            try:
                return self._scheduled(actor, *args)
            except SetFree:
                pass
        return self.original(*args)


def _time_functions() -> Iterator[_TimeFunction]:
    yield _TimeFunction("sleep", waits.sleep)
    for name in _CLOCKS:
        offset = 0.0 if name == "monotonic" else getattr(time, name)() - real.monotonic()
        yield _TimeFunction(name, partial(_seconds, offset))
        yield _TimeFunction(f"{name}_ns", partial(_nanoseconds, offset))


def _seconds(offset: float, actor: Actor) -> float:
    return actor.scheduler.clock.read() + offset


def _nanoseconds(offset: float, actor: Actor) -> int:
    return int(_seconds(offset, actor) * 1e9)
