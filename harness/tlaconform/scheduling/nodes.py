"""The schedulers of a run of nodes: that of each node's process, and that of their parent.

A node's threads run until each waits or is about to act on the outside. The node then tells its
parent its `Status`, and stands still until it gets a command. Only the parent lets time pass.
"""

from __future__ import annotations

import _thread
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Literal, NamedTuple

from tlaconform.scheduling.accesses import FILES, NETWORK, SQLITE, Access, Effect
from tlaconform.scheduling.actor import ACTORS, Abandoned, Actor, Reason, Wait, unscheduled
from tlaconform.scheduling.clock import SharedClock
from tlaconform.scheduling.conversations import Conversation
from tlaconform.scheduling.network.packets import Packet
from tlaconform.scheduling.outside import poll
from tlaconform.scheduling.places import Trail, trail_of
from tlaconform.scheduling.scheduler import Scheduler
from tlaconform.scheduling.servers.redis import RedisConversation
from tlaconform.scheduling.servers.redis_time import ExpiringKey
from tlaconform.scheduling.timeline import Happening
from tlaconform.scheduling.timers import SAME_INSTANT

_SECONDS_FOR_AN_ANSWER, _SECONDS_FOR_THE_REST, _SECONDS_FOR_A_MESSAGE = 3.0, 0.2, 0.002
"""How long a node really waits for a server before virtual time may pass: if an answer is overdue,
if a server of an unknown kind may have sent only a part of one, and if it merely listens."""
_SECONDS_OF_A_SPIN = 0.001
_MOST_SLEEPS_OF_A_LOOK = 20
_MOST_EFFECTS_OF_A_LONG_TURN = 100


class Pending(NamedTuple):
    """The effect that a thread is about to have."""

    thread: int
    effect: Effect
    trail: Trail


class Status(NamedTuple):
    """Where a node stands between two of its turns."""

    now: float
    pending: tuple[Pending, ...] = ()
    is_woken: bool = False
    """Another process has ended one of its waits."""
    deadline: float | None = None
    """When its next timer is due."""
    waits_for: Literal["", "a lock", "a server"] = ""
    """What a thread waits for that only another process can give."""
    trail: Trail = ()
    """Where it waits."""
    has_ended: bool = False
    has_servers: bool = False

    # What its last turn has done

    has_changed: bool = False
    """It may have changed something outside itself."""
    has_only_read: bool = False
    """It has surely left all as it was for other processes, as inside a transaction of SQLite."""
    has_released: bool = False
    """It may have ended another process's wait."""
    expiring_keys: frozenset[ExpiringKey] = frozenset()

    @property
    def site(self) -> Hashable:
        """Where in its code it stands."""
        return tuple(each.trail for each in self.pending) or self.trail

    @property
    def is_at_rest(self) -> bool:
        """Whether it is in the middle of nothing, so that its memory means something."""
        return not self.pending and self.waits_for != "a lock"


class Go(NamedTuple):
    """The command to take a turn: with a thread's pending effect, or else with what is due."""

    now: float
    thread: int | None
    packets: Sequence[Packet] = ()
    """They reach its sockets first."""


class Look(NamedTuple):
    """The command to see whether a wait has ended, and to run no code."""


class HangUp(NamedTuple):
    """The command to get ready for being killed."""


Command = Go | Look | HangUp


class _InPlaceScheduler(Scheduler):
    """It has no controller and traces nothing. The thread that makes it is its first actor."""

    def __init__(self, clock: SharedClock) -> None:
        super().__init__(_SECONDS_FOR_AN_ANSWER)
        self.clock, self.conversations.has_other_processes = clock, True
        self.first = Actor(self, 0, "", threading.current_thread())
        self.actors.append(self.first)

    @contextmanager
    def life_of(self, actor: Actor) -> Iterator[None]:
        ACTORS[_thread.get_ident()] = actor
        try:
            yield
        finally:
            ACTORS.pop(_thread.get_ident(), None)

    def take_expiring_keys(self) -> frozenset[ExpiringKey]:
        connections = self.conversations.by_descriptor().values()
        to_redis = (each for each in connections if isinstance(each, RedisConversation))
        return frozenset().union(*(each.take_expiring_keys() for each in to_redis))

    def spin(self, actor: Actor, frame: FrameType) -> None:
        self.wait(actor, bool, _SECONDS_OF_A_SPIN, "spins")

    def _note(
        self, actor: Actor, what: Happening, frame: FrameType | None = None, text: str = ""
    ) -> None:
        """The parent keeps the timeline."""


