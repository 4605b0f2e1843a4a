"""A private folder and a process in it, neither of which outlives the run."""

from __future__ import annotations

import contextlib
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tlaconform.files import MEGABYTE
from tlaconform.tlc import watchdog

_BACKLOG = 64 * MEGABYTE
"""How far the process may run ahead of its reader before it has to wait."""
_FASTEST_OUTPUT = 100 * MEGABYTE
"""More bytes than TLC prints in a second."""
_TICK = 0.1
"""The longest wait, since on Windows Ctrl-C does not interrupt one."""

# Children get a group of their own, so that Ctrl-C reaches only Python, which then ends them.
if sys.platform == "win32":
    _DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _DETACHED: dict[str, Any] = {"start_new_session": True}


class TimedOut(Exception):
    """The process ran past its deadline."""


class Child:
    """A running process whose output a thread collects, so that it need not wait for us.

    An interactive one reads what we `send`, and its output is passed on without delay.
    """

    def __init__(self, command: Sequence[str], folder: Path, *, is_interactive: bool) -> None:
        self._is_interactive = is_interactive
        stdin = subprocess.PIPE if is_interactive else subprocess.DEVNULL
        source, sink, capacity = _large_pipe()
        try:
            self.process = subprocess.Popen(
                command, cwd=folder, stdin=stdin, stdout=sink, stderr=sink, **_DETACHED
            )
        except BaseException:
            os.close(source)
            raise
        finally:
            os.close(sink)
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._taken = 0
        self._ended = self._is_paused = False
        self._collected, self._capacity = 0, capacity
        self._source = open(source, "rb", buffering=0)  # noqa: SIM115
        self.resume()

    def send(self, line: str) -> None:
        """Write a line to the process. If it has died, reading its output tells."""
        assert self.process.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # `end` has closed the pipe
            self.process.stdin.write(line.encode() + b"\n")
            self.process.stdin.flush()

    def output(self, timeout: float | None) -> Iterator[bytes]:
        """What the process prints, until it exits; TimedOut if it runs for too long."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            self._check(deadline)
            with contextlib.suppress(queue.Empty):
                chunk = self._chunks.get(timeout=_TICK)
                if not chunk:
                    self._chunks.put(chunk)  # for whoever reads next
                    break
                self._taken += len(chunk)
                yield chunk
        while self.process.returncode is None:
            self._check(deadline)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_TICK)

    def pause(self, line: str, timeout: float) -> bool:
        """Send a line that the process answers, and end our thread. False if no answer comes.

        A Python with a second thread cannot fork safely. The output waits until `resume`.
        """
        self._is_paused = True
        self.send(line)
        self._collector.join(timeout)
        return not (self._collector.is_alive() or self._source.closed)

    def resume(self) -> None:
        self._is_paused = False
        self._collector = threading.Thread(target=self._collect, daemon=True)
        self._collector.start()

    def disown(self) -> None:
        """In a fork of this Python, close the pipes of a paused process."""
        assert self.process.stdin is not None
        self.process.stdin.close()
        self._source.close()

    def end(self) -> None:
        """Kill the process if it still runs."""
        self._ended = True
        if self.process.poll() is None:
            watchdog.kill_tree(self.process.pid)
            self.process.kill()
            self.process.wait()
        if self.process.stdin:
            with contextlib.suppress(OSError):
                self.process.stdin.close()
        self._collector.join(_TICK)
        if not self._collector.is_alive():
            self._source.close()

    def _check(self, deadline: float | None) -> None:
        if deadline is not None and time.monotonic() > deadline and self.process.poll() is None:
            raise TimedOut

    def _collect(self) -> None:
        buffer = memoryview(bytearray(self._capacity))
        with contextlib.suppress(OSError):
            while not self._ended and (size := self._source.readinto(buffer)):
                is_last = self._is_paused  # read first, since whoever gets the chunk may pause
                self._chunks.put(bytes(buffer[:size]))
                self._collected += size
                if is_last:
                    return
                if not self._is_interactive:
                    # TLC writes each line alone, and to wake for each costs more than it saves.
                    time.sleep(self._capacity / _FASTEST_OUTPUT)
                while self._collected - self._taken > _BACKLOG and not self._ended:
                    time.sleep(_TICK)
        self._source.close()
        self._chunks.put(b"")


class Workspace:
    """A temporary folder in which processes run. Use it in a `with` block."""

    def __init__(self, parent: str | None = None, prefix: str = "tlaconform-") -> None:
        self._parent, self._prefix = parent, prefix

    def __enter__(self) -> Workspace:
        self.folder = Path(tempfile.mkdtemp(prefix=self._prefix, dir=self._parent))
        try:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", watchdog.__file__, str(self.folder)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                **_DETACHED,
            )
        except BaseException:
            watchdog.remove_folder(str(self.folder))
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._watchdog:
            watchdog.remove_folder(str(self.folder))
            self._watchdog.kill()

    @contextlib.contextmanager
    def start(self, command: Sequence[str], *, is_interactive: bool = False) -> Iterator[Child]:
        """Run `command` in the folder until the block ends."""
        child = Child(command, self.folder, is_interactive=is_interactive)
        try:
            self.watch([child.process.pid])
            yield child
        finally:
            child.end()
            self.watch([])

    def disown(self) -> None:
        """In a fork of this Python, close the pipe by which the watchdog sees the parent end."""
        assert self._watchdog.stdin is not None
        self._watchdog.stdin.close()

    def watch(self, pids: Iterable[int]) -> None:
        """Name the processes that are to be killed if this one is, each with its group."""
        assert self._watchdog.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # a run does not need it to succeed
            self._watchdog.stdin.write(f"{' '.join(map(str, pids))}\n".encode())


def _large_pipe() -> tuple[int, int, int]:
    """The reading end, the writing end and the capacity of as large a pipe as we may have."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        ends = [msvcrt.open_osfhandle(end, 0) for end in _winapi.CreatePipe(None, MEGABYTE)]
        return ends[0], ends[1], MEGABYTE
    source, sink = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            return source, sink, fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, MEGABYTE)
    return source, sink, MEGABYTE // 16
