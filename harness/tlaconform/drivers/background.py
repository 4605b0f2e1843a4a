"""Failures that no call of the code raises: those of its threads, futures and finalizers.

Python only prints these, or says nothing. A `Watch` keeps them, and the driver or the operator's
function that is running answers for them.
"""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from types import CodeType, CoroutineType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakSet

from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import loop_in_use, settled
from tlaconform.drivers.finalizers import Finalizers, is_fault
from tlaconform.drivers.futures import TIME_OUTS, Futures
from tlaconform.drivers.replacing import replaced
from tlaconform.errors import TlaconformError
from tlaconform.scheduling import real

if TYPE_CHECKING:
    from tlaconform.drivers.event_loop import SteppedLoop

GRACE = 1.0
"""How many seconds the work that a driver has left gets to end."""
_ALLOWANCE, _RENEWALS = 2.0, 10
"""A run spends so many seconds on such waits. Its first failures add some, to be shrunk."""
PAUSE = 0.002
_FAILED_CALLBACK = ("Exception in callback", "exception calling callback")
_LOST = "Task exception was never retrieved"
_WAITS = {
    "threading": ("wait", "join", "_wait_for_tstate_lock"),
    "selectors": ("select",),
    "socket": ("accept", "readinto"),
    "concurrent.futures.thread": ("_worker",),
}
"""The functions in which a thread waits for something else to happen, by module."""

_threads: WeakSet[threading.Thread] = WeakSet()
"""The threads that the code of any suite has made. Under pytest, other tests have theirs."""
_left: WeakKeyDictionary[threading.Thread, Watch] = WeakKeyDictionary()
"""Those that were still at work when their driver had ended."""
_endless: set[object] = set()
"""The kinds of work that have outlasted the grace, and so are not waited for again."""


class Watch:
    """Keeps the failures of one suite's code."""

    def __init__(self, *, owns_process: bool = False) -> None:
        self._owns_process = owns_process
        """Nothing else runs here, so any thread is the code's."""
        self.failures: list[BaseException] = []
        """Those that nothing has answered for yet."""
        self.futures = Futures()
        self._finalizers = Finalizers(self.failures.append)
        self._started: list[threading.Thread] = []
        """The threads that have been made since the present driver began."""
        self._late: list[BaseException] = []
        self._allowance, self._renewals = _ALLOWANCE, _RENEWALS
        self._has_mismatch = False
        """A driver has answered for one of the `failures`, so later ones are no news."""
        self.is_path_over = False
        """The driver gets no further call."""
        self.has_seen_work = False
        """The code has made a thread or a future. Until then, a driver leaves nothing to await."""

    @contextmanager
    def catching(self) -> Iterator[None]:
        """The block runs the code."""
        global watch
        outer, watch = watch, self
        try:
            with self._hooks():
                yield
        finally:
            watch = outer

    def require_no_failure(self) -> None:
        """Wait for the threads that drivers have left. What no driver answers for is an error."""
        if threads := [thread for thread, owner in [*_left.items()] if owner is self]:
            allowance, self._allowance = self._allowance, 2 * GRACE
            self.linger(partial(_kinds_at_work, threads), partial(real.sleep, PAUSE))
            self._allowance = allowance
        unanswered, self._late = [*self._late, *self.failures], []
        self.failures.clear()
        if unanswered and not self._has_mismatch:
            raise _unanswered(unanswered[0])

    def take_failure(self) -> BaseException:
        """The first of the `failures`. The others may follow from it, and are dropped."""
        failure = self.failures[0]
        self.failures.clear()
        self._has_mismatch = True
        self.renew_allowance()
        return failure

    def renew_allowance(self) -> None:
        """Something has failed in the background. Its path will be run again, with these waits."""
        if self._renewals:
            self._renewals -= 1
            self._allowance += GRACE

    def linger(self, busy: Callable[[], Iterable[object]], pause: Callable[[], object]) -> None:
        """Pause for as long as there is work that may soon end. `busy` gives its kinds."""
        deadline = time.monotonic() + GRACE  # on the virtual clock, under the scheduler
        while self._allowance > 0 and not self.failures and (kinds := {*busy()} - _endless):
            if time.monotonic() > deadline:
                _endless.update(kinds)
                return
            began = real.monotonic()
            pause()
            self._allowance -= real.monotonic() - began

    def await_threads(self) -> None:
        """Give the threads and futures that the present driver has started the time to end."""
        if self._started or self.futures.are_any:
            self.linger(self._kinds_unfinished, partial(real.sleep, PAUSE))

    def _kinds_unfinished(self) -> list[object]:
        return [*_kinds_at_work(self._started), *map(kind_of, self.futures.unfinished())]

    def begin_driver(self) -> None:
        """A thread that is older, as from an import, works for all drivers."""
        self._started, self.is_path_over = [], False

    def end_driver(self, *, leaves_threads: bool = True) -> None:
        """What its threads go on to do by themselves cannot be held against another driver."""
        self._finalizers.collect()
        if self._started and leaves_threads:
            _left.update((each, self) for each in self._started if _wakes_in(each) is not None)
        self.begin_driver()

    @contextmanager
    def _hooks(self) -> Iterator[None]:
        runner, make = threading.get_ident(), threading.Thread.__init__

        def is_in_code() -> bool:
            if self._owns_process or threading.get_ident() == runner:
                return True
            return threading.current_thread() in _threads

        @wraps(make)
        def make_thread(thread: threading.Thread, /, *args: Any, **kwargs: Any) -> None:
            make(thread, *args, **kwargs)
            if not isinstance(thread, threading._DummyThread) and is_in_code():
                _adopt(thread)
                self.has_seen_work = True
                if owner := _left.get(threading.current_thread()):
                    _left[thread] = owner
                elif not sys._getframe(1).f_globals.get("__name__", "").startswith("tlaconform."):
                    self._started.append(thread)

        def is_codes_work() -> bool:
            self.has_seen_work = True
            return is_in_code()

        def is_logged(record: logging.LogRecord) -> bool:
            """An executor, and an event loop of the code's own, only log what fails in them."""
            error, text = record.exc_info and record.exc_info[1], str(record.msg)
            # At the end of a path, a later call might still have awaited the task.
            is_dropped = not (self.is_path_over or self._finalizers.is_collecting)
            is_lost = text.startswith(_FAILED_CALLBACK) or (is_dropped and text.startswith(_LOST))
            if is_lost and error and is_fault(error) and is_in_code():
                self.note_death(
                    error, _left.get(threading.current_thread()), "a task or a callback"
                )
                return False
            return True

        with ExitStack() as stack:
            stack.enter_context(replaced(threading.Thread, "__init__", make_thread))
            for logger in map(logging.getLogger, ["asyncio", "concurrent.futures"]):
                logger.addFilter(is_logged)
                stack.callback(logger.removeFilter, is_logged)
            stack.enter_context(self.futures.watching(is_codes_work))
            stack.enter_context(self._finalizers.watching(is_in_code))
            yield

    def note_death(
        self, error: BaseException, owner: Watch | None = None, work: str = "a thread"
    ) -> None:
        """An exception has ended some work. `owner` is given if its driver had ended before."""
        if isinstance(error, TIME_OUTS) and (owner or self.is_path_over):
            return
        error.add_note(f"This has ended {work} of the code.")
        (owner._late if owner else self.failures).append(error)


