"""Forked copies of this process, in which the user's code runs so that it can be killed."""

from __future__ import annotations

import ctypes
import gc
import os
import pickle
import signal
import stat
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple, NoReturn

from tlaconform.drivers import tracebacks
from tlaconform.drivers.failures import process_ending
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.errors import Location, StepTimeoutError, TlaconformError
from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import Effect
from tlaconform.scheduling.actor import unscheduled
from tlaconform.scheduling.conversations import is_readable
from tlaconform.scheduling.network.confinement import FIX, IN_C
from tlaconform.scheduling.patches import patched, patched_for_children
from tlaconform.scheduling.places import forget_callers, learn_installed_packages, place_of
from tlaconform.scheduling.timeline import Place
from tlaconform.tlc.watchdog import kill_tree
from tlaconform.worlds.jobs import location_of
from tlaconform.worlds.scratch import Scratch

_read, _write = real.copy_of(os.read), real.copy_of(os.write)
_SIZE_BYTES, _MOST_BYTES = 4, 2**16
_SECONDS_FOR_A_STACK = 1.0
_SET_PARENT_DEATH_SIGNAL = 1
"""Linux's `PR_SET_PDEATHSIG`."""
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


class _Stack(NamedTuple):
    """Where a child stands still."""

    text: str
    location: Location | None


class Pipe:
    """One end of the connection between a child and its parent."""

    def __init__(self, source: int, sink: int) -> None:
        self.source, self._sink = source, sink

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        left = memoryview(len(data).to_bytes(_SIZE_BYTES) + data)
        while left:
            left = left[_write(self._sink, left) :]

    def receive(self) -> Any:
        """Raises `EOFError` if the other process has gone. No second message comes unasked."""
        data = bytearray()
        while len(data) < _SIZE_BYTES + int.from_bytes(data[:_SIZE_BYTES]):
            if not (part := _read(self.source, _MOST_BYTES)):
                raise EOFError
            data += part
        return pickle.loads(data[_SIZE_BYTES:])

    def close(self) -> None:
        os.close(self.source)
        os.close(self._sink)


class Parent:
    """The parent as a child sees it."""

    def __init__(self, pipe: Pipe, name: str, *, is_quiet: bool) -> None:
        self._pipe, self.name, self._pid, self._is_quiet = pipe, name, os.getpid(), is_quiet
        self._inherited = _open_sockets()

    def exchange(self, answer: object) -> Any:
        """Send an answer, and stand still until the next request."""
        try:
            if os.getpid() != self._pid:  # the code has forked, and this is the copy
                os._exit(0)
            for stream in () if self._is_quiet else (sys.stdout, sys.stderr):
                with suppress(Exception), unscheduled():
                    stream.flush()
            self._pipe.send(answer)
            return self._pipe.receive()
        except (EOFError, OSError):
            os._exit(0)

    def first_request(self) -> Any:
        """For a child that is started before it is known what it is to do."""
        try:
            return self._pipe.receive()
        except EOFError:
            os._exit(0)

    def stop(self, message: str, fix: str) -> NoReturn:
        """End the whole check with an error about the line of the code that is running."""
        with unscheduled():
            where = location_of(place_of(sys._getframe()))
        self.fail(TlaconformError(f"{self.name} {message}", location=where, fix=fix))

    def fail(self, error: TlaconformError) -> NoReturn:
        """The code cannot catch this, as it could an exception."""
        self.exchange(error)
        os._exit(0)

    def require_own_connection(self, effect: Effect) -> None:
        """One that the parent holds too would outlive a crash, and so would its transaction."""
        if effect.descriptor >= 0 and os.fstat(effect.descriptor).st_ino in self._inherited:
            self.stop(
                "uses a connection that was opened before its process started",
                "have each process open its own connections: none may stay open from an import,"
                " nor from the __init__ or state() of a driver for nodes, as in a pool",
            )

    def send_stack(self, *_: object) -> None:
        """The thread that stands still is one that is not waiting for its turn, nor only ours."""
        frames = {**sys._current_frames(), threading.get_ident(): sys._getframe(1)}
        text, place = "", Place()
        for frame in frames.values():
            stack = traceback.extract_stack(frame)
            is_running = all(each.name != "await_turn" for each in stack)
            if not text or (is_running and not place.is_users):
                text, place = (
                    "".join(tracebacks.users_frames(_own(stack)).format()),
                    place_of(frame),
                )
        self._pipe.send(_Stack(text, location_of(place)))


