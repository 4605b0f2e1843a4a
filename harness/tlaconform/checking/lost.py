"""Code that hangs or ends its process, and the error that says in which step."""

from __future__ import annotations

import traceback
from collections.abc import Mapping
from itertools import takewhile
from types import FrameType

from tlaconform.checking import host
from tlaconform.drivers import tracebacks
from tlaconform.drivers.failures import process_ending
from tlaconform.drivers.heartbeat import CLOSING, IDLE, IMPORTING, MAKING, STEP_TIMEOUT
from tlaconform.errors import StepTimeoutError, TlaconformError
from tlaconform.judging.mismatch import INIT, trace_text
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour


def step_timeout(suite: Suite) -> float:
    """How many seconds one step of a suite's code may take."""
    return (suite.settings and suite.settings.timeout) or STEP_TIMEOUT


class CodeLost(Exception):
    """The code hangs, or has ended its process. `where` and `what` are its last heartbeat."""

    def __init__(self, where: int, what: int, *, exit_code: int | None, stack: str) -> None:
        self.where, self.what, self.exit_code, self.stack = where, what, exit_code, stack

    def explain(
        self, impl: str, behaviour: Behaviour | None, files: Mapping[str, str], timeout: float
    ) -> TlaconformError:
        """The error that names the step, and the path that leads to it."""
        place, doing, detail = None, f"importing {impl}", []
        if self.what == IDLE:
            doing = "the set-up between two steps"
        elif isinstance(behaviour, Evaluation) and self.what != IMPORTING:
            operator = behaviour.operators[self.where]
            doing = call_text(operator.name, operator.cases[self.what].args, 200)
            place = locate(operator.module, operator.line, files)
        elif isinstance(behaviour, Graph) and self.what != IMPORTING:
            doing = {MAKING: f"making the driver ({INIT})", CLOSING: "close()"}.get(self.what, "")
            if not doing:
                frame = behaviour.calls[self.what].action
                action = behaviour.actions[frame.name]
                doing, place = call_text(*frame, 200), locate(action.module, action.line, files)
            _, edges = behaviour.routes.path_to(self.where)
            steps = [Step(*behaviour.calls[edge.call].action) for edge in edges]
            detail = [f"in the state after {trace_text(steps)}"]
        if self.exit_code is None:
            return StepTimeoutError(
                f"the code hangs in {doing}: it timed out after {timeout:g} s",
                location=place,
                detail="\n".join([*detail, self.stack]),
                fix="find what it waits for; or allow more time with --timeout",
            )
        fix = "find what ends the process; --jobs 0 runs the code where a debugger sees it"
        return TlaconformError(
            f"the process that runs the code died in {doing}: {process_ending(self.exit_code)}",
            location=place,
            detail="\n".join([*detail, self.stack]),
            fix="have the code raise an exception there instead" if self.stack else fix,
        )


def users_stack(frame: FrameType | None) -> str:
    """The user's part of the stack that ends in this frame, from where the check called it."""
    inward = reversed(traceback.extract_stack(frame))
    frames = takewhile(lambda summary: summary.filename != host.__file__, inward)
    return "".join(tracebacks.users_frames([*frames][::-1]).format())