watch = _IDLE = Watch()
"""The one that is catching, if any is."""


def adopt_threads(is_codes_file: Callable[[str], bool]) -> None:
    """Count the running threads whose functions are in the code's files among the code's."""
    for thread in threading.enumerate():
        code = kind_of(thread)
        if (
            thread not in _threads
            and isinstance(code, CodeType)
            and is_codes_file(code.co_filename)
        ):
            _adopt(thread)


def _adopt(thread: threading.Thread) -> None:
    """`threading.excepthook` would not do, since the code may put a hook of its own there."""
    report = vars(thread)["_invoke_excepthook"]

    def on_exception(thread: threading.Thread) -> None:
        if watch is _IDLE or (error := sys.exception()) is None:
            report(thread)
        elif not isinstance(error, SystemExit) or error.code:
            watch.note_death(error, _left.get(thread))

    vars(thread)["_invoke_excepthook"] = on_exception
    _threads.add(thread)


def result_of(function: Callable[[], Any]) -> Any:
    """What an operator's function gives. This also raises what fails in its background."""
    watch.begin_driver()
    loop = None
    try:
        result = function()
        if type(result) is CoroutineType:
            if loop := loop_in_use():
                loop.forget_tasks()
            result, loop = settled(result), loop_in_use()
    finally:
        watch.is_path_over = True
        if loop:
            await_tasks(loop)
        watch.await_threads()
        lost = {**(loop.failures if loop else {}), **watch.futures.take_lost()}
        watch.end_driver()
        failure = watch.take_failure() if watch.failures else next(iter(lost.values()), None)
    if failure:
        raise failure
    return result


def await_tasks(loop: SteppedLoop) -> None:
    """Let the loop's tasks go on while one of its timers is soon due, and note their failures."""
    loop.note_failures()
    if loop.waiting_for_timers(GRACE):
        watch.linger(
            lambda: () if loop.has_failed else map(kind_of, loop.waiting_for_timers(GRACE)),
            partial(loop.run_for, PAUSE),
        )
        loop.note_failures(but=TIME_OUTS)


def pending_tracebacks() -> str:
    """For code that hangs: what has failed in the background, which is the likely cause."""
    return "".join(f"\nbefore that:\n{tracebacks.cut(error)}" for error in watch.failures[:1])


def kind_of(work: object) -> object:
    """What all threads, tasks or callbacks that run the same function have in common."""
    if isinstance(work, threading.Timer):
        return kind_of(work.function)
    if isinstance(work, threading.Thread):
        return kind_of(getattr(work, "_target", None) or type(work).run)
    if isinstance(work, partial):
        return kind_of(work.func)
    code = getattr(work, "__code__", None) or getattr(work, "cr_code", None)
    return code if isinstance(code, CodeType) else type(work)


def _kinds_at_work(threads: Iterable[threading.Thread]) -> Iterator[object]:
    for thread in [*threads]:
        if (seconds := _wakes_in(thread)) is not None and seconds <= GRACE:
            yield kind_of(thread)


def _wakes_in(thread: threading.Thread) -> float | None:
    """After how long a thread goes on by itself at the latest; None if it never does."""
    if not thread.is_alive():
        return None
    frame = sys._current_frames().get(thread.ident or 0)
    module = str(frame and frame.f_globals.get("__name__"))
    if frame is None or frame.f_code.co_name not in _WAITS.get(module, ()):
        return 0
    if module != "threading":
        return None
    timeout = frame.f_locals.get("timeout")
    return timeout if timeout is not None and timeout >= 0 else None


def _unanswered(error: BaseException) -> TlaconformError:
    return TlaconformError(
        f"the code has failed in the background, outside any step: {tracebacks.describe(error)}",
        location=tracebacks.origin(error),
        detail=tracebacks.cut(error),
        fix="correct the code there; or have the driver's close() stop its threads and join them",
    )
