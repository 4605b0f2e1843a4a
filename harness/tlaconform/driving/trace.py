"""The steps that a report shows for a session that has failed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.session import Session
from tlaconform.judging.mismatch import STARTING
from tlaconform.statespace.calls import Step
from tlaconform.statespace.space import Edge


def trace_of(session: Session) -> tuple[int, list[Step]]:
    """An initial state and a step for each call, the failing one with the nearest allowed result.

    Internal steps of the driver's start are shown as a part of its first call.
    """
    assert session.failure is not None
    nearest, failed = session.failure.nearest, session.failure.move
    return trace_through(session, nearest.start, [failed] if failed else [], [nearest.path])


def trace_through(
    session: Session, end: int, further: Sequence[Move], further_paths: Sequence[Sequence[Edge]]
) -> tuple[int, list[Step]]:
    """The same for a session's moves up to one of its candidates, and for some moves after that."""
    context = session.context
    start, (opening, *own_paths) = session.paths_to(end)
    moves: list[Move | None] = [*session.moves, *further]
    paths = [*own_paths, *further_paths[: len(further)]]
    if session.start.is_restored:  # the way to the restored state is the spec's, not the code's
        start, edges = context.graph.routes.path_to(start)
        moves[:0] = [context.rules.move_of_call[edge.call] for edge in edges]
        paths[:0] = [[edge] for edge in edges]
    steps, state = [], start
    for move, path in zip(moves, paths, strict=True):
        assert move is not None
        state = next((edge.target for edge in reversed([*opening, *path])), state)
        steps.append(_step(context, move, opening, path, state))
        opening = []
    return start, steps


def _step(
    context: DriverContext, move: Move, opening: Sequence[Edge], path: Sequence[Edge], end: int
) -> Step:
    graph, rules = context.graph, context.rules
    called = (edge for edge in path if rules.move_of_call[edge.call])
    own = next((e for e in called if not (move.whole and _is_crash(context, e))), None)
    step = move.step(graph.valuation(end), disabled=own is None and not move.whole)
    if own:
        result = None if move.whole else rules.result_of(move, own)
        step = replace(step, result=result, call=graph.calls[own.call])

    def part(edge: Edge) -> Step:
        call, state = graph.calls[edge.call], graph.valuation(edge.target)
        if edge is own:
            return replace(step, state=state)
        return Step(*call.action, state=state, call=call, is_internal=True)

    parts = [*(replace(part(edge), method=STARTING) for edge in opening), *map(part, path)]
    return replace(step, parts=tuple(parts)) if len(parts) > bool(own) else step


def _is_crash(context: DriverContext, edge: Edge) -> bool:
    return (move := context.rules.move_of_call[edge.call]) is not None and move.is_crash
