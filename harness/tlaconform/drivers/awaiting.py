"""Calling `async` code as if it were not. All of it runs in one event loop."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from types import CoroutineType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    import asyncio
    import atexit

    loop = asyncio.new_event_loop()
    atexit.register(loop.close)
    return loop


def settled(result: Any) -> Any:
    """The result of a call, awaited if it is a coroutine."""
    return (
        _loop(os.getpid()).run_until_complete(result) if type(result) is CoroutineType else result
    )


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
        import asyncio

        try:
            if callable(close := getattr(self.__wrapped__, "close", None)):
                _in_loop(close)
        finally:
            loop = _loop(os.getpid())
            for task in asyncio.all_tasks(loop):
                task.cancel()
                with suppress(asyncio.CancelledError):
                    loop.run_until_complete(task)


def _in_loop(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    async def call() -> Any:
        result = function(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    return settled(call())
