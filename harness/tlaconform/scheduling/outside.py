"""What the scheduler cannot see: sockets, C code, and threads that were there before it."""

from __future__ import annotations

import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Literal

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import ACTORS, Actor, Reason, Wait
from tlaconform.scheduling.background import is_background
from tlaconform.scheduling.conversations import Conversations
from tlaconform.scheduling.places import outward, place_of
from tlaconform.scheduling.timers import FOR_A_DISABLED_CALL, THOROUGH

SAMPLE_SECONDS = 0.1
_IDLE_LOAD, _POLLING_LOAD = 0.2, 0.03
"""Shares of a processor. Code that polls a socket runs a few lines, and uses next to none."""
_POLL_SECONDS = 0.0005
_LONG_GRACE, _SHORT_GRACE = 1.0, 0.01
_MOST_VAIN_WAITS = 3
_LONGEST_SERVER_TIME_OUT, _MOST_SERVER_TIME_OUTS = 5.0, 3
_SECONDS_FOR_A_DEADLOCK = 30.0
"""PostgreSQL looks for one after its `deadlock_timeout`, which is usually 1 s."""
_DEBUGGERS = frozenset(["bdb", "pdb", "pydevd", "_pydevd_bundle"])
_BYSTANDERS = (__name__.partition(".")[0], "execnet", "pytest_timeout", "debugpy", "pydevd")
"""The packages whose threads never work for the code under test."""


class UnseenWait(Exception):
    """A thread waits for something that is not the scheduler's to give."""

    def __init__(self, actor: Actor, seconds: float) -> None:
        frame = sys._current_frames().get(actor.thread.ident or 0)
        self.thread, self.seconds, self.place = actor.name, seconds, place_of(frame)
        self.stack = traceback.extract_stack(frame) if frame else traceback.StackSummary()
        self.packages = _packages(frame)
        self.is_event_loop = isinstance(actor.state, Wait) and "asyncio" in self.packages
        """It is an event loop that has sockets or pipes open."""


