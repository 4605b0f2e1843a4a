"""Waiting for several runs of TLC at once."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

_T = TypeVar("_T")
_TICK = 0.1
"""The longest wait, since on Windows Ctrl-C does not interrupt one."""


class Cancellation(threading.Event):
    """Passes Ctrl-C on to the threads, which never get it themselves."""

    def raise_if_set(self, *_: object) -> None:
        if self.is_set():
            raise KeyboardInterrupt


Task = Callable[[Cancellation], _T]


def as_completed(tasks: Iterable[Task[_T]], jobs: int) -> Iterator[_T]:
    """Each task's result as it comes. A task is made only when there is room to run it.

    The threads are daemons, so Ctrl-C need not wait for a silent TLC; its watchdog ends that.
    A `ThreadPoolExecutor` would not do, since Python waits for its threads before it exits.
    """
    cancellation = Cancellation()
    if jobs == 1:
        yield from (task(cancellation) for task in tasks)
        return
    done: queue.SimpleQueue[Future[_T]] = queue.SimpleQueue()

    def work(task: Task[_T]) -> None:
        future: Future[_T] = Future()
        try:
            future.set_result(task(cancellation))
        except BaseException as error:
            future.set_exception(error)
        done.put(future)

    waiting, running = iter(tasks), 0
    try:
        while True:
            while running < jobs and (task := next(waiting, None)):
                threading.Thread(target=work, args=(task,), daemon=True).start()
                running += 1
            if not running:
                return
            with suppress(queue.Empty):
                future = done.get(timeout=_TICK)
                running -= 1
                yield future.result()
    finally:
        cancellation.set()
