"""The trace function through which the scheduler gets a say between any two steps of a thread.

Tracing is slow, so a frame reports only what matters at the time: its instructions while threads
may be preempted, and else the rounds of its loops, which may be spins.

Nothing here reads `f_locals`: before Python 3.13, that would write stale values back into the
variables that a frame shares with other threads.
"""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable, Iterator, KeysView
from contextlib import contextmanager
from functools import cached_property
from types import CodeType, FrameType, SimpleNamespace
from typing import Any, cast

from tlaconform.scheduling.actor import ACTORS, Actor, Scope
from tlaconform.scheduling.loops import loops_of
from tlaconform.scheduling.places import Treatment, origin_of, outward
from tlaconform.scheduling.switch_points import SwitchPoint, switch_points
from tlaconform.scheduling.value_stack import RESUMABLE

TraceFunction = Callable[[FrameType, str, Any], Any]

ROUNDS_OF_A_SPIN = 50
"""A loop that goes round so often in one frame may be spinning, so others get a turn."""
after_imports: list[Callable[[], None]] = []
"""What to call when a scheduled thread may have imported a module."""
_NEVER = max(Scope) + 1


class _Function:
    """How the frames of one function are traced."""

    def __init__(self, frame: FrameType) -> None:
        origin = origin_of(frame)
        self._code, self._globals, self._origin = frame.f_code, frame.f_globals, origin
        self.is_atomic = origin.treatment is Treatment.ATOMIC
        self.is_traced = origin.treatment is Treatment.TRACED
        self.loops = loops_of(frame.f_code) if self.is_traced else {}
        self.has_lines = bool(self.loops) or origin.is_users
        self.opcodes_from = Scope.USERS_CODE if origin.is_users else Scope.LIBRARIES
        self.traced_from: int = self.opcodes_from if self.is_traced else _NEVER
        """The narrowest scope in which it is traced at all."""
        if self.loops:
            self.traced_from = Scope.ENDLESS_LOOPS if 1 in self.loops.values() else Scope.LOOPS

    @cached_property
    def points(self) -> dict[int, SwitchPoint]:
        return switch_points(self._code, self._origin, self._globals)

    @cached_property
    def tracer(self) -> TraceFunction:
        return _new_tracer(self, self._code)

    def begin(self, frame: FrameType, scope: Scope, tracer: TraceFunction) -> None:
        frame.f_trace = tracer  # Python 3.13 looks for it when it is asked for opcodes
        frame.f_trace_opcodes = scope >= self.opcodes_from


_functions: dict[int, _Function] = {}
"""By the `id` of a code object."""


def _function_of(frame: FrameType) -> _Function:
    key = id(frame.f_code)
    return _functions.get(key) or _functions.setdefault(key, _Function(frame))


def analysed_functions() -> KeysView[int]:
    """The `id` of the code of each function that has run in a traced thread, in order."""
    return _functions.keys()


def analyse_function(code: CodeType, names: dict[str, Any]) -> None:
    """Do now what its first call would need. `names` are its globals."""
    _function_of(cast("FrameType", SimpleNamespace(f_code=code, f_globals=names)))