class NodeScheduler(_InPlaceScheduler):
    """`report` sends a status to the parent, and gives its next command."""

    def __init__(self, clock: SharedClock, report: Callable[[Status], Command]) -> None:
        super().__init__(clock)
        self._report, self.on_effect = report, self._await_leave
        self.has_returned = False
        """The node's function has returned, so it ends once its threads have nothing to do."""
        self.has_long_turns = False
        """It goes on through its sends and its uses of files, without asking."""
        self.has_sockets = False
        """Another node may yet give its threads something to do."""
        self._unasked = 0
        """How many effects it has had in this turn without asking."""
        self.receive: Callable[[Packet], None] = lambda packet: None
        self.check_effect: Callable[[Effect], None] = lambda effect: None
        self._pending: dict[int, Pending] = {}
        self._last_effect: Effect | None = None
        self._counts = 0, 0
        """The conversations' releases and changes as the turn began."""
        self._trail: Trail = ()
        self._time_outs: dict[Conversation, float] = {}
        """When each request that a server holds up times out, on the virtual clock."""
        self._is_reporting = False

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
        frame: FrameType | None = None,
        *,
        is_sleep: bool = False,
    ) -> bool:
        if self._is_reporting:  # in `node_state`, whose wait no thread could end
            raise Abandoned
        if (reason != "waits" or actor is self.first) and not self.has_long_turns:
            self._trail = trail_of(sys._getframe(1))
        return super().wait(actor, can_go_on, timeout, reason, is_sleep=is_sleep)

    def end(self) -> None:
        """The first actor has nothing more to do, so the process is only fit to be killed."""
        self.has_returned, self.first.state = True, "done"
        self._pending.clear()
        while True:
            self._obey(())

    def _await_leave(self, actor: Actor, effect: Effect) -> None:
        """Hold a thread back until the parent picks its effect."""
        self.check_effect(effect)
        if self._is_reporting or not effect.text:
            return
        may_go_on = self.has_long_turns and self._unasked < _MOST_EFFECTS_OF_A_LONG_TURN
        if may_go_on and effect.location in (FILES, NETWORK):
            self._unasked += 1
            return
        self._pending[actor.number] = pending = Pending(
            actor.number, effect, trail_of(sys._getframe(1))
        )
        if effect.is_inside_c:
            self._obey((pending,))
        else:
            super().wait(actor, lambda: actor.number not in self._pending)

    def _end_a_wait(self) -> bool:
        if not self._has_late_answer():
            self._obey(tuple(self._pending.values()))
        return True

    def _obey(self, pending: tuple[Pending, ...]) -> None:
        """Report, and carry out commands until one gives the node its next turn."""
        self._is_reporting = True
        while not isinstance(command := self._report(self._status(pending)), Go):
            with unscheduled():
                if isinstance(command, Look):
                    self.conversations.look_again()
                else:
                    self.conversations.hang_up()
        self._is_reporting = False
        chosen = None if command.thread is None else self._pending.pop(command.thread)
        self._last_effect = chosen and chosen.effect
        self._counts = self.conversations.releases, self.conversations.changes
        self._trail, self._unasked = (), 0
        for packet in command.packets:
            self.receive(packet)
        self._fire_timers(command.now)

    def _fire_timers(self, now: float) -> None:
        self.clock.advance_to(now)
        for actor in self.actors:
            wait, deadline = actor.state, actor.deadline
            if isinstance(wait, Wait) and deadline is not None and deadline <= now + SAME_INSTANT:
                self.clock.advance_to(deadline)
                wait.timed_out_at, wait.deadline = (None if wait.can_go_on() else 0), None
        for request, deadline in self._time_outs.items():
            if request.status == "held up" and deadline <= now + SAME_INSTANT:
                request.time_out_now()
                request.status = "asked"

    def _has_late_answer(self) -> bool:
        """A server keeps real time, so it gets some before a virtual time-out can pass."""
        conversations = self.conversations
        seconds = 0.0
        if conversations.having("overdue"):
            seconds = _SECONDS_FOR_AN_ANSWER
        elif any(actor.reason == "listens" for actor in self.actors):
            if Conversation in map(type, conversations.by_descriptor().values()):
                seconds = _SECONDS_FOR_THE_REST
            elif not self._pending:
                seconds = _SECONDS_FOR_A_MESSAGE
        if seconds and poll(self._can_any_run, seconds):
            return True
        for request in conversations.having("overdue"):
            request.status = "held up"
        return False

    def _can_any_run(self) -> bool:
        return any(actor.can_run() for actor in self.actors)

    def _status(self, pending: tuple[Pending, ...]) -> Status:
        conversations, now, effect = self.conversations, self.clock.now, self._last_effect
        is_in_c = bool(pending) and pending[0].effect.is_inside_c
        is_woken = not is_in_c and self._can_any_run()
        held_up = conversations.having("held up")
        self._time_outs = {
            request: self._time_outs.get(request, now + request.time_out)
            for request in held_up
            if request.time_out
        }
        deadlines = [a.deadline for a in self.actors if a.deadline is not None]
        deadline = None if is_in_c else min([*deadlines, *self._time_outs.values()], default=None)
        connections = conversations.by_descriptor().values()
        releases, changes = self._counts
        is_beyond_sqlite = effect is not None and effect.location != SQLITE
        has_written = is_beyond_sqlite and effect is not None and effect.access is Access.WRITE
        waits_for = self._waits_for(held_up)
        is_stopped = not (
            pending or is_woken or waits_for or deadline is not None or self.has_sockets
        )
        return Status(
            now,
            pending,
            is_woken,
            deadline,
            waits_for,
            self._trail,
            has_ended=self.has_returned and (is_stopped or self.first.is_done),
            has_servers=bool(connections),
            has_changed=has_written or conversations.changes != changes,
            has_only_read=self._has_only_read(pending),
            has_released=is_beyond_sqlite
            or self._unasked > 0
            or conversations.releases != releases
            or not (pending or waits_for),
            expiring_keys=self.take_expiring_keys(),
        )

    def _has_only_read(self, pending: tuple[Pending, ...]) -> bool:
        """A node that rests or uses files may have written unseen, as through `mmap`."""
        effect = self._last_effect
        if self._unasked or not pending:
            return False
        if FILES in (pending[0].effect.location, effect and effect.location):
            return False
        is_uncommitted = self.conversations.releases == self._counts[0]
        is_in_sqlite = effect is not None and effect.location == SQLITE
        return effect is None or effect.access is Access.READ or (is_in_sqlite and is_uncommitted)

    def _waits_for(self, held_up: list[Conversation]) -> Literal["", "a lock", "a server"]:
        """A blocking command of Redis waits for work, and not for a lock."""
        reasons = {actor.reason for actor in self.actors}
        is_for_work = [isinstance(request, RedisConversation) for request in held_up]
        if "waits for the database" in reasons and not (is_for_work and all(is_for_work)):
            return "a lock"
        return "a server" if held_up or "listens" in reasons else ""


