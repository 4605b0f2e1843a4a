"""An event loop that runs only while a method of the driver awaits something.

The code then behaves as in one coroutine that calls the methods in turn: nothing runs between the
end of a step and `state()`, or between that and the next step. `run_until_complete` would not do,
since it runs other tasks both before its coroutine begins and after it ends. asyncio has no public
way to hold those back, so this module reaches into the loop's queue of ready callbacks.
"""

from __future__ import annotations

import asyncio
import atexit
import sys
from collections import deque
from collections.abc import Coroutine, Hashable
from itertools import count
from typing import Any

from tlaconform.drivers.failures import UNAWAITABLE, StillWaiting
from tlaconform.drivers.replacing import replaced

_GATHERING_FUTURE = vars(asyncio.tasks)["_GatheringFuture"]
_MOST_PASSES = 100
"""How often the loop goes round at a driver's end, for tasks that are always ready to go on."""

_Job = tuple[Coroutine[Any, Any, Any], "asyncio.Future[Any]"]


class _Caller:
    """A task that awaits one coroutine after another, as a program that uses the code would.

    Locks, cancel scopes and context variables belong to a task, so they last from call to call.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._next = loop, asyncio.Future[_Job](loop=loop)
        self._task: asyncio.Task[None] | None = None

    @property
    def is_free(self) -> bool:
        return not self._next.done()

    def start(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Future[Any]:
        """This adds one callback to the end of the loop's queue."""
        outcome = asyncio.Future[Any](loop=self._loop)
        self._next.set_result((coroutine, outcome))
        if self._task is None:
            self._task = asyncio.Task(self._serve(), loop=self._loop)
            self._task._log_destroy_pending = False  # type: ignore[attr-defined]
        return outcome

    def end(self) -> None:
        self._next.cancel()

    async def _serve(self) -> None:
        while True:
            coroutine, outcome = await self._next
            try:
                outcome.set_result(await coroutine)
            finally:
                outcome.cancel()  # unless it has its result
            del coroutine, outcome
            self._next = asyncio.Future(loop=self._loop)


