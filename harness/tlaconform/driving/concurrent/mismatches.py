"""From a failed run of concurrent calls to the record that the reports show."""

from __future__ import annotations

from tlaconform.drivers import tracebacks
from tlaconform.driving.concurrent.history import distinct_moves
from tlaconform.driving.concurrent.reasons import Refutation, refutations, timeline_of
from tlaconform.driving.concurrent.selectors import selector_of
from tlaconform.driving.concurrent.trials import Trial
from tlaconform.driving.context import DriverContext
from tlaconform.driving.trace import trace_through
from tlaconform.judging.evidence import ConcurrentCalls
from tlaconform.judging.judge import outcomes
from tlaconform.judging.mismatch import RETURNED, Mismatch
from tlaconform.statespace.calls import locate
from tlaconform.statespace.space import Edge

_ORDERS_SHOWN, _RESULTS_SHOWN = 6, 5


def mismatch_of(context: DriverContext, trial: Trial, found_after: int) -> Mismatch:
    """Its trace is the way to the scenario's start, and then the order that gets furthest."""
    scenario, history, graph = trial.scenario, trial.history, context.graph
    assert trial.kind is not None
    found = refutations(scenario.excerpt, history, trial.kind)
    nearest, moves = found[0], distinct_moves(scenario.threads)
    source, paths = _paths(trial, nearest)
    made = [moves[operation.call] for operation in nearest.order.operations]
    initial, steps = trace_through(trial.session, source, made, paths)
    cancelled = [scenario.threads[e.thread][e.position] for e in history.made if e.is_cancelled]
    culprit = (cancelled + made[::-1] + moves)[0] if nearest.order.final else made[-1]
    action, error = graph.actions[culprit.frame.name], history.error
    schedule = trial.chooser.taken
    return Mismatch(
        kind=trial.kind,
        action=action.name,
        args=culprit.frame.args,
        function=culprit.method,
        location=locate(action.module, action.line, context.files),
        differences=tuple(nearest.differences),
        allowed=nearest.allowed[:_RESULTS_SHOWN],
        actual=nearest.actual,
        exception=tracebacks.describe(error) if error else "",
        traceback=tracebacks.cut(error) if error and error.__traceback__ else "",
        initial=graph.valuation(initial),
        trace=tuple(steps),
        restored=scenario.start.is_restored,
        source=paths[-1][0].source if paths and paths[-1] else source,
        selector=selector_of(context, scenario, schedule),
        timeline=timeline_of(history),
        concurrent=ConcurrentCalls(
            start=graph.valuation(scenario.start.state),
            before=tuple(move.step({}) for move in scenario.start.moves),
            state=graph.valuation(source),
            threads=tuple(tuple(map(moves.index, thread)) for thread in scenario.threads),
            calls=tuple(move.step({}) for move in moves),
            cancellable=frozenset(n for n, move in enumerate(moves) if move.is_cancellable),
            outliving_cancellation=frozenset(
                number for number, move in enumerate(moves) if move.may_outlive_cancellation
            ),
            is_async=context.world.is_async,
            schedule=schedule,
            preemptions=trial.chooser.preemptions,
            found_after=found_after,
            orders=tuple(refutation.ruled_out for refutation in found[:_ORDERS_SHOWN]),
            other_orders=len(found[_ORDERS_SHOWN:]),
            excerpt=scenario.excerpt,
            is_woken_late=any(call.woken_late is not None for call in history.waiting),
            depends_on_thread=history.is_sequential and not (schedule or context.runs_processes),
        ),
    )


def _paths(trial: Trial, nearest: Refutation) -> tuple[int, list[list[Edge]]]:
    """The state in which an order begins, and the steps of the spec for each of its calls."""
    state, last = _last_path(trial, nearest)
    agreed = nearest.order.judgements[: None if nearest.order.final else -1]
    paths = [] if nearest.order.final else [last]
    for judgement in reversed(agreed):
        state, path = judgement.path_to(state)
        paths.insert(0, path)
    if nearest.order.final and paths:
        paths[-1] += last
    candidates = trial.session.candidates
    return state if state in candidates else candidates[0], paths


def _last_path(trial: Trial, nearest: Refutation) -> tuple[int, list[Edge]]:
    """What the spec allows where the order fails: a state before that point, and steps from it."""
    excerpt, order = trial.scenario.excerpt, nearest.order
    if order.final:
        ends = [*order.final.after.arrivals]
        fitting = excerpt.fitting(nearest.allowed[0], ends) if nearest.allowed else ends
        return order.final.after.path_to(fitting[0])
    judgement = order.judgements[-1]
    result = nearest.allowed[0][RETURNED] if nearest.allowed else None
    ways = outcomes(excerpt, judgement, order.operations[-1].call)
    way = next((way for way in ways if result in (None, way.result)), None)
    return (way.start, way.path) if way else (next(iter(judgement.before.arrivals)), [])
