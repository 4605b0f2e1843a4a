"""What an asyncio event loop does in a scheduled thread, between its callbacks."""

from __future__ import annotations

import asyncio
import selectors
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.actor import Actor, Reason, SetFree, current_actor
from tlaconform.scheduling.conversations import Conversation
from tlaconform.scheduling.network.host import host_of
from tlaconform.scheduling.network.polling import keys_of, watch_of
from tlaconform.scheduling.places import place_of
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.timeline import LANE

_Events = list[tuple[selectors.SelectorKey, int]]
_PASSES_OF_A_SPIN = 50
_LONGEST_TIME_OUT = vars(asyncio.base_events)["MAXIMUM_SELECT_TIMEOUT"]
_RUN_ONCE = vars(asyncio.BaseEventLoop)["_run_once"].__code__
_END_OF_A_SLEEP = vars(asyncio.futures)["_set_result_unless_cancelled"]


def replace_event_loops(patches: Patches) -> None:
    patches.methods(asyncio.Handle, "_run", _run_callback)
    patches.methods(asyncio.BaseEventLoop, "call_soon_threadsafe", _call_from_thread)
    patches.methods(asyncio.BaseEventLoop, "create_task", _create_task)
    patches.attribute(
        selectors.DefaultSelector, "select", _select(selectors.DefaultSelector.select)
    )


def timers_of_loop() -> list[Any]:
    """Those of the running event loop. The first is the next that is due."""
    timers: list[Any] = vars(asyncio.get_running_loop())["_scheduled"]
    return timers


def is_sleep(timer: Any) -> bool:
    """Whether a timer of an event loop is that of an `asyncio.sleep`."""
    return timer._callback is _END_OF_A_SLEEP


def _run_callback(actor: Actor, run: Callable[..., None], handle: asyncio.Handle) -> None:
    if actor.director:
        actor.director.before_callback(handle)
    actor.scheduler.switching.note_use(actor, handle, Access.FOLLOW)
    if not handle.cancelled():  # the director may have cancelled it just now
        run(handle)


def _create_task(actor: Actor, create: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if (lane := LANE.get()) and (place := place_of(sys._getframe())).is_users:
        lane.last_task_place = place
    return create(*args, **kwargs)


def _call_from_thread(actor: Actor, call: Any, loop: Any, *args: Any, **kwargs: Any) -> Any:
    """Which of two threads gets its callback in first is a race."""
    actor.scheduler.switching.before_use(actor)
    handle = call(loop, *args, **kwargs)
    actor.scheduler.switching.note_use(actor, loop, Access.TAKE)
    actor.scheduler.switching.note_use(actor, handle, Access.RELEASE)
    return handle


def _select(poll: Callable[..., _Events]) -> Callable[..., _Events]:
    """This is for an event loop's waiting. Any other goes on to the selector's system call."""

    def select(selector: Any, timeout: float | None = None) -> _Events:
        caller = sys._getframe(1)
        if (actor := current_actor()) and caller.f_code is _RUN_ONCE:
            with suppress(SetFree):
                return _next_events(actor, _Sockets(actor, poll, selector), timeout)
        return poll(selector, timeout)

    return select


class _Sockets:
    """What a loop watches. It always has one socket, through which other threads wake it."""

    def __init__(self, actor: Actor, poll: Callable[..., _Events], selector: Any) -> None:
        self._poll: Callable[[], _Events] = partial(poll, selector, 0)
        self._selector = selector
        self._watch = watch = watch_of(host, selector) if (host := host_of(actor)) else None
        if watch:
            self._poll = lambda: keys_of(selector, watch.events())
        self._conversations = actor.scheduler.conversations
        keys = selector.get_map()
        known = self._conversations.by_descriptor() if len(keys) > 1 else {}
        self._known: dict[int, Conversation] = {at: known[at] for at in keys if at in known}

    def expect_the_rest(self) -> None:
        """The loop is idle, so a task that still waits for an answer has got only a part of it."""
        keys = self._selector.get_map()
        for descriptor, conversation in self._known.items():
            if conversation.is_awaited(keys[descriptor].data[0]):
                self._conversations.ask(conversation, is_new=False)

    def ready(self) -> tuple[_Events, _Events]:
        """The answers of servers, that to the newest request first, and all other events."""
        if not self._known:
            return [], self._poll()
        self._conversations.settle()
        events = self._poll()
        answers = [e for e in events if e[0].fd in self._known and e[1] == selectors.EVENT_READ]
        answers.sort(key=lambda event: -self._known[event[0].fd].asked_at)
        return answers, [event for event in events if event not in answers]

    def has_news(self) -> bool:
        if self._watch and not self._known:
            return self._watch.is_ready()
        return any(self.ready()) or bool(self._watch and self._watch.is_stale)

    @property
    def reason(self) -> Reason:
        watched = self._watch.strangers if self._watch else self._selector.get_map()
        databases = [at for at, known in self._known.items() if known.is_database]
        if {*watched} - {*databases, vars(asyncio.get_running_loop())["_ssock"].fileno()}:
            return "listens"
        is_pending = any(known.status != "idle" for known in self._known.values())
        return "waits for the database" if is_pending else "waits"


def _next_events(actor: Actor, sockets: _Sockets, timeout: float | None) -> _Events:
    """Answers arrive one at a time, as a network may delay each, and mostly when the loop idles."""
    scheduler, director = actor.scheduler, actor.director
    if timeout != 0:
        sockets.expect_the_rest()
    answers, events = sockets.ready()
    is_idle = not events and timeout != 0
    actor.busy_passes = 0 if is_idle else actor.busy_passes + 1
    if actor.busy_passes >= _PASSES_OF_A_SPIN:  # a task polls with `sleep(0)`
        actor.busy_passes = 0
        if answers:
            return answers[:1] + events
        scheduler.spin(actor, sys._getframe())
    if answers:
        usual = 0 if is_idle else None
        chosen = director.next_answer(len(answers), is_idle=is_idle) if director else usual
        return events if chosen is None else [answers[chosen], *events]
    if not is_idle:
        return events
    reason = sockets.reason
    if reason == "waits for the database" and timeout == _LONGEST_TIME_OUT:
        timeout = None
    if director and director.when_idle(None if reason == "listens" else timeout):
        return []
    is_asleep = any(map(is_sleep, timers_of_loop()[:1]))
    scheduler.wait(actor, sockets.has_news, timeout, reason, is_sleep=is_asleep)
    return sockets.ready()[1]
