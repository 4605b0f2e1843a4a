"""Threads and tasks that run from one label to the next, each only when it is told to."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from functools import partial
from types import FrameType, coroutine
from typing import Any

from tlaconform.scheduling.actor import Abandoned, Wait, current_actor
from tlaconform.scheduling.places import place_of_await
from tlaconform.scheduling.threads import ScheduledThreads
from tlaconform.scheduling.timeline import Entry

DONE = "Done"
"""The label of a process that has ended."""
LineHook = Callable[[FrameType], None]
Pause = Callable[[str, FrameType], None]
FindLabels = Callable[[FrameType, Pause], "LineHook | None"]
"""For a frame that begins, what is to be called at each line so that it pauses at its labels."""


class ThreadProcess:
    """A function in a thread of its own. It begins with the first `release`."""

    def __init__(
        self,
        threads: ScheduledThreads,
        number: int,
        name: str,
        body: Callable[[], Any],
        find_labels: FindLabels,
    ) -> None:
        self._scheduler, self._body = threads.scheduler, body
        self.label = ""
        """The last one that it has reached."""
        self.has_arrived = True
        """It is at that label, and not on its way to the next."""
        self.error: BaseException | None = None
        self.actor = threads.give(number, name, self._live)
        self.actor.is_held = True
        self.actor.tracing.on_frame = lambda frame: find_labels(frame, self._pause)

    @property
    def is_woken(self) -> bool:
        """Whether it has waited on its way to a label, and could now go on."""
        state = self.actor.state
        return not self.has_arrived and isinstance(state, Wait) and state.can_go_on()

    def release(self) -> None:
        """Let it run on, in the scheduler's next run."""
        self.has_arrived = self.actor.is_held = False

    def hold(self) -> None:
        """Keep it where it is, even if what it waits for comes about."""
        self.actor.is_held = True

    def step(self) -> Any:
        """In another scheduled thread, let it run on and wait until it has arrived."""
        caller = current_actor()
        assert caller is not None
        if not self.actor.is_done:
            self.release()
            name, caller.name = caller.name, ""
            self._scheduler.wait(caller, lambda: self.has_arrived)
            caller.name = name
        if self.error is not None:
            raise self.error

    def _live(self) -> None:
        try:
            self._body()
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException as error:
            self.error = error
        self.label, self.has_arrived = DONE, True

    def _pause(self, label: str, frame: FrameType) -> None:
        if current_actor() is self.actor and self.actor.fate != "abandoned":
            self.label, self.has_arrived = label, True
            self._scheduler.wait(self.actor, self._may_leave_label, None, "pauses", frame)

    def _may_leave_label(self) -> bool:
        return not self.has_arrived


class TaskProcess(ThreadProcess):
    """A coroutine in a task of its own. Await `advance` in place of calling `release`.

    A label need not stand at an `await`, and only a thread can pause between two other lines. So
    the task has a thread run each piece of the coroutine, from one `await` to the next, and while
    that thread pauses, the task lets the loop go on.
    """

    _task: asyncio.Task[None] | None = None
    _piece: Callable[[], None] | None = None
    """What the thread is to run, or is running."""
    _gate: asyncio.Future[None] | None = None
    """What the task awaits, if it could go on but does not have the turn."""
    _arrival: asyncio.Future[None] | None = None
    """What `advance` awaits. The process has the turn while there is one."""
    _owes_cancellation = False

    @property
    def is_woken(self) -> bool:
        return not self.has_arrived and self._gate is not None

    def hold(self) -> None:
        self._arrival = None
        super().hold()

    async def advance(self) -> None:
        """Let it run on, until it has reached its next label or its end."""
        self._arrival = arrival = asyncio.get_running_loop().create_future()
        self.actor.is_held = False
        if self._task is None:
            self._task, self.has_arrived = asyncio.Task(self._run_task()), False
        elif self._gate:
            self._gate.set_result(None)
        await arrival

    async def step(self) -> None:
        if self.label != DONE:
            await self.advance()
        if self.error is not None:
            raise self.error

    async def _run_task(self) -> None:
        try:
            await self._relay(self._body())
        except (Abandoned, KeyboardInterrupt):
            raise
        except BaseException as error:
            self.error = error
        self.label, self.has_arrived = DONE, True
        self._announce_arrival()

    @coroutine
    def _relay(self, body: Coroutine[Any, Any, Any]) -> Generator[Any, Any, None]:
        resume: Callable[[], Any] = partial(body.send, None)
        while not self.actor.is_done:
            try:
                awaited = yield from self._in_own_thread(resume)
            except StopAsyncIteration:
                return
            self._scheduler.timeline.append(Entry(self.actor.name, "waits", place_of_await(body)))
            if self._owes_cancellation and awaited is not None:
                self._owes_cancellation = not awaited.cancel()
            try:
                resume = partial(body.send, (yield awaited))
            except BaseException as error:
                resume = partial(body.throw, error)
            if self._arrival is None:
                yield from self._await_turn()
        with suppress(Exception):
            body.close()

    def _in_own_thread(self, resume: Callable[[], Any]) -> Generator[Any, Any, Any]:
        """What the coroutine awaits next. If it has ended, this raises `StopAsyncIteration`."""
        loop, host = asyncio.get_running_loop(), current_actor()
        outcome: asyncio.Future[Any] = loop.create_future()
        assert host is not None and self._task is not None
        self._piece = partial(_run_piece, resume, self._task, outcome)
        while True:
            self._scheduler.wait(host, lambda: self._piece is None or self.has_arrived)
            if self._piece is None:
                return outcome.result()
            self._announce_arrival()
            yield from self._await_turn()
            if self.actor.is_done:
                raise StopAsyncIteration
            self.has_arrived = False

    def _await_turn(self) -> Generator[Any, Any, None]:
        """A cancellation from the code's own time-out is kept for the code's next `await`."""
        while not self.actor.is_done and self._arrival is None:
            self._gate = asyncio.get_running_loop().create_future()
            try:
                yield from self._gate.__await__()
            except asyncio.CancelledError:
                self._owes_cancellation = True
            self._gate = None

    def _announce_arrival(self) -> None:
        arrival, self._arrival = self._arrival, None
        if arrival and not arrival.done():
            arrival.set_result(None)

    def _live(self) -> None:
        while True:
            self._scheduler.wait(self.actor, lambda: self._piece is not None)
            assert self._piece is not None
            self._piece()
            self._piece = None


def _run_piece(
    resume: Callable[[], Any], task: asyncio.Task[None], outcome: asyncio.Future[Any]
) -> None:
    """Run a coroutine up to its next `await`, as if this thread were that of the task's loop."""
    asyncio._set_running_loop(loop := task.get_loop())
    is_borrowed = asyncio.current_task(loop) is not task  # Python 3.14 keeps that for each thread
    if is_borrowed:
        asyncio.tasks._enter_task(loop, task)
    try:
        outcome.set_result(resume())
    except StopIteration:
        outcome.set_exception(StopAsyncIteration())
    except Abandoned:
        raise
    except BaseException as error:
        outcome.set_exception(error)
    finally:
        if is_borrowed:
            asyncio.tasks._leave_task(loop, task)
        asyncio._set_running_loop(None)
