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
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from multiprocessing.connection import wait
from typing import Any, Protocol, TypeVar, assert_never, cast

from tlaconform.checking.guard import Guard
from tlaconform.checking.host import CodeHost, DriverTraits, Request
from tlaconform.checking.lost import CodeLost, users_stack
from tlaconform.drivers import tracebacks
from tlaconform.drivers.background import Watch, pending_tracebacks
from tlaconform.drivers.heartbeat import IDLE, Heartbeat
from tlaconform.drivers.target import imports_of
from tlaconform.driving.part import Part
from tlaconform.driving.work import Channel, WorkLog
from tlaconform.errors import TlaconformError
from tlaconform.garbage import collector_paused
from tlaconform.project.suite import Suite
from tlaconform.statespace.mirror import News, Question
from tlaconform.statespace.shown import Ruling, ShownStep
from tlaconform.tlc.watchdog import kill_tree
from tlaconform.worlds.scratch import remove_scratch_of

_T = TypeVar("_T")
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 2.0
_SAFE_PATH, _FOR_THE_START = "PYTHONSAFEPATH", "tlaconform"


@dataclass(frozen=True)
class _Answer:
    """What the method of a `Request` has returned."""

    value: object


@dataclass(frozen=True)
class _Stack:
    """Where the code stands still, in case it turns out to hang."""

    text: str


_FromWorker = _Answer | TlaconformError | WorkLog | Question | ShownStep | _Stack
"""An answer or an error ends a request. Any number of the others may come before it."""


class _Send(Protocol):
    def __call__(self, *messages: _FromWorker) -> None:
        """Send what the worker's log holds, and then these."""


class Listener(Protocol):
    """Whoever a worker reports to."""

    def receive(self, log: WorkLog) -> None:
        """Take in what the worker has done."""

    def explore(self, question: Question) -> News:
        """Answer a worker whose copy of a live graph lacks some edges. It waits meanwhile."""

    def rule_on(self, step: ShownStep) -> Ruling:
        """Answer a worker whose nodes have shown something new."""


class InProcess:
    """Does what `WorkerPool` does without another process."""

    size = 1

    def __init__(self, suite: Suite, part: Part, listener: Listener, timeout: float) -> None:
        def ask_for_state(question: Question) -> News:
            channel.heartbeat.rest()
            return listener.explore(question)

        self._channel = channel = Channel(
            step_timeout=timeout, ask_for_state=ask_for_state, ask_for_ruling=listener.rule_on
        )
        self._guard = Guard(suite.code or suite.impl, suite.root, channel.heartbeat, timeout)
        channel.flush = lambda: listener.receive(channel.log.drain())
        self._host = CodeHost(suite, part, channel)

    def load(self, *, is_machine: bool) -> DriverTraits:
        with self._guard.loading():
            return self._host.load(is_machine=is_machine)

    def ask(self, request: Request[_T]) -> _T:
        try:
            with self._guard.running():
                return request.put_to(self._host)
        finally:
            self._channel.flush()

    set_up = ask

    def share(self, requests: Iterable[Request[None]]) -> None:
        for request in requests:
            self.ask(request)

    def close(self) -> None:
        """The code stays loaded and bound, and can be run again."""
        self._host.shut_down()


class WorkerPool:
    """Processes that each have a `CodeHost`. They start only when there is work for them."""

    def __init__(
        self, suite: Suite, part: Part, listener: Listener, size: int, timeout: float
    ) -> None:
        self._suite, self._part, self._listener = suite, part, listener
        self.size, self._timeout = size, timeout
        self._workers: list[_Worker] = []
        self._set_up: list[Request[object]] = []
        self._hashes_alike = False
        """Each worker is a new Python, which goes through a set of strings in a fixed order.

        A run of nodes could not be repeated otherwise. Its forks are also quicker for being small.
        """

    def load(self, *, is_machine: bool) -> DriverTraits:
        """Start the first worker, and have it import the code."""
        self._start_worker()
        traits = self.set_up(Request(CodeHost.load, is_machine=is_machine))
        if traits.has_nodes and not self._hashes_alike:
            self.close()
            self._hashes_alike = True
            return self.load(is_machine=is_machine)
        return traits

    def ask(self, request: Request[_T]) -> _T:
        """The first worker's answer."""
        self._workers[0].requests.append(request)
        self._work(iter(()))
        return cast("_T", self._workers[0].answer)

    def set_up(self, request: Request[_T]) -> _T:
        """The first worker's answer to a request that the others get too, when they start."""
        self._set_up.append(request)
        return self.ask(request)

    def share(self, requests: Iterable[Request[None]]) -> None:
        """Have each request carried out by some worker. The later ones are taken only then."""
        later = iter(requests)
        first = [*islice(later, self.size)]
        while len(self._workers) < len(first):
            self._start_worker()
        self._work(chain(first, later))

    def close(self) -> None:
        """End the processes. The pool can then begin again with `load`."""
        workers, self._workers, self._set_up = self._workers, [], []
        for worker in workers:
            worker.stop()

    def _start_worker(self) -> None:
        self._workers.append(_Worker(self._suite, self._part, self._timeout, self._hashes_alike))
        self._workers[-1].requests.extend(self._set_up)

    def _work(self, shared: Iterator[Request[object]]) -> None:
        while True:
            for worker in self._workers:
                if not worker.is_busy:
                    request = worker.requests.popleft() if worker.requests else next(shared, None)
                    if request:
                        worker.give(request)
            busy = [worker for worker in self._workers if worker.is_busy]
            if not busy:
                return
            wait([worker.pipe for worker in busy], _POLL_SECONDS)
            for worker in busy:
                worker.listen(self._listener, self._timeout)