class Onlooker(_InPlaceScheduler):
    """Runs the parent's own calls of the driver on the nodes' clock. Their threads stay free."""

    _is_looking = False
    _sleeps = 0
    has_read_a_clock = False
    """A look has gone by the clock of a server."""

    @contextmanager
    def running(self, *, is_looking: bool = False) -> Iterator[None]:
        """A look takes no time, and raises `Abandoned` if a node's lock keeps it out."""
        now, self._is_looking, self._sleeps = self.clock.now, is_looking, 0
        try:
            with self.life_of(self.first):
                yield
        finally:
            self.clock.now = now if is_looking else self.clock.now

    def before_effect(self, actor: Actor, effect: Effect) -> None:
        self.has_read_a_clock |= self._is_looking and effect.reads_the_clock
        self.conversations.settle()

    def adopting(self, starter: Actor, thread: threading.Thread) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()

    def wait(
        self,
        actor: Actor,
        can_go_on: Callable[[], bool],
        timeout: float | None = None,
        reason: Reason = "waits",
        frame: FrameType | None = None,
        *,
        is_sleep: bool = False,
    ) -> bool:
        is_sleep = is_sleep or reason in ("sleeps", "spins")
        self._sleeps += is_sleep
        is_kept_out = reason == "waits for the database" or self._sleeps > _MOST_SLEEPS_OF_A_LOOK
        if self._is_looking and is_kept_out:
            raise Abandoned
        real_seconds = float("inf") if timeout is None else timeout
        with unscheduled():
            if poll(can_go_on, min(real_seconds, _SECONDS_OF_A_SPIN) if is_sleep else real_seconds):
                return True
        self.clock.advance_to(self.clock.now + real_seconds)
        return False
