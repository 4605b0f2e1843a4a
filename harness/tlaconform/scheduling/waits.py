"""What each of Python's ways to wait does in a scheduled thread.

The real lock or queue keeps the state. The thread asks it without blocking, and otherwise tells the
scheduler what it is waiting for. So a release needs no patch, and may come from any thread.
"""

from __future__ import annotations

import _thread
import queue
import sys
from collections.abc import Callable
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Actor, Reason

RLock: Any = _thread.RLock  # type: ignore[attr-defined,unused-ignore]
_acquire_reentrant = RLock.acquire
_restore_reentrant = RLock._acquire_restore
_get_simple = queue.SimpleQueue.get


def acquire(actor: Actor, lock: Any, blocking: bool = True, timeout: float = -1) -> bool:
    """`Lock.acquire`."""
    if not blocking or timeout == 0 or (timeout < 0 and timeout != -1):
        is_taken = real.acquire(lock, blocking, timeout)  # it is over at once, or is a mistake
    else:
        is_taken = _retry(actor, lambda: real.acquire(lock, False), _is_free, lock, timeout)
    if is_taken:
        actor.scheduler.note_lock(actor, lock)
    return is_taken


def acquire_reentrant(actor: Actor, lock: Any, blocking: bool = True, timeout: float = -1) -> bool:
    """`RLock.acquire`."""
    if not blocking or timeout == 0 or (timeout < 0 and timeout != -1):
        is_taken = bool(_acquire_reentrant(lock, blocking, timeout))
    else:
        is_taken = _retry(
            actor, lambda: _acquire_reentrant(lock, False), _has_no_owner, lock, timeout
        )
    if is_taken:
        actor.locks[id(lock)] = lock
    return is_taken


def restore_reentrant(actor: Actor, lock: Any, state: object) -> None:
    """How a `Condition` takes its `RLock` back after a wait."""
    acquire_reentrant(actor, lock)
    lock.release()
    _restore_reentrant(lock, state)


def get_simple(actor: Actor, items: Any, block: bool = True, timeout: float | None = None) -> Any:
    """`SimpleQueue.get`."""
    if not block or (timeout is not None and timeout <= 0):
        return _get_simple(items, block, timeout)
    if items.empty() and not actor.scheduler.wait(actor, lambda: not items.empty(), timeout):
        raise queue.Empty
    return _get_simple(items)


def sleep(actor: Actor, seconds: float) -> None:
    """`time.sleep`."""
    if not seconds >= 0:
        real.sleep(seconds)  # it raises the usual error
    actor.scheduler.wait(actor, bool, seconds, "sleeps")


def select(actor: Actor, poll: Callable[..., Any], selector: Any, timeout: float | None) -> Any:
    """How an event loop waits for its next timer, or for what `poll` tells of its sockets."""
    events = poll(selector, 0)
    if events or (timeout is not None and timeout <= 0):
        return events
    # Every loop has one socket, through which other threads wake it.
    reason: Reason = "listens" if len(selector.get_map()) > 1 else "waits"
    if actor.director and actor.director.when_idle(timeout if reason == "waits" else None):
        return events
    actor.scheduler.wait(actor, lambda: bool(poll(selector, 0)), timeout, reason)
    return poll(selector, 0)


def is_called_by_event_loop(depth: int) -> bool:
    """Whether the frame so far above the caller is asyncio's."""
    return str(sys._getframe(depth + 1).f_globals.get("__name__")).startswith("asyncio.")


def release_left_locks(actor: Actor) -> None:
    """Release what an abandoned call still holds, since a later driver may need that lock."""
    for lock in actor.locks.values():
        if type(lock) is not _thread.LockType:
            while lock._is_owned():
                lock.release()
        elif lock.locked() and actor.scheduler.last_holder(lock) is actor:
            lock.release()
    actor.locks.clear()


def _retry(
    actor: Actor,
    attempt: Callable[[], bool],
    is_free: Callable[[Any], bool],
    lock: Any,
    timeout: float,
) -> bool:
    while not attempt():  # more than twice only if a thread that is not scheduled comes between
        if not actor.scheduler.wait(actor, lambda: is_free(lock), None if timeout < 0 else timeout):
            return False
    return True


def _is_free(lock: Any) -> bool:
    return not lock.locked()


def _has_no_owner(lock: Any) -> bool:
    """Any thread may ask this. Before Python 3.14, an `RLock` has no `locked`."""
    if lock._is_owned() or not _acquire_reentrant(lock, False):
        return False
    lock.release()
    return True
