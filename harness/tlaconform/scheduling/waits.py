"""What each of Python's ways to wait does in a scheduled thread.

The real lock or queue keeps the state. The thread asks it without blocking, and otherwise tells the
scheduler what it is waiting for. So a release may come from any thread.
"""

from __future__ import annotations

import _thread
import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.files import announce
from tlaconform.scheduling.replacing import Patches

RLock: Any = _thread.RLock  # type: ignore[attr-defined,unused-ignore]
_acquire_reentrant, _release_reentrant = RLock.acquire, RLock.release
_FILE_LOCK_PAUSE = 0.01


def replace_waits(patches: Patches) -> None:
    """The methods of the lock types are replaced, so a lock that exists is scheduled too."""
    patches.methods(_thread.LockType, "acquire acquire_lock __enter__", _acquire)
    patches.methods(RLock, "acquire __enter__", _acquire)
    patches.methods(RLock, "_acquire_restore", _restore_reentrant)
    for lock_type in _thread.LockType, RLock:
        patches.methods(lock_type, "release release_lock __exit__ _release_save", _release)
    for name in "acquire", "release", "_acquire_restore", "_release_save":
        patches.attribute(threading.Condition, name, _method_of_its_lock(name))
    patches.methods(queue.SimpleQueue, "get", _get_simple)
    patches.methods(threading.Thread, "start", _start)
    patches.methods(threading.Thread, "join", _join)
    try:
        import fcntl
    except ImportError:  # on Windows
        return
    for lock in fcntl.flock, fcntl.lockf:
        patches.function(lock, partial(_lock_file, fcntl.LOCK_UN, fcntl.LOCK_NB))


def release_left_locks(actor: Actor) -> None:
    """Release what an abandoned call still holds, since a later driver may need that lock."""
    for lock in actor.locks.values():
        if type(lock) is not _thread.LockType:
            while lock._is_owned():
                _release_reentrant(lock)
        elif _holds(actor, lock):
            real.release(lock)
    actor.locks.clear()


def _acquire(actor: Actor, _: object, lock: Any, blocking: bool = True, timeout: Any = -1) -> bool:
    scheduler, is_plain = actor.scheduler, type(lock) is _thread.LockType
    attempt, is_free = (real.acquire, _is_free) if is_plain else (_acquire_reentrant, _has_no_owner)
    if timeout != -1:
        _require_time_out(timeout, blocking)
    is_only_asking = not blocking or timeout == 0
    if is_only_asking and is_plain and _holds(actor, lock):  # a `Condition` asks so if it is held
        return False
    scheduler.switching.before_use(actor)
    if is_only_asking:
        scheduler.switching.note_use(actor, lock, Access.READ)
    while not attempt(lock, False):  # over twice only if a thread that is not scheduled intervenes
        seconds = None if timeout == -1 else timeout
        if is_only_asking or not scheduler.wait(actor, partial(is_free, lock), seconds):
            return False
    scheduler.note_lock(actor, lock)
    scheduler.switching.note_use(actor, lock, Access.TAKE)
    return True


def _release(actor: Actor, release: Callable[..., Any], lock: Any, *args: Any) -> Any:
    if actor.scheduler.switching.has_rivals:
        actor.scheduler.switching.before_use(actor)
        actor.scheduler.switching.note_use(actor, lock, Access.RELEASE)
    return release(lock, *args)


def _restore_reentrant(actor: Actor, restore: Callable[..., None], lock: Any, state: Any) -> None:
    """How a `Condition` takes its `RLock` back after a wait."""
    _acquire(actor, None, lock)
    _release_reentrant(lock)
    restore(lock, state)


def _get_simple(
    actor: Actor, get: Callable[..., Any], items: Any, block: bool = True, timeout: Any = None
) -> Any:
    if block and timeout is not None:
        (probe := queue.SimpleQueue[None]()).put(None)
        get(probe, True, timeout)  # it raises what Python has against that time-out
    actor.scheduler.switching.before_use(actor)
    if block and timeout != 0 and items.empty():
        actor.scheduler.wait(actor, lambda: not items.empty(), timeout)
    actor.scheduler.switching.note_use(actor, items, Access.WRITE)
    return get(items, False)


def _start(actor: Actor, start: Callable[..., None], thread: threading.Thread) -> None:
    if thread.ident is not None:
        return start(thread)  # it raises, as the thread has been started already
    actor.scheduler.switching.before_use(actor)
    actor.scheduler.switching.note_use(actor, thread, Access.RELEASE)
    with unscheduled(), actor.scheduler.adopting(actor, thread):
        start(thread)


def _join(
    actor: Actor, join: Callable[..., None], thread: threading.Thread, timeout: Any = None
) -> None:
    if thread.is_alive() and thread is not actor.thread:
        if timeout is not None:
            _require_time_out(timeout := max(timeout, 0))
        other = actor.scheduler.actor_of(thread)
        has_ended = (lambda: other.is_done) if other else (lambda: not thread.is_alive())
        if not actor.scheduler.wait(actor, has_ended, timeout):
            return
    actor.scheduler.switching.note_use(actor, thread, Access.FOLLOW)
    with unscheduled():
        join(thread)


def _lock_file(
    unlock: int, at_once: int, actor: Actor, lock: Any, file: Any, operation: int, *args: Any
) -> None:
    """`fcntl.flock` or `lockf`. Nothing tells when a thread frees such a lock, so this polls."""
    scheduler = actor.scheduler
    announce(actor, "unlocks" if operation & unlock else "locks", file, Access.READ)
    while not operation & (unlock | at_once):
        try:
            lock(file, operation | at_once, *args)
            return
        except BlockingIOError:
            if scheduler.conversations.has_other_processes:
                is_freed = scheduler.conversations.wait_for_release()
                scheduler.wait(actor, is_freed, None, "waits for the database")
            else:
                scheduler.wait(actor, bool, _FILE_LOCK_PAUSE, "sleeps")
    lock(file, operation, *args)
    if operation & unlock:
        scheduler.conversations.releases += 1


def _require_time_out(timeout: Any, blocking: bool = True) -> None:
    """Raise what Python raises for a time-out such as `math.inf`. A new lock never waits."""
    real.acquire(_thread.allocate_lock(), blocking, timeout)


def _method_of_its_lock(name: str) -> property:
    """A `Condition` keeps bound methods of its lock, and may have got them before the patches."""
    fallback: Any = vars(threading.Condition).get(name)

    def get(condition: Any) -> Any:
        return getattr(condition._lock, name, None) or partial(fallback, condition)

    return property(get, lambda condition, value: vars(condition).update({name: value}))


def _holds(actor: Actor, lock: Any) -> bool:
    return lock.locked() and actor.scheduler.last_holder(lock) is actor


def _is_free(lock: Any) -> bool:
    return not lock.locked()


def _has_no_owner(lock: Any) -> bool:
    """Any thread may ask this. Before Python 3.14, an `RLock` has no `locked`."""
    if lock._is_owned() or not _acquire_reentrant(lock, False):
        return False
    _release_reentrant(lock)
    return True
