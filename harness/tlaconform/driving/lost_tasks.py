"""Telling a task that has failed unnoticed from one whose exception a later step takes.

A spec may have one action that starts a task and another that awaits it. A path that ends between
the two leaves a failed task behind, which is no fault of the code.
"""

from __future__ import annotations

from random import Random

from tlaconform.drivers.failures import UNAWAITABLE
from tlaconform.driving.session import Session, run_session
from tlaconform.driving.strategies.continuation import Continuation

_ATTEMPTS, _FURTHER_STEPS = 4, 50


def are_awaited_later(ended: Session, tasks: frozenset[int]) -> bool:
    """Whether a session's failed tasks get awaited on random paths that go on from its end."""
    lost = tasks
    for attempt in range(_ATTEMPTS):
        if lost and UNAWAITABLE not in lost:
            continuation = Continuation(ended.agreed_run, _FURTHER_STEPS, Random(attempt))
            failure = run_session(ended.context, continuation).failure
            if continuation.has_agreed:
                lost &= failure.failed_tasks if failure else frozenset()
    return not lost
