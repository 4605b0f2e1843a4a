"""`select`, `poll`, `epoll` and `selectors`, for simulated sockets and on the virtual clock."""

from __future__ import annotations

import ctypes
import errno
import select
import selectors
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import Actor, SetFree, current_actor
from tlaconform.scheduling.conversations import is_readable
from tlaconform.scheduling.network.descriptors import SIMULATED, Simulated, find
from tlaconform.scheduling.network.endpoints import (
    ERROR,
    HUNG_UP,
    IN,
    INVALID,
    OUT,
    PRIORITY,
    failure,
)
from tlaconform.scheduling.network.host import Host, host_of
from tlaconform.scheduling.network.watching import (
    UNASKED,
    Watch,
    note_try,
    strangers_among,
    wait_until,
)
from tlaconform.scheduling.replacing import Patches

_OF_SELECT = (IN | HUNG_UP | ERROR, OUT | ERROR, PRIORITY)
"""The events for which `select` puts a descriptor in each of its three lists."""
_OF_SELECTORS = (0, IN, OUT, IN | OUT)
"""By the events of a `SelectorKey`."""
_ONE_SHOT, _EDGE_TRIGGERED = 1 << 30, 1 << 31
SelectorEvents = list[tuple[selectors.SelectorKey, int]]


def replace_polling(patches: Patches) -> None:
    patches.function(select.select, partial(_retrying, _select), in_any_thread=True)
    replacements: list[tuple[Any, str, Callable[..., Any]]] = [(type(select.poll()), "poll", _poll)]
    if epoll := getattr(select, "epoll", None):
        replacements += [
            (epoll, "register", _register),
            (epoll, "modify", _modify),
            (epoll, "unregister", _unregister),
            (epoll, "close", _close),
            (epoll, "poll", _epoll),
        ]
        patches.callback(_INTERESTS.clear)
    if kqueue := getattr(selectors, "KqueueSelector", None):
        replacements.append((kqueue, "select", select_keys))
    for owner, name, replacement in replacements:
        patches.attribute(owner, name, _method(getattr(owner, name), replacement))


def watch_of(host: Host, selector: Any) -> Watch:
    return Watch(host, {fd: _OF_SELECTORS[key.events] for fd, key in selector._fd_to_key.items()})


def keys_of(selector: Any, events: list[tuple[int, int]]) -> SelectorEvents:
    """The events of `poll`, as a selector gives them. An error counts as both kinds."""
    found = []
    for descriptor, happened in events:
        if (key := selector._fd_to_key.get(descriptor)) and not happened & INVALID:
            reading = selectors.EVENT_READ if happened & ~OUT else 0
            writing = selectors.EVENT_WRITE if happened & ~IN else 0
            found.append((key, (reading | writing) & key.events))
    return found


def select_keys(original: Callable[..., Any], selector: Any, timeout: Any = None) -> Any:
    """The `select` of any selector, whichever system call that is built on."""
    if (host := _host_for(selector._fd_to_key)) is None:
        return original(selector, timeout)
    seconds = None if timeout is None else max(timeout, 0)
    return keys_of(selector, _events(host, partial(watch_of, host, selector), seconds))


