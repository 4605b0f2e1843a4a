"""Whether some order of concurrent calls is a behaviour of the spec: linearizability.

An order has the calls that have ended, and one that ended before another began comes first. The
calls that still wait have taken no step, so the spec must disable them where the order ends.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tlaconform.drivers.observation import Observation
from tlaconform.drivers.scheduled import Stalled
from tlaconform.driving.concurrent.history import History, Operation
from tlaconform.judging.excerpt import Excerpt
from tlaconform.judging.judge import Candidates, Judgement, Kind, judge, judge_start


def judge_history(excerpt: Excerpt, history: History) -> Kind | None:
    """How a run disagrees with the spec, if it does."""
    if history.failure and isinstance(history.failure.error, Stalled):
        return "stuck"
    if history.error:
        return "race"
    if not (ends := _ends(excerpt, history)):
        return "race"
    fitting = judge_start(excerpt, ends, Observation(history.state)).candidates
    if fitting and _may_all_wait(excerpt, history, fitting):
        return None
    # Threads in a deadlock may have done half of their steps, and then no state fits.
    return "stuck" if fitting or not _may_all_wait(excerpt, history, ends) else "race"


def _ends(excerpt: Excerpt, history: History) -> Candidates:
    """The states in which an order may end, as far as the results and refusals tell."""
    ended = [each for each in history.operations if each.ended is not None]
    earlier = [sum(1 << at for at, other in enumerate(ended) if e.follows(other)) for e in ended]
    layer = {0: set(excerpt.starts)}
    for _ in ended:
        following: dict[int, set[int]] = {}
        for done, states in layer.items():
            for at, each in enumerate(ended):
                if not done >> at & 1 and not earlier[at] & ~done:
                    after = judge(excerpt, tuple(states), each.call, each.observation).candidates
                    if after:
                        following.setdefault(done | 1 << at, set()).update(after)
        layer = following
    return tuple(state for states in layer.values() for state in states)


def _may_all_wait(excerpt: Excerpt, history: History, states: Candidates) -> bool:
    for each in history.waiting:
        states = _judge_waiting(excerpt, states, each).candidates
    return bool(states)


def _judge_waiting(excerpt: Excerpt, states: Candidates, waiting: Operation) -> Judgement:
    judgement = judge(excerpt, states, waiting.call, waiting.observation)
    must_end = states and all((state, waiting.call) in excerpt.must_end for state in states)
    return judgement._replace(candidates=(), kind="stuck") if must_end else judgement


class FailedOrder(NamedTuple):
    """The start of an order, up to where the spec rules it out."""

    operations: tuple[Operation, ...]
    judgements: tuple[Judgement, ...]
    """One for each of those. If the last agrees, it is the final state that does not."""
    final: Judgement | None = None


def failed_orders(excerpt: Excerpt, history: History) -> Iterator[FailedOrder]:
    """Every way to begin an order. In a run that agrees, the `final` of some has candidates."""
    ended = [each for each in history.operations if each.ended is not None]
    return _continuations(excerpt, history, FailedOrder((), ()), excerpt.starts, ended)


def _continuations(
    excerpt: Excerpt,
    history: History,
    order: FailedOrder,
    states: Candidates,
    left: Sequence[Operation],
) -> Iterator[FailedOrder]:
    if not left:
        yield _ending(excerpt, history, order, states)
    for each in left:
        others = [other for other in left if other is not each]
        if not any(map(each.follows, others)):
            judgement = judge(excerpt, states, each.call, each.observation)
            longer = FailedOrder((*order.operations, each), (*order.judgements, judgement))
            if judgement.kind:
                yield longer
            else:
                yield from _continuations(excerpt, history, longer, judgement.candidates, others)


def _ending(
    excerpt: Excerpt, history: History, order: FailedOrder, states: Candidates
) -> FailedOrder:
    final = judge_start(excerpt, states, Observation(history.state))
    states = final.candidates or states
    for each in history.waiting:
        judgement = _judge_waiting(excerpt, states, each)
        if judgement.kind:
            return FailedOrder((*order.operations, each), (*order.judgements, judgement))
        states = judgement.candidates
    return order._replace(final=final)