@contextmanager
def traced(actor: Actor) -> Iterator[None]:
    """Trace the current thread. A trace function that it has, such as coverage.py's, goes on."""
    other: Any = sys.gettrace()
    tracing, switching = actor.tracing, actor.scheduler.switching

    def end_atomic(frame: FrameType, event: str, argument: Any) -> None:
        if event == "return":
            tracing.atomic -= 1
            frame.f_trace = None  # a generator may be resumed where it begins no atomic call
            if frame.f_code.co_name in ("_find_and_load", "import_module"):
                for callback in after_imports:
                    callback()

    def on_call(frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
        function = _functions.get(id(frame.f_code)) or _function_of(frame)
        is_wanted = switching.scope >= function.traced_from
        if not (is_wanted or function.is_atomic or tracing.on_frame or other):
            return None
        if tracing.atomic or actor.fate == "free":
            return None
        if function.is_atomic:
            tracing.atomic += 1
            frame.f_trace_lines = False
            return end_atomic
        if not function.is_traced:
            return None
        tracer, has_lines = function.tracer, function.has_lines
        if tracing.on_frame and (on_line := tracing.on_frame(frame)):
            tracer, has_lines = _with_line_hook(tracer, on_line), True
        if other:
            tracer, has_lines = _chained(tracer, other(frame, event, argument)), True
            sys.settrace(on_call)  # coverage.py has just put itself back
        frame.f_trace_lines = has_lines
        function.begin(frame, switching.scope, tracer)
        return tracer

    # Python 3.12 reports opcodes only if some frame, which need never run, has asked before.
    idle: Any = (None for _ in ())
    idle.gi_frame.f_trace_opcodes = True
    tracing.function = on_call
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(other)


def widen_scope(actor: Actor) -> None:
    """Trace the frames that have begun in the current thread as if they began now."""
    scope = actor.tracing.scope = actor.scheduler.switching.scope
    for frame in outward(sys._getframe()):
        if scope >= (function := _function_of(frame)).traced_from:
            function.begin(frame, scope, frame.f_trace or function.tracer)


def stop_reporting_opcodes() -> None:
    """Call this before a trace function may raise, which ends the tracing of its thread.

    Python 3.12 crashes if a frame asks for opcodes in a thread that is not traced.
    """
    for frame in outward(sys._getframe()):
        frame.f_trace_opcodes = False


def trace_again(actor: Actor) -> None:
    """Python stops tracing a thread, and one of its frames, when a trace function raises."""
    if sys.gettrace() is not actor.tracing.function:
        sys.settrace(actor.tracing.function)
        for frame in outward(sys._getframe()):
            if (function := _function_of(frame)).is_traced:
                frame.f_trace = frame.f_trace or function.tracer


def _new_tracer(function: _Function, code: CodeType) -> TraceFunction:
    """The trace function for all frames of one function."""
    loops, opcodes_from = function.loops, function.opcodes_from
    forgets_rounds = bool(loops) and not code.co_flags & RESUMABLE

    def tracer(frame: FrameType, event: str, argument: Any) -> None:
        if event == "opcode":
            if point := function.points.get(frame.f_lasti):
                actor = ACTORS.get(get_ident())
                if actor and not actor.tracing.atomic:
                    switching = actor.scheduler.switching
                    if switching.scope >= opcodes_from:
                        switching.switch_point(actor, frame, point)
            return
        if event == "return":  # a generator may go on in a thread that is not traced
            frame.f_trace_opcodes = False
        actor = ACTORS.get(get_ident())
        if actor is None or (tracing := actor.tracing).atomic:
            return
        if event == "line":
            tracing.driver_frame = None
            tracing.lines += 1
            if loops and (weight := loops.get(frame.f_lasti)):
                _count_round(actor, frame, weight)
            if tracing.lines_to_spin:
                tracing.lines_to_spin -= 1
                if not tracing.lines_to_spin:
                    actor.scheduler.spin(actor, frame)
        elif event == "return":
            if forgets_rounds:
                tracing.rounds.pop(id(frame), None)
            if actor.scheduler.switching.has_rivals and _returns_to_driver(code, frame.f_back):
                tracing.driver_frame = frame.f_back

    return tracer


def _count_round(actor: Actor, frame: FrameType, weight: float) -> None:
    rounds = actor.tracing.rounds
    rounds[id(frame)] = count = rounds.get(id(frame), 0) + weight
    if count >= ROUNDS_OF_A_SPIN:
        rounds[id(frame)] = 0
        # The line varies, or else each spin might come while the loop holds its lock.
        actor.tracing.lines_to_spin = actor.tracing.lines_to_spin or 1 + actor.wakeups % 11


def _returns_to_driver(code: CodeType, caller: FrameType | None) -> bool:
    """Whether a function of the code under test returns to a method of the driver.

    In `self.got = self.queue.get()`, the driver only notes a result for `state()`. A switch before
    it has done so would show a race that the code does not have.
    """
    if caller is None or caller.f_back is None:
        return False
    if origin_of(caller.f_back).treatment is not Treatment.OURS:
        return False
    return code.co_qualname.partition(".")[0] != caller.f_code.co_qualname.partition(".")[0]


def _with_line_hook(tracer: TraceFunction, on_line: Callable[[FrameType], None]) -> TraceFunction:
    def hooked(frame: FrameType, event: str, argument: Any) -> None:
        if event == "line":
            on_line(frame)
        tracer(frame, event, argument)

    return hooked


def _chained(ours: TraceFunction, theirs: TraceFunction | None) -> TraceFunction:
    def both(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal theirs
        if theirs and event != "opcode":
            theirs = theirs(frame, event, argument) or theirs
        ours(frame, event, argument)

    return both
