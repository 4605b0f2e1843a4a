"""Whether some order of concurrent calls is a behaviour of the spec: linearizability.

An order has the calls that have ended, and one that ended before another began comes first. The
calls that still wait have taken no step, so the spec must disable them where the order ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.drivers.observation import Observation
from tlaconform.driving.concurrent.history import History, Operation
from tlaconform.judging.excerpt import Excerpt
from tlaconform.judging.judge import Candidates, Judgement, Kind, judge, judge_start
from tlaconform.judging.search import PartialOrder, Search, follow
from tlaconform.worlds.scheduled import Stalled


class _EndedCalls(PartialOrder[int, Operation]):
    """A position has a bit for each of the calls that has gone."""

    def __init__(self, history: History) -> None:
        self._calls = [call for call in history.operations if call.ended is not None]
        self._earlier = [
            sum(1 << at for at, other in enumerate(self._calls) if call.follows(other))
            for call in self._calls
        ]
        self.length = len(self._calls)

    def depth(self, gone: int) -> int:
        return gone.bit_count()

    def ready(self, gone: int) -> list[int]:
        numbered = enumerate(self._earlier)
        return [at for at, earlier in numbered if not (gone >> at & 1 or earlier & ~gone)]

    def advance(self, gone: int, number: int) -> tuple[Operation, int]:
        return self._calls[number], gone | 1 << number


def judge_history(excerpt: Excerpt, history: History) -> tuple[Kind | None, History]:
    """How a run disagrees with the spec, if it does, and as much of its history as shows that."""
    kinds = set()
    for variant in history.variants():
        kinds.add(kind := _judge_variant(excerpt, variant))
        if kind is None:
            break
    else:
        return "stuck" if "stuck" in kinds else "race", history
    for late in history.operations:
        ends = [(state, late.call) for state in states_at_time_out(excerpt, history, late)]
        if ends and excerpt.must_end.issuperset(ends):
            return "stuck", history.before_time_out(late)
    return None, history


def states_at_time_out(excerpt: Excerpt, history: History, late: Operation) -> list[int]:
    """Where the spec may be when only a time-out wakes a call. None, unless all enable the call."""
    if late.woken_late is None:
        return []
    variants = history.before_time_out(late).variants()
    ends = [*dict.fromkeys(state for variant in variants for state in _ends(excerpt, variant))]
    return ends if all(excerpt.edges_of(state, late.call) for state in ends) else []


def _ends(excerpt: Excerpt, history: History) -> Iterator[int]:
    """The states in which the orders of the ended calls end."""
    return (
        end.state for end in Search(excerpt, _EndedCalls(history)).explanations(0, excerpt.starts)
    )


def _judge_variant(excerpt: Excerpt, history: History) -> Kind | None:
    if history.failure and isinstance(history.failure.error, Stalled):
        return "stuck"
    if history.error:
        return "race"
    ends: dict[int, None] = {}
    for end in _ends(excerpt, history):
        ends[end] = None
        # One end that agrees is enough, unless a call must end: that is asked of all together.
        fitting = () if excerpt.must_end else excerpt.fitting(history.state, (end,))
        if fitting and not _stuck_call(excerpt, history, (end,)):
            return None
    if not ends:
        return "race"
    if fitting := tuple(excerpt.fitting(history.state, [*ends])):
        return "stuck" if _stuck_call(excerpt, history, fitting) else None
    # Threads in a deadlock may have done half of their steps, and then no state fits.
    return "stuck" if _stuck_call(excerpt, history, tuple(ends)) else "race"


def _stuck_call(
    excerpt: Excerpt, history: History, states: Candidates
) -> tuple[Operation, Judgement] | None:
    """The first of the waiting calls that may not wait where an order ends in these states."""
    waiting = history.waiting
    for operation, judgement in zip(waiting, follow(excerpt, states, waiting), strict=True):
        if all((state, operation.call) in excerpt.must_end for state in states):
            return operation, judgement._replace(candidates=(), kind="stuck")
        if judgement.kind:
            return operation, judgement
        states = judgement.candidates
    return None


class FailedOrder(NamedTuple):
    """The start of an order, up to where the spec rules it out."""

    operations: tuple[Operation, ...]
    judgements: tuple[Judgement, ...]
    """One for each of those. If the last agrees, it is the final state that does not."""
    final: Judgement | None = None

    def followed_by(self, operation: Operation, judgement: Judgement) -> FailedOrder:
        return FailedOrder((*self.operations, operation), (*self.judgements, judgement))


def failed_orders(excerpt: Excerpt, history: History) -> Iterator[FailedOrder]:
    """Every way to begin an order. In a run that agrees, the `final` of some has candidates.

    The search cannot list them, since it takes orders that reach the same state for one. A reader
    wants to see each ruled out. There may be very many, so they are judged as they are asked for.
    """
    calls = _EndedCalls(history)

    def continuations(order: FailedOrder, gone: int, states: Candidates) -> Iterator[FailedOrder]:
        if calls.depth(gone) == calls.length:
            final = judge_start(excerpt, states, Observation(history.state))
            stuck = _stuck_call(excerpt, history, final.candidates or states)
            yield order.followed_by(*stuck) if stuck else order._replace(final=final)
        for number in calls.ready(gone):
            operation, position = calls.advance(gone, number)
            judgement = judge(excerpt, states, operation.call, operation.observation)
            longer = order.followed_by(operation, judgement)
            if judgement.kind:
                yield longer
            else:
                yield from continuations(longer, position, judgement.candidates)

    return continuations(FailedOrder((), ()), 0, excerpt.starts)
