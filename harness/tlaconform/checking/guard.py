"""Running the user's code in our own process, with as much of a worker's safety as that allows."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from types import FrameType
from typing import NoReturn

from tlaconform.checking.lost import CodeLost, users_stack
from tlaconform.drivers.background import Watch, adopt_threads, pending_tracebacks
from tlaconform.drivers.heartbeat import IDLE, Heartbeat
from tlaconform.drivers.imports import Imports
from tlaconform.drivers.target import file_of, imports_of
from tlaconform.scheduling.outside import is_in_debugger

_POLL_SECONDS = 0.1
_SIGNAL: signal.Signals | None = getattr(signal, "SIGUSR2", None)
"""What interrupts a step that hangs. Windows has no signal that ends a wait."""


class _Stop(KeyboardInterrupt):
    """Unwinds the user's code. Like Ctrl-C, it is never taken for the outcome of a step."""


class Guard:
    """Whoever runs the code in this process does so inside `loading` or `running`.

    There the code has its own imports and working directory, and answers for what fails in its
    background. A hang or a call of `os._exit` becomes `CodeLost`.
    """

    def __init__(self, target: object, root: Path, heartbeat: Heartbeat, timeout: float) -> None:
        """`target` names the code, starting from `root`, or is the class or the module itself."""
        self._target, self.imports = target, imports_of(target, root)
        self.heartbeat, self._timeout = heartbeat, timeout
        self._lost: CodeLost | None = None
        self._overdue = -1
        """The heartbeat's count at a step that has timed out."""
        self._background = Watch()
        self._is_watching = False
        self._codes_folder: str | None = None
        """The working directory, if the code has changed it."""

    @contextmanager
    def loading(self) -> Iterator[None]:
        """The block imports the code. Threads that an earlier import has started count as its."""
        with self.running():
            yield
            callers = _calling_files()
            adopt_threads(lambda file: file not in callers and self._is_codes_file(file))

    @contextmanager
    def running(self) -> Iterator[None]:
        """The block runs the code. Afterwards the process is as it was before."""
        self._lost = None
        try:
            with self.imports(), self._in_codes_folder(), self._background.catching():
                with self._catching_exit(), self._timing():
                    yield
                self._background.require_no_failure()
        except _Stop:
            pass
        finally:
            self.heartbeat.rest()
        if self._lost:
            raise self._lost

    def _is_codes_file(self, file: str) -> bool:
        if Imports.current and isinstance(self._target, str):
            return Imports.current.leads_to(file)
        return (place := file_of(self._target)) is not None and place.file == file

    @contextmanager
    def _in_codes_folder(self) -> Iterator[None]:
        own = os.getcwd()
        with chdir(self._codes_folder or own):
            yield
            self._codes_folder = None if os.getcwd() == own else os.getcwd()

    @contextmanager
    def _catching_exit(self) -> Iterator[None]:
        real_exit, process = os._exit, os.getpid()

        def stop(status: int) -> NoReturn:
            if not self._is_watching or os.getpid() != process:
                real_exit(status)
            self._note_loss(sys._getframe(), status)
            raise _Stop

        os._exit, self._is_watching = stop, True
        try:
            yield
        finally:
            os._exit, self._is_watching = real_exit, False

    @contextmanager
    def _timing(self) -> Iterator[None]:
        if _SIGNAL is None or threading.current_thread() is not threading.main_thread():
            yield
            return
        is_over = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(is_over, _SIGNAL), daemon=True)
        with ExitStack() as stack:
            earlier = signal.signal(_SIGNAL, self._on_signal)
            stack.callback(signal.signal, _SIGNAL, earlier or signal.SIG_DFL)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(is_over.set)
            yield

    def _watch(self, is_over: threading.Event, interruption: signal.Signals) -> None:
        heartbeat, main = self.heartbeat, threading.main_thread().ident or 0
        seen, since, is_debugged = -1, 0.0, False
        while not is_over.wait(_POLL_SECONDS):
            frame = sys._current_frames().get(main)
            if heartbeat.count != seen or heartbeat.what == IDLE:
                seen, since, is_debugged = heartbeat.count, time.monotonic(), False
            elif is_debugged := is_debugged or is_in_debugger(frame):
                continue
            elif time.monotonic() - since > self._timeout:
                self._overdue = seen
                signal.pthread_kill(main, interruption)
                since = time.monotonic()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """The step may have ended meanwhile. To stop what follows it could leave threads behind."""
        if self.heartbeat.count == self._overdue:
            self._note_loss(frame, None)
            raise _Stop

    def _note_loss(self, frame: FrameType | None, exit_code: int | None) -> None:
        where, what = self.heartbeat.where, self.heartbeat.what
        self._lost = self._lost or CodeLost(
            where, what, exit_code=exit_code, stack=users_stack(frame) + pending_tracebacks()
        )


def _calling_files() -> set[str]:
    """The files that ask for this check, such as a test's, which may have threads of their own.

    A file that is still being imported has run no test, so it is not among them.
    """
    files, being_imported = set(), set()
    for frame, _ in traceback.walk_stack(None):
        files.add(frame.f_code.co_filename)
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            being_imported.add(frame.f_code.co_filename)
    return files - being_imported
