"""Telling a task that has failed unnoticed from one whose exception a later step takes.

A spec may have one action that starts a task and another that awaits it. A path that ends between
the two leaves a failed task behind, which is no fault of the code.
"""

from __future__ import annotations

from random import Random

from tlaconform.drivers.awaiting import UNAWAITABLE
from tlaconform.driving.session import Session
from tlaconform.driving.work import WorkLog

_ATTEMPTS, _FURTHER_STEPS = 4, 50


def are_awaited_later(ended: Session) -> bool:
    """Whether the session's failed tasks get awaited on random paths that go on from its end."""
    lost = ended.failed_tasks
    for attempt in range(_ATTEMPTS):
        if lost and UNAWAITABLE not in lost:
            lost &= _still_lost(ended, Random(attempt))
    return not lost


def _still_lost(ended: Session, random: Random) -> frozenset[int]:
    rules = ended.context.rules
    session = Session(ended.context, WorkLog(), ended.start_state, is_restored=ended.is_restored)
    try:
        session.follow(ended.moves)
        for _ in range(_FURTHER_STEPS):
            moves = rules.enabled(session.candidates[0]) if session.is_going else []
            moves = [move for move in moves if not rules.is_doubtful(session.candidates, move)]
            if not moves:
                break
            session.step(random.choice(moves))
        has_agreed = session.is_going
    finally:
        session.close()
    return session.failed_tasks if has_agreed else ended.failed_tasks
