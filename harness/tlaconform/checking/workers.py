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
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any, Protocol

from tlaconform.checking.guard import Guard
from tlaconform.checking.lost import CodeLost, users_stack
from tlaconform.checking.replayer import Replayer
from tlaconform.drivers import tracebacks
from tlaconform.drivers.background import Watch, adopt_threads, pending_tracebacks
from tlaconform.drivers.heartbeat import IDLE, Heartbeat
from tlaconform.drivers.imports import Imports
from tlaconform.drivers.target import file_of, imports_of
from tlaconform.driving.part import Part
from tlaconform.driving.work import Channel, WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import GraphPart, GraphSize
from tlaconform.tlc.watchdog import kill_tree

Order = tuple[Any, ...]
"""The name of a method of `Replayer`, and its arguments."""
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 2.0
_SAFE_PATH, _FOR_THE_START = "PYTHONSAFEPATH", "tlaconform"


class Listener(Protocol):
    """Whoever a worker reports to."""

    def receive(self, log: WorkLog) -> None:
        """Take in what the worker has done."""

    def explore(self, state: int, size: GraphSize) -> GraphPart:
        """Answer a worker whose copy of a live graph has this size, and lacks a state's edges."""


class InProcess:
    """Does what `WorkerPool` does without another process."""

    size = 1

    def __init__(self, suite: Suite, part: Part, listener: Listener, timeout: float) -> None:
        def ask_for_state(state: int, size: GraphSize) -> GraphPart:
            channel.heartbeat.rest()
            return listener.explore(state, size)

        self._channel = channel = Channel(step_timeout=timeout, ask_for_state=ask_for_state)
        self._guard = Guard(channel.heartbeat, timeout)
        self._code, self._imports = suite.code, imports_of(suite.code or suite.impl, suite.root)
        channel.flush = lambda: listener.receive(channel.log.drain())
        self.replayer = Replayer(suite, part, channel)

    def ask(self, *order: Any, only_first: bool = False) -> Any:
        try:
            with self._imports(), self._guard.watching():
                answer = getattr(self.replayer, order[0])(*order[1:])
                if order[0] == "load":  # the caller may have imported the code before
                    adopt_threads(self._is_codes_file)
                return answer
        finally:
            self._channel.flush()

    def _is_codes_file(self, file: str) -> bool:
        """The file that makes the call, such as a test's, may have threads of its own."""
        if any(frame.f_code.co_filename == file for frame, _ in traceback.walk_stack(None)):
            return False
        if Imports.current and self._code is None:
            return Imports.current.leads_to(file)
        return (place := file_of(self._code)) is not None and place.file == file

    def run(self, orders: Iterable[Order]) -> None:
        for order in orders:
            self.ask(*order)

    def close(self) -> None:
        self.replayer.shut_down()


class WorkerPool:
    """Processes that each have a `Replayer`. All but the first start only when there is work."""

    def __init__(
        self, suite: Suite, part: Part, listener: Listener, size: int, timeout: float
    ) -> None:
        self._suite, self._part, self._listener = suite, part, listener
        self.size, self._timeout = size, timeout
        self._workers = [_Worker(suite, part, timeout)]
        self._first_orders: list[Order] = []

    def ask(self, *order: Any, only_first: bool = False) -> Any:
        """Have the first worker do something, which by default the others do when they start."""
        if not only_first:
            self._first_orders.append(order)
        self._workers[0].orders.append(order)
        self._work(deque())
        return self._workers[0].answer

    def run(self, orders: Iterable[Order]) -> None:
        """Have each order carried out by some worker."""
        shared = deque(orders)
        while len(self._workers) < min(self.size, len(shared)):
            self._workers.append(_Worker(self._suite, self._part, self._timeout))
            self._workers[-1].orders.extend(self._first_orders)
        self._work(shared)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _work(self, shared: deque[Order]) -> None:
        while True:
            for worker in self._workers:
                if not worker.is_busy and (orders := worker.orders or shared):
                    worker.give(orders.popleft())
            busy = [worker for worker in self._workers if worker.is_busy]
            if not busy:
                return
            wait([worker.pipe for worker in busy], _POLL_SECONDS)
            for worker in busy:
                worker.listen(self._listener, self._timeout)


