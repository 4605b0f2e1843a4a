"""The trace function through which the scheduler gets a say between any two steps of a thread.

Nothing here reads `f_locals`: before Python 3.13, that would write stale values back into the
variables that a frame shares with other threads.
"""

from __future__ import annotations

import sys
import traceback
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from tlaconform.scheduling.actor import ACTORS, Actor
from tlaconform.scheduling.switch_points import Treatment, switch_points, treatment_of

TraceFunction = Callable[[FrameType, str, Any], Any]

LINES_OF_A_SPIN = 200
"""A thread that runs so many lines in one call may be spinning, so others get a turn."""

_line_tracers: dict[int, TraceFunction] = {}
_untraced: set[int] = set()
"""Both go by the `id` of a code object."""


@contextmanager
def traced(actor: Actor) -> Iterator[None]:
    """Trace the current thread. A trace function that it has, such as coverage.py's, goes on."""
    other: Any = sys.gettrace()

    def on_call(frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
        if id(frame.f_code) in _untraced or actor.tracing.atomic or actor.fate == "free":
            return None
        treatment = treatment_of(frame)
        if treatment is Treatment.ATOMIC:
            actor.tracing.atomic += 1
            frame.f_trace_lines = False
            return _end_atomic
        if treatment is not Treatment.TRACED:
            _untraced.add(id(frame.f_code))
            return None
        tracer = _line_tracers.get(id(frame.f_code)) or _new_tracer(frame)
        if actor.tracing.on_frame and (on_line := actor.tracing.on_frame(frame)):
            tracer = _with_line_hook(tracer, on_line)
        if other:
            tracer = _chained(tracer, other(frame, event, argument))
            frame.f_trace_lines = True
            sys.settrace(on_call)  # coverage.py has just put itself back
        frame.f_trace = tracer  # Python 3.13 looks for it when it is asked for opcodes
        frame.f_trace_opcodes = actor.scheduler.is_preemptive
        return tracer

    # Python 3.12 reports opcodes only if some frame, which need never run, has asked before.
    idle: Any = (None for _ in ())
    idle.gi_frame.f_trace_opcodes = True
    actor.tracing.function = on_call
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(other)


def stop_reporting_opcodes() -> None:
    """Call this before a trace function may raise, which ends the tracing of its thread.

    Python 3.12 crashes if a frame asks for opcodes in a thread that is not traced.
    """
    for frame, _ in traceback.walk_stack(sys._getframe()):
        frame.f_trace_opcodes = False


def trace_again(actor: Actor) -> None:
    """Python stops tracing a thread, and one of its frames, when a trace function raises."""
    if sys.gettrace() is not actor.tracing.function:
        sys.settrace(actor.tracing.function)
        for frame, _ in traceback.walk_stack(sys._getframe()):
            frame.f_trace = frame.f_trace or _line_tracers.get(id(frame.f_code))


def _new_tracer(first: FrameType) -> TraceFunction:
    """The trace function for all frames of one function."""
    code = first.f_code
    points = switch_points(code, first.f_globals)

    def tracer(frame: FrameType, event: str, argument: Any) -> None:
        if event == "opcode" and frame.f_lasti not in points:
            return
        if event == "return":  # a generator may go on in a thread that is not traced
            frame.f_trace_opcodes = False
        actor = ACTORS.get(get_ident())
        if actor is None or (tracing := actor.tracing).atomic:
            return
        if event == "opcode":
            if frame is not tracing.driver_frame:
                actor.scheduler.switch_point(actor, frame)
        elif event == "line":
            tracing.driver_frame = None
            tracing.lines += 1
            if tracing.lines >= LINES_OF_A_SPIN:
                actor.scheduler.spin(actor, frame)
            if actor.scheduler.is_preemptive and not frame.f_trace_opcodes:
                frame.f_trace_opcodes = True  # a worker's loop has begun before the calls
        elif event == "return" and _returns_to_driver(code, frame.f_back):
            tracing.driver_frame = frame.f_back

    _line_tracers[id(code)] = tracer
    return tracer


def _returns_to_driver(code: CodeType, caller: FrameType | None) -> bool:
    """Whether a function of the code under test returns to a method of the driver.

    In `self.got = self.queue.get()`, the driver only notes a result for `state()`. A switch before
    it has done so would show a race that the code does not have.
    """
    if caller is None or caller.f_back is None or treatment_of(caller.f_back) is not Treatment.OURS:
        return False
    return code.co_qualname.partition(".")[0] != caller.f_code.co_qualname.partition(".")[0]


def _end_atomic(frame: FrameType, event: str, argument: Any) -> None:
    if event == "return" and (actor := ACTORS.get(get_ident())):
        actor.tracing.atomic -= 1
        frame.f_trace = None  # a generator may be resumed where it does not begin an atomic call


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