class _Worker:
    def __init__(self, suite: Suite, part: Part, timeout: float, hashes_alike: bool) -> None:
        # Forking is far quicker, but safe only on Linux and with one thread.
        forks = sys.platform == "linux" and threading.active_count() == 1 and not hashes_alike
        method = os.environ.get("TLACONFORM_START_METHOD") or ("fork" if forks else "spawn")
        context: Any = multiprocessing.get_context(method)
        self.pipe, theirs = context.Pipe()
        self.requests: deque[Request[object]] = deque()
        self.is_busy = False
        self.answer: object = None
        cells = context.RawArray("q", [0, 0, IDLE])
        self._heartbeat = Heartbeat(cells)
        self._seen = 0, time.monotonic()
        self._stack = ""
        self._process = context.Process(target=_serve, args=(theirs, cells, suite, part, timeout))
        with _environment_of_a_worker(method, hashes_alike):
            self._process.start()
        theirs.close()

    def give(self, message: Request[object] | News | Ruling) -> None:
        self.is_busy, self._seen = True, (-1, time.monotonic())
        with collector_paused(), suppress(OSError):  # `listen` finds it dead
            self.pipe.send(message)

    def listen(self, listener: Listener, timeout: float) -> None:
        """Take in what the worker has sent, and raise `CodeLost` if it hangs or has died."""
        is_alive = self._process.is_alive()
        while self.is_busy and (message := self._next()) is not None:
            match message:
                case WorkLog():
                    listener.receive(message)
                case _Stack(text):
                    self._stack = text
                case Question():
                    self.give(listener.explore(message))
                    return  # it asks again at once, and the other workers would never have a turn
                case ShownStep():
                    self.give(listener.rule_on(message))
                    return
                case _Answer(value):
                    self.is_busy, self.answer = False, value
                case TlaconformError():
                    self.is_busy = False
                    raise message
                case _:
                    assert_never(message)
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
        remove_scratch_of(self._process.pid)

    def _next(self) -> _FromWorker | None:
        try:
            return self.pipe.recv() if self.pipe.poll() else None
        except (EOFError, OSError):
            self._process.join(_POLL_SECONDS)
            return None


@contextmanager
def _environment_of_a_worker(method: str, hashes_alike: bool) -> Iterator[None]:
    """A new Python would take a `socket.py` of the user's for its own, before we have a say."""
    wanted = {_SAFE_PATH: _FOR_THE_START} | ({"PYTHONHASHSEED": "0"} if hashes_alike else {})
    added = [name for name in wanted if name not in os.environ and method != "fork"]
    os.environ.update({name: wanted[name] for name in added})
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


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

    def send(*messages: _FromWorker, with_log: bool = True) -> None:
        if os.getpid() != process:  # the code has forked, and this is the copy
            os._exit(0)
        with lock:
            if with_log and (log := channel.log.drain()):
                pipe.send(log)
            for message in messages:
                pipe.send(message)

    def ask_tlc(question: Question | ShownStep) -> Any:
        heartbeat.rest()
        send(question, with_log=False)
        return pipe.recv()

    @collector_paused()  # a request may bring a million objects
    def receive() -> Any:
        return pipe.recv()

    channel.flush, channel.ask_for_state, channel.ask_for_ruling = send, ask_tlc, ask_tlc
    threading.Thread(target=_keep_in_touch, args=(channel, send), daemon=True).start()
    host, watch = CodeHost(suite, part, channel), Watch(owns_process=True)
    with imports_of(suite.code or suite.impl, suite.root)(), watch.catching():
        with suppress(EOFError, OSError):
            while request := receive():
                answer = _answer(request, host, heartbeat, watch)
                heartbeat.rest()
                send(answer)
        host.shut_down()


def _answer(
    request: Request[object], host: CodeHost, heartbeat: Heartbeat, watch: Watch
) -> _Answer | TlaconformError:
    try:
        value = request.put_to(host)
        heartbeat.rest()
        watch.require_no_failure()
    except TlaconformError as error:
        return error
    except (Exception, KeyboardInterrupt) as error:
        detail = traceback.format_exc() if os.environ.get("TLACONFORM_DEBUG") else ""
        message = f"the run broke off: {tracebacks.describe(error)}"
        fix = "" if detail else "TLACONFORM_DEBUG=1 shows where"
        return TlaconformError(message, location=tracebacks.origin(error), detail=detail, fix=fix)
    if request.method is CodeHost.bind:
        gc.freeze()  # the graph stays, so the collector need not go through it again and again
    sys.stdout.flush()
    return _Answer(value)


def _keep_in_touch(channel: Channel, send: _Send) -> None:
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
                send(_Stack(users_stack(frame) + pending_tracebacks()))
            else:
                send()
    kill_tree(os.getpid())
    os._exit(1)