class _Worker:
    def __init__(self, suite: Suite, part: Part, timeout: float) -> None:
        # Forking is far quicker, but safe only on Linux and with one thread.
        forks = sys.platform == "linux" and threading.active_count() == 1
        method = os.environ.get("TLACONFORM_START_METHOD") or ("fork" if forks else "spawn")
        context: Any = multiprocessing.get_context(method)
        self.pipe, theirs = context.Pipe()
        self.orders: deque[Order] = deque()
        self.is_busy = False
        self.answer: Any = None
        cells = context.RawArray("q", [0, 0, IDLE])
        self._heartbeat = Heartbeat(cells)
        self._seen = 0, time.monotonic()
        self._stack = ""
        self._process = context.Process(target=_serve, args=(theirs, cells, suite, part, timeout))
        with _without_working_directory_on_path(method):
            self._process.start()
        theirs.close()

    def give(self, order: Order) -> None:
        self.is_busy, self._seen = True, (-1, time.monotonic())
        with suppress(OSError):  # `listen` finds it dead
            self.pipe.send(order)

    def listen(self, listener: Listener, timeout: float) -> None:
        """Take in what the worker has sent, and raise `CodeLost` if it hangs or has died."""
        is_alive = self._process.is_alive()
        while self.is_busy and (message := self._next()):
            kind, content = message
            if kind == "log":
                listener.receive(content)
            elif kind == "stack":
                self._stack = content
            elif kind == "question":
                self.give(listener.explore(*content))
                return  # it asks again at once, and the other workers would never have a turn
            else:
                self.is_busy, self.answer = False, content
                if kind == "error":
                    raise content
        heartbeat, now = self._heartbeat, time.monotonic()
        if heartbeat.count != self._seen[0] or heartbeat.what == IDLE:
            self._seen, self._stack = (heartbeat.count, now), ""
        if self.is_busy and (not is_alive or now - self._seen[1] > timeout):
            code = self._process.exitcode
            stack = self._stack if code is None else ""
            raise CodeLost(heartbeat.where, heartbeat.what, exit_code=code, stack=stack)

    def stop(self) -> None:
        if not self.is_busy:
            with suppress(OSError):
                self.pipe.send(None)
            self._process.join(_EXIT_SECONDS)
        if self._process.pid:
            kill_tree(self._process.pid)
        self._process.kill()
        self._process.join()
        self.pipe.close()

    def _next(self) -> tuple[str, Any] | None:
        try:
            return self.pipe.recv() if self.pipe.poll() else None
        except (EOFError, OSError):
            self._process.join(_POLL_SECONDS)
            return None


@contextmanager
def _without_working_directory_on_path(method: str) -> Iterator[None]:
    """A new Python would take a `socket.py` of the user's for its own, before we have a say."""
    if method == "fork" or _SAFE_PATH in os.environ:
        yield
        return
    os.environ[_SAFE_PATH] = _FOR_THE_START
    try:
        yield
    finally:
        os.environ.pop(_SAFE_PATH, None)


def _serve(pipe: Any, cells: Any, suite: Suite, part: Part, timeout: float) -> None:
    """A worker's life. Ctrl-C is the parent's business.

    It leads a group of processes, so that those which the code starts can be ended with it.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform != "win32":
        os.setsid()
    if os.environ.get(_SAFE_PATH) == _FOR_THE_START:
        del os.environ[_SAFE_PATH]
    process = os.getpid()
    heartbeat = Heartbeat(memoryview(cells).cast("B").cast("q"))  # type: ignore[arg-type]
    channel, lock = Channel(heartbeat=heartbeat, step_timeout=timeout), threading.Lock()

    def send(*messages: tuple[str, object], with_log: bool = True) -> None:
        if os.getpid() != process:  # the code has forked, and this is the copy
            os._exit(0)
        with lock:
            if with_log and (log := channel.log.drain()):
                pipe.send(("log", log))
            for message in messages:
                pipe.send(message)

    def ask_for_state(state: int, size: GraphSize) -> GraphPart:
        heartbeat.rest()
        send(("question", (state, size)), with_log=False)
        answer: GraphPart = pipe.recv()
        return answer

    channel.flush, channel.ask_for_state = send, ask_for_state
    threading.Thread(target=_keep_in_touch, args=(channel, send), daemon=True).start()
    replayer, watch = Replayer(suite, part, channel), Watch(owns_process=True)
    with imports_of(suite.code or suite.impl, suite.root)(), watch.catching():
        with suppress(EOFError, OSError):
            while order := pipe.recv():
                answer = _obey(replayer, order, heartbeat, watch)
                heartbeat.rest()
                send(answer)
        replayer.shut_down()


def _obey(
    replayer: Replayer, order: Order, heartbeat: Heartbeat, watch: Watch
) -> tuple[str, object]:
    try:
        answer = getattr(replayer, order[0])(*order[1:])
        heartbeat.rest()
        watch.require_no_failure()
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
            still = still + 1 if channel.heartbeat.count == ticks else 0
            ticks = channel.heartbeat.count
            frame = sys._current_frames().get(main or 0)
            if still == 3 and channel.heartbeat.what != IDLE and frame:
                send(("stack", users_stack(frame) + pending_tracebacks()))
            else:
                send()
    kill_tree(os.getpid())
    os._exit(1)
