"""The futures of executors, whose exceptions are lost unless the code asks for them."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps
from typing import Any

from tlaconform.drivers.replacing import replaced

TIME_OUTS = (TimeoutError, queue.Empty, queue.Full, threading.BrokenBarrierError)
"""How work may give up waiting for a call that never came, as its driver's path had ended."""
_FIRST_NUMBER = 10**9
"""The tasks of an event loop have lower numbers."""


class _WatchedFuture(Future[Any]):
    """Notes that the code has asked for its outcome, or has given it up."""

    is_heeded = False
    work: object
    """The function that it runs."""

    def result(self, timeout: float | None = None) -> Any:
        self.is_heeded = True
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self.is_heeded = True
        return super().exception(timeout)

    def cancel(self) -> bool:
        self.is_heeded = True
        return super().cancel()


class Futures:
    """Those that the code has got from a pool of threads or processes since a driver last ended."""

    def __init__(self) -> None:
        self._futures: list[_WatchedFuture] = []

    @contextmanager
    def watching(self, is_in_code: Callable[[], bool]) -> Iterator[None]:
        def watched(submit: Any) -> Callable[..., Any]:
            @wraps(submit)
            def watched_submit(pool: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
                future = submit(pool, work, *args, **kwargs)
                if _is_plain(future) and is_in_code():
                    future.__class__, future.work = _WatchedFuture, work
                    self._futures.append(future)
                return future

            return watched_submit

        with (
            replaced(ThreadPoolExecutor, "submit", watched(ThreadPoolExecutor.submit)),
            replaced(ProcessPoolExecutor, "submit", watched(ProcessPoolExecutor.submit)),
        ):
            yield

    @property
    def are_any(self) -> bool:
        return bool(self._futures)

    def unfinished(self) -> list[object]:
        """The functions of those that have yet to end, and that nothing waits for."""
        return [future.work for future in self._futures if not (future.is_heeded or _ended(future))]

    def take_lost(self) -> dict[int, BaseException]:
        """The exceptions that nothing has asked for, numbered in the order of their futures.

        Code that has met one failure among several futures need not look at the others like it.
        """
        if not self._futures:
            return {}
        futures, self._futures = self._futures, []
        errors = [vars(future)["_exception"] for future in futures]
        met = {
            type(error) for future, error in zip(futures, errors, strict=True) if future.is_heeded
        }
        lost: dict[int, BaseException] = {
            number: error
            for number, error in enumerate(errors, _FIRST_NUMBER)
            if isinstance(error, Exception) and type(error) not in {*met, *TIME_OUTS}
        }
        for error in lost.values():
            error.add_note("This has ended a future, and nothing has asked for its result.")
            error.add_note("If the code expects that, have it call the future's exception().")
        return lost


def _is_plain(future: object) -> bool:
    return type(future) is Future


def _ended(future: Future[Any]) -> bool:
    """`done()` would take the future's lock, which a scheduled thread may be holding."""
    return future._state not in ("PENDING", "RUNNING")
