"""The code's connections to servers, and the requests on them that have no answer yet.

One request is under way at a time. The next is sent only once that is answered, or once the server
says that it holds it up. So the order of requests, and with it a failure, repeats.
"""

from __future__ import annotations

import os
import select
import socket
import sys
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal, TypeVar, cast

from tlaconform.scheduling import real

_FIRST_PAUSE = 0.001
_LATENESS = 0.3
"""Redis looks at its time-outs ten times a second."""


def is_readable(descriptor: int, seconds: float = 0) -> bool:
    """Wait for real. A closed connection is readable, since a read then ends at once."""
    if descriptor < 0:
        return True
    if sys.platform == "win32":
        return bool(select.select([descriptor], [], [], seconds)[0])
    (poll := select.poll()).register(descriptor, select.POLLIN)
    return bool(real.poll(poll, 1000 * seconds))


class Conversation:
    """One connection. This class is for a server of which nothing is known."""

    patience = 0.05
    """After so many seconds without an answer or a reason, the other threads go on."""
    is_database = False
    """It sends nothing but answers, so it is idle between requests."""

    may_block = False
    """Its request is one that waits by design, so the server is asked about that at once."""

    def __init__(self, owner: Any, server: Hashable) -> None:
        self._owner, self.server = weakref.ref(owner), server
        self.status: Literal["idle", "asked", "held up", "overdue"] = "idle"
        self.asked_at = 0.0
        self.time_out: float | None = None
        """After how many seconds the server ends the request by itself, if it does."""
        self.blockers: list[Conversation] = []
        """The connections whose locks hold the request up."""

    @property
    def descriptor(self) -> int:
        """-1 once it is closed."""
        owner = self._owner()
        return -1 if owner is None else self._descriptor_of(owner)

    def has_answer(self, seconds: float = 0) -> bool:
        return is_readable(self.descriptor, seconds)

    def is_held_up(self, conversations: Conversations) -> bool:
        """Ask the server whether it has put the request aside, until another client does more."""
        return False

    def is_awaited(self, handle: Any) -> bool:
        """Whether a task needs more from it. `handle` is the event loop's callback for that."""
        return False

    def cancel(self, conversations: Conversations) -> None:
        """Keep a request that is held up from going on later, when nothing waits for it."""

    def time_out_now(self) -> None:
        """The `time_out` has passed on the virtual clock. By default, wait until it really has."""
        self.has_answer((self.time_out or 0) + _LATENESS)

    def _descriptor_of(self, owner: Any) -> int:
        return int(owner.fileno())


_Conversation = TypeVar("_Conversation", bound=Conversation)


class Conversations(ExitStack):
    """All that one scheduler knows of. Closing it ends the connections that it has made itself."""

    def __init__(self) -> None:
        super().__init__()
        self.by_owner: weakref.WeakKeyDictionary[Any, Conversation | None]
        self.by_owner = weakref.WeakKeyDictionary()
        """By the socket or the client library's connection. None is for one that has no server."""
        self.pending: list[Conversation] = []
        """Those with a request that has no answer, the oldest first."""
        self.own_ports: set[object] = set()
        """Where the code itself listens, for those of its connections that are not simulated."""
        self.is_waiting = False
        """A thread is waiting for a server for real, which is no sign that it hangs."""
        self.has_other_processes = False
        """The code runs in several, so a lock that holds a request up may be another's."""
        self.releases = 0
        """How often something has happened that may have freed a file's lock."""
        self.changes = 0
        """How many statements have changed a row in SQLite."""
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """Something that is made once, such as a connection through which to watch a server."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def of(self, owner: Any, make: Callable[[Any], _Conversation]) -> _Conversation:
        """The conversation on a client library's connection, which is made at its first use."""
        known = self.by_owner.get(owner) or self.by_owner.setdefault(owner, make(owner))
        return cast("_Conversation", known)

    def by_descriptor(self) -> dict[int, Conversation]:
        """Those that are open. The others are forgotten, since the code may keep them for long."""
        found = {}
        for owner, known in [*self.by_owner.items()] if self.by_owner else ():
            if known and (descriptor := known.descriptor) >= 0:
                found[descriptor] = known
            elif known:
                del self.by_owner[owner]
        return found

    def ask(self, conversation: Conversation, *, is_new: bool = True) -> None:
        """An answer is due: to a new request, or the rest of that to the last one."""
        if conversation.status == "idle":
            conversation.status = "asked"
            self.pending.append(conversation)
            if is_new:
                conversation.asked_at = real.monotonic()

    def settle(self) -> None:
        """Wait until each request is answered, held up or overdue. An answer may free others."""
        while self.pending:
            answered = [request for request in self.pending if request.has_answer()]
            for request in [*self.pending]:
                if request in answered:
                    request.status = "idle"
                    self.pending.remove(request)
                elif request.status == "held up" and (answered or _has_lost_a_blocker(request)):
                    request.status = "asked"
            asked = self.having("asked")
            if not asked:
                return
            with self.waiting():
                self._await_outcome(asked[-1])

    @contextmanager
    def waiting(self) -> Iterator[None]:
        was_waiting, self.is_waiting = self.is_waiting, True
        try:
            yield
        finally:
            self.is_waiting = was_waiting

    def having(self, status: str) -> list[Conversation]:
        return [request for request in self.pending if request.status == status]

    def has_deadlock(self) -> bool:
        waiting = self.having("held up")
        while free := [e for e in waiting if not any(other in waiting for other in e.blockers)]:
            waiting = [request for request in waiting if request not in free]
        return bool(waiting)

    def seconds_to_time_out(self) -> float | None:
        """How long until a server has surely ended a request by itself, if one will."""
        ends = [e.asked_at + e.time_out for e in self.having("held up") if e.time_out is not None]
        return max(0.0, min(ends) - real.monotonic()) + _LATENESS if ends else None

    def wait_for_release(self) -> Callable[[], bool]:
        """What is true once a file's lock may have become free."""
        releases = self.releases
        return lambda: self.releases != releases

    def look_again(self) -> None:
        """Another process has acted, and may have freed what the requests wait for."""
        self.releases += 1
        for request in self.having("held up"):
            request.status = "asked"
        self.settle()

    def hang_up(self) -> None:
        """End each connection as the process's death would, and wait for the server to see that.

        A server frees a dead client's locks a moment later, so without this no run would repeat.
        """
        for descriptor, conversation in self.by_descriptor().items():
            conversation.cancel(self)
            with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as copy:
                copy.shutdown(socket.SHUT_WR)
                while is_readable(descriptor, conversation.patience) and os.read(descriptor, 2**16):
                    pass

    def _await_outcome(self, request: Conversation) -> None:
        end, pause = real.monotonic() + request.patience, 0 if request.may_block else _FIRST_PAUSE
        while not request.has_answer(pause):
            if request.is_held_up(self):
                request.status = "held up"
                return
            if real.monotonic() > end:
                request.status = "overdue"
                return
            pause = min(2 * pause or _FIRST_PAUSE, request.patience / 10)


def _has_lost_a_blocker(request: Conversation) -> bool:
    """The server frees a connection's locks only a moment after the code has closed it."""
    return any(blocker.descriptor < 0 for blocker in request.blockers)
