"""Running the user's code in other processes, so that a hang or a crash can be reported."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import dropwhile
from multiprocessing.connection import wait
from typing import Any

from tlaconform.checking.replayer import Replayer
from tlaconform.checking.tally import IDLE, TICKS, WHAT, WHERE, Channel, Part, Tally
from tlaconform.drivers import tracebacks
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite

Order = tuple[Any, ...]
"""The name of a method of `Replayer`, and its arguments."""
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 2.0


class Lost(Exception):
    """A worker hangs or died. `where` and `what` are its last pulse."""

    def __init__(self, where: int, what: int, *, exit_code: int | None, stack: str) -> None:
        self.where, self.what, self.exit_code, self.stack = where, what, exit_code, stack


class InProcess:
    """Does what `Crew` does without another process, and so without a time-out."""

    def __init__(self, suite: Suite, part: Part, receive: Callable[[Tally], None]) -> None:
        self._channel = channel = Channel()
        channel.flush = lambda: receive(channel.tally.drain())
        self.replayer = Replayer(suite, part, channel)

    def ask(self, *order: Any) -> Any:
        try:
            return getattr(self.replayer, order[0])(*order[1:])
        finally:
            self._channel.flush()

    def run(self, batches: Iterable[int]) -> None:
        for batch in batches:
            self.ask("run", batch)

    def close(self) -> None:
        pass


class Crew:
    def __init__(
        self, suite: Suite, part: Part, receive: Callable[[Tally], None], size: int, timeout: float
    ) -> None:
        self._suite, self._part, self._receive = suite, part, receive
        self._size, self._timeout = size, timeout
        self._workers = [_Worker(suite, part)]
        self._briefing: list[Order] = []

    def ask(self, *order: Any) -> Any:
        """Have the first worker do something that the others will do when they start."""
        self._briefing.append(order)
        self._workers[0].orders.append(order)
        self._work(deque())
        return self._workers[0].answer

    def run(self, batches: Iterable[int]) -> None:
        orders: deque[Order] = deque(("run", batch) for batch in batches)
        while len(self._workers) < min(self._size, len(orders)):
            self._workers.append(_Worker(self._suite, self._part))
            self._workers[-1].orders.extend(self._briefing)
        self._work(orders)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _work(self, shared: deque[Order]) -> None:
        while True:
            for worker in self._workers:
                if not worker.busy and (orders := worker.orders or shared):
                    worker.give(orders.popleft())
            busy = [worker for worker in self._workers if worker.busy]
            if not busy:
                return
            wait([worker.pipe for worker in busy], _POLL_SECONDS)
            for worker in busy:
                worker.listen(self._receive, self._timeout)


class _Worker:
    def __init__(self, suite: Suite, part: Part) -> None:
        # Forking is far quicker, but safe only on Linux and with one thread.
        forks = sys.platform == "linux" and threading.active_count() == 1
        method = os.environ.get("TLACONFORM_START_METHOD") or ("fork" if forks else "spawn")
        context: Any = multiprocessing.get_context(method)
        self.pipe, theirs = context.Pipe()
        self.orders: deque[Order] = deque()
        self.busy = False
        self.answer: Any = None
        self._pulse = context.RawArray("q", [0, 0, IDLE])
        self._seen = 0, time.monotonic()
        self._stack = ""
        self._process = context.Process(target=_serve, args=(theirs, self._pulse, suite, part))
        self._process.start()
        theirs.close()

    def give(self, order: Order) -> None:
        self.busy, self._seen = True, (-1, time.monotonic())
        with suppress(OSError):  # `listen` finds it dead
            self.pipe.send(order)

    def listen(self, receive: Callable[[Tally], None], timeout: float) -> None:
        alive = self._process.is_alive()
        while self.busy and (message := self._next()):
            kind, content = message
            if kind == "tally":
                receive(content)
            elif kind == "stack":
                self._stack = content
            else:
                self.busy, self.answer = False, content
                if kind == "error":
                    raise content
        pulse, now = self._pulse, time.monotonic()
        if pulse[TICKS] != self._seen[0] or pulse[WHAT] == IDLE:
            self._seen, self._stack = (pulse[TICKS], now), ""
        if self.busy and (not alive or now - self._seen[1] > timeout):
            code = self._process.exitcode
            raise Lost(pulse[WHERE], pulse[WHAT], exit_code=code, stack=self._stack)

    def stop(self) -> None:
        if not self.busy:
            with suppress(OSError):
                self.pipe.send(None)
            self._process.join(_EXIT_SECONDS)
        self._process.kill()
        self._process.join()
        self.pipe.close()

    def _next(self) -> tuple[str, Any] | None:
        try:
            return self.pipe.recv() if self.pipe.poll() else None
        except (EOFError, OSError):
            self._process.join(_POLL_SECONDS)
            return None


def _serve(pipe: Any, pulse: Any, suite: Suite, part: Part) -> None:
    """A worker's life. Ctrl-C is the parent's business."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel, lock = Channel(pulse=memoryview(pulse).cast("B").cast("q")), threading.Lock()  # type: ignore[arg-type]

    def send(*messages: tuple[str, object]) -> None:
        with lock:
            if tally := channel.tally.drain():
                pipe.send(("tally", tally))
            for message in messages:
                pipe.send(message)

    channel.flush = send
    threading.Thread(target=_keep_in_touch, args=(channel, send), daemon=True).start()
    replayer = Replayer(suite, part, channel)
    with suppress(EOFError, OSError):
        while order := pipe.recv():
            send(_obey(replayer, order))


def _obey(replayer: Replayer, order: Order) -> tuple[str, object]:
    try:
        answer = getattr(replayer, order[0])(*order[1:])
    except TlaconformError as error:
        return "error", error
    except (Exception, KeyboardInterrupt) as error:
        detail = traceback.format_exc() if os.environ.get("TLACONFORM_DEBUG") else ""
        message = f"the run broke off: {tracebacks.describe(error)}"
        return "error", TlaconformError(message, location=tracebacks.origin(error), detail=detail)
    if order[0] == "prepare":
        gc.freeze()  # the graph stays, so the collector need not go through it again and again
    sys.stdout.flush()
    return "answer", answer


def _keep_in_touch(channel: Channel, send: Callable[..., None]) -> None:
    """Pass on what is done, say where the code is if it stands still, and end with the parent."""
    parent, main = multiprocessing.parent_process(), threading.main_thread().ident
    born_of, ticks, still = os.getppid(), -1, 0
    with suppress(OSError):
        while parent and parent.is_alive() and os.getppid() == born_of:
            time.sleep(_POLL_SECONDS)
            still = still + 1 if channel.pulse[TICKS] == ticks else 0
            ticks = channel.pulse[TICKS]
            frame = sys._current_frames().get(main or 0)
            if still == 3 and channel.pulse[WHAT] != IDLE and frame:
                stack = traceback.extract_stack(frame)
                frames = dropwhile(lambda each: each.name != _obey.__name__, stack)
                send(("stack", "".join(tracebacks.users_frames(frames).format())))
            else:
                send()
    os._exit(1)
