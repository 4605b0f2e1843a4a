"""Calling `async` code as if it were not. All of it runs in one event loop."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from types import CoroutineType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # it imports asyncio, which a driver without `async` need not wait for
    from tlaconform.drivers.event_loop import SteppedLoop

_loops: dict[int, SteppedLoop] = {}
"""The loop of each process that has needed one. A forked process cannot use its parent's."""
_caller: ContextVar[Hashable] = ContextVar("caller", default=("usual", "task"))
"""Which task awaits the driver's methods. Unless a block says otherwise, it is always the same."""


def loop_in_use() -> SteppedLoop | None:
    """The event loop, if any code has been awaited so far."""
    return _loops.get(os.getpid()) if _loops else None


def is_in_event_loop() -> bool:
    asyncio = sys.modules.get("asyncio")
    return asyncio is not None and asyncio._get_running_loop() is not None


def discard_loop(*, only_if_running: bool = False) -> None:
    """Give up a loop that is caught in the code. The next driver gets another."""
    if (loop := loop_in_use()) and (loop.is_running or not only_if_running):
        _loops.pop(os.getpid()).silence()


@contextmanager
def calling_from(task: Hashable) -> Iterator[None]:
    """In the block, coroutines are awaited by the task that goes by this key; None is a new one."""
    token = _caller.set(task)
    try:
        yield
    finally:
        _caller.reset(token)


def settled(result: Any) -> Any:
    """The result of a call, awaited if it is a coroutine."""
    return event_loop().run(result, _caller.get()) if type(result) is CoroutineType else result


def event_loop() -> SteppedLoop:
    if (loop := loop_in_use()) is None:
        from tlaconform.drivers.event_loop import SteppedLoop

        loop = _loops[os.getpid()] = SteppedLoop()
    return loop


def is_async(factory: object) -> bool:
    members = (inspect.getattr_static(factory, name, None) for name in dir(factory))
    functions = (getattr(each, "__func__", each) for each in (factory, *members))
    return any(map(inspect.iscoroutinefunction, functions))


class Awaited:
    """A driver with `async` methods. Its plain methods run in the loop too, to start tasks."""

    def __init__(self, make: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        self.__wrapped__ = _in_loop(make, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return partial(_in_loop, getattr(self.__wrapped__, name))

    def close(self) -> None:
        if callable(close := getattr(self.__wrapped__, "close", None)):
            _in_loop(close)


def _in_loop(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    async def call() -> Any:
        result = function(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    return settled(call())