class Stopwatch:
    """Adds up the time in which the running thread neither got on nor used the processor."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._progress: object = None
        self._processor = 0.0

    def sample(self, progress: object) -> None:
        """Call this after each `SAMPLE_SECONDS`, with something that changes as the code runs."""
        processor = time.process_time()
        load = (processor - self._processor) / SAMPLE_SECONDS
        if load < (_IDLE_LOAD if progress == self._progress else _POLLING_LOAD):
            self.seconds += SAMPLE_SECONDS
        self._progress, self._processor = progress, processor


class Outside:
    """Gives the world real time to answer, before the virtual clock jumps or a run stands still."""

    def __init__(self, seconds_for_sockets: float, conversations: Conversations) -> None:
        self._seconds_for_sockets, self._conversations = seconds_for_sockets, conversations
        self.server_time_outs = 0
        """How often one was waited for since a call last began or ended."""
        self._threads = [
            thread for thread in threading.enumerate() if _may_work_for_the_code(thread)
        ]
        self.has_answered = False
        """A thread that is not scheduled has ended a wait of the code's."""
        self._vain_waits = 0

    def listening(self, actors: Sequence[Actor]) -> list[Actor]:
        """Those that wait for a socket, with no telling whether an answer is on its way."""
        is_overdue = any(request.is_database for request in self._conversations.having("overdue"))
        reasons = ("listens", "waits for the database") if is_overdue else ("listens",)
        return [actor for actor in actors if actor.reason in reasons and not actor.is_held]

    def wait(
        self, actors: Sequence[Actor], until_timer: float | None, patience: int
    ) -> Literal["news", "nothing", "too long"]:
        """Wait for a server, a socket or a thread that is not scheduled. No actor can run.

        Such threads are mostly idle, so until one has answered, only a thorough run waits for them.
        It is `too long` if a server's time-out comes next, and the run is not to wait for that.
        """
        waiting = [actor for actor in actors if actor.state != "done" and not actor.is_held]
        reasons = {actor.state.reason for actor in waiting if isinstance(actor.state, Wait)}

        def has_news() -> bool:
            return any(actor.can_run() for actor in waiting)

        if listening := self.listening(waiting):
            reasons.add("listens")
            if self._conversations.having("overdue") or any(map(_is_caller_in_recv, listening)):
                return self._wait_for_answer(has_news, until_timer)
        elif "waits for the database" in reasons:
            with self._conversations.waiting():
                if outcome := self._wait_for_servers(has_news, until_timer, patience):
                    return outcome
        seconds = self._grace(reasons, until_timer, patience >= THOROUGH)
        has_answer = bool(seconds) and poll(has_news, seconds)
        if seconds and "listens" not in reasons:
            self.has_answered |= has_answer
            self._vain_waits += not has_answer
        return "news" if has_answer else "nothing"

    def _wait_for_answer(
        self, has_news: Callable[[], bool], until_timer: float | None
    ) -> Literal["news", "nothing", "too long"]:
        """An answer may be on its way, so a timer fires only after its time has really passed."""
        is_timer_first = until_timer is not None and until_timer <= self._seconds_for_sockets
        with self._conversations.waiting():
            if poll(has_news, (until_timer or 0) if is_timer_first else self._seconds_for_sockets):
                return "news"
        return "nothing" if is_timer_first else "too long"

    def _wait_for_servers(
        self, has_news: Callable[[], bool], until_timer: float | None, patience: int
    ) -> Literal["news", "too long"] | None:
        """A server ends a wait by itself if it finds a deadlock, or at a time-out of its own."""
        is_thorough = patience >= THOROUGH
        if self._conversations.has_deadlock() and poll(has_news, _SECONDS_FOR_A_DEADLOCK):
            return "news"
        seconds = self._conversations.seconds_to_time_out()
        if seconds is None or (until_timer is not None and until_timer < seconds):
            is_last_chance = is_thorough and until_timer is None
            return "news" if is_last_chance and poll(has_news, _LONG_GRACE) else None
        if is_thorough and self.server_time_outs < _MOST_SERVER_TIME_OUTS:
            self.server_time_outs += poll(has_news, seconds)
            return "news"  # if there is none yet, this is asked again
        is_affordable = seconds <= _LONGEST_SERVER_TIME_OUT and not self.server_time_outs
        if patience >= FOR_A_DISABLED_CALL and is_affordable and poll(has_news, seconds):
            self.server_time_outs += 1
            return "news"
        return "too long"

    def _grace(self, reasons: set[Reason], until_timer: float | None, is_thorough: bool) -> float:
        """How many real seconds to wait, for actors that wait for these reasons."""
        longest = _LONG_GRACE if until_timer is None else min(until_timer, _LONG_GRACE)
        if "listens" in reasons:
            return self._seconds_for_sockets if until_timer is None else longest
        if not any(thread.is_alive() for thread in self._threads):
            return 0
        if self.has_answered:
            return longest if is_thorough else min(longest, _SHORT_GRACE)
        is_worth_it = until_timer is None or self._vain_waits < _MOST_VAIN_WAITS
        is_for_a_lock = "waits" in reasons
        return longest if is_thorough and is_worth_it and is_for_a_lock else 0


def _is_caller_in_recv(actor: Actor) -> bool:
    """An event loop or a background thread may listen with nothing to expect."""
    frame = sys._current_frames().get(actor.thread.ident or 0)
    return not is_background(actor) and "asyncio" not in _packages(frame)


def is_in_debugger(frame: FrameType | None) -> bool:
    """Whether a thread stands still because someone is looking at it."""
    return not _DEBUGGERS.isdisjoint(_packages(frame))


def _packages(frame: FrameType | None) -> list[str]:
    """The package of each frame of a stack, from the innermost outward."""
    return [str(outer.f_globals.get("__name__")).partition(".")[0] for outer in outward(frame)]


def poll(has_happened: Callable[[], bool], seconds: float) -> bool:
    """Wait for real until something is true, and say whether that was in time."""
    end = real.monotonic() + seconds
    while not has_happened():
        if real.monotonic() >= end:
            return False
        real.sleep(_POLL_SECONDS)
    return True


def _may_work_for_the_code(thread: threading.Thread) -> bool:
    if thread in (threading.main_thread(), threading.current_thread()) or thread.ident in ACTORS:
        return False
    frame = sys._current_frames().get(thread.ident or 0)
    if any(outer.f_code.co_name == "run_scheduled" for outer in outward(frame)):
        return True  # it is the code's, and an earlier scheduler has set it free
    packages = _packages(frame)
    outermost = next((package for package in reversed(packages) if package != "threading"), "")
    return not outermost.lstrip("_").startswith(_BYSTANDERS)