class SteppedLoop:
    """Runs one coroutine at a time, and keeps track of the tasks that the code starts."""

    def __init__(self) -> None:
        loop: asyncio.AbstractEventLoop = asyncio.SelectorEventLoop()
        self._loop = loop
        self.awaited: object = None
        """The coroutine that `run` was last given."""
        atexit.register(lambda: loop.is_running() or loop.close())
        self._is_interrupted = False
        loop.set_task_factory(self._new_task)
        vars(loop)["run_in_executor"] = self._run_in_executor
        vars(loop)["create_future"] = self._new_future
        loop.set_exception_handler(self._on_exception)
        self._ready: deque[asyncio.Handle] = getattr(loop, "_ready", deque())
        self._held_back: list[asyncio.Handle] = []
        self._nothing = asyncio.Handle(lambda: None, (), loop)
        self._nothing.cancel()
        self._callers: dict[Hashable, _Caller] = {}
        self._numbers = count()
        self._tasks: dict[int, asyncio.Future[Any]] = {}
        """The code's tasks and executors' jobs that still run, or whose exception is not taken."""
        self.failures: dict[int, BaseException] = {}
        """What has failed unnoticed, by the numbers of the tasks in the order of their creation."""

    def start(self, coroutine: Coroutine[Any, Any, Any], caller: Hashable) -> asyncio.Future[Any]:
        """Have the task that goes by `caller` await a coroutine, or for None a task of its own."""
        if caller is None:
            return asyncio.Task(coroutine, loop=self._loop)
        if caller not in self._callers or not self._callers[caller].is_free:
            self._callers[caller] = _Caller(self._loop)
        return self._callers[caller].start(coroutine)

    def run(self, coroutine: Coroutine[Any, Any, Any], caller: Hashable = None) -> Any:
        """Start a coroutine before all that is ready, and stop the loop the moment that it ends."""
        self.awaited = coroutine
        task = self.start(self._then_stop(coroutine), caller)
        self._ready.rotate()
        try:
            while not task.done():
                with replaced(asyncio.tasks, "_GatheringFuture", self._gathering):
                    self._loop.run_forever()
                self._ready.extendleft(reversed(self._held_back))
                self._held_back.clear()
                if self._is_interrupted:
                    raise StillWaiting(coroutine)
        finally:
            self._is_interrupted = False
            self._tasks = {n: t for n, t in self._tasks.items() if not t.done() or _is_lost(t)}
        result, error = task.result()
        if error is not None:
            raise error
        return result

    @property
    def is_running(self) -> bool:
        return self._loop.is_running()

    def silence(self) -> None:
        """Say nothing of the tasks that are left, when the loop is given up."""
        self._loop.set_exception_handler(lambda loop, context: None)

    def interrupt(self) -> bool:
        """From another thread, have `run` raise `StillWaiting`. Say whether it was running."""
        self._is_interrupted = self._loop.is_running()
        if self._is_interrupted:
            self._loop.call_soon_threadsafe(self._loop.stop)
        return self._is_interrupted

    def end_executor(self) -> None:
        """Let the threads of `asyncio.to_thread` end. The loop makes new ones if it needs any."""
        if executor := vars(self._loop).get("_default_executor"):
            executor.shutdown(wait=False)
            vars(self._loop)["_default_executor"] = None

    def forget_tasks(self) -> None:
        """A new driver begins, which does not answer for what has been started so far."""
        for caller in self._callers.values():
            caller.end()
        self._numbers, self._tasks, self.failures, self._callers = count(), {}, {}, {}

    def note_failures(self, but: tuple[type[BaseException], ...] = ()) -> None:
        """Let the tasks run until they all wait, and note those that have failed unnoticed."""
        if self._tasks or any(not handle.cancelled() for handle in self._ready):
            self.run(self._until_idle())
        for number, task in self._tasks.items():
            error = task.exception() if task.done() else None
            if error and not isinstance(error, (asyncio.CancelledError, *but)):
                self.failures[number] = error

    @property
    def has_failed(self) -> bool:
        return bool(self.failures) or any(map(_is_lost, self._tasks.values()))

    def waiting_for_timers(self, seconds: float) -> list[object]:
        """The callbacks that are due so soon, and the tasks' coroutines if there are any such."""
        end = self._loop.time() + seconds
        timers: list[Any] = [timer for timer in self._timers if timer.when() <= end]
        due = [timer._callback for timer in timers if not timer.cancelled()]
        tasks = (task for task in self._tasks.values() if isinstance(task, asyncio.Task))
        return due and [*due, *(task.get_coro() for task in tasks if not task.done())]

    def run_for(self, seconds: float) -> None:
        self.run(asyncio.sleep(seconds))
        self.run(self._until_idle())

    def end_tasks(self) -> dict[int, BaseException]:
        """Cancel the tasks and timers that are left, and give the driver's `failures`."""
        if tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self.run(asyncio.wait(tasks))
        self.note_failures()
        for timer in [*self._timers]:
            timer.cancel()
        failures = self.failures
        self.forget_tasks()
        return failures

    async def _then_stop(
        self, coroutine: Coroutine[Any, Any, Any]
    ) -> tuple[Any, BaseException | None]:
        outcome: tuple[Any, BaseException | None]
        try:
            outcome = await coroutine, None
        except BaseException as error:
            outcome = None, error
        # The loop has counted the callbacks of this pass, so blanks must take their places.
        waiting = [self._ready.popleft() for _ in range(len(self._ready))]
        self._ready.extendleft([self._nothing] * len(waiting))
        self._held_back += (handle for handle in waiting if not handle.cancelled())
        self._loop.stop()
        return outcome

    async def _until_idle(self) -> None:
        for _ in range(_MOST_PASSES):
            await asyncio.sleep(0)
            if not self._ready:
                return

    @property
    def _timers(self) -> list[asyncio.TimerHandle]:
        timers: list[asyncio.TimerHandle] = vars(self._loop)["_scheduled"]
        return timers

    def _new_task(self, loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> Any:
        task = self._tasks[next(self._numbers)] = asyncio.Task(coroutine, loop=loop, **options)
        return task

    def _gathering(self, *args: Any, **kwargs: Any) -> asyncio.Future[Any]:
        """The future of `gather` takes over its tasks' exceptions, so it is watched like a task."""
        future: asyncio.Future[Any] = _GATHERING_FUTURE(*args, **kwargs)
        self._watch(future)
        return future

    def _new_future(self) -> asyncio.Future[Any]:
        """So is the future of `shield`. Other futures may be meant for a waiter that has gone."""
        future: asyncio.Future[Any] = asyncio.Future(loop=self._loop)
        if sys._getframe(1).f_code is asyncio.shield.__code__:
            self._watch(future)
        return future

    def _watch(self, future: asyncio.Future[Any]) -> None:
        if future.get_loop() is self._loop:
            self._tasks[next(self._numbers)] = future

    def _run_in_executor(self, *args: Any, **kwargs: Any) -> asyncio.Future[Any]:
        self._watch(future := type(self._loop).run_in_executor(self._loop, *args, **kwargs))
        return future

    def _on_exception(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """A callback has failed, or the handler of a connection. A lost connection is no fault."""
        error = context.get("exception")
        is_of_handler = "protocol" in context or "transport" in context
        if error and ("handle" in context or (is_of_handler and not isinstance(error, OSError))):
            self.failures.setdefault(UNAWAITABLE, error)
        else:
            loop.default_exception_handler(context)


def _is_lost(task: asyncio.Future[Any]) -> bool:
    """Whether a finished task has an exception that nothing has taken. No public method tells."""
    return task._log_traceback