class Child:
    """A process that answers each request, and stands still in between."""

    def __init__(self, name: str, pid: int, pipe: Pipe, seconds: float) -> None:
        self.name, self.pid, self.pipe, self._seconds = name, pid, pipe, seconds
        self.is_reaped = False

    def ask(self, request: object) -> Any:
        with suppress(BrokenPipeError):  # `answer` finds it dead
            self.pipe.send(request)
        return self.answer()

    def answer(self) -> Any:
        """It is an error if the child hangs or dies, or has sent one."""
        try:
            if not is_readable(self.pipe.source, self._seconds):
                raise self._hang()
            answer = self.pipe.receive()
        except EOFError:
            if (code := self.reap()) == -signal.SIGSYS:
                raise TlaconformError(f"{self.name} {IN_C}", fix=FIX) from None
            ending = process_ending(code)
            raise TlaconformError(
                f"{self.name} has ended its process: {ending}",
                fix="have it return or raise there instead",
            ) from None
        if isinstance(answer, TlaconformError):
            raise answer
        return answer

    def reap(self) -> int:
        """Wait until it has gone, and with it its locks. The result is its exit code."""
        self.is_reaped = True
        with suppress(ChildProcessError):  # the code has had the system reap its children
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return 0

    def _hang(self) -> TlaconformError:
        os.kill(self.pid, signal.SIGUSR2)
        has_answered = is_readable(self.pipe.source, _SECONDS_FOR_A_STACK)
        stack = self.pipe.receive() if has_answered else None
        stack = stack if isinstance(stack, _Stack) else _Stack("", None)
        return StepTimeoutError(
            f"{self.name} hangs: for {self._seconds:g} s it has neither acted on the outside nor"
            " waited in a way that we can see",
            location=stack.location,
            detail=stack.text,
            fix="have it wait with `sleep`, a lock, a queue or asyncio, and not in a busy loop, in"
            " `select` or in C code; or allow more time with --timeout",
        )


class Children:
    """All the children of one world. Each leads a group, so that its own children die with it."""

    def __init__(self, scratch: Scratch, heartbeat: Heartbeat, seconds: float) -> None:
        if not hasattr(os, "fork"):
            raise TlaconformError(
                "crashes and nodes need os.fork, which this system lacks",
                fix="run the check on Linux, on macOS or in WSL",
            )
        self._scratch, self._heartbeat, self._seconds = scratch, heartbeat, seconds
        self._alive: list[Child] = []
        self._patches: ExitStack | None = None
        self.are_quiet = False
        """What they print is dropped."""

    def prepare(self) -> None:
        """Put the patches in place, once. That takes far longer than a child lives."""
        if self._patches is None:
            with ExitStack() as stack:
                learn_installed_packages()
                stack.enter_context(patched())
                stack.enter_context(patched_for_children())
                self._patches = stack.pop_all()

    def start(self, name: str, life: Callable[[Parent], object]) -> Child:
        """`life` runs in the child from now on. Errors call the child `name`."""
        self.prepare()
        workspace = self._scratch.workspace
        self._heartbeat.rest()  # the child has a time-out of its own, with a better message
        for stream in sys.stdout, sys.stderr:
            stream.flush()
        (requests, requester), (answers, answerer) = os.pipe(), os.pipe()
        ours, theirs = Pipe(answers, requester), Pipe(requests, answerer)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()  # our other threads hold no lock that the child needs
        if not pid:
            try:
                workspace.disown()
                for pipe in ours, *(child.pipe for child in self._alive):
                    pipe.close()
                self._live(Parent(theirs, name, is_quiet=self.are_quiet), life)
            finally:
                os._exit(0)
        theirs.close()
        self._alive.append(child := Child(name, pid, ours, self._seconds))
        with suppress(OSError):  # it has died already
            os.setpgid(pid, pid)
        workspace.watch(each.pid for each in self._alive)
        return child

    def kill(self, *children: Child) -> None:
        """When this returns, the system has freed all that they held."""
        for child in children:
            kill_tree(child.pid)
            if not child.is_reaped:
                os.kill(child.pid, signal.SIGKILL)
        for child in children:
            if not child.is_reaped:
                child.reap()
            child.pipe.close()
            self._alive.remove(child)
        if children:
            self._scratch.workspace.watch(each.pid for each in self._alive)

    def kill_all(self) -> None:
        self.kill(*self._alive)

    def close(self) -> None:
        """Kill them all, and take the patches out. More can be started afterwards."""
        self.kill_all()
        patches, self._patches = self._patches, None
        if patches:
            patches.close()

    def _live(self, parent: Parent, life: Callable[[Parent], object]) -> None:
        gc.freeze()  # the parent's garbage is not this process's to finalize
        forget_callers()
        if _prctl:
            _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        signal.signal(signal.SIGUSR2, parent.send_stack)
        if self.are_quiet:
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
            for descriptor in 1, 2:
                os.dup2(sys.stdout.fileno(), descriptor)
        try:
            life(parent)
        except TlaconformError as error:
            parent.fail(error)
        except BaseException as error:
            detail = traceback.format_exc() if os.environ.get("TLACONFORM_DEBUG") else ""
            message = f"the run broke off: {tracebacks.describe(error)}"
            parent.fail(TlaconformError(message, location=tracebacks.origin(error), detail=detail))


def _own(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    """The frames of a child, without those that it has inherited."""
    starts = (at for at, frame in enumerate(stack) if frame.filename == __file__)
    return [frame for frame in stack[next(starts, 0) :] if frame.filename != threading.__file__]


def _open_sockets() -> set[int]:
    """Their inodes."""
    found = set()
    for name in os.listdir("/dev/fd"):
        with suppress(OSError):
            if stat.S_ISSOCK((status := os.fstat(int(name))).st_mode):
                found.add(status.st_ino)
    return found