def _method(original: Callable[..., Any], replacement: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def method(*args: Any, **kwargs: Any) -> Any:
        return _retrying(replacement, original, *args, **kwargs)

    return method


def _retrying(replacement: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A thread that is set free in the middle of a wait begins that again, unscheduled."""
    try:
        return replacement(*args, **kwargs)
    except SetFree:
        return replacement(*args, **kwargs)


def _host_for(descriptors: Iterable[int]) -> Host | None:
    """None if the wait is an ordinary one, with nothing simulated."""
    host = host_of(actor := current_actor())
    if host and host.is_sealed:
        return host
    if not SIMULATED:
        return None
    watched = [found for descriptor in [*descriptors] if (found := find(descriptor))]
    for found in watched:
        if actor is None or found.host is not host:
            found.host.meet_unscheduled_thread(found.endpoint)
    return next((found.host for found in watched if not found.endpoint.is_real), None)


def _events(host: Host, new_watch: Callable[[], Watch], timeout: float | None) -> Any:
    actor = _begin(host)
    watch = new_watch()
    if timeout == 0 or watch.is_ready():
        note_try()
    else:
        while wait_until(watch.is_ready, timeout, is_outside=bool(watch.strangers)):
            if not watch.is_stale:
                break
            watch = new_watch()
    if actor:
        watch.note_use(actor)
    return watch.events()


def _begin(host: Host) -> Actor | None:
    if actor := current_actor():
        host.before_use(actor)
    return actor


def _select(original: Callable[..., Any], *args: Any) -> Any:
    if len(args) not in (3, 4) or not (SIMULATED or host_of(current_actor())):
        return original(*args)
    lists, timeout = [list(files) for files in args[:3]], args[3] if args[3:] else None
    masks: dict[int, int] = {}
    for files, mask in zip(lists, _OF_SELECT, strict=True):
        for descriptor in map(_descriptor_of, files):
            masks[descriptor] = masks.get(descriptor, 0) | mask
    is_valid = timeout is None or (isinstance(timeout, int | float) and timeout >= 0)
    if not is_valid or (host := _host_for(masks)) is None:
        return original(*lists, timeout)
    events = dict(_events(host, partial(Watch, host, masks, 0), timeout))
    if any(happened & INVALID for happened in events.values()):
        raise failure(errno.EBADF)
    return tuple(
        [file for file in files if events and events.get(_descriptor_of(file), 0) & mask]
        for files, mask in zip(lists, _OF_SELECT, strict=True)
    )


def _poll(original: Callable[..., Any], poll: Any, milliseconds: Any = None, /) -> Any:
    """The first field of CPython's `pollObject` is a dict of what is registered."""
    masks: Any = ctypes.py_object.from_address(id(poll) + object.__basicsize__).value
    if not isinstance(milliseconds, int | float | None) or (host := _host_for(masks)) is None:
        return original(poll, milliseconds)
    timeout = None if milliseconds is None or milliseconds < 0 else milliseconds / 1000
    return _events(host, partial(Watch, host, dict(masks)), timeout)


def _descriptor_of(file: Any) -> int:
    if not isinstance(file, int) and not hasattr(file, "fileno"):
        raise TypeError("argument must be an int, or have a fileno() method.")
    if (descriptor := file if isinstance(file, int) else int(file.fileno())) < 0:
        raise ValueError(f"file descriptor cannot be a negative integer ({descriptor})")
    return descriptor


@dataclass(slots=True)
class _Interest:
    """A descriptor that is registered with an `epoll`. The system knows only the real ones."""

    simulated: Simulated | None
    mask: int
    seen: int = -1
    """The socket's `changes` when it was last reported."""

    @property
    def is_simulated(self) -> bool:
        found = self.simulated
        return found is not None and SIMULATED.get(found.descriptor) is found

    def events(self) -> int:
        if self.simulated is None or not self.is_simulated:
            return 0
        endpoint = self.simulated.endpoint
        is_spent = self.mask & _ONE_SHOT and self.seen >= 0
        if is_spent or (self.mask & _EDGE_TRIGGERED and self.seen == endpoint.changes):
            return 0
        return endpoint.events() & (self.mask | UNASKED)


_INTERESTS: dict[Any, dict[int, _Interest]] = {}
"""By the `epoll`, and then by the descriptor."""


def _register(
    register: Callable[..., None], epoll: Any, fd: Any, eventmask: int = IN | PRIORITY | OUT
) -> None:
    descriptor = _descriptor_of(fd)
    if (_host_for([descriptor]) or host_of(current_actor())) is None or epoll.closed:
        return register(epoll, fd, eventmask)
    if _simulated_interest(epoll, descriptor):
        raise failure(errno.EEXIST)
    found = find(descriptor)
    if found is None or found.endpoint.is_also_real:
        register(epoll, descriptor, eventmask)
    _INTERESTS.setdefault(epoll, {})[descriptor] = interest = _Interest(found, eventmask)

    def register_for_real() -> None:
        if _INTERESTS.get(epoll, {}).get(descriptor) is interest:
            with suppress(FileExistsError):
                register(epoll, descriptor, interest.mask)

    if found:
        found.endpoint.when_real[epoll, descriptor] = register_for_real


def _modify(modify: Callable[..., None], epoll: Any, fd: Any, eventmask: int) -> None:
    if (interest := _simulated_interest(epoll, _descriptor_of(fd))) is None:
        return modify(epoll, fd, eventmask)
    interest.mask, interest.seen = eventmask, -1
    with suppress(FileNotFoundError):
        modify(epoll, fd, eventmask)


def _unregister(unregister: Callable[..., None], epoll: Any, fd: Any) -> None:
    interest = _simulated_interest(epoll, descriptor := _descriptor_of(fd))
    _INTERESTS.get(epoll, {}).pop(descriptor, None)
    try:
        unregister(epoll, fd)
    except FileNotFoundError:
        if interest is None:
            raise


def _close(close: Callable[..., None], epoll: Any) -> None:
    _INTERESTS.pop(epoll, None)
    close(epoll)


def _simulated_interest(epoll: Any, descriptor: int) -> _Interest | None:
    interest = _INTERESTS.get(epoll, {}).get(descriptor)
    return interest if interest and interest.is_simulated else None


def _epoll(poll: Callable[..., Any], epoll: Any, timeout: Any = None, maxevents: int = -1) -> Any:
    """Unlike `poll`, it sees what another thread registers while it waits."""
    if (host := _host_for(_INTERESTS.get(epoll, ()))) is None or epoll.closed:
        return poll(epoll, timeout, maxevents)
    actor, interests, own = _begin(host), _INTERESTS.setdefault(epoll, {}), epoll.fileno()

    def is_ready() -> bool:
        has_real = False
        for interest in [*interests.values()]:
            if interest.events():
                return True
            found = interest.simulated
            has_real |= found is None or found.endpoint.is_also_real or found.endpoint.is_real
        return (has_real or not interests) and not epoll.closed and is_readable(own)

    if timeout == 0 or is_ready():
        note_try()
    else:
        is_outside = any(_is_stranger(host, *item) for item in interests.items())
        wait_until(is_ready, None if (timeout or -1) < 0 else timeout, is_outside=is_outside)
    events = {} if epoll.closed else dict(poll(epoll, 0, maxevents))
    for descriptor, interest in interests.items():
        if interest.simulated and actor:
            host.note_use(actor, interest.simulated.endpoint, Access.READ)
        if interest.simulated and len(events) != maxevents and (happened := interest.events()):
            events[descriptor] = events.get(descriptor, 0) | happened
            interest.seen = interest.simulated.endpoint.changes
    return [*events.items()]


def _is_stranger(host: Host, descriptor: int, interest: _Interest) -> bool:
    if interest.simulated is None:
        return bool(strangers_among(host, [descriptor]))
    return interest.simulated.endpoint.is_real or interest.simulated.endpoint.has_real_peers
