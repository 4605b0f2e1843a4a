"""Making the concurrent calls of a repro test again, with no spec but the excerpt that it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from random import Random
from typing import NamedTuple

from tlaconform.driving.concurrent.history import History
from tlaconform.driving.concurrent.orders import judge_history
from tlaconform.driving.concurrent.reasons import refutations, timeline_of
from tlaconform.driving.concurrent.trials import FIRST_PATIENCE
from tlaconform.judging.evidence import RuledOut
from tlaconform.judging.excerpt import Excerpt
from tlaconform.judging.judge import Kind
from tlaconform.scheduling.choosers import Chooser, Schedule, varied_choosers
from tlaconform.scheduling.timeline import Entry
from tlaconform.scheduling.timers import THOROUGH

_OTHER_SCHEDULES = 1000


class Verdict(NamedTuple):
    """What one run came to. Without a kind, it has agreed."""

    kind: Kind | None
    timeline: tuple[Entry, ...] = ()
    orders: tuple[RuledOut, ...] = ()


def repeating_choosers(schedule: Schedule) -> Iterator[Chooser]:
    """A recorded schedule, and then others, since any edit of the code changes what it means."""
    return chain([Chooser(schedule)], varied_choosers(3, _OTHER_SCHEDULES, Random(0)))


def verdicts(
    history_on: Callable[[Chooser, int], History | None], excerpt: Excerpt, schedule: Schedule
) -> Iterator[Verdict]:
    """One for each schedule on which `history_on` has brought a new driver to the calls."""

    def run(chooser: Chooser, patience: int) -> Verdict | None:
        if (history := history_on(chooser, patience)) is None:
            return None
        if not (kind := judge_history(excerpt, history)):
            return Verdict(None)
        if history.waiting and patience < THOROUGH:
            again = run(Chooser(tuple(chooser.taken)), THOROUGH)
            if not (again and again.kind):
                return again
        orders = tuple(refutation.ruled_out for refutation in refutations(excerpt, history, kind))
        return Verdict(kind, timeline_of(history), orders)

    return filter(None, (run(chooser, FIRST_PATIENCE) for chooser in repeating_choosers(schedule)))
