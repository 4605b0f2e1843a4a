"""Making the concurrent calls of a repro test again, with no spec but the excerpt that it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tlaconform.driving.concurrent.history import History
from tlaconform.driving.concurrent.orders import judge_history
from tlaconform.driving.concurrent.reasons import refutations, timeline_of
from tlaconform.driving.concurrent.trials import FIRST_PATIENCE, is_hasty
from tlaconform.judging.evidence import RuledOut
from tlaconform.judging.excerpt import Excerpt
from tlaconform.judging.judge import Kind
from tlaconform.scheduling.choosers import Chooser, Schedule
from tlaconform.scheduling.exploration import varied_choosers
from tlaconform.scheduling.timeline import Entry
from tlaconform.scheduling.timers import THOROUGH

_MOST_SCHEDULES, _PATIENCE = 1000, 100


class Verdict(NamedTuple):
    """What one run came to. Without a kind, it has agreed."""

    kind: Kind | None
    timeline: tuple[Entry, ...] = ()
    orders: tuple[RuledOut, ...] = ()


def repeating_choosers(schedule: Schedule) -> Iterator[Chooser]:
    """A recorded schedule, and then others, since any edit of the code changes what it means."""
    if schedule:
        yield Chooser(schedule)
    yield from varied_choosers(_MOST_SCHEDULES, _PATIENCE)


def verdicts(
    history_on: Callable[[Chooser, int], History | None],
    excerpt: Excerpt,
    schedule: Schedule,
) -> Iterator[Verdict]:
    """One for each schedule on which `history_on` has brought a new driver to the calls."""

    def run(chooser: Chooser, patience: int) -> Verdict | None:
        if (history := history_on(chooser, patience)) is None:
            return None
        kind, history = judge_history(excerpt, history)
        if not kind:
            return Verdict(None)
        if patience < THOROUGH and is_hasty(history):
            return run(Chooser(chooser.taken), THOROUGH)
        orders = tuple(refutation.ruled_out for refutation in refutations(excerpt, history, kind))
        return Verdict(kind, timeline_of(history), orders)

    return filter(None, (run(chooser, FIRST_PATIENCE) for chooser in repeating_choosers(schedule)))
